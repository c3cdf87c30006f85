"""One step of descent: Adagrad on the rows of tables that a batch touched, and Adam on the rest."""

from collections.abc import Iterator

import torch
from torch import Tensor

from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import Table

TINY = 1e-20


class Optimiser:
    """Adagrad keeps one sum for each row, which saves a copy of the table and most of a step's work."""

    def __init__(self, stage: Stage) -> None:
        self._rate = stage.settings.rate
        self.weights = [weight for weight in stage.module.parameters() if weight.requires_grad]
        tables = {part.weight for part in stage.module.modules() if isinstance(part, Table)}
        self._sums = {weight: weight.new_zeros(len(weight)) for weight in self.weights if weight in tables}
        self._adam = None
        if others := [weight for weight in self.weights if weight not in tables]:
            self._adam = torch.optim.Adam(
                others, stage.settings.network_rate, fused=True, capturable=others[0].is_cuda
            )

    @torch.no_grad()
    def step(self) -> None:
        for weight, sums in self._sums.items():
            if weight.grad is not None:
                self._adagrad(weight, weight.grad, sums)
        if self._adam:
            self._adam.step()
        for weight in self.weights:
            weight.grad = None

    def _adagrad(self, weight: Tensor, gradient: Tensor, sums: Tensor) -> None:
        if gradient.is_sparse:
            # A row that occurs twice is moved twice, which spares sorting them.
            rows, values = gradient._indices()[0], gradient._values()
            sums.index_add_(0, rows, _mean_squares(values))
            weight.index_add_(0, rows, values.mul_(self._steps(sums[rows])))
        else:
            weight.addcmul_(gradient, self._steps(sums.add_(_mean_squares(gradient))))

    def _steps(self, sums: Tensor) -> Tensor:
        return -self._rate * (sums + TINY).rsqrt()[:, None]

    def state(self) -> Iterator[tuple[str, Tensor]]:
        yield from ((f"sums.{number}", sums) for number, sums in enumerate(self._sums.values()))
        for number, moments in self._adam.state_dict()["state"].items() if self._adam else ():
            yield from ((f"adam.{number}.{name}", moment) for name, moment in moments.items())

    def restore(self, state: dict[str, Tensor]) -> None:
        for number, sums in enumerate(self._sums.values()):
            sums.copy_(state[f"sums.{number}"])
        if self._adam:
            moments: dict[int, dict[str, Tensor]] = {}
            for key in filter(lambda key: key.startswith("adam."), state):
                _, place, name = key.split(".")
                moments.setdefault(int(place), {})[name] = state[key]
            self._adam.load_state_dict({**self._adam.state_dict(), "state": moments})


def _mean_squares(rows: Tensor) -> Tensor:
    squares: Tensor = torch.linalg.vector_norm(rows, dim=1).square_().div_(rows.shape[1])
    return squares
