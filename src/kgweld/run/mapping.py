"""The schema stage under a config: what it lists is obeyed, and what was found is listed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from kgweld.alignment import Alignment
from kgweld.errors import InputError
from kgweld.graph import Graph
from kgweld.run.settings import Settings
from kgweld.run.vocabulary import Vocabulary
from kgweld.schema import FixedGroup, FixedMapping, Member, Schema, match_schema
from kgweld.values import Values


def map_schema(
    graph: Graph, values: Values, alignment: Alignment, settings: Settings, target: pl.DataFrame | None
) -> Schema:
    """Match the schemas. Mappings that the data bear out anyway keep their measured confidence."""
    match = partial(
        match_schema, graph, values, alignment.clusters, base_iri=settings.base_iri, target=target
    )
    found = match()
    if not settings.mappings:
        return found
    group_of = {(m.source, m.term): group for group in schema_groups(graph, found) for m in group.members}
    known = settings.source_names()
    fixed: list[FixedGroup | FixedMapping] = []
    borne_out = True
    for given in settings.mappings:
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
