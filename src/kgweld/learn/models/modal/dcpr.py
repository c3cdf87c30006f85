"""DCPR, deep context-aware recommendation of points of interest (Wang et al. 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.errors import InputError, check
from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.learn.job import Job
from kgweld.learn.modalities.features import attribute_features
from kgweld.learn.modalities.tables import FeatureTable
from kgweld.learn.models.distmult import DistMult
from kgweld.learn.models.modal import feedback
from kgweld.learn.models.modal.recommender import Recommender, RecommenderSettings, for_knowledge
from kgweld.learn.side.encoders import PRETRAINED, Pretrained, TextCNN, WordTable
from kgweld.learn.side.statements import NUMBERS, TEXTS, TIMES
from kgweld.learn.side.views import placed
from kgweld.learn.side.words import usual_length, words
from kgweld.learn.training.stages import Stage

MOST_WORDS, MOST_HISTORY = 32, 1024
NONE = -1


@dataclass(frozen=True)
class Settings(RecommenderSettings):
    """history: the latest visits that the LSTM reads; 0 for none. words: of each item's text.
    text, attributes: false leaves that out of an item's vector.
    """

    dimensions: int = 32
    epochs: int = 20
    batch: int = 512
    negatives: int = 128
    rate: float = 0.1
    network_rate: float = 0.01
    penalty: float = 0.03
    history: int = 5
    words: int = MOST_WORDS
    text: bool = True
    attributes: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "history", self.history <= MOST_HISTORY, f"at most {MOST_HISTORY}")
        check(self, "words", 0 < self.words <= 32 * MOST_WORDS, f"from 1 to {32 * MOST_WORDS}")


class DCPR(Recommender):
    """A user is their own vector plus an LSTM's state after their visits. An item is its own vector, plus a
    CNN over its text, plus a map of its attributes: its numbers and its other facts.

    Training predicts each visit from those before it, and a query asks for the next. The source gives this
    outline. Ours: the sums, the softmax, and a DistMult beside it for the other relations.
    """

    reads = TEXTS | {NUMBERS, TIMES}
    usual = Settings()
    latest: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.knowledge = DistMult(data, for_knowledge(settings), job)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.output = nn.Linear(width, width, bias=False)
        self.words, self.cnn = WordTable(words(data, settings.words), width), TextCNN(width, width)
        self.pretrained = Pretrained(data, width) if PRETRAINED in data.features else None
        self.attributes, self.map = FeatureTable(data, width), nn.Linear(width, width, bias=False)
        self._visits = _visits(data, self.feedback, needs_order=settings.history > 0)
        users, every = self._visits["head"].to_numpy(), np.arange(data.entity_count)
        latest = self._before(every, np.searchsorted(users, every, "right"))
        self.register_buffer("latest", torch.tensor(latest), persistent=False)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> RecommenderSettings:
        settings, timed = super().defaults(data, job), data.train[placed(data, TIMES)["row"].unique().sort()]
        assert isinstance(settings, Settings)
        found = feedback.likeliest(data, timed) if len(timed) else settings.feedback
        return replace(settings, feedback=found, words=usual_length(data, MOST_WORDS))

    def stages(self) -> Iterator[Stage]:
        if self.settings.attributes:
            facts = self.data.train[self.data.train[:, 1] != self.feedback]
            self.attributes.fill(attribute_features(self.data, facts, self.settings.dimensions))
        return super().stages()

    def events(self) -> Triples:
        """Each visit, and then the items of those before it."""
        facts = self._visits.select("head", "relation", "tail").to_numpy()
        return np.hstack([facts, self._before(facts[:, 0], self._visits["first"].to_numpy())])

    def _before(self, users: Ids, ends: Ids) -> Ids:
        """The items of each user's visits before a place among all visits, padded in front."""
        places = ends[:, None] + np.arange(-self.settings.history, 0)
        owners, items = (self._visits[end].to_numpy()[places.clip(0)] for end in ("head", "tail"))
        return np.where((places >= 0) & (owners == users[:, None]), items, NONE)

    def items(self, entities: Tensor) -> Tensor:
        distinct, places = entities.unique(return_inverse=True)
        vectors = self.offsets(distinct) + self.map(self.attributes(distinct))
        if self.settings.text:
            vectors = vectors + self.cnn(*self.words.sequences(distinct))
            vectors = vectors + self.pretrained(distinct) if self.pretrained else vectors
        return vectors.index_select(0, places)

    def users(self, entities: Tensor) -> Tensor:
        past = self.latest[entities]
        return self._after(entities, past, self.items(past[past != NONE]))

    def _after(self, users: Tensor, past: Tensor, visited: Tensor) -> Tensor:
        own = self.offsets(users)
        if not self.settings.history:
            return own
        # Vectors start tiny, and the LSTM would take many epochs to notice them.
        inputs = nn.functional.layer_norm(visited, own.shape[1:])
        sequences = own.new_zeros(*past.shape, own.shape[1]).masked_scatter((past != NONE)[..., None], inputs)
        return own + self.output(self.lstm(sequences)[0][:, -1])

    def choices(self, batch: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor, float]:
        past = batch[:, 3:]
        found = self.items(torch.cat([batch[:, 2], rivals, past[past != NONE]]))
        items, visited = found.tensor_split([len(batch) + len(rivals)])
        return self._after(batch[:, 0], past, visited), items, 0.0


def _visits(data: Dataset, relation: int, *, needs_order: bool) -> pl.DataFrame:
    """By user and time, with the place of the `first` visit of that user and time. Undated ones lead."""
    facts = pl.DataFrame(data.train, ["head", "relation", "tail"], orient="row")
    facts = facts.with_columns(row=pl.int_range(pl.len())).filter(relation=relation)
    visits = facts.join(placed(data, TIMES).select("row", time="number").unique(), on="row", how="left")
    if needs_order and visits["time"].is_null().all() and visits["head"].is_duplicated().any():
        raise InputError(
            f'dcpr learns from the order of visits, and no fact of "{data.relations[relation]}" has a time.',
            remedy='Give the training triples a column "time", or pass --set history=0.',
        )
    visits = visits.sort("head", "time", "tail").with_columns(first=pl.int_range(pl.len()))
    return visits.with_columns(pl.min("first").over("head", "time"))
