"""Learning from samples of a graph: its path rules, and the weights that blend what rules say."""

from collections.abc import Callable

import numpy as np

from kgweld.learn.blending import Contests, blend, by_relation
from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.hiding import askable
from kgweld.learn.job import Job
from kgweld.learn.rules.book import Book, plain_weights
from kgweld.learn.rules.discovery import discover
from kgweld.learn.rules.links import FACT, PAIR
from kgweld.learn.rules.paths import PathRules, counted
from kgweld.sparse.threads import in_parallel

# Bodies are found from fewer samples than they are counted on.
DISCOVERY_SHARE = 0.5
SHRINKAGE = 30.0
PRACTICE_ROUNDS, LEAST_QUOTA = 4, 8


def mine(
    book: Book, samples: int, length: int, count: int, job: Job, advance: Callable[[], None]
) -> PathRules:
    """Up to `count` bodies for each directed relation, beside those that the book has, all counted anew."""
    index, links = book.index, book.index.links
    quota = _quota(np.array([index.sizes[groups].sum() for groups in index.members]), samples)
    had = book.rules.atoms[:, : length + 1]
    had = np.pad(had, [(0, 0), (0, length + 1 - had.shape[1])], constant_values=-1)

    def of_relation(relation: int) -> PathRules:
        if job.remaining < 0:
            return PathRules.uncounted(had[:0])
        random, groups = np.random.default_rng([job.seed, relation]), index.members[relation]
        bounds = np.append(0, index.sizes[groups].cumsum())
        picks = random.choice(bounds[-1], min(bounds[-1], int(DISCOVERY_SHARE * quota)), replace=False)
        owners = np.searchsorted(bounds, picks, "right") - 1
        answers = links.ends[links.starts[groups[owners]] + picks - bounds[owners]]
        facts = np.column_stack([index.owners[groups[owners]], np.full(len(picks), relation), answers])
        bodies = discover(index, facts, length, book.breadth, count)
        atoms = np.concatenate([np.insert(bodies, 0, relation, axis=1), had[had[:, 0] == relation]])

        # Each anchor loses one answer, as it has when it is asked for one that is missing.
        groups = random.choice(groups, min(len(groups), quota), replace=False)
        answers = links.ends[links.starts[groups] + random.integers(index.sizes[groups])]
        queries = index.asked(np.column_stack([index.owners[groups], links.labels[groups], answers]))
        with book.buffers() as firings:
            rules = counted(index, atoms, queries, book.breadth, firings)
        advance()
        return rules

    # The most common first, in case the time runs out.
    order = np.argsort(-book.background.holders, kind="stable").tolist()
    return PathRules(*map(np.concatenate, zip(*in_parallel(of_relation, order), strict=True)))


def practise(book: Book, samples: int, pair_share: float, job: Job, advance: Callable[[], None]) -> Scores:
    """Weights under which training facts, each hidden in turn, rank high."""
    random, facts = np.random.default_rng(job.seed), askable(book.index.data)
    groups = by_relation(facts[:, 1])
    quota = _quota(np.array([len(rows) for rows in groups]), samples)
    picks = [random.permutation(rows)[:quota] for rows in groups]
    parts: list[Contests] = []
    # Each round has its part of every relation, so the time may run out after any.
    for turn in range(PRACTICE_ROUNDS if picks else 0):
        if job.remaining < 0:
            break
        own = facts[np.concatenate([rows[turn::PRACTICE_ROUNDS] for rows in picks])]
        queries = np.column_stack([own, np.where(random.random(len(own)) < pair_share, PAIR, FACT)])
        parts += _contests(book, queries, [job.seed, turn])
        advance()
    return blend(parts, plain_weights().astype(np.float64), book.index.directions, SHRINKAGE)


def _contests(book: Book, queries: Ids, seed: list[int]) -> list[Contests]:
    return book.apply(
        queries,
        lambda rows, firings: book.contests(queries[rows], firings, np.random.default_rng([*seed, rows[0]])),
    )


def _quota(counts: Ids, total: int) -> int:
    """The most to take of each count, so that about `total` are taken."""
    rising = np.sort(counts)
    shares = (total - (rising.cumsum() - rising)) / np.arange(len(rising), 0, -1)
    return int(max(shares.max(initial=0), LEAST_QUOTA))
