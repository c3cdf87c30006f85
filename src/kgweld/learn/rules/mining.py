"""Learning from samples of a graph: its path rules, and the weights that blend what rules say."""

import numpy as np

from kgweld.learn.blending import Contests, blend, by_relation
from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.hiding import askable
from kgweld.learn.job import Job
from kgweld.learn.rules.book import Book, plain_weights
from kgweld.learn.rules.discovery import discover
from kgweld.learn.rules.links import FACT, PAIR
from kgweld.learn.rules.paths import PathRules, counted
from kgweld.progress import step
from kgweld.sparse.threads import in_parallel

# Bodies are found from fewer samples than they are counted on.
DISCOVERY_SHARE = 0.5
SHRINKAGE = 30.0
PRACTICE_ROUNDS, LEAST_QUOTA = 4, 8


def mine(book: Book, heads: Ids, samples: int, length: int, count: int, job: Job) -> PathRules:
    """Up to `count` bodies for each of the `heads`, beside those that the book has, all counted anew."""
    index, links = book.index, book.index.links
    quotas = _quotas(book, samples)
    had = book.rules.atoms[:, : length + 1]
    had = np.pad(had, [(0, 0), (0, length + 1 - had.shape[1])], constant_values=-1)

    def of_relation(relation: int) -> PathRules:
        if job.remaining < 0:
            return PathRules.uncounted(had[:0])
        random, groups = np.random.default_rng([job.seed, relation]), index.members[relation]
        quota = quotas[relation]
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
    order = heads[np.argsort(-book.background.holders[heads], kind="stable")].tolist()
    with step("Mine rules", len(order)) as advance:
        found = [PathRules.uncounted(had[:0]), *in_parallel(of_relation, order)]
    return PathRules(*map(np.concatenate, zip(*found, strict=True)))


def practise(book: Book, heads: Ids, samples: int, pair_share: float, job: Job) -> Scores:
    """Weights under which training facts, each hidden in turn, rank high."""
    random, facts = np.random.default_rng(job.seed), askable(book.index.data)
    facts, quotas = facts[np.isin(facts[:, 1], heads)], _quotas(book, samples)
    picks = [random.permutation(rows)[: quotas[facts[rows[0], 1]]] for rows in by_relation(facts[:, 1])]
    parts: list[Contests] = []
    # Each round has its part of every relation, so the time may run out after any.
    with step("Weigh rules", PRACTICE_ROUNDS) as advance:
        for turn in range(PRACTICE_ROUNDS):
            if picks and job.remaining > 0:
                own = facts[np.concatenate([rows[turn::PRACTICE_ROUNDS] for rows in picks])]
                hidden = np.where(random.random(len(own)) < pair_share, PAIR, FACT)
                parts += _contests(book, np.column_stack([own, hidden]), [job.seed, turn])
            advance()
    return blend(parts, plain_weights().astype(np.float64), book.index.directions, SHRINKAGE)


def _contests(book: Book, queries: Ids, seed: list[int]) -> list[Contests]:
    return book.apply(
        queries,
        lambda rows, firings: book.contests(queries[rows], firings, np.random.default_rng([*seed, rows[0]])),
    )


def _quotas(book: Book, total: int) -> Ids:
    """For each directed relation. Common relations are asked more often, and rare ones need samples too."""
    roots = np.sqrt(np.bincount(book.index.data.examples[:, 1]))
    quotas: Ids = np.maximum(total * roots / roots.sum(), LEAST_QUOTA).astype(np.int64)
    return quotas
