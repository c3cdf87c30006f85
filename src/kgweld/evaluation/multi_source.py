"""A classifier that all sources share, plus one for each source, coupled by how alike the sources are.

After Wu et al., who fuse sentiment knowledge from several domains. A source s classifies with w + uₛ, under
the penalty ‖w‖² + Σ ‖uₛ‖² + coupling · Σ likeness(s, t) · ‖uₛ − uₜ‖². That penalty is a Gaussian prior over
the sources' weights, so one plain linear classifier on suitably widened vectors fits all of them.
Ours: the measure of likeness.
"""

import numpy as np

from kgweld.sparse.arrays import Floats, Ints

# Past so many sources, only the main ways in which they differ are kept.
MOST_COMPONENTS = 16
MOST_SOURCES = 200


def likeness(vectors: Floats, classes: Ints, sources: Ints, count: int) -> Floats:
    """For each two of `count` sources, how far their classes lie in the same directions, from 0 to 1."""
    marks = np.eye(classes.max() + 1)[classes]
    directions = np.zeros((count, vectors.shape[1] * marks.shape[1]))
    for source in np.unique(sources):
        own = sources == source
        directions[source] = (vectors[own].T @ (marks[own] - marks[own].mean(0))).ravel()
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
    alike: Floats = np.maximum(directions @ directions.T, 0)
    return alike


def mixtures(alike: Floats, coupling: float) -> Floats:
    """A row for each source. Their products are the prior covariance of two sources' weights."""
    laplacian = np.diag(alike.sum(1)) - alike
    variances, axes = np.linalg.eigh(1 + np.linalg.inv(np.eye(len(alike)) + coupling * laplacian))
    rows: Floats = (axes * np.sqrt(variances / 2))[:, -MOST_COMPONENTS:]
    return rows


def widened(vectors: Floats, mixes: Floats) -> Floats:
    """The outer product of each vector, and a 1 for its source's bias, with its row of `mixes`."""
    biased = np.column_stack([vectors, np.ones(len(vectors), vectors.dtype)])
    return (mixes.astype(vectors.dtype)[:, :, None] * biased[:, None, :]).reshape(len(vectors), -1)
