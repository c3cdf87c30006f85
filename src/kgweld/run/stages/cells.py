"""Each distinct value of each source, in the unit and the spelling of its fused property."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import AS_IS, CLASS, LINK, PLACEHOLDER, row_number
from kgweld.graph.vocabulary import TYPE, XSD
from kgweld.schema import Schema
from kgweld.values import ValueKind, Values, converted, number_key
from kgweld.values.numbers import EXACT_DIGITS
from kgweld.values.units import UNITS

KINDS = pl.Enum([*(kind.value for kind in ValueKind), LINK, CLASS, PLACEHOLDER, AS_IS])

# A converted number keeps as many digits as it had, and at least this many.
LEAST_DIGITS = 3

_QUANTITIES = [ValueKind.NUMBER.value, ValueKind.LATITUDE.value, ValueKind.LONGITUDE.value]
_INTEGER, _DECIMAL = r"^-?[0-9]+$", r"^-?[0-9]+(?:\.[0-9]+)?$"
_DOUBLE = r"^-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$"
_DAY = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"


def fused_cells(graph: Graph, values: Values, schema: Schema, uses: pl.DataFrame) -> pl.DataFrame:
    """A row for each literal or list item of a column, and for each class that records are given.

    `source`, `predicate` and `object` say where it stands, and `item` which item of a list it is.
    `claimed` is the value as written, converted if its unit differs; `key` and `number` are what it means;
    `value` and `datatype` are how the fused graph spells it.
    """
    columns = _columns(graph, values, uses)
    cells = values.cells.rename({"property": "predicate", "item": "written"})
    cells = cells.with_columns(
        column=cells.select("source", "predicate").join(
            columns, on=["source", "predicate"], how="left", maintain_order="left"
        )["column"]
    )
    cells = cells.hstack(columns.drop("source", "predicate", "column").gather(cells["column"]))
    cells = _with_literals_whole(graph, cells)
    cells = cells.with_columns(given=graph.terms["datatype"].gather(cells["object"]).cast(pl.String))
    literals = _standardised(_converted(cells.lazy())).select(
        "source", "predicate", "object", "item", "kind", "claimed", "key", "number", "value", "datatype"
    )
    return pl.concat([literals.collect(), _classes(graph, schema)], how="diagonal_relaxed")


def _columns(graph: Graph, values: Values, uses: pl.DataFrame) -> pl.DataFrame:
    columns = values.columns.rename({"property": "predicate"}).join(uses, on=["source", "predicate"])
    unscaled = pl.col("scale") == 1
    base = pl.col("unit").replace_strict(
        {name: u.base for name, u in UNITS.items()}, default=None, return_dtype=pl.String
    )
    return columns.select(
        "source",
        "predicate",
        "scale",
        "unit",
        column=row_number(),
        kind=pl.col("kind").cast(pl.String).cast(KINDS),
        tabular=graph.terms["kind"].gather(columns["predicate"]) == Kind.COLUMN,
        listed=pl.col("separator").is_not_null(),
        mapped=pl.col("predicate").n_unique().over("attribute") > 1,
        certain=pl.col("ambiguity").is_null(),
        # A fused property has bare numbers if a column that sets its scale does, or its name has the unit.
        bare=(pl.col("bare") | unscaled & pl.col("unit").is_null() & pl.col("kind").is_in(_QUANTITIES))
        .any()
        .over("attribute"),
        base=pl.when(unscaled).then(base).min().over("attribute"),
    )


def _with_literals_whole(graph: Graph, cells: pl.DataFrame) -> pl.DataFrame:
    """An RDF literal is one value. It is split only to be compared with another property's items."""
    whole = pl.col("listed") & ~pl.col("tabular") & ~pl.col("mapped")
    lists = cells.filter(whole)
    if lists.is_empty():
        return cells
    keys = pl.when(pl.col("key").count() > 0).then(pl.col("key").str.join("|")).alias("key")
    lists = lists.group_by("column", "object", maintain_order=True).agg(
        pl.exclude("column", "object", "key").first(), keys
    )
    lists = lists.with_columns(written=graph.terms["text"].gather(lists["object"]))
    return pl.concat([cells.filter(~whole), lists], how="diagonal")


def _converted(cells: pl.LazyFrame) -> pl.LazyFrame:
    """Add `claimed` and `rescaled`, and bring `key` and `number` to the fused unit."""
    number, written = pl.col("number"), pl.col("written")
    rescaled = (pl.col("scale") != 1) & number.is_not_null()
    exact = number * pl.col("scale")
    significant = pl.when(rescaled).then(written).str.replace_all("[^0-9]", "").str.strip_chars_start("0")
    magnitude = 10.0 ** exact.abs().log10().floor()
    # A number that now starts lower needs one more digit to be as precise.
    lower = exact.abs() / magnitude < significant.str.head(1).cast(pl.Float64, strict=False)
    places = significant.str.len_bytes().cast(pl.Int32).clip(LEAST_DIGITS, EXACT_DIGITS) - 1
    step = magnitude / 10.0 ** (places + lower.fill_null(False))
    fine, coarse = ((exact / size).round() * size for size in (step, 10 * step))
    # 170.9 lb is 77.5 kg: that converts back to it, and 77.52 would pass for the more precise figure.
    doubt = pl.col("scale").abs() * 10.0 ** (number.abs().log10().floor() - places) / 2
    rounded = converted(pl.when((coarse - exact).abs() < doubt).then(coarse).otherwise(fine)).fill_nan(0.0)
    cells = cells.with_columns(rescaled=rescaled, number=pl.when(rescaled).then(rounded).otherwise(number))
    spelled = number_key(pl.when("rescaled").then(number))
    unit = pl.when(~pl.col("bare")).then(pl.col("base"))
    # A bare number whose unit the column gives would be misread among the other sources' values.
    unnamed = (pl.col("kind") == ValueKind.NUMBER.value) & pl.when(pl.col("unit").is_not_null()).then(
        written
    ).str.contains(_DOUBLE)
    return cells.with_columns(
        key=pl.coalesce(spelled + pl.col("key").str.extract(r" [A-Za-z]+$", 0).fill_null(""), "key"),
        claimed=pl.when("rescaled")
        .then(pl.concat_str(spelled, unit, separator=" ", ignore_nulls=True))
        .when(unnamed)
        .then(written + " " + pl.col("unit"))
        .otherwise(written),
    )


def _standardised(cells: pl.LazyFrame) -> pl.LazyFrame:
    """A table's numbers, dates and truth values get the spelling of XSD. RDF literals keep their own."""
    kind, key, claimed = pl.col("kind"), pl.col("key"), pl.col("claimed")
    free = pl.col("tabular") & pl.col("certain")
    quantity = (
        kind.is_in(_QUANTITIES) & pl.col("bare") & (free | pl.col("rescaled") | pl.col("unit").is_not_null())
    )
    candidate = pl.when(quantity).then(claimed)
    # In a column with no unit, a stray "5 km" or "+44" would lose its meaning as a bare number.
    numeric = pl.when(quantity).then(key).str.contains(_DOUBLE) & (
        pl.col("unit").is_not_null()
        | (kind != ValueKind.NUMBER.value)
        | ~candidate.str.contains(r"^\+|[^0-9eE.,'’\s()+−-]")
    )
    already = candidate.str.contains(_DECIMAL) & (
        candidate.cast(pl.Float64, strict=False) == pl.col("number")
    )
    day = pl.when(free, kind == ValueKind.DATE.value).then(key).str.contains(_DAY)
    truth = free & (kind == ValueKind.BOOLEAN.value) & pl.col("number").is_not_null()
    cells = cells.with_columns(numeric=numeric, day=day, truth=truth, already=already).with_columns(
        value=pl.when(pl.col("numeric") & ~pl.col("already") | pl.col("day"))
        .then(key)
        .when("truth")
        .then((pl.col("number") != 0).cast(pl.String))
        .otherwise(claimed)
    )
    number = pl.when("numeric").then("value").str
    return cells.with_columns(
        datatype=pl.when(pl.col("given").is_not_null(), pl.col("value") == pl.col("written"))
        .then("given")
        .when(number.contains(_INTEGER))
        .then(pl.lit(XSD + "integer"))
        .when(number.contains(_DECIMAL))
        .then(pl.lit(XSD + "decimal"))
        .when("numeric")
        .then(pl.lit(XSD + "double"))
        .when("day")
        .then(pl.lit(XSD + "date"))
        .when("truth")
        .then(pl.lit(XSD + "boolean")),
        kind=pl.when(key.is_null()).then(pl.lit(PLACEHOLDER, KINDS)).otherwise(kind),
        item=_item_number(),
    )


def _item_number() -> pl.Expr:
    """Counts the items of each list, which stand together. Null for a cell of one value."""
    first = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("column", "object"))
    alone = first & first.shift(-1, fill_value=True)
    return pl.when(~alone).then(row_number() - pl.when(first).then(row_number()).forward_fill() + 1)


def _classes(graph: Graph, schema: Schema) -> pl.DataFrame:
    return schema.classes.select(
        "source",
        predicate=pl.lit(graph.iri(TYPE), pl.Int32),
        object="class",
        kind=pl.lit(CLASS, KINDS),
        claimed="name",
        value="fused",
    )
