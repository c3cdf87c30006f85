"""Match two sides: anchor on the text, grow along the edges, then learn what the evidence is worth."""

from kgweld.alignment.anchors import anchor
from kgweld.alignment.arrays import Pairs
from kgweld.alignment.comparison import Comparison
from kgweld.alignment.evidence.attributes import Attributes
from kgweld.alignment.evidence.base import Evidence
from kgweld.alignment.evidence.coverage import Coverage
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.evidence.meaning import Encoder, Meaning
from kgweld.alignment.evidence.traits import Matchable, Traits
from kgweld.alignment.evidence.vocabulary import Vocabulary
from kgweld.alignment.growth import LEAST_CORROBORATION, corroboration, grow
from kgweld.alignment.learning import learn_from_anchors, learn_from_matches
from kgweld.alignment.sides import Side

# How many matches a job's own labels count as. In a graph they support each other, so they count as fewer.
TRUST_IN_TABLES, TRUST_IN_GRAPHS = 1500, 200
MOST_ROUNDS, SETTLED = 3, 0.005
KEPT_PROBABILITY, KEPT_RIVALS = 1e-4, 3


def match_sides(left: Side, right: Side, known: Pairs, encoder: Encoder | None = None) -> Comparison:
    comparison = Comparison(left, right, known)
    likeness = Likeness(left, right) if len(left.texts) and len(right.texts) else None
    if likeness:
        anchor(comparison.candidates, likeness)
    traits = Traits(left, right)
    others: list[Evidence] = [traits, *([Attributes(left, right)] if likeness else [])]
    changing: list[Evidence] = []
    if (corroborated := corroboration(comparison)) > LEAST_CORROBORATION:
        changing = grow(comparison, likeness, others, corroborated)
        if likeness:
            comparison.candidates.update(_coverage(left, right, likeness))
            learn_from_matches(comparison, likeness, comparison.model, TRUST_IN_GRAPHS)
    elif likeness:
        _learn_from_text(comparison, likeness, [*others, Matchable(traits), Vocabulary(left, right)])
    if encoder and likeness:
        comparison.candidates.update([Meaning(left, right, likeness, encoder)])
        comparison.settle()
        for _ in range(3 if changing else 0):
            comparison.candidates.update(changing)
            comparison.settle()
    return comparison


def _coverage(left: Side, right: Side, likeness: Likeness) -> list[Evidence]:
    return [
        Coverage(left, right, likeness.weights(0), likeness.rarity, flipped=False),
        Coverage(right, left, likeness.weights(1), likeness.rarity, flipped=True),
    ]


def _learn_from_text(comparison: Comparison, likeness: Likeness, others: list[Evidence]) -> None:
    candidates, prior, trust = comparison.candidates, comparison.model, TRUST_IN_TABLES
    candidates.update([*others, *_coverage(*comparison.sides, likeness)])
    learn_from_anchors(comparison, prior, trust)
    candidates.keep((candidates.probabilities > KEPT_PROBABILITY) | candidates.best(KEPT_RIVALS))
    learn_from_matches(comparison, likeness, prior, trust)
    for round_ in range(MOST_ROUNDS):
        candidates.update(others if round_ else [likeness, *others])
        before = comparison.matched
        comparison.settle()
        learn_from_matches(comparison, likeness, prior, trust)
        if abs(comparison.matched - before) <= SETTLED * before:
            break
