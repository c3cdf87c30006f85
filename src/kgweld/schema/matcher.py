"""The schema stage: every matcher proposes, and one selection makes the proposals consistent."""

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step
from kgweld.schema.cells import sample_cells, shared_records, with_value_kinds
from kgweld.schema.classes import match_classes
from kgweld.schema.elements import CLASS, PROPERTY, list_elements, with_sides
from kgweld.schema.fixed import Fixed, locate_fixed
from kgweld.schema.grouping import group_elements
from kgweld.schema.naming import name_groups
from kgweld.schema.ontology import match_declared
from kgweld.schema.properties import match_properties
from kgweld.schema.result import Schema
from kgweld.values import Values


def match_schema(
    graph: Graph,
    values: Values,
    clusters: pl.DataFrame | None,
    fixed: Fixed = (),
    *,
    base_iri: str = DEFAULT_BASE,
) -> Schema:
    """Find which properties and classes of the sources are the same, and name the fused ones.

    `clusters` (`record`, `entity`) says which records are one thing. Without it, only records that share an
    IRI are compared. The mappings and bans in `fixed` are obeyed.
    """
    with step("Matching the schemas"):
        elements = with_value_kinds(list_elements(graph), graph, values)
        given = locate_fixed(fixed, graph, elements)
        proposed = _proposals(graph, values, elements, shared_records(graph, clusters))
        membership, accepted = group_elements(elements, proposed, given)
        members = name_groups(
            elements.join(membership, on="element", maintain_order="left"), given, graph, base_iri
        )
    return Schema(
        mappings=_mappings(accepted, members),
        properties=members.filter(kind=PROPERTY).select(
            "source", pl.col("term").alias("property"), "fused", "name", "inverse", "scale"
        ),
        classes=members.filter(kind=CLASS).select("source", pl.col("term").alias("class"), "fused", "name"),
    )


def _proposals(graph: Graph, values: Values, elements: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """What the data show about a pair outranks what the ontologies say, and that outranks bare names."""
    found = pl.concat(
        [
            match_properties(sample_cells(graph, values, elements, records), elements),
            match_classes(graph, elements, records),
        ]
    )
    observed, pair = found.filter(pl.col("basis") != "names"), ["left", "right"]
    declared = match_declared(graph, elements).join(observed, on=pair, how="anti")
    return pl.concat([found.join(declared, on=pair, how="anti"), declared])


def _mappings(accepted: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    return (
        with_sides(accepted, members, "source", "term", "kind", "name", "scale")
        .sort("left_kind", pl.col("left_name").str.to_lowercase(), "left", "right")
        .select(
            "left_source",
            pl.col("left_term").alias("left"),
            "right_source",
            pl.col("right_term").alias("right"),
            kind="left_kind",
            relation="relation",
            inverse="inverse",
            scale=(pl.col("right_scale") / pl.col("left_scale")).round_sig_figs(9),
            confidence="confidence",
            basis="basis",
            reason="reason",
        )
    )
