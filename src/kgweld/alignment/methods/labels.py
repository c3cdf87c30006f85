"""The pairs that need no learning: one label on each side, equal once it is cleaned."""

import numpy as np
import polars as pl

from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Pairs

EQUAL_LABELS = "their labels are equal, and no other record has that label"
# Namesakes exist, so the log-odds of such a pair are those of 19 in 20.
EQUAL_LABELS_ODDS = 2.944
LONGEST_LABEL = 80


def labels(side: Side) -> pl.DataFrame:
    """`node` and `label`, from the properties that are called so, and else from the one most like a name."""
    texts = side.texts.with_columns(label=side.content.tokens.texts.gather(side.texts["text"]))
    chosen = texts.filter(pl.col("column").is_in([*side.content.labels, *_redirects(side)]))
    if chosen.is_empty() and len(texts):
        label = pl.col("label")
        worded = label.str.contains(r"\p{L}{2}") & (label.str.len_chars() <= LONGEST_LABEL)
        columns = texts.group_by("column").agg(worded=worded.mean().round(1)).sort("column")
        worth = side.cells.entropy * (columns["worded"].to_numpy() + 0.1)
        chosen = texts.filter(column=side.cells.columns[np.argmax(worth)])
    return chosen.select("node", "label")


def equal_labels(left: Side, right: Side) -> Pairs:
    """A record that redirects to another gives that one its labels, and is no candidate itself."""
    if not (len(left.texts) and len(right.texts)):
        return Pairs.none()
    a, b = (_cleaned(side).filter(pl.col("label").is_unique()) for side in (left, right))
    both = a.join(b, on="label")
    both = both.select("node", "node_right").unique().filter(pl.all_horizontal(pl.all().is_unique()))
    return Pairs.union(Pairs(both["node"].to_numpy(), both["node_right"].to_numpy()))


def namesakes(left: Side, right: Side) -> float:
    """How many equal labels strangers would have: twice as many pairs lie across two halves as in one."""
    if not (len(left.texts) and len(right.texts)):
        return 0
    twins = [_cleaned(side).filter(pl.len().over("label") == 2).height / 2 for side in (left, right)]
    return float(2 * np.sqrt(twins[0] * twins[1]))


def _redirects(side: Side) -> list[int]:
    return [column for column in side.content.direct if "redirect" in side.content.names[column].lower()]


def _cleaned(side: Side) -> pl.DataFrame:
    redirects = side.edges.filter(pl.col("relation").is_in([2 * column for column in _redirects(side)]))
    cleaned = pl.col("label").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]+", "")
    found = labels(side).join(redirects, on="node", how="left")
    found = found.select(node=pl.coalesce("neighbour", "node"), label=cleaned).unique()
    return found.filter(pl.col("label") != "")
