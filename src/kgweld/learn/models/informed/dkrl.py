"""DKRL (Xie et al. 2016)."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor

from kgweld.errors import check, check_choice
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.models.transe import TransE
from kgweld.learn.side.encoders import PRETRAINED, Pretrained, TextCNN, WordTable
from kgweld.learn.side.statements import TEXTS, Side
from kgweld.learn.side.words import usual_length, words

ENCODERS = "cbow", "cnn"
MOST_WORDS, TEXTS_AT_ONCE = 32, 4096
# A text counts as much as this many facts.
TEXT_FACTS = 4
# In training: the chances of the text alone, and of the blend.
TEXT_CHANCE, BLEND_CHANCE = 0.15, 0.5


@dataclass(frozen=True)
class Settings(Informed):
    """encoder: of an entity's text. It reads this many `words`: cbow the keywords, and cnn the first.
    doubt: taken off the score of an answer that has no fact, which is else as likely as those it resembles.
    """

    penalty: float = 0.005
    network_rate: float = 3e-3
    encoder: str = "cbow"
    words: int = 20
    doubt: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "encoder", ENCODERS)
        check(self, "words", 0 < self.words <= 1000, "from 1 to 1000")


class DKRL(TransE):
    """TransE over two vectors for each entity: one of its own, and one that is encoded from its text.

    The paper sums the losses of the four pairings of the two. Ours: each use of an entity draws one of the
    two or a blend, and ranking takes the blend. The fewer facts an entity has, the more its text counts,
    and one that has no fact has only its text.
    """

    reads = TEXTS
    is_static = False
    shares: Tensor
    doubts: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        if settings.side:
            data.side.require(*TEXTS, by="dkrl")
        width = settings.dimensions
        found = words(data, settings.words, keywords=settings.encoder == "cbow")
        self.words = WordTable(found, width)
        self.cnn = TextCNN(width, width) if settings.encoder == "cnn" else None
        self.pretrained = Pretrained(data, width) if PRETRAINED in data.features else None
        has_text = found.ids[:, 0] > 0
        if self.pretrained:
            has_text[data.features[PRETRAINED].entities] = True
        shares = TEXT_FACTS / (TEXT_FACTS + data.degrees) * has_text * settings.side
        self.register_buffer("shares", torch.tensor(shares).float(), persistent=False)
        self.register_buffer("doubts", torch.tensor(data.degrees == 0) * settings.doubt, persistent=False)

    @classmethod
    def dataset(cls, train: pl.DataFrame, valid: pl.DataFrame, side: Side) -> Dataset:
        described = side.described()
        return Dataset.of(train, valid, side, described.filter(~described.is_in(train["relation"].implode())))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(dimensions=64, words=usual_length(data, MOST_WORDS)), data, job, cost=3)

    def described(self, entities: Tensor) -> Tensor:
        vectors: Tensor = self.cnn(*self.words.sequences(entities)) if self.cnn else self.words.bags(entities)
        return vectors + self.pretrained(entities) if self.pretrained else vectors

    def mixed(self, entities: Tensor, shares: Tensor) -> Tensor:
        """`shares` are of the text. Each text that counts is encoded once."""
        rows = shares.nonzero()[:, 0]
        own: Tensor = self.entities(entities) * (1 - shares[:, None])
        if not len(rows):
            return own
        distinct, places = entities[rows].unique(return_inverse=True)
        return own.index_add(0, rows, self.described(distinct).index_select(0, places) * shares[rows, None])

    def lookup(self, entities: Tensor) -> Tensor:
        shares = self.shares[entities]
        drawn = torch.rand_like(shares)
        return self.mixed(
            entities, torch.where(drawn < TEXT_CHANCE, shares.ceil(), shares * (drawn > 1 - BLEND_CHANCE))
        )

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return super().forward(anchors, relations).sub_(self.doubts)

    def vectors(self) -> Tensor:
        every = torch.arange(len(self.shares), device=self.shares.device)
        return torch.cat([self.mixed(part, self.shares[part]) for part in every.split(TEXTS_AT_ONCE)])
