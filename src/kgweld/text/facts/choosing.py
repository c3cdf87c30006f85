"""Which relation a sentence states of a pair: by its words, the relation's name, and the pair's types."""

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky
from scipy.linalg.lapack import spotri

from kgweld.sparse.arrays import Floats, Ints, Mask, Sparse, column_counts, matrix, scaled, unit_rows
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.phrasing import Phrasing
from kgweld.text.facts.relations import End, Relations
from kgweld.text.facts.teaching import some_of_each
from kgweld.text.fitting import fit_choice, hashed, softmax

_MOST_OF_A_PAIR, _MOST_ROWS, _MOST_PAIRS = 10, 25_000, 2_500
_RIDGE = 0.3
_TYPES = 0.45
# Each measure's weight before any learning, and how far learning may move it.
_MEASURES = {
    "worded": (7.0, 2.0),
    "named": (6.0, 2.0),
    "subject fits": (0.3, 0.3),
    "object fits": (0.4, 0.3),
    "subject has one": (0.0, 0.5),
    "subject has its only one": (0.0, 0.5),
    "object is one": (0.5, 0.5),
    "use": (0.0, 0.3),
    "holds": (1.0, 1.0),
}
# A pair that the graph links mostly comes up in a text for that reason.
_ALREADY_KNOWN = 4.0
_CHUNK = 2048


class Chooser:
    """A ridge regression from words to relations is one measure among several. Its leave-one-out scores have
    a closed form, and so the weights of the measures are learned from scores that are not flattered."""

    def __init__(self, relations: Relations, pairs: Pairs, ends: tuple[End, End], related: Floats) -> None:
        self._relations = relations
        prior, spread = np.array(list(_MEASURES.values()), np.float32).T
        self._weights = prior
        rows = some_of_each(pairs, pairs.is_known, _MOST_OF_A_PAIR, _MOST_ROWS, related)
        taught, bag = np.unique(pairs.pair[rows], return_inverse=True)
        taught, rows, bag = taught[:_MOST_PAIRS], rows[bag < _MOST_PAIRS], bag[bag < _MOST_PAIRS]
        phrasing = Phrasing(pairs, rows)
        words = hashed(phrasing.wording(), len(rows))
        share = related[rows] + 0.05
        pooling = matrix(
            bag, np.arange(len(rows)), (len(taught), len(rows)), share / np.bincount(bag, share)[bag]
        )
        counts = column_counts(pooling @ words)
        self._used = np.flatnonzero(counts > (len(taught) > 200))
        self._rarity = np.log1p(len(taught) / counts[self._used])
        bags = pooling @ self._features(words, pairs.pair[rows], ends)
        right = _known(pairs, relations)[taught].toarray() > 0
        inverse = _inverse_gram(bags)
        duals = inverse @ right.astype(np.float32)
        self._ridge = bags.T @ duals
        if len(taught) > 1:
            left_out = right - duals / np.diag(inverse)[:, None]
            named = (pooling @ relations.named(phrasing)).toarray()
            measures = self._measures(left_out, named, pairs, taught, ends, right)
            allowed = relations.takes[pairs.distinct["sort"].to_numpy()[taught]] | right
            self._weights = fit_choice(measures, allowed, right, prior, spread)

    def __call__(
        self, pairs: Pairs, rows: Ints, ends: tuple[End, End], least: float
    ) -> tuple[Ints, Ints, Floats]:
        """A row of the pairs, a relation and its probability, for each that reaches `least`."""
        phrasing, pair = Phrasing(pairs, rows), pairs.pair[rows]
        features = self._features(hashed(phrasing.wording(), len(rows)), pair, ends)
        named, known = self._relations.named(phrasing), _known(pairs, self._relations)
        found: list[tuple[Ints, Ints, Floats]] = [(rows[:0], rows[:0], np.empty(0))]
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            measures = self._measures(
                features[part] @ self._ridge, named[part].toarray(), pairs, pair[part], ends
            )
            scores = np.tensordot(self._weights, measures, 1) + _ALREADY_KNOWN * known[pair[part]].toarray()
            allowed = self._relations.takes[pairs.sorts[pairs.object[rows[part]]]]
            shares = softmax(np.where(allowed, scores, -np.inf))
            places, relations = np.nonzero(shares >= least)
            found.append((rows[part][places], relations, shares[places, relations]))
        chosen, relations, shares = map(np.concatenate, zip(*found, strict=True))
        return chosen, relations, shares

    def _features(self, words: Sparse, pair: Ints, ends: tuple[End, End]) -> Sparse:
        types = (unit_rows(sparse.hstack([end.roles, end.classes], "csr"))[end.row[pair]] for end in ends)
        return sparse.hstack(
            [
                unit_rows(scaled(words[:, self._used], columns=self._rarity)),
                *(_TYPES * part for part in types),
            ],
            "csr",
        )

    def _measures(
        self,
        worded: Floats,
        named: Floats,
        pairs: Pairs,
        pair: Ints,
        ends: tuple[End, End],
        own: Mask | int = 0,
    ) -> Floats:
        (subject, object_), relations = ends, self._relations
        has = subject.roles[subject.row[pair]][:, : relations.count].toarray()
        measures = {
            "worded": worded,
            "named": named,
            "subject fits": subject.fit[subject.row[pair]],
            "object fits": object_.fit[object_.row[pair]],
            "subject has one": has,
            "subject has its only one": has * relations.single,
            "object is one": object_.roles[object_.row[pair]][:, relations.count :].toarray(),
            "use": np.log1p(relations.uses - own),
            "holds": relations.holds[pairs.distinct["sort"].to_numpy()[pair]],
        }
        return np.stack(np.broadcast_arrays(*(measures[name] for name in _MEASURES)), dtype=np.float32)


def _known(pairs: Pairs, relations: Relations) -> Sparse:
    known = pairs.known
    return matrix(
        known["row"].to_numpy(), known["relation"].to_numpy(), (pairs.distinct.height, relations.count)
    )


def _inverse_gram(rows: Sparse) -> Floats:
    """In single precision, which NumPy's own inverse would leave."""
    gram = (rows @ rows.T).toarray().astype(np.float32, copy=False)
    if not len(gram):
        return np.asarray(gram)
    gram[np.diag_indices_from(gram)] += _RIDGE
    # Inverting the factor takes a third of the work of solving against the identity.
    upper = np.triu(spotri(cholesky(gram, check_finite=False), overwrite_c=True)[0])
    return np.asarray(upper + np.triu(upper, 1).T)
