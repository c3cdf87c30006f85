"""FESSI (Wang et al. 2024): fusing entities' semantic and structural information."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.convolutions import RelationalConvolution, TripleAttention
from kgweld.learn.models import kbgat, rgcn
from kgweld.learn.training.tables import RelationTable

# The weighting starts from nothing, at a rate that is meant for tuning.
WEIGHTING_GAIN = 3.0


@dataclass(frozen=True)
class Settings(kbgat.Settings, rgcn.Settings):
    """The paper's two ablations turn one of these off.

    interaction: the attention heads are remixed into hybrid attentions.
    structure: an R-GCN works beside the attention.
    """

    interaction: bool = True
    structure: bool = True


def _paper(encoder_epochs: int, epochs: int, **settings: float) -> Mapping[str, object]:
    """A row of the paper's table. Its TransE start has no stated length, and gets the decoder's."""
    lengths = {"epochs": epochs, "encoding": encoder_epochs / epochs, "start": 1}
    return {"dimensions": 200, "heads": 2, "decay": 1e-7, **lengths, **settings}


class FESSI(kbgat.KBGAT):
    """KBGAT with hybrid attentions, an R-GCN beside them, and a learned matrix to weigh each of the two.

    Ours, beyond what is ours in KBGAT: the hybrids are linear mixes of the heads' scores before the softmax.
    The branches are weighed together after every layer. In a head they are weighed once more, by matrices
    with a row for each relation, so that each question takes from the neighbourhood what it needs.
    """

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "paper": _paper(
            3200, 200, network_rate=1e-4, dropout=0.5, filters=50, decoder_dropout=0.2, decoder_decay=5e-8
        ),
        "paper-kinship": _paper(
            4000, 400, network_rate=1e-3, dropout=0.3, filters=50, decoder_dropout=0.0, decoder_decay=1e-6
        ),
        "paper-nell": _paper(
            3000, 200, network_rate=1e-4, dropout=0.5, filters=400, decoder_dropout=0.3, decoder_decay=5e-6
        ),
    }

    shows_branches = True

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.weighting = RelationTable(data, (1 + settings.structure) * settings.dimensions)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return Settings(**vars(super().defaults(data, job)))

    def branches(self) -> list[nn.Module]:
        settings, width = self.settings, self.settings.dimensions
        semantic = TripleAttention(width, settings.heads, interaction=settings.interaction)
        if not settings.structure:
            return [semantic]
        return [semantic, RelationalConvolution(self.data, width, settings.bases)]

    def as_head(self, vectors: Tensor, relations: Tensor) -> Tensor:
        if not self._encodes:
            return vectors
        heads, *gathered = vectors.split(self.settings.dimensions, 1)
        weights = self.weighting(relations).split(self.settings.dimensions, 1)
        for own, weight in zip(gathered, weights, strict=True):
            heads = heads.addcmul(own, weight, value=WEIGHTING_GAIN)
        return heads
