"""CoLink with either of its attribute models. Only the LSTM needs torch."""

from dataclasses import dataclass

import polars as pl

from kgweld.alignment.methods import colink
from kgweld.alignment.methods.labels import labels
from kgweld.alignment.methods.method import Task
from kgweld.alignment.records.sides import Side
from kgweld.extras import require
from kgweld.learn.job import Job
from kgweld.sparse.arrays import Floats, Pairs, Sparse


@dataclass(frozen=True)
class CoLink(colink.CoLink):
    """`seed` and `device` are the LSTM's, which learns to write one side's label from the other's."""

    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.attribute_model == "lstm":
            require("learn", "CoLink's LSTM")
            _ = self._job

    @property
    def _job(self) -> Job:
        from kgweld.learn.training.stepping import find_device

        return Job(self.seed, find_device(Job(device=self.device).device))

    def scorer(self, task: Task, texts: list[Sparse]) -> colink.Scorer:
        if self.attribute_model != "lstm":
            return super().scorer(task, texts)
        from kgweld.learn.aligners.sequences import Translator

        translator = Translator(_first_labels(task.left), _first_labels(task.right), self._job)

        def score(linked: Pairs, pairs: Pairs) -> Floats:
            translator.fit(linked)
            return translator.scores(pairs)

        return score


def _first_labels(side: Side) -> pl.Series:
    first = labels(side).unique("node", keep="first")
    return pl.repeat("", side.size, eager=True).scatter(first["node"], first["label"])
