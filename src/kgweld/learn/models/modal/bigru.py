"""Fusing sources by a bidirectional GRU, after Zhang et al."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.modal.fusion import MODALITIES, Apart, Fusion, FusionSettings
from kgweld.learn.training.negatives import EXCLUDED

# On vectors of length 1 a GRU is nearly linear, and learns no interplay of modalities.
GAIN = 3.0


@dataclass(frozen=True)
class Settings(FusionSettings):
    """recurrent: false reads each modality alone. attention: false weighs them alike."""

    recurrent: bool = True
    attention: bool = True


class BiGRU(Fusion):
    """hᵢ = BiGRU(s₁ … s₄)ᵢ, and v = W·[a₁h₁ ⊕ a₂h₂ ⊕ a₃h₃ ⊕ a₄h₄] + b.

    Ours: the weights a are a softmax over the modalities that an entity has.
    """

    usual = Settings()

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.inputs = Apart(width, width)
        self.gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(width, 1, bias=False)
        self.output = nn.Linear(MODALITIES * width, width)

    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        sequence = GAIN * self.inputs(inputs) * present
        if self.settings.recurrent:
            states = self.gru(sequence)[0]
        else:
            states = self.gru(sequence.flatten(0, 1)[:, None])[0].view_as(sequence)
        logits = ~present * EXCLUDED + (self.attention(states) if self.settings.attention else 0)
        return self.output((MODALITIES * torch.softmax(logits, 1) * states).flatten(1))
