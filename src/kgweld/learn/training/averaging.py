"""The mean of a model's recent weights. It ranks better than the last ones, whenever training stops."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn


class Average:
    """`weights` is a running mean that forgets all but about the last `share` of its updates."""

    def __init__(self, module: nn.Module, share: float) -> None:
        self._share = share
        self._live: dict[str, Tensor] = module.state_dict()
        self.weights = {name: weight.clone() for name, weight in self._live.items()}

    def update(self, count: int) -> None:
        """Take in the live weights, as update number `count`."""
        for name, live in self._live.items():
            if live.is_floating_point():
                self.weights[name].lerp_(live, 1 / (1 + self._share * (count - 1)))
            else:
                self.weights[name].copy_(live)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """The model has the mean weights inside the block."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        # Tensors that share memory have several names, so all are read before any is written.
        held = {name: live.clone() for name, live in self._live.items()}
        for name, live in self._live.items():
            live.copy_(self.weights[name])
        self.weights = held
