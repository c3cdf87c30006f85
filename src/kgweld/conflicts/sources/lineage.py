"""Which of two dependent sources copied the other. Shared errors cannot tell, but other signs can."""

from dataclasses import dataclass

import polars as pl

from kgweld.conflicts.claims.tally import Tally
from kgweld.graph.model import row_number

_PAIR = ["source", "other", "attribute"]
# Only the strongest pairs are traced, each on a sample of its items.
_MOST_PAIRS, _MOST_ITEMS = 500, 4000
# A sign needs this many cases, and this share of all its cases on one side.
_LEAST_CASES, _ONE_SIDED = 5, 0.9
# A source's own items are unlike the shared ones if its accuracy differs by this much, and beyond chance.
_ACCURACY_GAP, _STANDARD_ERRORS, _LEAST_OWN = 0.15, 3, 30
_WIDER_COVERAGE = 1.1
# More digits than this are the noise of a floating-point number, which a copy can gain.
_MEANT_DIGITS = 12
_UNDECIDED = "Nothing shows which copied, and both may have a third source."
_UNTRACED = "Only the strongest pairs are traced."


@dataclass(frozen=True)
class _Sign:
    """Over the items of a suspected copier and original: whether it `holds`, and the `cases` for it."""

    holds: pl.Expr
    cases: pl.Expr
    sentence: str


def trace_copies(tally: Tally, values: pl.DataFrame, copying: pl.DataFrame) -> pl.DataFrame:
    """Add `original`, the one that the other copies or null, and a `reason`. Strongest pairs come first."""
    if copying.is_empty():
        return copying.with_columns(original="source", reason=pl.lit(_UNDECIDED))
    pairs = copying.head(_MOST_PAIRS).select(_PAIR)
    both_ways = pl.concat([pairs, pairs.select(source="other", other="source", attribute="attribute")])
    signs = _signs()
    found = (
        _side_by_side(_votes(tally, values, both_ways), both_ways)
        .group_by(_PAIR)
        .agg(
            reason=pl.coalesce(
                pl.when(sign.holds).then(pl.format(sign.sentence, sign.cases)) for sign in signs
            )
        )
        .drop_nulls("reason")
    )
    found = found.select(
        "attribute",
        "reason",
        source=pl.min_horizontal("source", "other"),
        other=pl.max_horizontal("source", "other"),
        original="other",
    )
    # Signs that point both ways show nothing.
    found = found.unique(_PAIR, keep="none")
    undecided = pl.when(row_number() < _MOST_PAIRS).then(pl.lit(_UNDECIDED)).otherwise(pl.lit(_UNTRACED))
    return copying.join(found, on=_PAIR, how="left", maintain_order="left").select(
        *copying.columns, "original", pl.col("reason").fill_null(undecided)
    )


def _votes(tally: Tally, values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """These sources' votes, one an item, with its `time`, `number`, `decimals` and how `right` it is."""
    rows = tally.rows.join(pairs, on=["source", "attribute"], how="semi")
    item = pl.col("item")
    rows = rows.filter(item.hash(seed=0) / 2.0**64 * item.n_unique().over("attribute") <= _MOST_ITEMS)
    time = pl.col("time").min() if "time" in rows.columns else pl.lit(None, pl.Float64)
    rows = tally.read(rows, key="key", number="number")
    votes = rows.group_by("attribute", "item", "value", "source").agg(
        pl.col("key", "number").min(), time=time
    )
    decimals = pl.col("key").str.extract(r"^-?[0-9]+\.?([0-9]*)$").str.len_bytes().cast(pl.Int32)
    return votes.unique(["item", "source"], keep="none").select(
        pl.exclude("key"),
        decimals=pl.when(pl.col("key").str.len_bytes() <= _MEANT_DIGITS).then(decimals),
        right=pl.lit(values["agreement"]).gather("value"),
        company=pl.len().over("value") - 1,
    )


def _side_by_side(votes: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each item that either gives: the source's columns, and the other's with `_` after their names."""
    own = votes.join(pairs, on=["source", "attribute"])
    theirs = own.rename({"source": "other", "other": "source"})
    return own.join(theirs, on=[*_PAIR, "item"], how="full", coalesce=True, suffix="_")


def _signs() -> list[_Sign]:
    """What shows that `source` copies `other`, the surest first."""
    value, theirs = pl.col("value"), pl.col("value_")
    alone, alone_ = pl.col("company") == 0, pl.col("company_") == 0
    own, lacked, shared = theirs.is_null(), value.is_null(), (value + theirs).count()
    return [
        _one_sided(
            _cut_short("", "_"),
            _cut_short("_", ""),
            "The copy gives {} of the original's numbers with fewer digits.",
        ),
        _one_sided(
            (value == theirs) & (pl.col("time") > pl.col("time_")),
            (value == theirs) & (pl.col("time") < pl.col("time_")),
            "The original gave {} of their shared values first.",
        ),
        _one_sided(
            (value != theirs) & alone & ~alone_,
            (value != theirs) & alone_ & ~alone,
            "Where they differ, further copies side with the original, {} times.",
        ),
        _Sign(
            _uneven("right", own) & ~_uneven("right_", lacked),
            own.sum(),
            "The copy's accuracy changes on the {} facts that the original lacks.",
        ),
        _Sign(
            _one_sided(lacked, own, "").holds
            & (theirs.count() >= _WIDER_COVERAGE * shared)
            & ~_uneven("right_", lacked),
            lacked.sum(),
            "The original has nearly every fact of the copy, and {} more.",
        ),
    ]


def _cut_short(side: str, other: str) -> pl.Expr:
    decimals, gap = pl.col("decimals" + side), (pl.col("number") - pl.col("number_")).abs()
    return (decimals < pl.col("decimals" + other)) & (gap < 10.0**-decimals)


def _one_sided(cases: pl.Expr, against: pl.Expr, sentence: str) -> _Sign:
    count = cases.sum()
    return _Sign((count >= _LEAST_CASES) & (count >= _ONE_SIDED * (count + against.sum())), count, sentence)


def _uneven(column: str, unshared: pl.Expr) -> pl.Expr:
    """An original is as accurate on its own items as on the copied ones."""
    own, rest = pl.col(column).filter(unshared), pl.col(column).filter(~unshared)
    gap, accuracy = (own.mean() - rest.mean()).abs(), pl.col(column).mean()
    chance = (accuracy * (1 - accuracy) * (1 / own.count() + 1 / rest.count())).sqrt()
    clear = (gap >= _ACCURACY_GAP) & (gap >= _STANDARD_ERRORS * chance) & (own.count() >= _LEAST_OWN)
    return clear.fill_null(False)
