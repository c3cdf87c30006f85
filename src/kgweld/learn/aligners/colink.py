"""CoLink with either of its attribute models. Only the LSTM needs torch."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.methods import colink
from kgweld.alignment.methods.labels import labels
from kgweld.alignment.methods.method import Task
from kgweld.alignment.sides import Side
from kgweld.extras import require
from kgweld.sparse.arrays import Floats, Pairs, Sparse


@dataclass(frozen=True)
class CoLink(colink.CoLink):
    """`seed` and `device` are the LSTM's, which learns to write one side's label from the other's."""

    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.attribute_model == "lstm":
            require("learn", "CoLink's LSTM")

    def scorer(self, task: Task, texts: list[Sparse]) -> colink.Scorer:
        if self.attribute_model != "lstm":
            return super().scorer(task, texts)
        from kgweld.learn.aligners.sequences import Translator

        translator = Translator(seed=self.seed, device=self.device)
        left, right = _first_labels(task.left), _first_labels(task.right)

        def labelled(pairs: Pairs) -> pl.DataFrame:
            both = pl.DataFrame({"left": left.gather(pairs.left), "right": right.gather(pairs.right)})
            return both.with_row_index().drop_nulls()

        def score(linked: Pairs, pairs: Pairs) -> Floats:
            known, asked, scores = labelled(linked), labelled(pairs), np.zeros(len(pairs), np.float32)
            if len(known) and len(asked):
                translator.fit(known["left"].to_list(), known["right"].to_list())
                found = translator.scores(asked["left"].to_list(), asked["right"].to_list())
                scores[asked["index"].to_numpy()] = np.exp(found)
            return scores

        return score


def _first_labels(side: Side) -> pl.Series:
    first = labels(side).unique("node", keep="first")
    return pl.repeat(None, side.size, dtype=pl.String, eager=True).scatter(first["node"], first["label"])
