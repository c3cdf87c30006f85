"""How many pairs a transitive property must have, known long before they are all made."""

import numpy as np
import polars as pl


def fewest_pairs(edges: pl.DataFrame) -> int:
    """A lower bound on the size of the transitive closure of triples. It is exact for chains and rings."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, properties, ends = (column.to_numpy().astype(np.int64) for column in edges)
    nodes = np.concatenate([(properties << 32) + starts, (properties << 32) + ends])
    distinct, numbers = np.unique(nodes, return_inverse=True)
    left, right = numbers.reshape(2, -1)
    graph = coo_array((np.ones(len(left), np.bool_), (left, right)), (len(distinct), len(distinct)))
    count, component = connected_components(graph, connection="strong")
    # Each strong component follows one of its edges out. Number `count` is the end of every such way.
    sizes, onward = np.bincount(component, minlength=count + 1), np.full(count + 1, count)
    leaves = component[left] != component[right]
    onward[component[left[leaves]]] = component[right[leaves]]
    reached = sizes
    while (onward != count).any():
        reached, onward = reached + reached[onward], onward[onward]
    # What is alone in its component need not reach itself.
    return int(sizes @ reached - (sizes == 1).sum())
