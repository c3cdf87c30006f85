"""The typed values of a graph's literals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import XSD, local_name
from kgweld.values.cells import type_cells
from kgweld.values.kinds import ValueKind, ValueOptions

_NUMBERS = (
    "decimal double float integer int long short byte nonNegativeInteger positiveInteger negativeInteger "
    "nonPositiveInteger unsignedLong unsignedInt unsignedShort unsignedByte"
)
_DECLARED = {
    XSD + name: kind.value
    for kind, names in (
        (ValueKind.NUMBER, _NUMBERS),
        (ValueKind.DATE, "date dateTime dateTimeStamp gYear gYearMonth"),
        (ValueKind.TIME, "time"),
        (ValueKind.BOOLEAN, "boolean"),
    )
    for name in names.split()
}


@dataclass(frozen=True)
class Values:
    """What each column holds, and what each of its literals means. A column is a property of one source.

    columns: `source`, `property`, `kind`, and `unit`, `decimal`, `date_order` and `separator` where they
        apply. `ambiguity` is a sentence that names the setting to check, where the cells allow two readings.
    cells: `source`, `property`, `object`, `item`, `key`, `number`; a row for each distinct literal of a
        column, or for each item of the list it holds. `key` is equal for values that mean the same, and null
        for a placeholder. `number` is in base units, seconds, degrees or days since 1970.
    """

    columns: pl.DataFrame
    cells: pl.DataFrame


def pinned(column: Mapping[str, Any], options: ValueOptions) -> ValueOptions:
    """The options that read any of a column's cells as its row of `Values.columns` says."""
    reading = {key: column[key] for key in ("kind", "unit", "decimal", "date_order")}
    return replace(options, **reading, separator=column["separator"] or "")


def type_values(graph: Graph, overrides: Mapping[tuple[int, int], ValueOptions] | None = None) -> Values:
    """Type every literal, column by column. `overrides` are by (source, property term)."""
    statements = graph.statements.select("source", pl.col("predicate").alias("property"), "object")
    literal = (graph.terms["kind"] == Kind.LITERAL).gather(statements["object"])
    cells = statements.filter(literal).group_by(pl.all()).len("count").sort("source", "property", "object")
    cells = cells.with_columns(column=pl.struct("source", "property").rle_id().cast(pl.Int32))
    columns = cells.select("column", "source", "property").unique("column", maintain_order=True)
    headers = [local_name(iri) for iri in graph.terms["text"].gather(columns["property"])]
    columns = columns.with_columns(
        group=row_number(),
        header=pl.Series(headers, dtype=pl.String),
        is_key=pl.col("property").is_in(list(graph.keys)),
    )
    literals = graph.terms[cells["object"]].select(
        item="text",
        tagged=pl.col("language").is_not_null(),
        declared=pl.col("datatype")
        .cast(pl.String)
        .replace_strict(_DECLARED, default=None, return_dtype=pl.String),
    )
    named = columns.select("column", "source", "property").iter_rows() if overrides else ()
    options = {
        column: found for column, *name in named if (found := (overrides or {}).get((name[0], name[1])))
    }
    columns, items = type_cells(columns, cells.select("column", "count").hstack(literals), options)
    return Values(
        columns.select(
            "source", "property", "kind", "unit", "decimal", "date_order", "separator", "ambiguity"
        ),
        cells.select("source", "property", "object")[items["cell"]].hstack(items.drop("cell")),
    )
