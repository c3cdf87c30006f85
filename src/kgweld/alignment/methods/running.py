"""Run a published method on each two sources, under the job's seeds, bans and decisions."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from kgweld.alignment.constraints.respelled import respelled_ids
from kgweld.alignment.job import Job
from kgweld.alignment.methods.method import FEWEST_HELD_OUT, HELD_OUT_OF, Method, Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.methods.weighing import open_nodes, weigh
from kgweld.alignment.records.sides import Side
from kgweld.alignment.scoring.ranking import MOST_RANKED, ranked
from kgweld.alignment.scoring.scored import Scored, explained
from kgweld.alignment.tutoring import obey
from kgweld.errors import InputError, UsageError
from kgweld.progress import step
from kgweld.sparse.arrays import Ints, Pairs

log = logging.getLogger("kgweld")


def align_by(method: Method, job: Job, members: Sequence[Ints]) -> None:
    """`members` has the records of each source. No published method looks for duplicates inside one."""
    if len(members) < 2:
        raise UsageError("This method compares sources, and there is only one. For duplicates, leave it out.")
    job.join_inside(respelled_ids(job.graph))
    sides = [job.side(records) for records in members]
    tasks = _possible(method, job, [_task(method, job, *two) for two in combinations(sides, 2)])
    found = []
    with step("Aligning records", len(tasks)) as advance:
        for task, similarity in zip(tasks, method.compare_all(tasks), strict=True):
            found.append(_scored(job, task, similarity))
            if similarity.notes:
                job.notes += [f"{_name(job, task.left)} and {_name(job, task.right)}:"]
                job.notes += [f"  {note}" for note in similarity.notes]
            advance()
    job.join(sides, found)


def _name(job: Job, side: Side) -> str:
    return job.graph.sources[int(job.graph.records["source"][int(side.records[0])])].name


def _task(method: Method, job: Job, left: Side, right: Side) -> Task:
    """Records that share an IRI are not like those to be found, so they are never held out."""
    known, terms = Pairs.union(job.known(left, right)), job.graph.records["term"].to_numpy()
    seeds = np.flatnonzero(terms[left.leaders[known.left]] != terms[right.leaders[known.right]])
    count, held = min(method.held_out, len(seeds) // HELD_OUT_OF), np.zeros(len(known), bool)
    held[np.random.default_rng(0).permutation(seeds)[: count if count >= FEWEST_HELD_OUT else 0]] = True
    return Task(left, right, known[~held], known[held])


def _possible(method: Method, job: Job, tasks: list[Task]) -> list[Task]:
    """Two sources with no seeds between them are passed over, if each has seeds with some other."""
    needs = [need for need in Need if need in method.needs()]
    unseeded = [task for task in tasks if Need.SEEDS in needs and not len(task.known)]
    seeded = [task for task in tasks if Need.SEEDS not in needs or len(task.known)]
    for name, side in {_name(job, side): side for task in tasks for side in (task.left, task.right)}.items():
        own = (task.known for task in tasks if side is task.left or side is task.right)
        known = max(own, key=len)
        if lacking := [need for need in needs if not need.is_met(side, known)]:
            wanted = " and ".join(need.value for need in lacking)
            advice = "Pass --seeds" if set(lacking) <= {Need.SEEDS, Need.START} else "Pick another method"
            raise InputError(
                f'this method needs {wanted}, and the source "{name}" has none.',
                remedy=f"{advice}, or leave out --method: the default works with whatever there is.",
            )
    for task in unseeded:
        log.warning(
            "%s and %s have no known pair, so they are joined only through other sources.",
            *(_name(job, side) for side in (task.left, task.right)),
        )
    return [task for task in seeded if len(task.known) + len(task.held_out) < min(task.sizes)]


def _scored(job: Job, task: Task, similarity: Similarity) -> Scored:
    left, right = task.left, task.right
    comparison = weigh(task, similarity, job.forbidden(left, right))
    candidates = comparison.candidates
    candidates.add(task.held_out, [])
    candidates.fix(task.held_out, np.ones(len(task.held_out)))
    candidates.settle(candidates.scores)
    if len(candidates.matches.confident) <= len(candidates.known):
        enough = HELD_OUT_OF * FEWEST_HELD_OUT
        advice = f"pass {enough} or more --seeds, or " if len(candidates.known) < enough else ""
        log.warning(
            "the method found no match between %s and %s that chance could not explain. If they do overlap, "
            "%sleave out --method.",
            *(_name(job, left), _name(job, right), advice),
        )
    if answers := job.answers(left, right):
        obey(comparison, answers)
    scored = explained(left, right, candidates, comparison.model)
    return replace(scored, ranks=_ranks(task, similarity)) if job.ranked else scored


def _ranks(task: Task, similarity: Similarity) -> pl.DataFrame:
    """By similarity alone, as the papers rank."""
    unseeded = open_nodes(replace(task, known=Pairs.union(task.known, task.held_out)))
    forward, backward = similarity.nearest(*unseeded, MOST_RANKED)
    return pl.concat(
        [
            ranked(task.left, task.right, forward, similarity.between(forward)),
            ranked(task.right, task.left, backward.flipped(), similarity.between(backward)),
        ]
    )
