"""Match two sides: anchor on the text, grow along the edges, then learn what the evidence is worth."""

from kgweld.alignment.evidence.attributes import Attributes
from kgweld.alignment.evidence.base import Evidence
from kgweld.alignment.evidence.coverage import Coverage
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.evidence.meaning import Encoder, Meaning
from kgweld.alignment.evidence.traits import Matchable, Traits
from kgweld.alignment.evidence.vocabulary import Vocabulary
from kgweld.alignment.matching.anchors import anchor
from kgweld.alignment.matching.candidates import Forbidden
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.matching.footing import is_firm, overlaps
from kgweld.alignment.matching.growth import LEAST_CORROBORATION, corroboration, grow
from kgweld.alignment.matching.learning import Learner
from kgweld.alignment.records.owners import follow_owners
from kgweld.alignment.records.sides import Side
from kgweld.alignment.tutoring import Answers, learn_from, obey
from kgweld.sparse.arrays import Pairs

# How many matches a job's own labels count as. In a graph they support each other, so they count as fewer.
TRUST_IN_TABLES, TRUST_IN_GRAPHS = 1500, 200
MOST_ROUNDS = 3
# The evidence is learned again only from matches that differ by this share from the last it saw.
WORTH_LEARNING = 0.02
KEPT_SCORE = -8.0


def match_sides(
    left: Side,
    right: Side,
    known: Pairs,
    answers: Answers,
    forbidden: Forbidden | None,
    encoder: Encoder | None,
    is_part: bool = False,
) -> Comparison:
    comparison = Comparison(left, right, known, forbidden, is_part)
    spreading = _match(comparison, encoder)
    if not answers:
        follow_owners(comparison)
        return comparison
    # Answers that know more than the sources gave away are what the search should start from.
    start_again = len(answers.same) > comparison.matched
    learn_from(comparison, answers)
    obey(comparison, answers)
    if start_again:
        comparison = Comparison(left, right, comparison.candidates.known, forbidden, is_part)
        comparison.candidates.bar(answers.different)
        _match(comparison, encoder)
    else:
        _spread(comparison, spreading)
    follow_owners(comparison)
    return comparison


def _match(comparison: Comparison, encoder: Encoder | None) -> list[list[Evidence]]:
    """Returns the rounds of evidence that carry further matches along the edges."""
    left, right = comparison.sides
    likeness, traits = _anchored(comparison), Traits(left, right)
    spreading: list[list[Evidence]] = []
    linked = (corroborated := corroboration(comparison)) > LEAST_CORROBORATION
    if likeness and not (linked and is_firm(comparison, likeness)):
        _learn_from_text(comparison, likeness, traits)
        if linked := linked and overlaps(comparison):
            comparison.start_again()
            likeness = _anchored(comparison)
    if linked:
        others = [traits, Attributes(left, right, linked=True)] if likeness else [traits]
        structure, slow = grow(comparison, likeness, others, corroborated)
        spreading = [structure, [*structure, *slow], structure, structure]
        if likeness:
            comparison.candidates.update(_coverage(left, right, likeness))
            Learner(comparison, likeness, TRUST_IN_GRAPHS).from_growth()
    if encoder and likeness:
        comparison.candidates.update([Meaning(left, right, likeness, encoder)])
        comparison.settle()
        _spread(comparison, spreading)
    return spreading


def _anchored(comparison: Comparison) -> Likeness | None:
    left, right = comparison.sides
    if left.texts.is_empty() or right.texts.is_empty():
        return None
    anchor(comparison.candidates, likeness := Likeness(left, right))
    return likeness


def _spread(comparison: Comparison, rounds: list[list[Evidence]]) -> None:
    for kinds in rounds:
        comparison.candidates.update(kinds)
        comparison.settle()


def _coverage(left: Side, right: Side, likeness: Likeness) -> list[Evidence]:
    return [
        Coverage(left, right, likeness.weights(0), likeness.rarity, flipped=False),
        Coverage(right, left, likeness.weights(1), likeness.rarity, flipped=True),
    ]


def _learn_from_text(comparison: Comparison, likeness: Likeness, traits: Traits) -> None:
    left, right = comparison.sides
    others = [traits, Matchable(traits), Attributes(left, right, linked=False), Vocabulary(left, right)]
    candidates, learner = comparison.candidates, Learner(comparison, likeness, TRUST_IN_TABLES)
    learned_from = candidates.matches.confident
    candidates.update([*others, *_coverage(*comparison.sides, likeness)])
    learner.from_anchors()
    candidates.keep((candidates.scores > KEPT_SCORE) | candidates.best(1))
    learner.from_matches()
    learner.from_standouts([likeness, *others])
    for round_ in range(MOST_ROUNDS):
        matches = candidates.matches.confident
        fewer = min(len(learned_from), len(matches))
        if len(Pairs.union(learned_from, matches)) - fewer <= WORTH_LEARNING * fewer:
            break
        learned_from = matches
        candidates.update(others if round_ else [likeness, *others])
        comparison.settle()
        learner.from_matches()
