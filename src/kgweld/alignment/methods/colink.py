"""CoLink: an attribute model and a relationship model link pairs in turn, and each learns from the other's.

Equal labels are the seed rule. The attribute model is an SVM over the similarity of each attribute, trained
on the linked pairs against their rivals. The relationship model is the Dice overlap of linked neighbours.
Ours: each model's threshold is a calibrated probability, and the last word is the sum of both models.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from kgweld.alignment.evidence.base import Matches
from kgweld.alignment.methods.attributes import shared_attributes
from kgweld.alignment.methods.bags import by_rarity, closest, tokens_of
from kgweld.alignment.methods.cotraining import grown
from kgweld.alignment.methods.labels import equal_labels
from kgweld.alignment.methods.method import Method, Need, Task
from kgweld.alignment.methods.similarity import Listed
from kgweld.alignment.records.tokens import CODES, GRAMS, WORDS
from kgweld.errors import check
from kgweld.sparse.arrays import Floats, Pairs, Sparse, row_sums, unit_rows
from kgweld.sparse.products import dots

# Learns from the linked pairs, then scores candidates from 0 to 1.
Scorer = Callable[[Pairs, Pairs], Floats]

ATTRIBUTE_MODELS = "svm", "lstm", "none"
TOPICS = "the attribute model", "they share linked neighbours"
CANDIDATES = 5
MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class CoLink(Method):
    """A model links the pairs to which it gives more than `least`."""

    attribute_model: str = "svm"
    relationships: bool = True
    rounds: int = 5
    least: float = 0.5

    def __post_init__(self) -> None:
        check(
            self, "attribute_model", self.attribute_model in ATTRIBUTE_MODELS, " or ".join(ATTRIBUTE_MODELS)
        )
        check(
            self,
            "relationships",
            self.relationships or self.attribute_model != "none",
            "true with no other model",
        )
        check(self, "least", 0.5 <= self.least < 1, "from 0.5 to below 1")

    def needs(self) -> Collection[Need]:
        return [Need.START, Need.EDGES if self.attribute_model == "none" else Need.LITERALS]

    def scorer(self, task: Task, texts: list[Sparse]) -> Scorer:
        """The attribute model. `texts` has the weighted tokens of each side's nodes."""
        return _svm(task, texts)

    def compare(self, task: Task) -> Listed:
        sides = task.left, task.right
        texts = by_rarity([tokens_of(side, side.texts, [GRAMS, WORDS, CODES]) for side in sides])
        scorer = None if self.attribute_model == "none" else self.scorer(task, texts)
        related = self.relationships and all(len(side.edges) for side in sides)
        alike = closest(texts[0], texts[1], CANDIDATES) if scorer else Pairs.none()
        labelled = equal_labels(*sides)
        labelled = labelled[
            ~np.isin(labelled.left, task.known.left) & ~np.isin(labelled.right, task.known.right)
        ]

        def view(matches: Matches, by_attributes: bool, by_relations: bool) -> Listed:
            linked = matches.pairs
            left, right = task.left.adjacent[:, linked.left], task.right.adjacent[:, linked.right]
            near = closest(unit_rows(left), unit_rows(right), CANDIDATES) if related else Pairs.none()
            pairs = Pairs.union(near, alike) if by_attributes else near
            parts = np.zeros((len(pairs), 2), np.float32)
            if by_attributes and scorer:
                parts[:, 0] = scorer(linked, pairs)
            if by_relations:
                parts[:, 1] = _dice(left, right, pairs)
            # Equal labels are the easiest pairs for the attribute model, but like any others in their edges.
            return Listed(pairs, parts, topics=TOPICS, typical=Pairs.none() if by_attributes else labelled)

        views = [lambda found: view(found, True, False)] * bool(scorer)
        views += [lambda found: view(found, False, True)] * related
        matches = grown(task, views, self.rounds, self.least, labelled)
        return view(matches, bool(scorer), related)


def _dice(left: Sparse, right: Sparse, pairs: Pairs) -> Floats:
    """One more neighbour is counted on each side, so that a single shared one is not full agreement."""
    sizes = row_sums(left)[pairs.left] + row_sums(right)[pairs.right]
    return np.asarray(2 * dots(left, right, pairs) / (sizes + 2))


def _svm(task: Task, texts: list[Sparse]) -> Scorer:
    from sklearn.svm import LinearSVC

    attributes = shared_attributes([task.left, task.right])

    def features(pairs: Pairs) -> Floats:
        cosines = np.column_stack(
            [dots(texts[0], texts[1], pairs), *(a.cosines(0, 1, pairs) for a in attributes)]
        )
        return np.hstack([np.nan_to_num(cosines), np.isnan(cosines[:, 1:])])

    def score(linked: Pairs, pairs: Pairs) -> Floats:
        x = features(pairs)
        touched = np.isin(pairs.left, linked.left) | np.isin(pairs.right, linked.right)
        rivals = x[touched & (Pairs.union(linked).find(pairs) < 0)]
        if not len(linked) or not len(rivals):
            return np.asarray(x[:, 0])
        classes = [part[:: 1 + len(part) // MOST_EXAMPLES] for part in (rivals, features(linked))]
        labels = np.repeat([0, 1], [len(part) for part in classes])
        model = LinearSVC(C=0.1, class_weight="balanced", dual=False).fit(np.vstack(classes), labels)
        margins = model.decision_function(x)
        return np.asarray((margins - margins.min()) / max(np.ptp(margins), 1e-9))

    return score
