"""The settings of gradient descent, and a stretch of it."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Ids, Triples
from kgweld.learn.ranking import Scorer


@dataclass(frozen=True)
class Descent:
    """The settings that every network has. A model adds its own in a subclass.

    dimensions: the real numbers in an entity's vector.
    negatives: the rivals that a batch shares; 0 for all entities.
    groups: of relations with like answers. A batch is of one group, and its rivals suit it.
    rate, network_rate: Adagrad's for the tables, and Adam's for all other weights.
    penalty: the weight of the regulariser.
    averaging: the model that is validated and kept is the mean of about this last share of the steps.
    every: the epochs between validations, which rank `validation` triples.
    patience: stop after this many validations without a gain; 0 for never.
    """

    dimensions: int = 256
    epochs: int = 100
    batch: int = 2048
    negatives: int = 512
    groups: int = 1
    rate: float = 0.1
    network_rate: float = 1e-3
    penalty: float = 0.05
    averaging: float = 0.2
    every: float = 1.0
    validation: int = 2000
    patience: int = 5

    def __post_init__(self) -> None:
        check(self, "dimensions", self.dimensions > 0 and self.dimensions % 2 == 0, "even and above 0")
        check(self, "averaging", self.averaging < 1, "under 1")
        check_positive(self, "epochs", "batch", "every", "validation")


@dataclass(frozen=True)
class Stage:
    """Lowers `loss` over batches of the rows of `examples`, by moving the weights of `module`.

    score: ranks the validation split. Without it, the stage runs all its epochs.
    share: of the time limit. The shares of a model's stages sum to 1.
    is_static: `loss` keeps its shapes and reads nothing back from the device, so a GPU can replay it.
    groups: a number for each example. A batch takes its examples from one group, as far as they last.
    judge: gives the validation MRR in place of `score`, for a task other than predicting links.
    """

    name: str
    module: nn.Module
    loss: Callable[[Tensor], Tensor]
    examples: Triples
    settings: Descent
    score: Scorer | None
    share: float = 1.0
    is_static: bool = False
    groups: Ids | None = None
    judge: Callable[[], float | None] | None = None
