"""What a published method is given, and what it must have before it starts."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import polars as pl

from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Pairs

# A column holds descriptions when its values have this many words on average.
DESCRIPTION_WORDS = 5
# Of the seeds, one in so many is held out at most. Fewer than `FEWEST_HELD_OUT` would show nothing.
HELD_OUT_OF, FEWEST_HELD_OUT = 5, 8


@dataclass(frozen=True)
class Task:
    """Two sides, and their `known` pairs of nodes, in which a node is once at most.

    `held_out` are further known pairs, from which similarities become probabilities. A method may measure
    itself on them, and must not learn from them.
    """

    left: Side
    right: Side
    known: Pairs
    held_out: Pairs

    @property
    def sizes(self) -> tuple[int, int]:
        return self.left.size, self.right.size


def descriptions(side: Side) -> pl.DataFrame:
    """The rows of `side.texts` whose columns hold running text."""
    words = side.content.tokens.texts.gather(side.texts["text"]).str.count_matches(r"\p{Han}{1,2}|\w+")
    running = pl.col("words").mean().over("column") >= DESCRIPTION_WORDS
    return side.texts.with_columns(words=words).filter(running).drop("words")


class Need(Enum):
    SEEDS = "known pairs"
    START = "known pairs or labels to start from"
    EDGES = "relations between records"
    LITERALS = "names or other literal values"
    DESCRIPTIONS = f"descriptions (a property whose values have {DESCRIPTION_WORDS} words or more)"

    def is_met(self, side: Side, known: Pairs) -> bool:
        if self is Need.DESCRIPTIONS:
            return not descriptions(side).is_empty()
        counts = {
            Need.SEEDS: len(known),
            Need.START: len(known) + len(side.texts),
            Need.EDGES: len(side.edges),
            Need.LITERALS: len(side.texts),
        }
        return counts[self] > 0


@dataclass(frozen=True)
class Method(ABC):
    """A method's fields are its settings. `held_out` is the most seeds to keep from it."""

    held_out: int = 300

    @abstractmethod
    def needs(self) -> Collection[Need]:
        """What each side must have, under these settings."""

    @abstractmethod
    def compare(self, task: Task) -> Similarity: ...

    def compare_all(self, tasks: Sequence[Task]) -> Iterator[Similarity]:
        """There is a task for each two sources. A method that learns from all at once overrides this."""
        return map(self.compare, tasks)
