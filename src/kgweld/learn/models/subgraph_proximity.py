"""Subgraph-aware proximity, from the thesis "Distributed Representation of Knowledge Graphs"."""

from dataclasses import dataclass

from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models import subgraph_rnn
from kgweld.learn.training.sizing import budgeted


@dataclass(frozen=True)
class Settings(subgraph_rnn.Settings):
    """attention: without it, all of a triple's sequences count alike."""

    attention: bool = True


class SubgraphProximity(subgraph_rnn.SubgraphRNN):
    """`SubgraphRNN` with a dilated layer beneath its GRU, and attention across a triple's sequences.

    The thesis gives this outline, and the rest is ours. The dilated layer skips a step, so one GRU follows
    the entities and another the relations. Attention is bilinear in the sequence's state and the triple's.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.dilated = nn.ModuleList(nn.GRUCell(width, width) for _ in range(2))
        self.attend = nn.Linear(width, width, bias=False)
        self.prefer = nn.Linear(width, 1, bias=False)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return budgeted(Settings(), data, job)

    def read(self, sequence: list[Tensor]) -> Tensor:
        return super().read(self.dilate(sequence))

    def dilate(self, sequence: list[Tensor]) -> list[Tensor]:
        """At each step, the state of the subsequence that the step belongs to."""
        states = sequence[:2]
        for place, vectors in enumerate(sequence[2:]):
            states.append(self.dilated[place % 2](vectors, states[place]))
        return states

    def relevance(self, sequences: Tensor, direct: Tensor) -> Tensor:
        if not self.settings.attention:
            return super().relevance(sequences, direct)
        logits: Tensor = (direct * self.attend(sequences)[:, None]).sum(2) + self.prefer(sequences)
        return subgraph_rnn.SHARPNESS * logits
