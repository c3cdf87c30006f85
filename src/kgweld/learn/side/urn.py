"""Drawing further examples in a step of training."""

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from kgweld.learn.dataset import Ids


class Urn:
    """Rows to be drawn by their weights, with replacement."""

    def __init__(self, rows: Ids, weights: npt.NDArray[np.floating], device: str) -> None:
        self.total = float(weights.sum())
        self._rows = torch.tensor(rows, device=device)
        self._bounds = torch.tensor(weights.cumsum(dtype=np.float64), device=device)

    def draw(self, count: int) -> Tensor:
        points = torch.rand(count, dtype=torch.float64, device=self._rows.device) * self.total
        return self._rows[torch.searchsorted(self._bounds, points).clamp(max=len(self._rows) - 1)]
