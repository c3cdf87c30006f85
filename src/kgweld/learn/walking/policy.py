"""A walker's memory of its way, and its choice of the next step."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.segments import log_shares
from kgweld.learn.models.complex import product
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.search import Step
from kgweld.learn.walking.terrain import Front, Moves, Options, Terrain
from kgweld.learn.walking.vectors import Labels, Landmarks, products


class Thought(NamedTuple):
    """For each walker: what it has been asked, what it makes of its way, and what it keeps for later."""

    question: Tensor
    history: Tensor
    memory: Tensor

    @classmethod
    def kept(cls, memory: Tensor) -> Self:
        question, history, _ = memory.chunk(3, 1)
        return cls(question, history, memory)

    @property
    def state(self) -> Tensor:
        return torch.cat([self.question, self.history, self.question * self.history], 1)


class Memory(nn.Module):
    """An LSTM that reads the question, and then each relation with the entity that it led to.

    If it `forgets`, it reads the question alone.
    """

    def __init__(self, data: Dataset, width: int, landmarks: int, *, forgets: bool = False) -> None:
        super().__init__()
        self.questions, self.turns = RelationTable(data, width, 0.5), RelationTable(data, width, 0.5)
        self.entities = Landmarks(data, width, 0.1, landmarks)
        self.labels, self.cell, self._forgets = Labels(data, width, 1.0), nn.LSTMCell(width, width), forgets

    def forward(self, terrain: Terrain, front: Front, memory: Tensor | None) -> Thought:
        if memory is None:
            relations = front.relations
            # By a complex product, one vector serves an entity at both ends of a relation.
            question = self.questions(relations) + product(self.entities(front.places), self.turns(relations))
            history, cell = self.cell(question)
        else:
            question, history, cell = memory.chunk(3, 1)
            if not self._forgets:
                seen = self.labels(terrain.labels[front.edges[-1]]) + self.entities(front.places)
                history, cell = self.cell(seen, (history, cell))
        return Thought(question, history, torch.cat([question, history, cell], 1))


class Chooser(nn.Module):
    """A network turns a walker's state into an intent, which scores each relation once."""

    def __init__(self, data: Dataset, inputs: int, width: int) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(inputs, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.labels = Labels(data, width, 0.1)

    def forward(self, terrain: Terrain, states: Tensor, options: Options, moves: Moves) -> Tensor:
        """The logit of each move. The edges of a relation share its chance evenly."""
        logits = products(self.network(states), options.walkers, self.labels.matrix, options.labels)
        return logits.index_select(0, moves.options) + terrain.shares.index_select(0, moves.edges)


class Policy(nn.Module):
    """π(edge | question, history), where an edge counts by its relation and by its end."""

    def __init__(self, data: Dataset, width: int, landmarks: int, *, forgets: bool = False) -> None:
        super().__init__()
        self.memory = Memory(data, width, landmarks, forgets=forgets)
        self.chooser = Chooser(data, 3 * width, width)
        self.heading = nn.Linear(width, width)

    def forward(self, terrain: Terrain, front: Front, memory: Tensor | None) -> Step:
        thought, options = self.memory(terrain, front, memory), terrain.options(front)
        moves = terrain.moves(front, options)
        return Step(moves, [self.chances(terrain, thought, options, moves)], thought.memory)

    def chances(self, terrain: Terrain, thought: Thought, options: Options, moves: Moves) -> Tensor:
        logits = self.chooser(terrain, thought.state, options, moves)
        if len(self.memory.entities.chosen):
            sought = thought.question + self.heading(thought.history)
            logits = logits + self.memory.entities.products(sought, moves.walkers, moves.ends)
        return log_shares(logits, moves.walkers, len(thought.question))
