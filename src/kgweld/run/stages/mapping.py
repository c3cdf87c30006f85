"""The schema stage under a config: what it lists is obeyed, and what was found is listed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from kgweld.alignment import Alignment
from kgweld.errors import InputError
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name
from kgweld.run.config.settings import Settings
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.decisions.model import WRONG_MAPPING
from kgweld.schema import FixedGroup, FixedMapping, Member, Schema, match_schema
from kgweld.values import Values


def map_schema(
    graph: Graph,
    values: Values,
    alignment: Alignment,
    settings: Settings,
    target: pl.DataFrame | None,
    uses: pl.DataFrame | None = None,
) -> Schema:
    """Match the schemas. Mappings that the data bear out anyway keep their measured confidence."""
    match = partial(
        match_schema, graph, values, alignment.clusters, base_iri=settings.base_iri, target=target, uses=uses
    )
    found = match()
    if not settings.mappings and not settings.decisions.of(WRONG_MAPPING):
        return found
    bans = list(_decided_bans(graph, found, settings))
    group_of = {(m.source, m.term): group for group in schema_groups(graph, found) for m in group.members}
    known = settings.source_names()
    fixed: list[FixedGroup | FixedMapping] = [*bans]
    borne_out = not bans
    for given in (_without(group, bans) for group in settings.mappings):
        intruders = list(_intruders(given, group_of, known)) if given.closed else []
        borne_out &= not intruders and _within(given, group_of)
        if len(known) == len(graph.sources):
            fixed.append(given)
            continue
        # A config cannot have meant to shut out a source that it does not know.
        first = given.members[0]
        fixed.append(replace(given, closed=False))
        fixed += [FixedMapping(first.source, first.term, m.source, m.term, same=False) for m in intruders]
    if borne_out:
        return found
    try:
        return match(fixed)
    except InputError as error:
        raise InputError(error.problem, file=settings.file, remedy=error.remedy) from None


def _decided_bans(graph: Graph, found: Schema, settings: Settings) -> Iterator[FixedMapping]:
    """The mappings that were decided to be wrong, where the job has both terms, named as a config would."""
    mapped = (found.mappings.select(f"{side}_source", side) for side in ("left", "right"))
    vocabulary = Vocabulary(
        graph, found.properties["source", "property"], found.classes["source", "class"], *mapped
    )
    for decision in settings.decisions.of(WRONG_MAPPING):
        terms = [term for name in decision.names() if (term := vocabulary.find(*name))]
        if len(terms) == 2:
            left, right = ((vocabulary.sources[term[0]], vocabulary.names[term]) for term in terms)
            yield FixedMapping(*left, *right, same=False)


def _without(group: FixedGroup, bans: Sequence[FixedMapping]) -> FixedGroup:
    """A decision outranks the config: where a group lists both its terms, the second leaves."""
    members = list(group.members)
    for ban in bans:
        ends = [(ban.left_source, ban.left), (ban.right_source, ban.right)]
        first, second = (
            [m for m in members if m.source == source and term in (m.term, local_name(m.term))]
            for source, term in ends
        )
        members = [member for member in members if not (first and member in second)]
    return replace(group, members=members)


def schema_groups(graph: Graph, schema: Schema) -> list[FixedGroup]:
    """Every fused property and class, as a config would list it."""
    classes = schema.classes.rename({"class": "property"}).with_columns(inverse=False, scale=1.0)
    terms = schema.properties.select("source", "property"), classes.select("source", "property")
    vocabulary = Vocabulary(graph, *terms)
    groups = []
    for frame in schema.properties, classes:
        ordered = frame.sort(pl.col("name").str.to_lowercase(), "source", "property")
        columns = ordered.select("name", "source", "property", "inverse", "scale")
        for name, rows in columns.rows_by_key("name").items():
            members = [
                Member(vocabulary.sources[source], vocabulary.names[source, term], inverse, scale)
                for source, term, inverse, scale in rows
            ]
            groups.append(FixedGroup(members, name))
    return groups


def _within(given: FixedGroup, group_of: dict[tuple[str, str], FixedGroup]) -> bool:
    found = group_of.get((given.members[0].source, given.members[0].term))
    return found is not None and given.name in (None, found.name) and set(given.members) <= set(found.members)


def _intruders(
    given: FixedGroup, group_of: dict[tuple[str, str], FixedGroup], sources: set[str]
) -> Iterator[Member]:
    """The terms of these sources that the data would add to a group."""
    listed = [(member.source, member.term) for member in given.members]
    for group in (group_of[term] for term in listed if term in group_of):
        yield from (m for m in group.members if m.source in sources and (m.source, m.term) not in listed)
