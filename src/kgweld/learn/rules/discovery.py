"""Finding the bodies of path rules: the kinds of path that join the two ends of sampled facts."""

import numpy as np

from kgweld.learn.dataset import Ids, Triples
from kgweld.learn.rules.links import Index, Links, Numbers, kernel
from kgweld.sparse.arrays import Floats

# For one fact: the paths that are opened, the edges taken of one group, and the paths that are reported.
MOST_OPEN, MOST_OF_GROUP, MOST_FOUND = 8192, 8, 768
LEAST_SUPPORT = 2


def longest(directions: int) -> int:
    """The most steps that fit in the one number that stands for a body here."""
    return 63 // directions.bit_length()


def discover(index: Index, facts: Triples, length: int, breadth: int, count: int) -> Ids:
    """The `count` most promising bodies for facts of one relation: rows of relations, filled up with -1.

    A body is worth the more, the likelier a random walk along it ends at a fact's answer.
    """
    bits, room = index.directions.bit_length(), len(facts) * MOST_FOUND
    codes, sources, chances = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
    paths, marks = np.empty((5, MOST_OPEN), np.int64), np.zeros(index.data.entity_count, np.int32)
    scratch = paths, np.empty(MOST_OPEN), marks, np.empty(MOST_OPEN + 1, np.int32)
    found = _connect(index.links, facts, length, breadth, bits, *scratch, codes, sources, chances)
    order = np.argsort(codes[:found], kind="stable")
    codes, sources = codes[order], sources[order]
    is_new_body = np.diff(codes, prepend=-1) > 0
    is_new_fact = is_new_body | (np.diff(sources, prepend=-1) != 0)
    reach = np.bincount(is_new_fact.cumsum() - 1, chances[order])
    bodies = (is_new_body.cumsum() - 1)[is_new_fact]
    worth = np.bincount(bodies, np.sqrt(reach)) * (np.bincount(bodies) >= LEAST_SUPPORT)
    best = np.argsort(-worth, kind="stable")[: min(count, np.count_nonzero(worth))]
    steps: Ids = (codes[is_new_body][best, None] >> bits * np.arange(length) & (1 << bits) - 1) - 1
    return steps


@kernel
def _connect(
    links: Links,
    facts: Triples,
    length: int,
    breadth: int,
    bits: int,
    paths: Ids,
    shares: Floats,
    marks: Numbers,
    earlier: Numbers,
    codes: Ids,
    sources: Numbers,
    chances: Floats,
) -> int:
    """Opens paths from the anchor, shortest first, and closes each that has come next to the answer."""
    firsts, labels, starts, ends, mirrors = links
    entities, parents, bodies, depths, widths = paths[0], paths[1], paths[2], paths[3], paths[4]
    found = 0
    for fact in range(len(facts)):
        anchor, relation, answer = facts[fact, 0], facts[fact, 1], facts[fact, 2]
        # Each neighbour of the answer gets a chain of the edges between them, numbered from 1.
        first = starts[firsts[answer]] - 1
        last = min(starts[firsts[answer + 1]] - first, MOST_OPEN + 1)
        for link in range(1, last):
            earlier[link] = marks[ends[first + link]]
            marks[ends[first + link]] = link
        entities[0], parents[0], bodies[0], depths[0], widths[0], shares[0] = anchor, -1, 0, 0, 1, 1.0
        path, opened, full = 0, int(anchor != answer), found + MOST_FOUND
        while path < opened and found < full:
            entity, shift = entities[path], bits * depths[path]
            link = marks[entity]
            while link and found < full:
                group = mirrors[first + link]
                size = starts[group + 1] - starts[group]
                if widths[path] * size <= breadth and (path or labels[group] != relation):
                    codes[found] = bodies[path] | (labels[group] + 1) << shift
                    sources[found], chances[found] = fact, shares[path] / size
                    found += 1
                link = earlier[link]
            groups = firsts[entity + 1] - firsts[entity]
            for turn in range(groups if depths[path] + 1 < length else 0):
                # Each fact starts at another group, so that running out of room favours no relation.
                group = firsts[entity] + (turn + fact) % groups
                size = starts[group + 1] - starts[group]
                taken = min(size, MOST_OF_GROUP)
                if widths[path] * size > breadth or opened + taken > MOST_OPEN:
                    continue
                for pick in range(taken):
                    end, before = ends[starts[group] + (fact + pick * size // taken) % size], path
                    while before >= 0 and entities[before] != end:
                        before = parents[before]
                    if before < 0 and end != answer:
                        entities[opened], parents[opened], depths[opened] = end, path, depths[path] + 1
                        bodies[opened] = bodies[path] | (labels[group] + 1) << shift
                        widths[opened], shares[opened] = widths[path] * size, shares[path] / taken
                        opened += 1
            path += 1
        for link in range(1, last):
            marks[ends[first + link]] = 0
    return found
