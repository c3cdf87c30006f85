"""Frequent sets of property equivalences, each tried as a matching rule on all nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.constraints.certain import components
from kgweld.sparse.arrays import Pairs

# The values that the rules of one length may read. The most frequent sets are tried first.
MOST_READ = 2_000_000
# Where a rule links more nodes than this to each other, the pairs are counted and not listed.
LARGEST_LISTED = 16
_COLUMNS = ["left_column", "right_column"]


@dataclass(frozen=True)
class Level:
    """The accepted rules of one length.

    rules: `rule`, the lists `left_columns` and `right_columns`, `components` and `edges`.
    pairs: `rule`, `left`, `right`.
    """

    rules: pl.DataFrame
    pairs: pl.DataFrame


def mined_rules(
    values: Sequence[pl.DataFrame], matches: Pairs, support: int, likelihood: float, longest: int
) -> Iterator[Level]:
    """Apriori, which extends only the sets that fail as rules. Each side has `node`, `column`, `value`."""
    items, shown = _equivalences(values, matches, support)
    empty = pl.lit([], pl.List(pl.Int32))
    parents = pl.select(parent=pl.lit(0, pl.UInt32), last=-1, left_columns=empty, right_columns=empty)
    holds = shown.select("match").unique().join(parents["parent", "last"], how="cross")
    keyed = [
        side.select("node", parent=pl.lit(0, pl.UInt32), key=pl.lit(0, pl.UInt64)).unique() for side in values
    ]
    for _ in range(longest):
        holds = holds.join(shown, on="match").filter(pl.col("item") > pl.col("last"))
        sets = holds.group_by("parent", "item").len().filter(pl.col("len") >= support).join(items, on="item")
        sets = sets.sort("len", "parent", "item", descending=[True, False, False])
        sets = sets.filter(pl.col("cost").cum_sum() - pl.col("cost") < MOST_READ).with_row_index("rule")
        keyed = [_keyed(sets, *side) for side in zip(_COLUMNS, values, keyed, strict=True)]
        # A key that one side lacks matches nothing, here or in a longer rule.
        keyed = [own.join(other, on="key", how="semi") for own, other in (keyed, keyed[::-1])]
        counts, pairs = _tried(*keyed)
        grown = (pl.concat_list(f"{column}s", column) for column in _COLUMNS)
        sets = sets.join(counts, on="rule").join(parents, on="parent").with_columns(grown).sort("rule")
        passes = pl.col("components") >= likelihood * pl.col("edges")
        accepted = sets.filter(passes).select("rule", "left_columns", "right_columns", "components", "edges")
        yield Level(accepted, pairs.join(accepted, on="rule", how="semi"))
        # What passes by itself needs no company.
        shown = shown.join(sets.filter(passes, last=-1), on="item", how="anti")
        holds = holds.join(sets.filter(~passes), on=["parent", "item"]).select(
            "match", parent="rule", last="item"
        )
        parents = sets.filter(~passes).select("left_columns", "right_columns", parent="rule", last="item")
        keyed = [side.rename({"rule": "parent"}) for side in keyed]


def _equivalences(
    values: Sequence[pl.DataFrame], matches: Pairs, support: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The pairs of columns that are equal in enough matches, and which `match` shows which `item`."""
    left, right = (
        pl.DataFrame({"node": nodes.astype(np.int32)})
        .with_row_index("match")
        .join(side, on="node")
        .rename({"column": name})
        for nodes, side, name in zip((matches.left, matches.right), values, _COLUMNS, strict=True)
    )
    shown = left.join(right, on=["match", "value"]).select("match", *_COLUMNS).unique()
    items = shown.group_by(_COLUMNS).len().filter(pl.col("len") >= support).sort(_COLUMNS)
    sizes = (side.group_by("column").len() for side in values)
    cost = sum(
        pl.col(name).replace_strict(size["column"], size["len"], return_dtype=pl.Int64)
        for name, size in zip(_COLUMNS, sizes, strict=True)
    )
    items = items.select(*_COLUMNS, item=pl.int_range(pl.len(), dtype=pl.Int32), cost=cost)
    return items, shown.join(items, on=_COLUMNS).select("match", "item")


def _keyed(sets: pl.DataFrame, column: str, values: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    """`rule`, `node`, and a `key` for each combination of the node's values in the rule's columns."""
    added = sets.select("rule", "parent", column=column).join(values, on="column")
    return added.join(before, on=["parent", "node"]).select(
        "rule", "node", key=pl.struct("rule", "key", "value").hash()
    )


def _tried(left: pl.DataFrame, right: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each rule's `components` and `edges` in the graph of its matches, and those matches."""
    blocks = left.group_by("key").agg(pl.first("rule"), pl.len()).join(right.group_by("key").len(), on="key")
    blocks = blocks.select("rule", "key", edges=pl.col("len").cast(pl.Int64) * pl.col("len_right"))
    listed = pl.col("edges") <= LARGEST_LISTED
    pairs = left.join(blocks.filter(listed), on="key", how="semi").join(right, on="key")
    pairs = pairs.select("rule", left="node", right="node_right").unique()
    ends = pairs.select((pl.col("left", "right") + pl.col("rule").cast(pl.Int64) * 2**32).rank("dense"))
    ends = ends.cast(pl.Int64).with_columns(pl.col("right") + len(pairs))
    component = components(2 * len(pairs) + 1, ends)[ends["left"].to_numpy()]
    parts = (
        pairs.with_columns(component=component)
        .group_by("rule", "component")
        .agg(edges=pl.len().cast(pl.Int64))
    )
    parts = pl.concat([parts["rule", "edges"], blocks.filter(~listed)["rule", "edges"]])
    return parts.group_by("rule").agg(components=pl.len(), edges=pl.col("edges").sum()), pairs
