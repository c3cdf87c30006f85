"""What every kind of evidence offers the loop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgweld.sparse.arrays import Floats, Pairs
from kgweld.sparse.searching import Search

CONFIDENT = 0.5


@dataclass(frozen=True)
class Feature:
    """A number that is higher for true pairs. Its weight starts at `prior` and is never negative.

    `topic` is what people are told; `spread` is how far a job is expected to move the weight.
    """

    topic: str
    name: str
    prior: float = 0.0
    spread: float = 1.0


@dataclass(frozen=True)
class Matches:
    """The pairs that are believed so far, and how much."""

    pairs: Pairs
    probabilities: Floats

    @cached_property
    def confident(self) -> Pairs:
        """The pairs that are more likely than not; a node is in one at most."""
        return self.pairs[self.probabilities > CONFIDENT]

    def sample(self, size: int) -> Pairs:
        """An even spread of the confident pairs."""
        return self.confident[:: max(1, -(-len(self.confident) // size))]


class Evidence(ABC):
    """Learns from the matches so far, proposes candidates, and measures pairs."""

    features: list[Feature]

    @abstractmethod
    def learn(self, matches: Matches) -> None: ...

    @abstractmethod
    def measure(self, pairs: Pairs) -> Floats:
        """A row for each pair and a column for each feature."""

    def propose(self, search: Search) -> Pairs:
        """Likely pairs for the nodes that ask."""
        return Pairs.none()


def columns(pairs: Pairs, *values: Floats) -> Floats:
    """Features side by side, even when there are none."""
    return np.array(values, np.float32).reshape(len(values), len(pairs)).T
