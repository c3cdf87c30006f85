"""The work behind `match`: align the records, if there are any, and then match the terms."""

import polars as pl

from kgweld.formats import SourceLike, locate_links, read_links, read_sources
from kgweld.formats.mappings import is_mapping_file, read_mappings
from kgweld.formats.sources import is_path, name_sources
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name
from kgweld.run.linking import read_values
from kgweld.run.settings import Settings
from kgweld.schema import FixedMapping, match_schema
from kgweld.schema.cells import shared_records
from kgweld.schema.elements import list_elements
from kgweld.schema.ontology import holds_instances

# The relations of a mapping file that fix something -> (same, inverse).
_FIXING = {"=": (True, False), "inverse": (True, True), "!=": (False, False), "%": (False, False)}


def find_mappings(a: SourceLike, b: SourceLike, seeds: SourceLike | None) -> tuple[pl.DataFrame, int | None]:
    """The mappings as text, and the number of entities that both sources have."""
    graph = read_sources([a, b])
    values = read_values(graph, Settings())
    elements = list_elements(graph)
    fixed, pairs = ([], None) if seeds is None else _split_seeds(seeds, graph, elements)
    clusters = matched = None
    if pairs is not None or holds_instances(graph, elements):
        from kgweld.alignment import align_records

        clusters = align_records(graph, values, seeds=pairs).clusters
        matched = shared_records(graph, clusters)["entity"].n_unique()
    table = match_schema(graph, values, clusters, fixed).table(graph)
    return _starting_from(name_sources([a, b])[0].name, table), matched


def _split_seeds(
    seeds: SourceLike, graph: Graph, elements: pl.DataFrame
) -> tuple[list[FixedMapping], pl.DataFrame | None]:
    """Pairs of terms become fixed mappings. The others must be pairs of records."""
    if is_mapping_file(seeds):
        unplaced = pl.lit(None, pl.String)
        links = read_mappings(seeds).select(
            "relation", "line", left_source=unplaced, left_id="left", right_source=unplaced, right_id="right"
        )
    else:
        links = read_links(seeds).with_columns(relation=pl.lit("="))
    terms: dict[tuple[str | None, str], tuple[str, str]] = {}
    for number, iri in elements["source", "iri"].rows():
        source = graph.sources[number].name
        terms[None, iri] = terms[source, iri] = terms[source, local_name(iri)] = source, iri
    names = [name for _, name in terms]
    fixed, lines = [], []
    links = links.with_row_index()
    for row in links.filter(pl.col("left_id").is_in(names), pl.col("right_id").is_in(names)).iter_rows(
        named=True
    ):
        left, right = (terms.get((row[f"{side}_source"], row[f"{side}_id"])) for side in ("left", "right"))
        if left and right:
            lines.append(row["index"])
            if row["relation"] in _FIXING:
                fixed.append(FixedMapping(*left, *right, *_FIXING[row["relation"]]))
    rest = links.filter(~pl.col("index").is_in(lines), relation="=").drop("index", "relation")
    return fixed, None if rest.is_empty() else locate_links(
        graph, rest, str(seeds) if is_path(seeds) else "seeds"
    )


def _starting_from(first: str, table: pl.DataFrame) -> pl.DataFrame:
    """Sources are sorted by name inside; the user expects the order that was given."""
    turn = (pl.col("right_source") == first) & (pl.col("left_source") != first)
    swapped = (
        pl.when(turn).then(f"{other}{part}").otherwise(f"{side}{part}").alias(f"{side}{part}")
        for side, other in (("left", "right"), ("right", "left"))
        for part in ("_source", "", "_label")
    )
    scale = pl.when(turn).then((1 / pl.col("scale")).round_sig_figs(9)).otherwise("scale")
    return table.with_columns(*swapped, scale=scale)
