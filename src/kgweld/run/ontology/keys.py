"""The records that an ontology makes one, by an inverse functional property or a key."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from kgweld.alignment import Alignment
from kgweld.alignment.certain import banned_links, certain_links, components
from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import OWL
from kgweld.reasoning import close
from kgweld.run.ontology import KEY
from kgweld.values import Values

KEY_RULES = ("prp-ifp", "prp-key")
# Two values where one is allowed are a conflict between the sources, and do not make two things one.
ONE_VALUE_RULES = ("prp-fp", "cls-maxc2", "cls-maxqc3")


def keyed_pairs(
    graph: Graph, values: Values, seeds: pl.DataFrame | None, hide: Collection[int]
) -> pl.DataFrame:
    """`left` < `right`, where nothing else makes them one for certain and nothing forbids it."""
    certain = certain_links(graph, seeds).drop("basis")
    if all(graph.iri(OWL + name) is None for name in ("InverseFunctionalProperty", "hasKey")):
        return certain.clear()
    # That two people both have "n/a" for an address does not make them one.
    filled = values.cells.group_by("source", "object", predicate="property").agg(pl.col("key").count())
    statements = graph.statements.filter(
        ~pl.col("predicate").is_in(list(hide)), (graph.terms["text"] != "").gather(graph.statements["object"])
    ).join(filled.filter(key=0), on=["source", "predicate", "object"], how="anti")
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


def with_keys_named(alignment: Alignment, keyed: pl.DataFrame) -> Alignment:
    """The aligner took these pairs for seeds."""
    pairs = alignment.pairs.update(keyed.with_columns(basis=pl.lit(KEY)), on=["left", "right"])
    return replace(alignment, pairs=pairs)
