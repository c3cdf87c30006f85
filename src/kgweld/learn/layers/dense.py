"""A small dense network around a skip connection."""

from torch import Tensor, nn


class Block(nn.Module):
    """x + W₂·relu(W₁·x)."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.change = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, width, bias=False)
        )

    def forward(self, vectors: Tensor) -> Tensor:
        changes: Tensor = self.change(vectors)
        return vectors + changes
