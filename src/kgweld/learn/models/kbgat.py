"""KBGAT (Nathani et al. 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn

from kgweld.errors import check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.convolutions import TripleAttention
from kgweld.learn.layers.encoder import Encoding, GraphEncoder
from kgweld.learn.models import convkb
from kgweld.learn.training.stages import Stage

ENCODER_SHARE = 0.3


@dataclass(frozen=True)
class Settings(Encoding, convkb.Settings):
    """encoding: between TransE and ConvKB, the encoder trains alone for this many times `epochs`.
    decay: the encoder's weight decay.
    """

    heads: int = 2
    encoding: float = 0.0
    decay: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "heads")


class KBGAT(convkb.ConvKB):
    """TransE's vectors pass through attention over each entity's triples, and ConvKB scores the result.

    Ours: layers are residuals, edges are sampled, a batch's own edges are hidden, and the encoder learns
    together with the decoder. Further hops come from `layers`, not from added two-hop edges.
    """

    shows_branches: ClassVar[bool] = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.encoder = GraphEncoder(data, settings, self.branches, shows_branches=self.shows_branches)
        self._encodes = True

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return Settings(**vars(super().defaults(data, job)))

    def branches(self) -> list[nn.Module]:
        """The parts of one layer of the encoder."""
        return [TripleAttention(self.settings.dimensions, self.settings.heads, interaction=False)]

    def earlier_stages(self) -> Iterator[Stage]:
        self._encodes = not self._is_new
        yield from super().earlier_stages()
        self._encodes = True
        if self.settings.encoding:
            parts = nn.ModuleList(part for part in self.children() if part is not self.decoder)
            yield self.stage(
                "Encode", parts, self.settings.encoding, self.settings.tuning_rate, ENCODER_SHARE
            )

    def lookup(self, entities: Tensor) -> Tensor:
        if not self._encodes:
            return super().lookup(entities)
        vectors: Tensor = self.encoder(entities, self.entities, self.relations.weight)
        return vectors

    def vectors(self) -> Tensor:
        if not self._encodes:
            return super().vectors()
        return self.encoder.everything(self.entities.weight, self.relations.weight)

    def loss(self, batch: Tensor) -> Tensor:
        if not self._encodes:
            return super().loss(batch)
        with self.encoder.neighbours.hiding(batch):
            return super().loss(batch) + convkb.decay(self.encoder.parameters(), self.settings.decay)
