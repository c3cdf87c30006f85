"""A score, for programs and for people."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from kgweld.formats.writers.notebook import Shown


@dataclass(frozen=True)
class Evaluation(Shown):
    """How a result compares with gold.

    kind: `clusters`, `mappings`, `truths`, `ranks`, `links` or `classes`.
    figures: each by name; `evaluation["f1"]` gives one.
    errors: a row for each mistake, with its nature in `error`.
    lines: the figures in sentences.
    """

    _shown = ("errors",)

    kind: str
    figures: Mapping[str, Any]
    errors: pl.DataFrame
    lines: tuple[str, ...]

    def __getitem__(self, name: str) -> Any:
        return self.figures[name]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"kind": self.kind, **self.figures}

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join(self.lines)


def share(part: float, whole: float) -> float:
    """A figure to four places; 0 of nothing is 0."""
    return round(part / whole, 4) if whole else 0.0


def f1_figures(right: int, predicted: int, gold: int) -> dict[str, Any]:
    """Precision, recall and F1, with the counts behind them."""
    return {
        "precision": share(right, predicted),
        "recall": share(right, gold),
        "f1": share(2 * right, predicted + gold),
        "right": right,
        "predicted": predicted,
        "gold": gold,
    }


def f1_lines(figures: Mapping[str, Any], things: str) -> list[str]:
    """The figures of `f1_figures` in sentences."""
    return [
        "Precision {precision:.4f}, recall {recall:.4f}, F1 {f1:.4f}.".format_map(figures),
        "{right:,} of the {predicted:,} {things} are right, and the gold has {gold:,}.".format(
            things=things, **figures
        ),
    ]
