"""Stacked denoising autoencoders: a dense one for features, and a convolutional one for thumbnails."""

import torch
from torch import Tensor, nn

from kgweld.learn.modalities.images import SIDE

CHANNELS = 8
# The inputs that a step restores. Blanking and decoding cost several times as much as encoding.
RESTORED = 32


class Autoencoder(nn.Module):
    """In training, a `noise` share of the input is blanked, and has to be restored from the code."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module, noise: float) -> None:
        super().__init__()
        self.encoder, self.decoder, self.noise = encoder, decoder, nn.Dropout(noise)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The codes, and the mean squared error of what they restore, as a share of the inputs' own size."""
        if not self.training:
            return self.encoder(inputs), inputs.new_zeros(())
        some = inputs[torch.randperm(len(inputs), device=inputs.device)[:RESTORED]]
        error = (self.decoder(self.encoder(self.noise(some))) - some).square().sum()
        return self.encoder(inputs), error / some.square().sum().clamp(min=1e-6)


def dense(inputs: int, width: int, noise: float) -> Autoencoder:
    encoder = nn.Sequential(nn.Linear(inputs, inputs), nn.Tanh(), nn.Linear(inputs, width))
    decoder = nn.Sequential(nn.Linear(width, inputs), nn.Tanh(), nn.Linear(inputs, inputs))
    return Autoencoder(encoder, decoder, noise)


def convolutional(width: int, noise: float) -> Autoencoder:
    """Two convolutions, each of which quarters the side."""
    inner = torch.Size([2 * CHANNELS, SIDE // 16, SIDE // 16])
    encoder = nn.Sequential(
        *(nn.Conv2d(3, CHANNELS, 4, 4), nn.ReLU(), nn.Conv2d(CHANNELS, inner[0], 4, 4), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(inner.numel(), width)),
    )
    decoder = nn.Sequential(
        *(nn.Linear(width, inner.numel()), nn.ReLU(), nn.Unflatten(1, inner)),
        *(nn.ConvTranspose2d(inner[0], CHANNELS, 4, 4), nn.ReLU(), nn.ConvTranspose2d(CHANNELS, 3, 4, 4)),
    )
    return Autoencoder(encoder, decoder, noise)
