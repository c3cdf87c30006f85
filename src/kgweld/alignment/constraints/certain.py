"""Links and bans that need no evidence: one IRI, owl:sameAs, seeds, owl:differentFrom, copies and edges."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from kgweld.errors import InputError
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS
from kgweld.sparse.arrays import Ints, matrix

# Ids are local to a source, so equal ids mean something only where nearly all of them have equal content.
COPIED_SHARE = 0.9
# Or where this share of a bare list of edges is found among the rows of the tables beside it.
LISTED_SHARE = 0.8

SAME_IRI, SEED, BANNED, EDGE_END = "same IRI", "seed", "banned", "end of an edge"
DECIDED_SAME, DECIDED_DIFFERENT = "decided same", "decided different"
RULE_SAME, RULE_DIFFERS = "rule: same key", "rule: differs"


def certain_links(graph: Graph, seeds: pl.DataFrame | None, *, copies: bool = True) -> pl.DataFrame:
    """`left`, `right`, `basis`."""
    records = graph.records.with_columns(record=row_number())
    found = {
        SAME_IRI: records.select(left=pl.col("record").min().over("term"), right="record"),
        "owl:sameAs": _stated(graph, SAME_AS),
        SEED: seeds,
        "copy": _copies(graph) if copies else None,
        EDGE_END: _edge_ends(graph) if seeds is None else None,
    }
    return pl.concat(ordered_links(pairs, basis) for basis, pairs in found.items() if pairs is not None)


def banned_links(graph: Graph) -> pl.DataFrame:
    return ordered_links(_stated(graph, DIFFERENT_FROM), BANNED)


def ordered_links(pairs: pl.DataFrame, basis: str) -> pl.DataFrame:
    ends = pl.col("left", "right").cast(pl.Int32)
    ordered = pairs.select(left=pl.min_horizontal(ends), right=pl.max_horizontal(ends), basis=pl.lit(basis))
    return ordered.filter(pl.col("left") != pl.col("right")).unique().sort("left", "right")


def _stated(graph: Graph, predicate: str) -> pl.DataFrame:
    statements = graph.statements.filter(pl.col("predicate").eq_missing(graph.iri(predicate)))
    statements = graph.with_records(graph.with_records(statements, "subject", "left"), "object", "right")
    return statements.select("left", "right").drop_nulls()


def _copies(graph: Graph) -> pl.DataFrame:
    """Records of one source that another repeats, id and all. Twins and bare nodes have no other evidence."""
    records = graph.records.with_columns(record=row_number())
    shared = records.filter(pl.len().over("id") > 1, pl.len().over("term") == 1)
    # A term as another source would spell it: minted IRIs and blank nodes differ only in their source.
    text, kind = pl.col("text"), pl.col("kind")
    local = pl.when(kind.is_in([Kind.ROW, Kind.COLUMN, Kind.EDGE])).then(text.str.extract("([^/]*)$"))
    if shared.is_empty():
        return shared.select(left="record", right="record")
    spelling = graph.terms.select(pl.when(kind != Kind.BLANK).then(local.otherwise(text)).hash()).to_series()
    statements = graph.statements.join(shared, left_on=["source", "subject"], right_on=["source", "term"])
    predicate, target = (pl.lit(spelling).gather(pl.col(part)) for part in ("predicate", "object"))
    said = statements.select("record", said=(predicate.hash(1) ^ target).hash() // 2**24).unique()
    contents = said.group_by("record").agg(content=pl.col("said").sum())
    shared = shared.join(contents, on="record", how="left").with_columns(pl.col("content").fill_null(0))
    same = shared.join(shared, on=["id", "content"]).filter(pl.col("source") < pl.col("source_right"))
    sizes = records.filter(pl.len().over("term") == 1).group_by("source").agg(size=pl.len())
    same = same.join(sizes, on="source").join(sizes, left_on="source_right", right_on="source")
    larger = pl.max_horizontal("size", "size_right")
    copies = same.filter(pl.len().over("source", "source_right") >= COPIED_SHARE * larger)
    return copies.select(left="record", right="record_right")


def _edge_ends(graph: Graph) -> pl.DataFrame | None:
    """Nodes and edges that were given as two sources. The edges have nothing but the nodes' ids."""
    edged, kinds = graph.edge_lists, graph.terms["kind"]
    if not 0 < len(edged) < len(graph.sources):
        return None
    is_edged = pl.col("source").is_in(edged)
    rows = graph.records.with_columns(record=row_number()).filter(
        kinds.gather(graph.records["term"]) == Kind.ROW
    )
    keyed = graph.statements.filter(pl.col("predicate").is_in(list(graph.keys)))["source"].unique()
    ends = rows.filter(is_edged, ~pl.col("source").is_in(keyed.implode()))
    found = ends.join(rows.filter(~is_edged).unique("id", keep="none"), on="id", how="left")
    found = found.filter((pl.col("record_right").is_not_null().mean() >= LISTED_SHARE).over("source"))
    return found.select(left="record", right="record_right").drop_nulls()


def components(size: int, links: pl.DataFrame) -> Ints:
    """For each record, the lowest record that `links` connect it with."""
    edges = matrix(links["left"].to_numpy(), links["right"].to_numpy(), (size, size))
    labels = connected_components(edges, directed=False)[1]
    lowest: Ints = np.unique(labels, return_index=True)[1][labels].astype(np.int32)
    return lowest


def refuse_contradictions(graph: Graph, groups: Ints, bans: pl.DataFrame) -> None:
    broken = bans.filter(groups[bans["left"].to_numpy()] == groups[bans["right"].to_numpy()])
    if len(broken):
        left, right = (graph.records["id"][broken[end][0]] for end in ("left", "right"))
        raise InputError(
            f"{left} and {right} are stated to be different, but owl:sameAs statements or seeds join them.",
            remedy="Remove the owl:differentFrom statement, or one of the links between the two.",
        )
