"""Features as part of a model."""

import torch

from kgweld.learn.dataset import Dataset
from kgweld.learn.training.tables import EntityTable
from kgweld.sparse.arrays import Floats


class FeatureTable(EntityTable):
    """Vectors that are not learned. They are saved with the weights, so opening a model computes none."""

    def __init__(self, data: Dataset, width: int) -> None:
        super().__init__(data, width, scale=0)
        self.requires_grad_(False)

    def fill(self, features: Floats) -> None:
        """A grown graph's features have other axes, so they are turned to match those that were inherited."""
        new = torch.as_tensor(features).to(self.weight)
        if (agreement := new.T @ self.weight).any():
            left, _, right = torch.linalg.svd(agreement)
            new = new @ (left @ right)
        self.weight.copy_(new)
