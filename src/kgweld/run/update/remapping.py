"""When properties or classes came or went. Most large graphs have rare ones that do so with every change."""

import polars as pl

from kgweld.alignment import Alignment
from kgweld.run.pipeline import Inputs
from kgweld.run.results.golden import COMMON_SHARE
from kgweld.run.stages.linking import read_values
from kgweld.run.stages.mapping import map_schema
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.memory import Memory
from kgweld.run.update.statements import Statements

_COLUMN = ["source", "property"]


def remap(
    inputs: Inputs, statements: Statements, alignment: Alignment, memory: Memory
) -> tuple[Memory, pl.DataFrame]:
    """Type and match all columns again. Also gives the `ends` of the statements that now read otherwise."""
    graph, before = inputs.graph, memory.schema
    values = read_values(graph, inputs.settings)
    schema = map_schema(graph, values, alignment, inputs.settings, inputs.target)
    remapped = _differing(schema.properties, before.properties).select(_COLUMN)
    remapped = pl.concat([remapped, _differing(values.columns, memory.columns).select(_COLUMN)])
    # A column has a say in how the others of its fused property are spelled.
    columns = schema.properties.join(values.columns, on=_COLUMN, how="semi")
    fellows = columns.join(columns.join(remapped, on=_COLUMN), on="fused", how="semi")
    terms = pl.concat(
        [remapped["property"], fellows["property"], _differing(schema.classes, before.classes)["class"]]
    )
    affected = graph.statements.select(
        pl.any_horizontal(pl.col("subject", "predicate", "object").is_in(terms.implode()))
    ).to_series()
    ends, memory = statements.ends.filter(affected), memory.with_terms(schema, values.columns)
    uses = graph.statements.filter(affected).group_by("source", "predicate").agg(pl.n_unique("subject"))
    uses = uses.join(graph.records["source"].value_counts(), on="source")
    if (uses["subject"] >= COMMON_SHARE * uses["count"]).any() or ends["record"].has_nulls():
        raise FullRunNeeded("the schema changed")
    return memory, ends


def _differing(now: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    return now.join(before, on=now.columns, how="anti", nulls_equal=True)
