"""Knowledge and text embedded jointly (Wang et al. 2014; Zhong et al. 2015)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.errors import InputError, check_choice
from kgweld.learn.dataset import Dataset, Ids
from kgweld.learn.job import Job
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.models.transe import TransE
from kgweld.learn.side.corpus import Corpus
from kgweld.learn.side.encoders import PRETRAINED, Pretrained
from kgweld.learn.side.statements import NAMES, TEXTS
from kgweld.learn.side.urn import Urn
from kgweld.learn.side.words import words
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import KeyedTable

ALIGNMENTS = "descriptions", "anchors"
# The pairs that serve as each other's rivals.
BLOCK = 64


@dataclass(frozen=True)
class Settings(Informed):
    """alignment: draws an entity to the words of its own text, or to those around its name in any text.
    text_weight, alignment_weight: of those two losses, beside that of the facts.
    """

    penalty: float = 0.005
    alignment: str = "descriptions"
    text_weight: float = 0.3
    alignment_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "alignment", ALIGNMENTS)


class JointText(TransE):
    """Entities and words share a space. The loss is the sum of three: TransE's, the text's, and alignment's.

    In the last two, each of a pair predicts the other by −‖x − y‖², among other pairs.
    Ours: the corpus is the entities' texts, and an anchor is a mention of an entity's name.
    """

    reads = TEXTS
    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        if settings.side:
            data.side.require(*({NAMES} if settings.alignment == "anchors" else TEXTS), by="joint-text")
        vocabulary, width = words(data, 1).vocabulary, settings.dimensions
        self.words, self.contexts = KeyedTable(vocabulary, width), KeyedTable(vocabulary, width)
        self.pretrained = Pretrained(data, width) if PRETRAINED in data.features else None

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(dimensions=64), data, job, cost=3)

    def stages(self) -> Iterator[Stage]:
        if self.settings.side:
            corpus = Corpus(self.data, self.words.keys)
            aligned = corpus.anchors() if self.settings.alignment == "anchors" else corpus.descriptions()
            if not len(aligned):
                raise InputError(
                    f"joint-text finds no {self.settings.alignment} with words to align the entities by.",
                    remedy="Give longer texts with --side, or change the setting `alignment`.",
                )
            self._aligned, self._neighbours = self._urn(aligned), self._urn(corpus.neighbours())
        yield from super().stages()

    def _urn(self, pairs: Ids) -> Urn:
        """As in word2vec, a common word is drawn less often than it occurs."""
        return Urn(pairs, np.bincount(pairs[:, 1])[pairs[:, 1]] ** -0.5, self.job.device)

    def loss(self, batch: Tensor) -> Tensor:
        loss, own = super().loss(batch), self.settings
        if not own.side:
            return loss
        count = -(-len(batch) // BLOCK) * BLOCK
        entities, found = self._aligned.draw(count).unbind(1)
        vectors = self.entities(entities)
        loss = loss + own.alignment_weight * _contrast(vectors, _rows(self.words, found))
        if self.pretrained:
            loss = loss + own.alignment_weight * _contrast(vectors, self.pretrained(entities))
        if self._neighbours.total:
            first, second = self._neighbours.draw(count).unbind(1)
            loss = loss + own.text_weight * _contrast(_rows(self.words, first), _rows(self.contexts, second))
        return loss


def _rows(table: KeyedTable, ids: Tensor) -> Tensor:
    """A step meets few of the words, so on a CPU it touches only their rows."""
    return nn.functional.embedding(ids, table.weight, sparse=table.weight.is_cpu)


def _contrast(left: Tensor, right: Tensor) -> Tensor:
    """Each row of one side is to be nearer to its partner than to the others of its block."""
    left, right = left.unflatten(0, (-1, BLOCK)), right.unflatten(0, (-1, BLOCK))
    lengths = left.square().sum(2)[:, :, None] + right.square().sum(2)[:, None]
    scores = torch.baddbmm(lengths, left, right.mT, beta=-0.5)
    both = nn.functional.log_softmax(scores, 1) + nn.functional.log_softmax(scores, 2)
    return -both.diagonal(dim1=1, dim2=2).mean() / 2
