"""Scores for mappings between terms."""

from typing import Any

import polars as pl

from kgweld.errors import InputError
from kgweld.evaluation.result import Evaluation, f1_figures, f1_lines

_CELL = ["left", "relation", "right"]
# The other relations that get figures of their own, where the gold has them.
_OTHERS = {"<": "subsumption", "%": "disjointness", "inverse": "inverse"}


def score_mappings(
    mappings: pl.DataFrame, gold: pl.DataFrame, *, seeds: pl.DataFrame | None = None, gold_name: str = "gold"
) -> Evaluation:
    """Score `left, relation, right`, in either order. The main figures are for `=`."""
    if gold.is_empty():
        raise InputError("it holds no mapping.", file=gold_name, remedy="Give the reference mappings.")
    given = _cells(gold.clear() if seeds is None else seeds)
    made, truth = (_cells(frame).join(given, on=_CELL, how="anti") for frame in (mappings, gold))
    relations = ["=", *(relation for relation in _OTHERS if relation in truth["relation"])]

    def figures_of(relation: str) -> dict[str, Any]:
        ours, theirs = made.filter(relation=relation), truth.filter(relation=relation)
        return f1_figures(len(ours.join(theirs, on=_CELL)), len(ours), len(theirs))

    figures = figures_of("=") | {_OTHERS[relation]: figures_of(relation) for relation in relations[1:]}
    lines = f1_lines(figures, "equivalences found")
    for name in _OTHERS.values():
        if name in figures:
            lines.append(f"{name.capitalize()}: {' '.join(f1_lines(figures[name], 'found'))}")
    errors = pl.concat(
        ours.join(theirs, on=_CELL, how="anti").select(pl.lit(error).alias("error"), *_CELL)
        for error, ours, theirs in (("missed", truth, made), ("wrong", made, truth))
    )
    errors = errors.filter(pl.col("relation").is_in(relations)).sort(pl.all())
    return Evaluation("mappings", figures, errors, tuple(lines))


def _cells(mappings: pl.DataFrame) -> pl.DataFrame:
    """One spelling for each statement: `>` turned round, and symmetric relations in sorted order."""
    left, relation, right = (pl.col(name) for name in _CELL)
    turn = (relation == ">") | ((relation != "<") & (left > right))
    return mappings.select(
        left=pl.when(turn).then(right).otherwise(left),
        relation=relation.replace(">", "<"),
        right=pl.when(turn).then(left).otherwise(right),
    ).unique()
