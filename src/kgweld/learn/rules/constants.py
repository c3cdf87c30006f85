"""Rules with constants, such as `speaks(X, French) <- lives_in(X, Paris)`.

A graph has far more of them than facts, and a query meets few, so they are counted when a query meets them.
That also keeps a hidden fact out of every count.
"""

from kgweld.learn.rules.discovery import LEAST_SUPPORT
from kgweld.learn.rules.firings import (
    CASES,
    CAUTION,
    FIXED_ANCHOR,
    FIXED_ANSWER,
    KIND,
    MOST_FIRINGS,
    SOURCE,
    SUPPORT,
    Firings,
)
from kgweld.learn.rules.links import NOTHING, PAIR, Links, Queries, find_group, kernel

# Of more than these, an even sample is taken: the cases of a rule, and the edges of one group.
MOST_CASES, MOST_OF_GROUP = 128, 24
# A case with more answers says nothing of any one, and nor does a condition that more entities meet.
MOST_ANSWERS, MOST_MEETING = 128, 4096
LEAST_CONFIDENCE = 0.01


@kernel
def fire_constants(links: Links, queries: Queries, firings: Firings) -> None:
    """Add to the firings of the path rules."""
    used = firings.bounds[1, 0] = firings.bounds[0, len(queries)]
    firsts, labels, starts, ends, mirrors = links
    counts, touched = firings.counts, firings.touched
    for query in range(len(queries)):
        anchor, relation, answer = queries[query, 0], queries[query, 1], queries[query, 2]
        hidden = queries[query, 3]

        # The constant is the answer: what do others answer that have one of the anchor's edges?
        full = used + MOST_FIRINGS // 2
        for group in range(firsts[anchor], firsts[anchor + 1]):
            is_asked = labels[group] == relation
            stride = 1 + (starts[group + 1] - starts[group] - 1) // MOST_OF_GROUP
            for edge in range(starts[group], starts[group + 1], stride):
                condition = mirrors[edge]
                size = starts[condition + 1] - starts[condition]
                is_hidden = ends[edge] == answer and hidden != NOTHING and (is_asked or hidden == PAIR)
                if is_hidden or size <= LEAST_SUPPORT:
                    continue
                cases = seen = 0
                for link in range(starts[condition], starts[condition + 1], 1 + (size - 1) // MOST_CASES):
                    peer = ends[link]
                    own = find_group(labels, firsts[peer], firsts[peer + 1], relation)
                    if own < 0 or peer == anchor or starts[own + 1] - starts[own] > MOST_ANSWERS:
                        continue
                    cases += 1
                    for given in range(starts[own], starts[own + 1]):
                        if not counts[ends[given]]:
                            touched[seen] = ends[given]
                            seen += 1
                        counts[ends[given]] += 1
                for place in range(seen):
                    end = touched[place]
                    support, counts[end] = counts[end], 0
                    if support < LEAST_SUPPORT or end == anchor or (is_asked and end == ends[edge]):
                        continue
                    confidence = support / (cases + CAUTION)
                    if used < full:
                        firings.entities[used], firings.kinds[used] = end, FIXED_ANSWER
                        firings.confidences[used] = confidence
                        used += 1
                    if end == answer and confidence > firings.best[query]:
                        firings.best[query] = confidence
                        firings.reasons[query, KIND], firings.reasons[query, SOURCE] = FIXED_ANSWER, condition
                        firings.reasons[query, SUPPORT], firings.reasons[query, CASES] = support, cases

        # The constant is the anchor: who else has an edge that its known answers have?
        full += MOST_FIRINGS // 2
        asked, seen, sampling = find_group(labels, firsts[anchor], firsts[anchor + 1], relation), 0, 1
        if asked >= 0:
            sampling += (starts[asked + 1] - starts[asked] - 1) // MOST_CASES
            for link in range(starts[asked], starts[asked + 1], sampling):
                peer = ends[link]
                if peer == answer and hidden != NOTHING:
                    continue
                for group in range(firsts[peer], firsts[peer + 1]):
                    stride = 1 + (starts[group + 1] - starts[group] - 1) // MOST_OF_GROUP
                    for edge in range(starts[group], starts[group + 1], stride):
                        if not counts[mirrors[edge]]:
                            touched[seen] = mirrors[edge]
                            seen += 1
                        counts[mirrors[edge]] += 1
        for place in range(seen):
            condition = touched[place]
            support, counts[condition] = counts[condition], 0
            cases = starts[condition + 1] - starts[condition] - 1
            if support < LEAST_SUPPORT or condition == asked or cases > MOST_MEETING:
                continue
            support = min(cases, support * sampling)
            confidence = support / (cases + CAUTION)
            if confidence < LEAST_CONFIDENCE or used + cases >= full:
                continue
            is_hidden = hidden == PAIR and firsts[anchor] <= condition < firsts[anchor + 1]
            for link in range(starts[condition], starts[condition + 1]):
                end = ends[link]
                if end == anchor or (is_hidden and end == answer):
                    continue
                firings.entities[used], firings.kinds[used] = end, FIXED_ANCHOR
                firings.confidences[used] = confidence
                used += 1
                if end == answer and confidence > firings.best[query]:
                    firings.best[query] = confidence
                    firings.reasons[query, KIND], firings.reasons[query, SOURCE] = FIXED_ANCHOR, condition
                    firings.reasons[query, SUPPORT], firings.reasons[query, CASES] = support, cases
        firings.bounds[1, query + 1] = used
