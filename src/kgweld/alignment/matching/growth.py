"""Spread matches along the edges of two graphs, on prior weights.

Weights fitted this early would learn only what the first matches happen to have in common, such as names in
Latin letters. What is learned meanwhile is which relations, words and classes correspond.
"""

from collections.abc import Sequence

import numpy as np

from kgweld.alignment.evidence.base import CONFIDENT, Evidence
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.evidence.neighbours import LARGE, Neighbours
from kgweld.alignment.evidence.relations import presence, relate
from kgweld.alignment.evidence.surroundings import Surroundings
from kgweld.alignment.evidence.translation import Translation
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.scoring.weights import Model

# Below this share of edges in common, the edges say nothing, and growing along them would invent matches.
LEAST_CORROBORATION = 0.15
MOST_ROUNDS = 18
# Names only ever add to a score, so pairs start lower where there are names.
INTERCEPT, NAMED_INTERCEPT = -2.5, -3.3
# Without names, they start lower by this much for each nat by which partners are less present than usual.
ABSENCE, USUAL_PRESENCE = 5.0, 0.65
# The first rounds are stricter by this much: every later match builds on them.
CAUTION = (2.0, 1.3, 0.7)
# Translations share the weight that likeness has alone in a table.
LIKENESS_WEIGHT = 4.5
HUGE, MOSTLY = 500_000, 0.5
UNTRANSLATED_DOUBT = 0.4
# Distant matches are weighed again only after a round that changed this much.
FAR_CHANGE = 0.05
# The share of matches that may still change: before the last refresh, and at the end. Large graphs have many
# doubtful pairs that flip back and forth for ever, at a high price for each round.
PATIENCE, LARGE_PATIENCE = (0.03, 0.005), (0.06, 0.04)
KEPT_PROBABILITY, KEPT_SCORE, KEPT_RIVALS = 0.01, -5.0, 3


def corroboration(comparison: Comparison) -> float:
    """The share of the edges between the first matches that both sides have; one half if there are none."""
    left, right = comparison.sides
    if left.edges.is_empty() or right.edges.is_empty():
        return 0.0
    relations = relate(left, right, comparison.candidates.matches.confident)
    return (relations.found + 10) / (relations.tried + 20)


def _nameless_intercept(comparison: Comparison) -> float:
    """Two open neighbours of a match look the same whether or not they are one thing."""
    present = presence(*comparison.sides, comparison.candidates.matches.confident)
    return INTERCEPT - ABSENCE * max(0.0, float(np.log(USUAL_PRESENCE / present)))


def grow(
    comparison: Comparison, likeness: Likeness | None, others: Sequence[Evidence], corroborated: float
) -> tuple[list[Evidence], list[Evidence]]:
    """Returns the kinds of evidence that change with every match, and those that change slowly."""
    candidates = comparison.candidates
    comparison.linked = True
    structure: list[Evidence] = [Neighbours(*comparison.sides), Surroundings(*comparison.sides)]
    names: list[Evidence] = [likeness] if likeness else []
    weights = {}
    # A dictionary takes much memory, which huge graphs are spared when most names match without one.
    if likeness and (max(candidates.sizes) <= HUGE or comparison.overlap < MOSTLY):
        names.append(Translation(*comparison.sides))
        weights[likeness.features[0]] = LIKENESS_WEIGHT
    slow = [*names[1:], *others]
    nearly_settled, settled = LARGE_PATIENCE if max(candidates.sizes) > LARGE else PATIENCE
    # Unlike names count against a pair where the edges confirm few anchors, or names need no translating.
    doubt = max((1 - corroborated) ** 2, UNTRANSLATED_DOUBT if len(names) == 1 else 0)
    start = NAMED_INTERCEPT if names else _nameless_intercept(comparison)
    learned_from, refreshed, change = -1, False, 1.0
    for round_ in range(MOST_ROUNDS):
        # The other kinds change slowly: they learn when the matches have doubled, and once near the end.
        confident = len(candidates.matches.confident)
        last_refresh = change < nearly_settled and not refreshed
        if relearn := confident > 2 * learned_from or last_refresh:
            learned_from, refreshed = confident, refreshed or last_refresh
        nearby = structure if change > FAR_CHANGE else structure[:1]
        candidates.update([*structure, *slow] if relearn else nearby)
        intercept = start - (CAUTION[round_] if round_ < len(CAUTION) else 0)
        if names and confident:
            named = Model(weights, 0).weighed(candidates, names)[candidates.probabilities > CONFIDENT]
            intercept -= doubt * float(np.quantile(named, 0.25))
        comparison.model = Model(weights, intercept)
        change = comparison.settle()
        rivals = candidates.best(KEPT_RIVALS) & (candidates.scores > KEPT_SCORE)
        candidates.keep(rivals | (candidates.probabilities > KEPT_PROBABILITY))
        if refreshed and not relearn and round_ >= len(CAUTION) and change < settled:
            break
    return structure, slow
