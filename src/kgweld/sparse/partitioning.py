"""MCS: cut a graph into even parts by gathering nodes in message clusters, and streaming those into parts.

Zhong et al.'s method is known to us only by a survey's outline: message clusters, stream partitioning, and
power-law degrees. All that follows is our own completion of it.

A node hears the labels of its neighbours as messages, and takes the loudest that still has room. Nodes are
taken by rising degree, so that the many small ones gather before the hubs choose. The clusters are clustered
in turn. The last are streamed into the parts by the rule of linear deterministic greedy: a part's messages
count for as much as it has room left. As the clusters are undone again, each level is streamed anew.
"""

import numpy as np
from scipy import sparse

from kgweld.sparse.arrays import Floats, Ints, Pairs, Sparse, entry_rows, kept, matrix
from kgweld.sparse.compiling import compiled

# A part may be this much larger than the average, as in METIS.
IMBALANCE = 1.03
# A part holds at least this many clusters, and a cluster grows by this factor at most from level to level.
CLUSTERS_PER_PART, GROWTH = 24, 6
WORTH_A_LEVEL = 0.9
CLUSTERING_PASSES, STREAMS, POLISHING_PASSES = 2, 4, 2
# The top level is streamed in several orders, as many as this many edges allow.
MOST_ORDERS, EDGES_TRIED = 8, 2_000_000


def undirected(edges: Pairs, size: int, weights: Floats | None = None) -> Sparse:
    """Each edge in both directions, without loops. Repeated edges add their weights, or count once."""
    both = None if weights is None else np.tile(weights, 2)
    ends = np.append(edges.left, edges.right), np.append(edges.right, edges.left)
    return _without_loops(matrix(*ends, (size, size), both))


def edge_cut(graph: Sparse, labels: Ints) -> float:
    """The weight of the edges whose ends have different labels."""
    crossing = labels[entry_rows(graph)] != labels[graph.indices]
    return float(graph.data[crossing].sum(dtype=np.float64)) / 2


def message_cluster_parts(graph: Sparse, parts: int, sizes: Ints | None = None) -> Ints:
    """The part of each node of an `undirected` graph. Parts are even in the sum of their nodes' `sizes`."""
    sizes = np.ones(graph.shape[0], np.int64) if sizes is None else sizes.astype(np.int64)
    total = int(sizes.sum())
    return _parts(graph, sizes, parts, max(IMBALANCE * total / parts, -(-total // parts)))


def _parts(graph: Sparse, sizes: Ints, parts: int, room: float) -> Ints:
    clusters = _clusters(graph, sizes, min(room / CLUSTERS_PER_PART, GROWTH * sizes.mean()))
    count = int(clusters.max()) + 1
    if count < WORTH_A_LEVEL * len(sizes):
        members = matrix(np.arange(len(sizes)), clusters, (len(sizes), count))
        coarse = _without_loops(sparse.csr_matrix(members.T) @ graph @ members)
        labels = _parts(coarse, np.bincount(clusters, sizes).astype(np.int64), parts, room)[clusters]
        tried = [labels, _streamed(graph, sizes, _order(graph, 0), labels, parts, room)]
    else:
        unplaced, orders = np.full(len(sizes), -1), min(MOST_ORDERS, 1 + EDGES_TRIED // (graph.nnz + 1))
        tried = [_streamed(graph, sizes, _order(graph, n), unplaced, parts, room) for n in range(orders)]
    for labels in tried:
        _settle(graph, sizes, labels, parts, room, POLISHING_PASSES)
    return min(tried, key=lambda found: (max(np.bincount(found, sizes).max(), room), edge_cut(graph, found)))


def _clusters(graph: Sparse, sizes: Ints, room: float) -> Ints:
    labels = np.arange(len(sizes), dtype=np.int32)
    _settle(graph, sizes, labels, len(sizes), room, CLUSTERING_PASSES)
    return np.unique(labels, return_inverse=True)[1]


def _order(graph: Sparse, seed: int) -> Ints:
    """Roughly by falling degree, so that the nodes with most to lose choose while every part has room."""
    jitter = np.random.default_rng(seed).uniform(1, 2 + seed, graph.shape[0])
    return np.argsort(-(graph @ np.ones(graph.shape[0])) * jitter, kind="stable")


def _streamed(graph: Sparse, sizes: Ints, order: Ints, labels: Ints, parts: int, room: float) -> Ints:
    """Fill the parts from empty, again and again. A node that is yet to come is heard as it last was."""
    labels = labels.astype(np.int32)
    for _ in range(STREAMS):
        compiled(_pass)(*_arrays(graph), sizes, order, labels, np.zeros(parts), float(room), True)
    return labels


def _settle(graph: Sparse, sizes: Ints, labels: Ints, count: int, room: float, passes: int) -> None:
    """Let each node move to a louder label that has room."""
    order, loads = np.argsort(np.diff(graph.indptr), kind="stable"), np.bincount(labels, sizes, count)
    for _ in range(passes):
        compiled(_pass)(*_arrays(graph), sizes, order, labels, loads, float(room), False)


def _without_loops(graph: Sparse) -> Sparse:
    graph.sort_indices()
    return kept(graph, entry_rows(graph) != graph.indices)


def _arrays(graph: Sparse) -> tuple[Ints, Ints, Floats]:
    """One set of types, so that the kernel is compiled once."""
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False), graph.data


def _pass(
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    sizes: Ints,
    order: Ints,
    labels: Ints,
    loads: Floats,
    room: float,
    filling: bool,
) -> None:
    heard, senders = np.zeros(len(loads)), np.empty(len(loads), np.int32)
    for node in order:
        count = 0
        for edge in range(starts[node], starts[node + 1]):
            label = labels[neighbours[edge]]
            if label >= 0 and weights[edge] > 0:
                if heard[label] == 0:
                    senders[count] = label
                    count += 1
                heard[label] += weights[edge]
        best, loudest = -1, 0.0
        if not filling:
            best, loudest = labels[node], heard[labels[node]]
            loads[best] -= sizes[node]
        for label in senders[:count]:
            loudness = heard[label] * (1 - loads[label] / room) if filling else heard[label]
            if loudness > loudest and loads[label] + sizes[node] <= room:
                best, loudest = label, loudness
            heard[label] = 0
        labels[node] = best if best >= 0 else loads.argmin()
        loads[labels[node]] += sizes[node]
