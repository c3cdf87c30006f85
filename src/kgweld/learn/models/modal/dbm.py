"""The multimodal deep Boltzmann machine (Srivastava and Salakhutdinov 2012)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.modal.fusion import MODALITIES, Fusion, FusionSettings
from kgweld.learn.predictor import Predictor
from kgweld.learn.training.stages import Stage

MEAN_FIELD_ROUNDS, GIBBS_ROUNDS = 3, 2
# The visible units have noise of size 1, so their signal has to be longer.
LENGTH = 4.0
MACHINE_BATCH, MACHINE_RATE = 128, 0.01
# Of the time limit, for each of the two earlier stages. The first has this share of the epochs too.
EARLY_SHARE = 0.25


@dataclass(frozen=True)
class Settings(FusionSettings):
    """pretraining: the epochs in which the machine learns the entities, as a multiple of `epochs`."""

    pretraining: float = 1.0


class State(NamedTuple):
    """`visible` and `hidden` are entities × modalities × units, and `joint` is entities × units."""

    visible: Tensor
    hidden: Tensor
    joint: Tensor


class Machine(nn.Module):
    """Gaussian visible units and binary hidden ones for each modality, under one joint binary layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lower = nn.Parameter(torch.randn(MODALITIES, width, width) * 0.05)
        self.upper = nn.Parameter(torch.randn(MODALITIES * width, width) * 0.05)
        self.visible_bias = nn.Parameter(torch.zeros(MODALITIES, width))
        self.hidden_bias = nn.Parameter(torch.zeros(MODALITIES, width))
        self.joint_bias = nn.Parameter(torch.zeros(width))

    def energy(self, state: State) -> Tensor:
        """The mean over the entities. Binary units are −1 or 1, which centres them."""
        visible, hidden, joint = state
        harmony = (hidden * self._field(visible, joint)).sum() + (joint * self.joint_bias).sum()
        return ((visible - self.visible_bias).square().sum() / 2 - harmony) / len(joint)

    def infer(self, visible: Tensor, present: Tensor) -> State:
        """Mean field. The visible units of a missing modality are inferred like the hidden ones."""
        state = State(visible, visible, visible.new_zeros(visible[:, 0].shape))
        for _ in range(MEAN_FIELD_ROUNDS):
            hidden = torch.tanh(self._field(state.visible, state.joint))
            state = State(torch.where(present, visible, self._below(hidden)), hidden, self._above(hidden))
        return state

    def loss(self, visible: Tensor, present: Tensor) -> Tensor:
        """Its gradient is that of contrastive divergence.

        A chain that starts from all modalities restores each from itself, and learns little of how they
        go together. So it starts from a random half of them.
        """
        with torch.no_grad():
            seen, kept = self.infer(visible, present), present & (torch.rand_like(visible[..., :1]) < 0.5)
            dreamt = self.infer(visible * kept, kept)
            hidden = _drawn(dreamt.hidden)
            for _ in range(GIBBS_ROUNDS):
                below, above = self._below(hidden), _drawn(self._above(hidden))
                means = torch.tanh(self._field(below, above))
                dreamt, hidden = State(below, means, above), _drawn(means)
        return self.energy(seen) - self.energy(dreamt)

    def _field(self, visible: Tensor, joint: Tensor) -> Tensor:
        """What the hidden units hear from below and from above."""
        heard = torch.einsum("emv,mvh->emh", visible, self.lower)
        return heard + (joint @ self.upper.T).view(heard.shape) + self.hidden_bias

    def _below(self, hidden: Tensor) -> Tensor:
        return torch.einsum("emh,mvh->emv", hidden, self.lower) + self.visible_bias

    def _above(self, hidden: Tensor) -> Tensor:
        return torch.tanh(hidden.flatten(1) @ self.upper + self.joint_bias)


def _drawn(means: Tensor) -> Tensor:
    return torch.sign(means - torch.empty_like(means).uniform_(-1, 1))


class DBM(Fusion):
    """The state of a Boltzmann machine's joint layer, given the modalities that an entity has.

    Ours: the structure is learned first, alone. The machine then learns all modalities without the links, by
    contrastive divergence. At last its inference is tuned as a network, with the decoder.
    """

    usual = Settings()

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.machine = Machine(settings.dimensions)
        self.output = nn.Linear(settings.dimensions, settings.dimensions)
        nn.init.zeros_(self.output.weight)
        self._is_new, self._is_fusing = True, True

    def inherit(self, earlier: Predictor) -> None:
        super().inherit(earlier)
        self._is_new = False

    def stages(self) -> Iterator[Stage]:
        (whole,), own = super().stages(), self.settings
        if not self._is_new:
            yield whole
            return
        early = math.ceil(EARLY_SHARE * own.epochs)
        self._is_fusing = False
        yield replace(
            whole, name="Structure", settings=replace(own, epochs=early), score=None, share=EARLY_SHARE
        )
        self._is_fusing = True
        if epochs := math.ceil(own.pretraining * own.epochs):
            settings = replace(own, epochs=epochs, batch=MACHINE_BATCH, network_rate=MACHINE_RATE)
            entities = np.arange(self.data.entity_count)[:, None]
            yield Stage("Boltzmann", self.machine, self._machine_loss, entities, settings, None, EARLY_SHARE)
        rest = replace(own, epochs=max(1, own.epochs - early))
        yield replace(whole, settings=rest, share=1 - EARLY_SHARE * (2 if epochs else 1))

    def _machine_loss(self, batch: Tensor) -> Tensor:
        with torch.no_grad():
            inputs, present = self.modalities(batch[:, 0])
        return self.machine.loss(_visible(inputs), present)

    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        if not self._is_fusing:
            return torch.zeros_like(inputs[:, 0])
        return self.output(self.machine.infer(_visible(inputs), present).joint)


def _visible(inputs: Tensor) -> Tensor:
    return LENGTH * nn.functional.normalize(inputs, dim=2, eps=1e-3)
