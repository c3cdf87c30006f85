"""A vector for each entity from each modality. An entity that lacks the modality has zeros."""

import math

import numpy as np
from scipy import sparse

from kgweld.learn.dataset import Dataset, Triples
from kgweld.learn.modalities.images import descriptors
from kgweld.learn.side.views import literals
from kgweld.learn.side.words import Words, words
from kgweld.sparse.arrays import Floats, Ints, Sparse, column_counts, matrix, scaled, unit_rows, with_data

# The keys of `Dataset.features`: thumbnails, and what pretrained encoders made of texts and of images.
PIXELS, TEXT, IMAGE = "pixels", "text", "image"
LONGEST_TEXT, IMAGES_AT_ONCE = 256, 4096
# Less variation than this is rounding.
FLAT = 1e-4


def text_features(data: Dataset, width: int) -> Floats:
    """A pretrained encoder's if there are any, and else the latent topics of TF-IDF."""
    if TEXT in data.features:
        return _spread(data, *data.features[TEXT], width)
    return principal(word_weights(words(data, LONGEST_TEXT)), width)


def number_features(data: Dataset, width: int) -> Floats:
    return principal(sparse.csr_matrix(literals(data).values), width)


def image_features(data: Dataset, width: int) -> Floats:
    """A pretrained encoder's if there are any, and else those of colours and edges."""
    if IMAGE in data.features:
        return _spread(data, *data.features[IMAGE], width)
    if PIXELS not in data.features:
        return np.zeros((data.entity_count, width), np.float32)
    entities, pixels = data.features[PIXELS]
    parts = np.array_split(np.asarray(pixels, np.uint8), math.ceil(len(pixels) / IMAGES_AT_ONCE))
    return _spread(data, entities, np.concatenate([descriptors(own) for own in parts]), width)


def attribute_features(data: Dataset, facts: Triples, width: int) -> Floats:
    """From each entity's numbers, and from the relation and tail of its `facts`."""
    kinds, columns = np.unique(facts[:, 1] << 32 | facts[:, 2], return_inverse=True)
    held = matrix(facts[:, 0], columns, (data.entity_count, len(kinds)))
    return principal(sparse.hstack([held, sparse.csr_matrix(literals(data).values)], "csr"), width)


def word_weights(found: Words) -> Sparse:
    """TF-IDF, with a row of length 1 for each text."""
    entities, places = found.ids.nonzero()
    shape = len(found.ids), len(found.vocabulary)
    counts = matrix(entities, found.ids[entities, places], shape, np.ones(len(places)))
    rarity = np.log((1 + len(found.ids)) / (0.5 + column_counts(counts)))
    return unit_rows(scaled(with_data(counts, 1 + np.log(counts.data)), columns=rarity))


def principal(values: Sparse, width: int) -> Floats:
    """The rows along their `width` main axes, centred, with a mean length of 1. Empty rows stay 0."""
    from sklearn.utils.extmath import randomized_svd

    found, is_held = np.zeros((values.shape[0], width), np.float32), np.diff(values.indptr) > 0
    if is_held.any():
        held = values[is_held]
        axes, sizes, _ = randomized_svd(held, min(width, *held.shape), n_iter=4, random_state=0)
        centred = (axes - axes.mean(0)) * sizes
        if (length := np.linalg.norm(centred, axis=1).mean()) > FLAT:
            found[is_held, : len(sizes)] = centred / length
    return found


def _spread(data: Dataset, entities: Ints, values: np.typing.NDArray[np.generic], width: int) -> Floats:
    found = np.zeros((data.entity_count, width), np.float32)
    found[entities] = principal(sparse.csr_matrix(values), width)
    return found
