"""The schema stage: from the sources' terms to mappings and one vocabulary."""

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step
from kgweld.schema.cells import with_value_kinds
from kgweld.schema.deciding import decide, observe
from kgweld.schema.elements import CLASS, PROPERTY, declared_terms, list_elements, with_sides
from kgweld.schema.fixed import Fixed, locate_fixed
from kgweld.schema.naming import name_groups
from kgweld.schema.ontology.imports import report_imports
from kgweld.schema.result import Schema
from kgweld.schema.target import with_target
from kgweld.values import Values


def match_schema(
    graph: Graph,
    values: Values,
    clusters: pl.DataFrame | None,
    fixed: Fixed = (),
    *,
    base_iri: str = DEFAULT_BASE,
    target: pl.DataFrame | None = None,
    uses: pl.DataFrame | None = None,
) -> Schema:
    """Find which properties and classes of the sources are the same, and name the fused ones.

    `clusters` (`record`, `entity`) says which records are one thing. Without it, only records that share an
    IRI are compared. The mappings and bans in `fixed` are obeyed. The terms of a `target` lend their names.
    If the graph is a sample, `uses` has those of each `source` and `term` in the whole.
    """
    with step("Matching the schemas"):
        elements = with_value_kinds(list_elements(graph), graph, values)
        given = locate_fixed(fixed, graph, elements)
        report_imports(graph)
        observed = observe(graph, values, elements, clusters)
        decided = decide(graph, declared_terms(elements), elements, observed, given)
        members = elements.join(decided.membership, on="element", maintain_order="left")
        members = members if target is None else with_target(members, target, given)
        members = members if uses is None else members.update(uses, on=["source", "term"])
        members = name_groups(members, given, graph, base_iri)
    return Schema(
        mappings=mapping_rows(_rescaled(decided.mappings, members), members),
        properties=members.filter(kind=PROPERTY).select(
            "source",
            pl.col("term").alias("property"),
            "fused",
            "name",
            "inverse",
            "scale",
            "bare",
            "in_target",
        ),
        classes=members.filter(kind=CLASS).select("source", pl.col("term").alias("class"), "fused", "name"),
    )


def mapping_rows(mappings: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    """Proposals in the shape of `Schema.mappings`: equivalences first, by the `name` of their elements."""
    return (
        with_sides(mappings, elements, "source", "term", "kind", "name")
        .sort(pl.col("relation") != "=", "left_kind", pl.col("left_name").str.to_lowercase(), "left", "right")
        .select(
            "left_source",
            pl.col("left_term").alias("left"),
            "right_source",
            pl.col("right_term").alias("right"),
            pl.col("left_kind").alias("kind"),
            *("relation", "inverse", "scale", "confidence", "basis", "reason"),
        )
    )


def _rescaled(mappings: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """With the scales that the groups have settled on."""
    scale = (pl.col("right_scale") / pl.col("left_scale")).round_sig_figs(9)
    rescaled = pl.when(pl.col("relation") == "=").then(scale).otherwise("scale")
    return with_sides(mappings, members, "scale").with_columns(scale=rescaled)
