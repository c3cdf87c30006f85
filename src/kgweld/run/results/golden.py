"""One golden record for each entity."""

from collections.abc import Iterator, Mapping

import polars as pl

from kgweld.graph.model import CLASS
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS
from kgweld.run.stages.entities import source_names
from kgweld.run.stages.merge import Merged
from kgweld.values import ValueKind

FIXED = ("entity", "known_as", "records")
SEPARATOR = " | "
# A property is a column if one source gives it for this share of its records.
COMMON_SHARE = 0.05
MOST_COLUMNS = 200
MOST_VALUES = 50
BATCH_CELLS = 2_000_000


def golden_records(
    merged: Merged, headers: Mapping[int, str] | None = None, order: pl.Series | None = None
) -> Iterator[pl.DataFrame]:
    """Batches of `entity`, `known_as`, `records` and the commonly filled properties, in order of name.

    Other `headers` may be given, and the `order` of only some entities.
    """
    headers = common_headers(merged) if headers is None else headers
    order = merged.names.arg_sort() if order is None else order
    place = pl.repeat(None, len(merged.names), dtype=pl.Int32, eager=True)
    place = place.scatter(order, pl.int_range(len(order), dtype=pl.Int32, eager=True))
    facts = merged.facts.filter(
        "chosen", pl.col("entity").is_not_null(), pl.col("attribute").is_in(list(headers))
    )
    facts = facts.select(
        "attribute", "statement", "cell", "target", "kind", place=place.gather(facts["entity"])
    )
    records = merged.graph.records.select("source", "id", place=place.gather(merged.entities.of_record))
    size = BATCH_CELLS // (len(headers) + len(FIXED))
    for start in range(0, max(len(order), 1), size):
        entities = order.slice(start, size)
        own = pl.col("place").is_between(start, start + size - 1)
        members = records.filter(own)
        members = members.select(
            "place", text=source_names(merged.graph, members["source"]).cast(pl.String) + ":" + pl.col("id")
        )
        values = _values(merged, facts.filter(own)).partition_by("attribute", as_dict=True)
        texts = {"records": members} | {
            header: values.get((attribute,), members.clear()) for attribute, header in headers.items()
        }
        yield pl.DataFrame(
            {
                "entity": merged.entities.table["id"].gather(entities),
                "known_as": merged.names.gather(entities),
            }
            | {header: _column(rows, start, len(entities)) for header, rows in texts.items()}
        )


def common_headers(merged: Merged) -> dict[int, str]:
    """The attributes that become columns: those of most sources first, then the fullest."""
    sizes = merged.graph.records["source"].value_counts()
    return headers_for(filled_records(merged), sizes, merged.attributes)


def filled_records(merged: Merged) -> pl.DataFrame:
    """How many records of each `source` have each `attribute` `filled`."""
    records = merged.graph.records["source"]
    facts = merged.facts.filter(
        pl.col("entity").is_not_null(),
        pl.col("status") != "rejected",
        pl.col("kind") != ValueKind.COUNTER.value,
        ~pl.col("attribute").is_in(merged.attributes_of(SAME_AS, DIFFERENT_FROM)),
    )
    facts = facts.select("attribute", "record", source=records.gather(facts["record"]))
    return facts.group_by("attribute", "source").agg(filled=pl.col("record").n_unique())


def headers_for(filled: pl.DataFrame, sizes: pl.DataFrame, attributes: pl.DataFrame) -> dict[int, str]:
    """`sizes` has the `count` of records of each `source`."""
    common = (
        filled.join(sizes, on="source")
        .group_by("attribute")
        .agg(pl.sum("filled"), sources=pl.len(), share=(pl.col("filled") / pl.col("count")).max())
        .filter(pl.col("share") >= COMMON_SHARE)
        .sort("sources", "filled", "attribute", descending=[True, True, False])
        .head(MOST_COLUMNS)
    )
    names = attributes["name"].gather(common["attribute"])
    return {
        a: f"{name} (property)" if name in FIXED else name
        for a, name in zip(common["attribute"], names, strict=True)
    }


def _values(merged: Merged, facts: pl.DataFrame) -> pl.DataFrame:
    """Links and classes are shown by name."""
    cells = merged.cells.select("value", "claimed").gather(facts["cell"])
    as_is = merged.graph.terms["text"].gather(merged.graph.statements["object"].gather(facts["statement"]))
    value = pl.when(pl.col("kind") == CLASS).then(cells["claimed"]).otherwise(cells["value"])
    return facts.select(
        "attribute", "place", text=pl.coalesce(value, merged.names.gather(facts["target"]), as_is)
    )


def _column(rows: pl.DataFrame, start: int, length: int) -> pl.Series:
    """Each entity's texts in one cell. `rows` has `place` and `text`."""
    column = pl.repeat(None, length, dtype=pl.String, eager=True)
    shared = rows["place"].is_duplicated()
    more = pl.when(pl.len() > MOST_VALUES).then(
        pl.format(f"{SEPARATOR}and {{}} more", pl.len() - MOST_VALUES)
    )
    joined = pl.col("text").sort().head(MOST_VALUES).str.join(SEPARATOR) + more.otherwise(pl.lit(""))
    # One text in two languages is shown once.
    for part in rows.filter(~shared), rows.filter(shared).unique().group_by("place").agg(joined):
        column = column.scatter(part["place"] - start, part["text"])
    return column
