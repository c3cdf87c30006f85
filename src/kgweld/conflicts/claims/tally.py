"""Claims as integers. An item is one entity's attribute in one language; a value is one key of an item."""

from dataclasses import dataclass, replace

import polars as pl

from kgweld.graph.model import row_number

# The source of the truths that the user knows. It sorts first, and no file is named so.
KNOWN = ""


@dataclass(frozen=True)
class Tally:
    """Every id is a row number, in an order that depends only on content.

    claims: the input, as text. `sources` and `attributes` are the sorted names.
    rows: `row` (of `claims`), `item`, `attribute`, `value`, `source`, and `record` and `time` if given;
        sorted by item, value and source. Placeholders are left out.
    """

    claims: pl.DataFrame
    sources: pl.Series
    attributes: pl.Series
    rows: pl.DataFrame

    def read(self, frame: pl.DataFrame, **columns: str) -> pl.DataFrame:
        """Add columns of the claims at `frame`'s `row`, as new name = the claims' name."""
        return frame.with_columns(
            **{name: self.claims[column].gather(frame["row"]) for name, column in columns.items()}
        )

    def votes(self, rows: pl.DataFrame | None = None) -> pl.DataFrame:
        """One row for each source of each value: saying it twice counts once."""
        return (self.rows if rows is None else rows).filter(starts("value", "source"))

    def merged(self, merges: pl.DataFrame) -> "Tally":
        """With each `value` of `merges` turned `into` another of its item."""
        if merges.is_empty():
            return self
        value = pl.col("value").replace(merges["value"], merges["into"])
        rows = self.rows.with_columns(value).sort("value", "source", maintain_order=True)
        return replace(self, rows=rows.with_columns(value=run_id("value")))


def tally(
    claims: pl.DataFrame, sources: pl.Series | None = None, attributes: pl.Series | None = None
) -> Tally:
    """Number the sources, attributes, items and values. A part of more claims is given the names in all."""
    sources, source = numbered(claims["source"], sources)
    attributes, attribute = numbered(claims["attribute"], attributes)
    item = numbered(claims["entity"])[1].cast(pl.Int64) * len(attributes) + attribute
    if "language" in claims.columns:
        languages, language = numbered(claims["language"].cast(pl.String).str.to_lowercase().fill_null(""))
        item = item * len(languages) + language
    rows = claims.select(
        pl.col(set(claims.columns) & {"record", "time"}),
        row=row_number(),
        item=item,
        attribute=attribute,
        value=pl.col("key").hash(seed=0),
        source=source,
    )
    rows = rows.filter(claims["key"].is_not_null()).sort("item", "value", "source")
    return Tally(
        claims, sources, attributes, rows.with_columns(item=run_id("item"), value=run_id("item", "value"))
    )


def numbered(column: pl.Series, names: pl.Series | None = None) -> tuple[pl.Series, pl.Series]:
    """The sorted distinct names, and each row's place among them."""
    if column.dtype.is_integer():
        return column.clear(), column
    names = column.unique().cast(pl.String).sort() if names is None else names
    return names, column.cast(pl.Enum(names)).to_physical().cast(pl.Int32)


def starts(*columns: str) -> pl.Expr:
    """Whether a row differs from the one before."""
    return pl.any_horizontal(pl.col(column).ne_missing(pl.col(column).shift()) for column in columns)


def run_id(*columns: str) -> pl.Expr:
    """Number the runs of equal rows from 0."""
    return starts(*columns).cast(pl.Int32).cum_sum() - 1


def shared(column: str) -> pl.Expr:
    """In a frame sorted by `column`, whether another row has the same one."""
    return pl.col(column).eq_missing(pl.col(column).shift()) | pl.col(column).eq_missing(
        pl.col(column).shift(-1)
    )
