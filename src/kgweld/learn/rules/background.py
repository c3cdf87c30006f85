"""How likely an entity is as an answer to a relation, whoever asks. It orders those that no rule names."""

import numpy as np
from scipy import sparse

from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.rules.links import Index
from kgweld.sparse.arrays import binary

SIGNALS = 5


class Background:
    def __init__(self, index: Index) -> None:
        self._index, links = index, index.links
        parts = index.sizes.astype(np.float32), links.labels, links.firsts
        self._counts = sparse.csr_matrix(parts, shape=(index.data.entity_count, index.directions))
        self._has = binary(self._counts)
        self._together = (self._has.T @ self._has).tocsr()
        self.holders: Ids = np.bincount(links.labels, minlength=index.directions)

    def signals(self, relation: int, entities: Ids | None = None, hidden: Ids | int = 0) -> Scores:
        """For all or some entities, of each of which `hidden` facts of the relation are left out.

        They say whether and how often it is an answer, its degree, and how often its other relations go with
        being an answer among the other entities, as in `capital(X, Y) <- mayor(Y, A)`.
        """
        inverse = self._index.inverse(np.array(relation))
        rows = slice(None) if entities is None else entities
        counts, has = (own if entities is None else own[entities] for own in (self._counts, self._has))
        is_asked = np.arange(len(self.holders)) == inverse
        answered = counts @ is_asked.astype(np.float32)
        usual = self.holders[inverse] / self._counts.shape[0]
        together = self._together[inverse].toarray()[0]
        shares = [
            (np.maximum(together - own, 0) + usual) / (self.holders - own + 1) / usual for own in (0, 1)
        ]
        terms = np.column_stack([*shares, *np.log(shares)]) * ~is_asked[:, None]
        sums, is_answer = has @ terms.astype(np.float32), answered > 0
        others = np.diff(has.indptr) - is_answer
        signals = [
            answered > hidden,
            np.log1p(answered - hidden),
            np.log(np.maximum(self._index.data.degrees[rows] - hidden, 1)),
            np.log((np.where(is_answer, sums[:, 1], sums[:, 0]) + 0.01) / (others + 0.01)),
            np.where(is_answer, sums[:, 3], sums[:, 2]) / np.maximum(others, 1),
        ]
        return np.stack(signals, axis=1, dtype=np.float32)
