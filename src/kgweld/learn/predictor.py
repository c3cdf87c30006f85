"""What every model can do, with or without torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.learn.dataset import Dataset, Ids, Scores, Triples
from kgweld.learn.job import Job, Outcome
from kgweld.learn.side.statements import Side

Arrays = dict[str, npt.NDArray[np.generic]]


class Predictor(ABC):
    """A model of one graph. Its settings are a frozen dataclass of numbers, truth values and text.

    presets: settings by name, which replace the defaults.
    reads: the kinds of side information that its data is to have.
    """

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    reads: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, data: Dataset, settings: Any, job: Job) -> None:
        super().__init__()
        self.data, self.settings, self.job = data, settings, job

    @classmethod
    def dataset(cls, train: pl.DataFrame, valid: pl.DataFrame, side: Side) -> Dataset:
        """Its data. A model may draw further entities or facts from the side information."""
        return Dataset.of(train, valid, side)

    @classmethod
    def create(cls, data: Dataset, settings: Any, job: Job) -> "Predictor":
        """A new model, which depends on nothing but these."""
        return cls(data, settings, job)

    @classmethod
    @abstractmethod
    def defaults(cls, data: Dataset, job: Job) -> Any:
        """Settings that suit the graph's size, the device and the time limit."""

    @abstractmethod
    def fit(self) -> Outcome: ...

    @abstractmethod
    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        """A new array: for each anchor and directed relation, how well each entity fits as the answer."""

    def follows(self, triples: Triples) -> npt.NDArray[np.bool_]:
        """Which triples its types and subclasses imply."""
        return np.zeros(len(triples), bool)

    @abstractmethod
    def embeddings(self) -> Scores:
        """A vector for each entity."""

    @abstractmethod
    def state(self) -> Arrays:
        """All that was learned."""

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    @abstractmethod
    def inherit(self, earlier: "Predictor") -> None:
        """Start from a model of the same kind and settings, whose graph had other entities or relations."""
