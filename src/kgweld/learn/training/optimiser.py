"""One step of descent: Adagrad on the rows of tables that a batch touched, and Adam on the rest."""

from collections.abc import Callable, Iterator
from itertools import chain

import torch
from torch import Tensor

from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import Table

TINY = 1e-20
COLUMN_MEMORY, LEAST_COLUMN = 0.95, 1e-6


class Optimiser:
    """Adagrad keeps a sum for each row and a running mean for each column, in place of a sum for each cell.

    That saves a copy of the table. Without the columns, a few dimensions outgrow the rest.
    """

    def __init__(self, stage: Stage) -> None:
        self._rate = stage.settings.rate
        self._adagrad: Callable[..., None] = _adagrad
        self.weights = [weight for weight in stage.module.parameters() if weight.requires_grad]
        tables = {part.weight for part in stage.module.modules() if isinstance(part, Table)}
        self._sums = {
            weight: [weight.new_zeros(size) for size in weight.shape]
            for weight in self.weights
            if weight in tables
        }
        self._adam = None
        if others := [weight for weight in self.weights if weight not in tables]:
            self._adam = torch.optim.Adam(
                others, stage.settings.network_rate, fused=True, capturable=others[0].is_cuda
            )

    @torch.no_grad()
    def step(self) -> None:
        for weight, sums in self._sums.items():
            if weight.grad is not None:
                self._adagrad(self._rate, weight, weight.grad, *sums)
        if self._adam:
            self._adam.step()
        for weight in self.weights:
            weight.grad = None

    def fuse(self) -> None:
        """Compile Adagrad, which then passes over a table half as often."""
        self._adagrad = torch.compile(_adagrad, dynamic=False)

    def state(self) -> Iterator[tuple[str, Tensor]]:
        yield from ((f"sums.{number}", sums) for number, sums in enumerate(chain(*self._sums.values())))
        for number, moments in self._adam.state_dict()["state"].items() if self._adam else ():
            yield from ((f"adam.{number}.{name}", moment) for name, moment in moments.items())

    def restore(self, state: dict[str, Tensor]) -> None:
        for number, sums in enumerate(chain(*self._sums.values())):
            sums.copy_(state[f"sums.{number}"])
        if self._adam:
            moments: dict[int, dict[str, Tensor]] = {}
            for key in filter(lambda key: key.startswith("adam."), state):
                _, place, name = key.split(".")
                moments.setdefault(int(place), {})[name] = state[key]
            self._adam.load_state_dict({**self._adam.state_dict(), "state": moments})


def _adagrad(rate: float, weight: Tensor, gradient: Tensor, rows: Tensor, columns: Tensor) -> None:
    gradient = gradient.coalesce() if gradient.is_sparse else gradient
    values = gradient.values() if gradient.is_sparse else gradient
    squares = values * values
    columns.lerp_(squares.sum(0), 1 - COLUMN_MEMORY)
    evening = (columns.mean() + TINY) / (columns + LEAST_COLUMN * columns.mean() + TINY)
    sizes, rates = squares @ (evening / len(evening)), -rate * evening.sqrt()
    if gradient.is_sparse:
        touched = gradient.indices()[0]
        sums = rows.index_add_(0, touched, sizes)[touched]
        weight.index_add_(0, touched, values.mul_(rates).mul_((sums + TINY).rsqrt()[:, None]))
    else:
        weight.addcmul_(values * rates, (rows.add_(sizes) + TINY).rsqrt()[:, None])
