"""Whether a sentence relates a pair at all, learned from the known pairs against the others."""

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.sparse.arrays import Floats, Ints, Mask, Sparse, column_counts, entry_rows, row_sums
from kgweld.sparse.keys import paired, spread
from kgweld.text.arrays import Hashes, logistic
from kgweld.text.facts.pairs import Carried, Pairs
from kgweld.text.facts.phrasing import Phrasing
from kgweld.text.facts.relations import End, Relations
from kgweld.text.facts.teaching import FEWEST_TO_TEST, some_of_each
from kgweld.text.fitting import FEATURE_BITS, fit_logistic, hashed

_FOLDS = 4
_MOST_OF_A_PAIR, _MOST_ROWS = 8, 60_000
_WORD_SPREAD = 0.6
_CHUNK = 4096
_NEAR = 5
_LIKE_THE_LIST = 0.7
# Each measure's weight before any learning, and how far learning may move it.
_MEASURES = {
    "bias": (-4.5, 1.0),
    "named": (4.0, 1.0),
    "fit": (0.0, 0.3),
    "named and fit": (0.25, 0.2),
    "object is one": (0.0, 1.0),
    "nested": (-1.5, 1.0),
    "forward": (0.5, 0.5),
    "opens": (0.5, 0.5),
    "mentions between": (-1.0, 0.5),
    "carried": (-2.5, 0.5),
    "pronoun": (3.0, 0.5),
    "doubted": (-8.0, 0.1),
    "strange words": (-3.0, 0.7),
    "object explained": (0.0, 0.5),
    "subject explained": (0.0, 0.5),
    "bridged": (-0.5, 0.5),
}


class Relatedness:
    """Each pair is scored by the model of its fold, which never saw it. So a fact that the graph lacks is
    not learned as a non-fact, and known pairs show what a score is worth."""

    def __init__(self, relations: Relations, pairs: Pairs, ends: tuple[End, End], teaches: Floats) -> None:
        """teaches: for each distinct pair, how much it means that the graph has it or lacks it."""
        self._relations = relations
        self._words = np.zeros((1 << FEATURE_BITS, _FOLDS), np.float32)
        self._measures = np.array([[prior] * _FOLDS for prior, _ in _MEASURES.values()], np.float32)
        phrasing = Phrasing(pairs, np.arange(len(pairs)))
        rows, stems = phrasing.words_between()
        seen = pl.DataFrame({"stem": stems, "pair": _identities(pairs, rows)}).filter(
            pairs.is_known[pairs.pair[rows]]
        )
        self._seen = seen.unique().group_by("stem").agg(pl.min("pair"), pl.len())
        measures, words = self._features(phrasing, ends)
        if pairs.known.height:
            rows = some_of_each(pairs, teaches > 0, _MOST_OF_A_PAIR, _MOST_ROWS)
            self._learn(pairs, rows, measures[rows], words[rows], teaches)
        self.in_sample = self._scores(pairs, measures, words)

    def _learn(self, pairs: Pairs, rows: Ints, measures: Floats, words: Sparse, teaches: Floats) -> None:
        prior, spread = np.array(list(_MEASURES.values())).T
        is_known, pair = pairs.is_known, pairs.pair[rows]
        is_scarce = is_known.sum() < FEWEST_TO_TEST
        used = np.flatnonzero(column_counts(words) > (0 if is_scarce else 1))
        importance = (_folds(pairs, rows)[:, None] != np.arange(_FOLDS)) | (is_known[pair] & is_scarce)[
            :, None
        ]
        weights = fit_logistic(
            sparse.hstack([sparse.csr_matrix(measures), words[:, used]], "csr"),
            is_known[pair],
            (importance * (teaches[pair] / np.sqrt(np.bincount(pair)[pair]))[:, None]).astype(np.float32),
            np.append(prior, np.zeros(len(used))),
            np.append(spread, np.full(len(used), _WORD_SPREAD)),
        )
        self._measures, self._words[used] = weights[: len(prior)], weights[len(prior) :]

    def __call__(self, pairs: Pairs, ends: tuple[End, End]) -> Floats:
        return self._scores(pairs, *self._features(Phrasing(pairs, np.arange(len(pairs))), ends))

    def _scores(self, pairs: Pairs, measures: Floats, words: Sparse) -> Floats:
        rows = np.arange(len(pairs))
        own = logistic((measures @ self._measures + words @ self._words)[rows, _folds(pairs, rows)])
        # What is said of one item of a list is said of the others.
        best = np.zeros(len(rows), own.dtype)
        np.maximum.at(best, pairs.listed, own)
        return np.asarray(own + _LIKE_THE_LIST * (best[pairs.listed] - own))

    def _features(self, phrasing: Phrasing, ends: tuple[End, End]) -> tuple[Floats, Sparse]:
        pairs, (subject, object_) = phrasing.pairs, ends
        pair, sorts = pairs.pair[phrasing.rows], pairs.sorts[phrasing.object]
        named = self._relations.named(phrasing)
        rows, relation = entry_rows(named), named.indices
        fit = subject.fit[subject.row[pair[rows]], relation] + object_.fit[object_.row[pair[rows]], relation]
        cue = named.data * self._relations.takes[sorts[rows], relation]
        best, best_fitting = np.zeros((2, len(pair)))
        np.maximum.at(best, rows, cue)
        np.maximum.at(best_fitting, rows, cue * fit)
        measures = {
            "bias": np.ones(len(pair)),
            "named": best,
            "fit": self._best_fit(pairs, ends)[pair],
            "named and fit": best_fitting,
            "object is one": (row_sums(object_.roles[:, self._relations.count :]) > 0)[object_.row[pair]],
            "nested": pairs.is_nested[phrasing.object],
            "forward": phrasing.forward,
            "opens": phrasing.opens,
            "mentions between": np.minimum(phrasing.mentions_between, 2),
            "carried": phrasing.carried > 0,
            "pronoun": phrasing.has_pronoun & (phrasing.carried == Carried.TOPIC),
            "doubted": phrasing.is_doubted,
            "strange words": self._is_strange(phrasing) & (best == 0),
            **_explained(phrasing),
        }
        columns = [measures[name] for name in _MEASURES]
        return np.stack(columns, axis=1, dtype=np.float32), hashed(phrasing.layout(), len(pair))

    def _is_strange(self, phrasing: Phrasing) -> Mask:
        """Whether there are words between the two, and no other known pair has any of them."""
        rows, stems = phrasing.words_between()
        found = pl.DataFrame({"row": rows, "stem": stems, "own": _identities(phrasing.pairs, rows)}).join(
            self._seen, on="stem"
        )
        familiar = found.filter((pl.col("len") > 1) | (pl.col("pair") != pl.col("own")))["row"].to_numpy()
        return np.asarray(phrasing.is_worded & (np.bincount(familiar, minlength=len(phrasing.rows)) == 0))

    def _best_fit(self, pairs: Pairs, ends: tuple[End, End]) -> Floats:
        """For each distinct pair, how well its ends suit the relation that they suit best."""
        (subject, object_), sorts = ends, pairs.distinct["sort"].to_numpy()
        best = np.zeros(len(sorts), np.float32)
        for start in range(0, len(sorts), _CHUNK):
            part = slice(start, start + _CHUNK)
            both = (
                subject.fit[subject.row[part]]
                * object_.fit[object_.row[part]]
                * self._relations.takes[sorts[part]]
            )
            best[part] = np.sqrt(both.max(axis=1, initial=0))
        return best


def _identities(pairs: Pairs, rows: Ints) -> Hashes:
    """The same for a pair in every batch, and either way round."""
    return np.asarray(pairs.terms[pairs.subject[rows]] ^ pairs.terms[pairs.object[rows]])


def _folds(pairs: Pairs, rows: Ints) -> Ints:
    return (_identities(pairs, rows) % np.uint64(_FOLDS)).astype(int)


def _explained(phrasing: Phrasing) -> dict[str, Mask]:
    """Whether the graph links a third mention near them to the object, to the subject, and to both."""
    pairs, at = phrasing.pairs, phrasing.object
    passage = pairs.tokens.passage[pairs.firsts]
    rows, thirds = spread(np.maximum(at - _NEAR, 0), np.minimum(at + _NEAR + 1, len(passage)))
    is_curated = pairs.knowledge.nodes["curated"].gather(pairs.mentions["node"]).fill_null(False).to_numpy()
    third, subject, object_ = (pairs.nodes[end] for end in (thirds, phrasing.subject[rows], at[rows]))
    real = (
        (passage[thirds] == passage[at][rows]) & is_curated[thirds] & (third != subject) & (third != object_)
    )
    to_object, to_subject = (
        pairs.knowledge.neighbours.has(paired(end[real], third[real])) for end in (object_, subject)
    )
    links = {
        "object explained": to_object,
        "subject explained": to_subject,
        "bridged": to_object & to_subject,
    }
    return {name: np.bincount(rows[real][found], minlength=len(at)) > 0 for name, found in links.items()}
