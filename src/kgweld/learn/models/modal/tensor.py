"""Fusing sources in a tensor, after Zhang et al."""

from dataclasses import dataclass

from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.modal.fusion import Apart, Fusion, FusionSettings


@dataclass(frozen=True)
class Settings(FusionSettings):
    """products: false keeps only the terms of a single modality."""

    products: bool = True


class TensorFusion(Fusion):
    """v = W · ([1; s₁] ⊗ [1; s₂] ⊗ [1; s₃] ⊗ [1; s₄]): each modality, and each product of two, three or four.

    The 1s keep the terms of the others when a modality is missing. Ours: W is a sum of 2 · `dimensions`
    outer products, so the tensor is never formed.
    """

    usual = Settings()

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.factors = Apart(settings.dimensions, 2 * settings.dimensions, bias=False)
        self.output = nn.Linear(2 * settings.dimensions, settings.dimensions, bias=False)

    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        terms = self.factors(inputs)
        if not self.settings.products:
            return self.output(terms.sum(1))
        structure, text, numbers, image = (1 + terms).unbind(1)
        return self.output(structure * text * numbers * image - 1)
