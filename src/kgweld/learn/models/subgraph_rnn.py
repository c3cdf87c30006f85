"""The recurrent graph embedding of the thesis "Distributed Representation of Knowledge Graphs"."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers import segments
from kgweld.learn.layers.walks import Walks
from kgweld.learn.models.dense import Dense, DenseSettings
from kgweld.learn.training.sizing import budgeted

# One triple in so many is compared with its sequences, against so many other relations.
COMPARED_EVERY, OTHER_RELATIONS = 8, 3
SHARPNESS = 5.0
MOST_HOPS = 6


@dataclass(frozen=True)
class Settings(DenseSettings):
    """hops: the longest sequences. paths: how many of each length a triple is compared with.
    path_weight: that of the loss on sequences.
    inner_entities: without them, a sequence is its head and its relations.
    """

    hops: int = 2
    paths: int = 4
    path_weight: float = 0.3
    inner_entities: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "hops", 2 <= self.hops <= MOST_HOPS, f"from 2 to {MOST_HOPS}")
        check_positive(self, "paths")


class SubgraphRNN(Dense):
    """One GRU reads both a triple and the multi-hop sequences beside it, whose states are drawn together.

    The thesis gives this outline, and the rest is ours. The head is the first state. Reading stops before the
    tail, which all share, and the triple's state there predicts it. A triple's sequences are to be closer to
    it, by cosine, than to the same head with another relation.
    """

    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.walks = Walks(data)
        self.cell = nn.GRUCell(width, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(width, width))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return budgeted(Settings(), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return self.read([self.dropout(anchors), self.relations(relations)])

    def read(self, sequence: list[Tensor]) -> Tensor:
        """The state after vectors of entities and relations in turn."""
        state = sequence[0]
        for vectors in sequence[1:]:
            state = self.cell(vectors, state)
        states: Tensor = self.output(state)
        return states

    def loss(self, batch: Tensor) -> Tensor:
        loss, weight = super().loss(batch), self.settings.path_weight
        if not weight:
            return loss
        triples = batch[::COMPARED_EVERY]
        others = batch[torch.randint(len(batch), (len(triples), OTHER_RELATIONS), device=batch.device), 1]
        logits = SHARPNESS * self.closeness(triples, torch.cat([triples[:, 1:2], others], 1))
        loss = loss - weight * logits.log_softmax(1)[:, 0].mean()
        return loss

    def closeness(self, triples: Tensor, relations: Tensor) -> Tensor:
        """Of each triple's sequences to its head with each relation in its row. Without sequences it is 0."""
        heads = self.entities(triples[:, 0])
        owners, sequences = self.sequences(triples, heads)
        direct = self.read(
            [heads.repeat_interleave(relations.shape[1], 0), self.relations(relations.flatten())]
        )
        direct = nn.functional.normalize(direct).unflatten(0, relations.shape).index_select(0, owners)
        sequences = nn.functional.normalize(sequences)
        weights = segments.softmax(self.relevance(sequences, direct), owners, len(triples))
        return segments.sums(weights * (direct * sequences[:, None]).sum(2), owners, len(triples))

    def relevance(self, sequences: Tensor, direct: Tensor) -> Tensor:
        """The logit of each sequence's weight for each of its triples. Here all count alike."""
        return direct.new_zeros(direct.shape[:2])

    def sequences(self, triples: Tensor, heads: Tensor) -> tuple[Tensor, Tensor]:
        """The place of a triple, and the state, for each sampled sequence."""
        owners, states = [], []
        for hops in range(2, self.settings.hops + 1):
            paths = self.walks.beside(triples, hops, self.settings.paths)
            inner = self.entities(paths.entities[:, :-1]) * self.settings.inner_entities
            entities = heads.index_select(0, paths.owners), *inner.unbind(1)
            steps = zip(entities, self.relations(paths.relations).unbind(1), strict=True)
            owners.append(paths.owners)
            states.append(self.read([vectors for step in steps for vectors in step]))
        return torch.cat(owners), torch.cat(states)
