"""The multi-source deep model (Ouyang et al. 2014)."""

from dataclasses import dataclass

from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.modal.fusion import MODALITIES, Apart, Fusion, FusionSettings


@dataclass(frozen=True)
class Settings(FusionSettings):
    """towers: false mixes the sources from the first layer on, at the same depth and width."""

    towers: bool = True


class DeepFusion(Fusion):
    """Each source passes through two layers of its own, and only then do two joint layers mix them."""

    usual = Settings()

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width, whole = settings.dimensions, MODALITIES * settings.dimensions
        if settings.towers:
            self.first = nn.Sequential(Apart(width, width), nn.ReLU(), Apart(width, width), nn.ReLU())
        else:
            mixing = nn.Linear(whole, whole), nn.ReLU(), nn.Linear(whole, whole), nn.ReLU()
            self.first = nn.Sequential(nn.Flatten(), *mixing)
        self.joint = nn.Sequential(nn.Flatten(), nn.Linear(whole, width), nn.ReLU(), nn.Linear(width, width))

    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        found = self.first(inputs)
        return self.joint(found * present if self.settings.towers else found)
