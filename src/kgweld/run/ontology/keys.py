"""The records that an ontology makes one, by an inverse functional property or a key."""

from collections.abc import Callable, Collection
from dataclasses import replace

import polars as pl

from kgweld.alignment import Alignment
from kgweld.alignment.constraints.certain import SEED, banned_links, certain_links, components
from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import OWL, local_name
from kgweld.reasoning import close
from kgweld.run.ontology import KEY
from kgweld.values import Values

KEY_RULES = ("prp-ifp", "prp-key")
# Two values where one is allowed are a conflict between the sources, and do not make two things one.
ONE_VALUE_RULES = ("prp-fp", "cls-maxc2", "cls-maxqc3")
# Which records are one thing is settled in a fused graph, so inference from it leaves these out.
MERGING_RULES = KEY_RULES + ONE_VALUE_RULES
# Records of one source that share a key under more names than this share a placeholder.
MOST_NAMES = 3
_NAMING = r"(?i)(?:name|label|title)$"
# Nothing, or an address with nothing after its scheme, such as <mailto:>.
_EMPTY = r"^(?:[A-Za-z]+:/*)?$"


def aligned_with_keys(
    graph: Graph,
    values: Values,
    seeds: pl.DataFrame | None,
    hide: Collection[int],
    align: Callable[[pl.DataFrame | None], Alignment],
) -> Alignment:
    """Keys join records as seeds do, unless the records show that several things have the same one."""
    keyed, plain = _keyed_pairs(graph, values, seeds, hide), align(seeds)
    if keyed.is_empty():
        return plain
    groups = pl.Series(components(graph.records.height, keyed))
    members = graph.records.select("source", "term", group=groups, entity=plain.clusters["entity"]).filter(
        pl.len().over("group") > 1
    )
    shared = pl.concat([_with_many_names(graph, members), _with_rival_matches(graph, members, plain)])
    keyed = keyed.filter(~groups.gather(keyed["left"]).is_in(shared.implode()))
    if keyed.is_empty():
        return plain
    alignment = align(keyed if seeds is None else pl.concat([seeds[keyed.columns].cast(keyed.schema), keyed]))
    keyed = keyed.join(alignment.pairs.filter(basis=SEED), on=["left", "right"], how="semi")
    pairs = alignment.pairs.update(keyed.with_columns(basis=pl.lit(KEY)), on=["left", "right"])
    return replace(alignment, pairs=pairs)


def _with_many_names(graph: Graph, members: pl.DataFrame) -> pl.Series:
    """The groups in which one source has many names. Sources may well name one thing differently."""
    said = graph.statements.join(members, left_on=["source", "subject"], right_on=["source", "term"])
    texts, properties = graph.terms["text"], said["predicate"].unique()
    names = pl.Series(map(local_name, texts.gather(properties)), dtype=pl.String)
    said = said.filter(pl.col("predicate").is_in(properties.filter(names.str.contains(_NAMING)).implode()))
    said = said.with_columns(
        name=texts.gather(said["object"]).str.to_lowercase(),
        language=graph.terms["language"].gather(said["object"]),
    )
    within = "group", "source", "predicate", "language"
    each = said.group_by(*within, "subject").agg(pl.min("name"))
    return each.filter(pl.col("name").n_unique().over(within) > MOST_NAMES)["group"]


def _with_rival_matches(graph: Graph, members: pl.DataFrame, plain: Alignment) -> pl.Series:
    """The groups with two entities that, without keys, are each a match between the same two sources."""
    records = graph.records.with_columns(entity=plain.clusters["entity"])
    # One IRI in two sources is no sign that it differs from another IRI.
    sources = records.filter(pl.col("term").is_first_distinct()).select("source", "entity").unique()
    spans = members.select("group", "entity").unique().join(sources, on="entity")
    matches = spans.join(spans, on=["group", "entity"]).filter(pl.col("source") < pl.col("source_right"))
    return matches.filter(pl.len().over("group", "source", "source_right") > 1)["group"]


def _keyed_pairs(
    graph: Graph, values: Values, seeds: pl.DataFrame | None, hide: Collection[int]
) -> pl.DataFrame:
    """`left` < `right`, where nothing else makes them one for certain and nothing forbids it."""
    certain = certain_links(graph, seeds).drop("basis")
    if all(graph.iri(OWL + name) is None for name in ("InverseFunctionalProperty", "hasKey")):
        return certain.clear()
    # That two people both have "n/a" for an address does not make them one.
    filled = values.cells.group_by("source", "object", predicate="property").agg(pl.col("key").count())
    is_empty = graph.terms["text"].str.contains(_EMPTY).gather(graph.statements["object"])
    statements = graph.statements.filter(~pl.col("predicate").is_in(list(hide)), ~is_empty).join(
        filled.filter(key=0), on=["source", "predicate", "object"], how="anti"
    )
    first = graph.records.with_columns(record=row_number()).group_by("term").agg(pl.min("record"))
    same = close(graph, statements, skip_rules=ONE_VALUE_RULES).merged()
    same = same.join(first, on="term").join(first, left_on="representative", right_on="term")
    ends = pl.col("record", "record_right")
    pairs = same.select(left=pl.min_horizontal(ends), right=pl.max_horizontal(ends)).sort(pl.all())
    before, after = (
        pl.Series(components(graph.records.height, links)) for links in (certain, pl.concat([certain, pairs]))
    )
    bans = banned_links(graph)
    broken = after.gather(bans["left"]).filter(after.gather(bans["left"]) == after.gather(bans["right"]))
    is_new = before.gather(pairs["left"]) != before.gather(pairs["right"])
    return pairs.filter(is_new & ~after.gather(pairs["left"]).is_in(broken.implode()))
