"""GCN-Align (Wang et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from torch import Tensor, nn

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity, Vectors
from kgweld.alignment.records.sides import Side
from kgweld.errors import check, check_positive
from kgweld.learn.aligners.attributes import attributes_held
from kgweld.learn.aligners.embedder import Embedder, Learner, Space
from kgweld.learn.aligners.losses import pairing_loss
from kgweld.learn.aligners.products import Product
from kgweld.learn.training.tables import Table
from kgweld.sparse.arrays import Floats, Sparse, matrix, row_sums, scaled, unit_rows

LEAST_FUNCTIONALITY = 0.3
SHARPNESS = 4.0
# All nodes share the few rows of attributes, which take longer to settle.
ATTRIBUTE_STRETCH = 3


@dataclass(frozen=True)
class GCNAlign(Embedder):
    """Two-layer GCNs over both graphs, one from learned inputs and one from the attributes that nodes have.

    D = β·‖s − s′‖₁ / dₛ + (1 − β)·‖a − a′‖₁ / dₐ. An edge weighs as much as its relation is functional.

    structure: β. With 1, attributes are left out.
    epochs: steps, if there are no more seeds than `batch`.

    Ours: the networks learn from a softmax over the cosines of the seeds, in place of a margin on D.
    """

    dimensions: int = 256
    epochs: int = 8
    batch: int = 1024
    rate: float = 0.1
    structure: float = 0.65
    attribute_dimensions: int = 64

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "structure", 0 < self.structure <= 1, "above 0 and at most 1")
        check_positive(self, "attribute_dimensions")

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        spread = Product(sparse.block_diag([_adjacency(task.left), _adjacency(task.right)]))
        held = attributes_held(task) if self.structure < 1 else None

        def view(weight: float, inputs: Sparse | None, width: int, epochs: int) -> list[Floats]:
            space = _Convolutions(task, spread, inputs, width)
            found = Learner(self, space, task).learn(epochs, smallest_batch=self.batch)
            # The L1 length of a unit vector grows with √d.
            return [own * (weight / width**0.5) for own in (found.left, found.right)]

        views = [view(self.structure, None, self.dimensions, self.epochs)]
        if held:
            inputs, epochs = unit_rows(sparse.vstack(held, format="csr")), ATTRIBUTE_STRETCH * self.epochs
            views.append(view(1 - self.structure, inputs, self.attribute_dimensions, epochs))
        left, right = map(np.hstack, zip(*views, strict=True))
        return Vectors(left, right, "l1", self.hubness)


def _adjacency(side: Side) -> Sparse:
    """D^-½·(A + I)·D^-½. A neighbour counts by how far it tells, by this relation, which node is meant."""
    functionality = (pl.col("neighbour").n_unique() / pl.len()).over("relation").clip(LEAST_FUNCTIONALITY)
    weighted = side.edges.select("node", "neighbour", weight=functionality)
    nodes, neighbours, weights = (column.to_numpy() for column in weighted)
    loops = sparse.identity(side.size, format="csr")
    edges = matrix(nodes, neighbours, loops.shape, weights) + loops
    scales = row_sums(edges) ** -0.5
    return scaled(edges, scales, scales)


class _Convolutions(Space):
    """Â·relu(Â·X·W), where X is `inputs`, or else a row of its own for each node."""

    def __init__(self, task: Task, spread: Product, inputs: Sparse | None, width: int) -> None:
        super().__init__()
        self.sizes, self.spread = list(task.sizes), spread
        self.inputs = nn.Identity() if inputs is None else Product(inputs)
        self.table = Table(sum(task.sizes) if inputs is None else inputs.shape[1], width, 0.1)
        self.examples = np.column_stack([task.known.left, task.known.right + task.left.size]).astype(np.int64)

    def forward(self) -> Tensor:
        outputs = self.spread(self.spread(self.inputs(self.table.weight)).relu())
        return outputs - outputs.mean(0)

    def loss(self, batch: Tensor) -> Tensor:
        left, right = nn.functional.normalize(self()[batch.T], dim=2)
        return pairing_loss(SHARPNESS * left @ right.T)

    def vectors(self) -> list[Tensor]:
        return list(nn.functional.normalize(self()).split(self.sizes))
