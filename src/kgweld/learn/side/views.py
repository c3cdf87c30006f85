"""A graph's side information by the numbers of its entities and training triples."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Dataset, Scores, numbers
from kgweld.learn.side.statements import NAMES, NUMBERS, OF_FACTS, STATEMENT, TEXTS

# A property of fewer entities shows no pattern. The commonest are kept, so that the matrix fits in memory.
FEWEST_HOLDERS, MOST_PROPERTIES, MOST_VALUES = 2, 256, 1 << 26


def placed(data: Dataset, kind: str) -> pl.DataFrame:
    """The statements of a kind with their `entity`, or for sources and times their `row` of `data.train`."""
    rows = data.side[kind]
    if kind not in OF_FACTS:
        return rows.with_columns(entity=numbers(rows["id"], data.entities)).drop_nulls("entity")
    facts = data.named(data.train).with_columns(row=pl.int_range(pl.len()))
    return rows.join(facts, left_on=STATEMENT, right_on=TRIPLE, maintain_order="left")


def texts(data: Dataset, *kinds: str) -> pl.Series:
    """Each entity's names and then its descriptions as one text, or those of `kinds`. Null if it has none."""
    rows = data.side.only(kinds or TEXTS).rows.sort(pl.col("kind") != NAMES, maintain_order=True)
    joined = rows.group_by("id").agg(text=pl.col("value").unique(maintain_order=True).str.join(". "))
    return data.entities.to_frame("id").join(joined, on="id", how="left", maintain_order="left")["text"]


class Literals(NamedTuple):
    """For each entity, two `values` for each property: its number, and 1 if it has one. Else both are 0.

    A number is given as its rank among the property's, from −1 to 1, so units and outliers do not matter.
    `columns` names them.
    """

    columns: pl.Series
    values: Scores


def literals(data: Dataset) -> Literals:
    rows = placed(data, NUMBERS).group_by("entity", "property").agg(pl.median("number"))
    counts = rows["property"].value_counts().sort("count", "property", descending=[True, False])
    usual = counts.filter(pl.col("count") >= min(FEWEST_HOLDERS, counts["count"].first() or 0))
    properties = usual["property"].head(min(MOST_PROPERTIES, MOST_VALUES // data.entity_count)).sort()
    rows = rows.with_columns(
        column=numbers(rows["property"], properties),
        rank=((2 * pl.col("number").rank() - 1) / pl.len() - 1).over("property"),
    ).drop_nulls("column")
    values = np.zeros((data.entity_count, 2, len(properties)), np.float32)
    entities, columns = rows["entity"].to_numpy(), rows["column"].to_numpy()
    values[entities, 0, columns], values[entities, 1, columns] = rows["rank"].to_numpy(), 1
    names = pl.concat(["value of " + properties, "has " + properties])
    return Literals(names, values.reshape(data.entity_count, -1))
