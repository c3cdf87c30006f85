"""Path rules, such as `citizen_of(X, Y) <- lives_in(X, A), in(A, Y)`: their counts, and following them.

No entity occurs twice on a path. A path counts only while the product of the choices at its steps is within
a `breadth`, which bounds the work at hubs, and drops just the paths that say least.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.rules.discovery import LEAST_SUPPORT
from kgweld.learn.rules.firings import (
    CAUTION,
    DIRECT,
    KIND,
    LEAST_CONFIDENCE,
    MOST_FIRINGS,
    MOST_STEPS,
    PATH,
    QUERIES_AT_ONCE,
    SOURCE,
    TRAIL,
    Firings,
)
from kgweld.learn.rules.links import NOTHING, PAIR, Index, Links, Queries, find_group, kernel

# A rule is surer of an entity that more of its walks end at. So it is counted apart at each level of that
# share, the next one half as large, and a level with few cases leans on the others as if on this many hits.
LEVELS, LEANING = 10, 2.0


class PathRules(NamedTuple):
    """atoms: a row for each rule: its head, and then its body, filled up with -1.
    support, cases: by level, of the sampled pairs that the body joins, how many the head joins, and all.
    """

    atoms: Ids
    support: Ids
    cases: Ids

    @classmethod
    def uncounted(cls, atoms: Ids) -> Self:
        return cls(atoms, *np.zeros((2, len(atoms), LEVELS), np.int64))

    def take(self, rows: Ids) -> "PathRules":
        return PathRules(*(own[rows] for own in self))

    def with_prefixes(self) -> "PathRules":
        """Sorted, and with each start of a body, so that a rule comes after the one that it extends."""
        atoms, columns = self.atoms, np.arange(self.atoms.shape[1])
        starts = [np.where(columns < cut, atoms[atoms[:, cut] >= 0], -1) for cut in columns[2:]]
        added = PathRules.uncounted(np.concatenate([atoms[:0], *starts]))
        both = PathRules(*map(np.concatenate, zip(self, added, strict=True)))
        order = np.lexsort(both.atoms.T[::-1])
        return both.take(order[np.diff(both.atoms[order], axis=0, prepend=-2).any(1)])

    def confidences(self, own: int) -> Scores:
        """At each level, and then over all, with the query's `own` fact taken out of the counts."""
        support, cases = (np.maximum(np.c_[n, n.sum(1)] - own, 0) for n in (self.support, self.cases))
        overall = support[:, -1:] / (cases[:, -1:] + CAUTION) * (support[:, -1:] >= LEAST_SUPPORT)
        slope = 2 ** (-np.arange(LEVELS) / 2)
        typical = (self.cases * slope).sum(1, keepdims=True) / np.maximum(self.cases.sum(1, keepdims=True), 1)
        expected = np.clip(overall * slope / np.maximum(typical, slope[-1]), 1e-9, np.maximum(overall, 0.5))
        levels = (support[:, :-1] + LEANING) / (cases[:, :-1] + LEANING / expected)
        return np.hstack([levels, overall], dtype=np.float32)


class Tree(NamedTuple):
    """Rules in the order of `with_prefixes`, so that those with a common start share its paths.

    firsts: each head's first node.
    confidences: by whether the query's own fact is taken out, by node, and by level.
    """

    firsts: Ids
    depths: Ids
    steps: Ids
    confidences: Scores

    @classmethod
    def of(cls, rules: PathRules, directions: int) -> Self:
        depths = (rules.atoms[:, 1:] >= 0).sum(1)
        firsts = np.searchsorted(rules.atoms[:, 0], np.arange(directions + 1))
        steps = rules.atoms[np.arange(len(depths)), depths]
        return cls(firsts, depths, steps, np.stack([rules.confidences(0), rules.confidences(1)]))


def counted(index: Index, atoms: Ids, queries: Queries, breadth: int, firings: Firings) -> PathRules:
    """Those of the rules, and of their starts, that predict anything for a sample of anchors."""
    rules = PathRules.uncounted(atoms).with_prefixes()
    tree = Tree.of(rules, index.directions)
    tree.confidences[:] = 1
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        own = queries[start : start + QUERIES_AT_ONCE]
        follow(index, tree, own, breadth, firings)
        _count(index.links, index.groups(own[:, 0], own[:, 1]), firings, rules.support, rules.cases)
    is_circular = (tree.depths == 1) & (tree.steps == rules.atoms[:, 0])
    return rules.take(np.flatnonzero((rules.confidences(0)[:, -1] >= LEAST_CONFIDENCE) & ~is_circular))


def follow(index: Index, tree: Tree, queries: Queries, breadth: int, firings: Firings) -> None:
    """Start `firings` anew with those of the path rules."""
    firings.best[:] = 0
    paths = np.empty((3, 1 + MOST_STEPS * breadth), np.int64)
    _follow(index.links, tree, queries, breadth, paths, np.ones(MOST_STEPS + 1, np.int64), firings)


@kernel
def _count(links: Links, groups: Ids, firings: Firings, support: Ids, cases: Ids) -> None:
    is_answer = firings.counts
    for query in range(len(groups)):
        edges = range(links.starts[groups[query]], links.starts[groups[query] + 1])
        for edge in edges:
            is_answer[links.ends[edge]] = 1
        for firing in range(firings.bounds[0, query], firings.bounds[0, query + 1]):
            node, level = firings.cells[firing] // LEVELS, firings.cells[firing] % LEVELS
            support[node, level] += is_answer[firings.entities[firing]]
            cases[node, level] += 1
        for edge in edges:
            is_answer[links.ends[edge]] = 0


@kernel
def _follow(
    links: Links, tree: Tree, queries: Queries, breadth: int, paths: Ids, tops: Ids, firings: Firings
) -> None:
    """The paths of the node at each depth lie in a stack, up to `tops`."""
    firsts, labels, starts, ends, _ = links
    entities, parents, widths, masses = paths[0], paths[1], paths[2], firings.masses
    used = 0
    for query in range(len(queries)):
        relation, answer, hidden = queries[query, 1], queries[query, 2], queries[query, 3]
        entities[0], parents[0], widths[0] = queries[query, 0], -1, 1
        full, alive = used + MOST_FIRINGS, 0
        for node in range(tree.firsts[relation], tree.firsts[relation + 1]):
            depth, step = tree.depths[node], tree.steps[node]
            if depth > alive + 1:
                continue
            is_hidden = depth == 1 and hidden != NOTHING and (hidden == PAIR or step == relation)
            top = tops[depth - 1]
            for path in range(tops[depth - 2] if depth > 1 else 0, tops[depth - 1]):
                group = find_group(labels, firsts[entities[path]], firsts[entities[path] + 1], step)
                if group < 0 or widths[path] * (starts[group + 1] - starts[group]) > breadth:
                    continue
                first = top
                for edge in range(starts[group], starts[group + 1]):
                    end, before = ends[edge], path
                    while before >= 0 and entities[before] != end:
                        before = parents[before]
                    if before < 0 and not (is_hidden and end == answer):
                        entities[top], parents[top] = end, path
                        top += 1
                for child in range(first, top):
                    widths[child] = widths[path] * (top - first)
            tops[depth], alive = top, depth - (top == tops[depth - 1])
            if not tree.confidences[0, node, LEVELS]:
                continue
            for path in range(tops[depth - 1], top):
                masses[entities[path]] += 1 / widths[path]
            for path in range(tops[depth - 1], top):
                end = entities[path]
                if not masses[end]:
                    continue
                level = max(0, min(LEVELS - 1, 1 - math.frexp(masses[end] * 1.2)[1]))
                masses[end] = 0
                own = int(end == answer and hidden != NOTHING)
                kind = DIRECT if depth == 1 else PATH
                if tree.confidences[own, node, level] >= LEAST_CONFIDENCE and used < full:
                    firings.entities[used], firings.kinds[used] = end, kind
                    firings.confidences[used] = tree.confidences[own, node, level]
                    firings.cells[used] = node * LEVELS + level
                    used += 1
                if end == answer and tree.confidences[own, node, LEVELS] > firings.best[query]:
                    firings.best[query] = tree.confidences[own, node, LEVELS]
                    firings.reasons[query, KIND], firings.reasons[query, SOURCE] = kind, node
                    before = path
                    for place in range(depth):
                        firings.reasons[query, TRAIL + depth - 1 - place] = entities[before]
                        before = parents[before]
        firings.bounds[0, query + 1] = used
