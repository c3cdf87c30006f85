"""Which attributes each node has, whatever their values."""

import numpy as np

from kgweld.alignment.methods.method import Task
from kgweld.sparse.arrays import Sparse, column_counts, matrix

# An attribute that fewer nodes have cannot be learned.
FEWEST_HOLDERS = 3
# Of each side, as in the papers.
MOST_ATTRIBUTES = 1000


def attributes_held(task: Task) -> list[Sparse] | None:
    """For each side, a row for each node and a column for each attribute. None if a side has none."""
    content = task.left.content
    columns = len(content.names)
    held = [
        matrix(side.facts["node"].to_numpy(), side.facts["column"].to_numpy(), (side.size, columns))
        for side in (task.left, task.right)
    ]
    # A path through helper nodes would count a neighbour's attributes as the node's own.
    held = [own[:, content.direct] for own in held]
    counts = list(map(column_counts, held))
    common = np.union1d(*(np.argsort(-own, kind="stable")[:MOST_ATTRIBUTES] for own in counts))
    common = common[(counts[0] + counts[1])[common] >= FEWEST_HOLDERS]
    held = [own[:, common] for own in held]
    return held if all(own.nnz for own in held) else None
