"""Dense layers that start close to passing their input on."""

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


def identity(width: int, *, bias: bool = True) -> nn.Linear:
    """Its output starts in the dimensions of its input, so that other vectors can be added to it."""
    layer = nn.Linear(width, width, bias=bias)
    nn.init.eye_(layer.weight)
    return layer
