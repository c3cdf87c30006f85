"""Scores for accepted values."""

import polars as pl

from kgweld.conflicts.claims.typed import type_claims
from kgweld.errors import InputError
from kgweld.evaluation.result import Evaluation, share
from kgweld.graph.model import row_number
from kgweld.values.comparators import compare_dates, compare_people

_ITEM = ["entity", "attribute"]
# Kinds whose values can be one though their keys differ: a date without its year, a name without its initial.
_COMPARATORS = {"date": compare_dates, "time": compare_dates, "people": compare_people}


def score_truths(truths: pl.DataFrame, gold: pl.DataFrame, *, gold_name: str = "gold") -> Evaluation:
    """Score `entity, attribute, value` by meaning, not spelling.

    An answer is right if it has exactly the gold's values, or those of one of the gold's rows for the item.
    Accuracy is over the items that have an answer; the others are counted apart.
    """
    sides = [frame.select(pl.col(_ITEM).str.strip_chars(), "value").drop_nulls() for frame in (truths, gold)]
    sides[0] = sides[0].join(sides[1], on=_ITEM, how="semi")
    if sides[0].is_empty():
        raise InputError(
            "none of its entities and attributes is in the result.",
            file=gold_name,
            remedy="Both must spell `entity` and `attribute` alike.",
        )
    rows = pl.concat([sides[0].with_columns(gold=False), sides[1].with_columns(gold=True)])
    keyed = _respelled(
        type_claims(rows.with_columns(source=pl.col("gold").cast(pl.String)))[0].drop_nulls("key")
    )
    keys, text = pl.col("key").unique().sort().str.join("\0"), pl.col("value").unique().sort()
    answers = keyed.filter(~pl.col("gold")).group_by(_ITEM).agg(keys, answer=text)
    expected = keyed.filter("gold")
    accepted = pl.concat(expected.group_by(*_ITEM, *by).agg(keys)[*_ITEM, "key"] for by in ((), ("record",)))
    items = (
        expected.group_by(_ITEM)
        .agg(expected=text)
        .join(answers, on=_ITEM, how="left")
        .join(accepted.unique().with_columns(right=True), on=[*_ITEM, "key"], how="left")
    )
    right, answered = items["right"].count(), items["key"].count()
    figures = {
        "accuracy": share(right, answered),
        "right": right,
        "items": answered,
        "unanswered": len(items) - answered,
        "accuracy_of_all": share(right, len(items)),
    }
    lines = [f"Accuracy {figures['accuracy']:.4f}: {right:,} of {answered:,} answers are right."]
    if figures["unanswered"]:
        lines.append(
            f"Gold items without an answer: {figures['unanswered']:,}. "
            f"Counting them as wrong gives {figures['accuracy_of_all']:.4f}."
        )
    error = pl.when(pl.col("key").is_null()).then(pl.lit("unanswered")).otherwise(pl.lit("wrong"))
    errors = items.filter(pl.col("right").is_null()).select(
        error.alias("error"), *_ITEM, pl.col("answer", "expected").list.join(" | ")
    )
    return Evaluation("truths", figures, errors.sort(pl.all()), tuple(lines))


def _respelled(keyed: pl.DataFrame) -> pl.DataFrame:
    """Give an answer the key of the gold value that it is a fuller or a shorter spelling of."""
    keyed = keyed.with_columns(row=row_number())
    for kind, compare in _COMPARATORS.items():
        values = keyed.filter(kind=kind).with_columns(text="value", value=row_number())
        if values.is_empty():
            continue
        ends = values.select(*_ITEM, "gold", left="value")
        pairs = ends.join(ends.rename({"left": "right"}), on=_ITEM).filter(
            pl.col("gold") != pl.col("gold_right")
        )
        same = compare(values, pairs["left", "right"]).filter(relation="same")
        # The gold's rows come after the answers.
        same = same.select(
            answer=pl.min_horizontal("value", "other"), gold=pl.max_horizontal("value", "other")
        )
        keys = pl.DataFrame([values["row"].gather(same["answer"]), values["key"].gather(same["gold"])])
        keyed = keyed.update(keys.group_by("row").min(), on="row")
    return keyed
