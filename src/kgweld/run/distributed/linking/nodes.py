"""Records and their links as a plain graph, to be cut into parts."""

import numpy as np

from kgweld.graph import Graph
from kgweld.sparse.arrays import Ints, Pairs, Sparse
from kgweld.sparse.partitioning import undirected


def node_graph(graph: Graph) -> tuple[Ints, Sparse]:
    """Each record's node, which the records with one IRI share, and the edges between the nodes."""
    terms, node = np.unique(graph.records["term"].to_numpy(), return_inverse=True)
    links = graph.with_records(graph.with_records(graph.statements, "subject", "left"), "object", "right")
    links = links.select("left", "right").drop_nulls()
    return node, undirected(Pairs(*(node[end.to_numpy()] for end in links)), len(terms))
