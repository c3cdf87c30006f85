"""Path consistency on generated sparse networks of a million constraints, from file to file.

Each network describes concrete intervals or boxes, so every relation that is written can be checked.
"""

import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld

CONSTRAINTS = 1_000_000
ALLEN = [
    *("before", "meets", "overlaps", "finished-by", "contains", "starts", "equals"),
    *("started-by", "during", "finishes", "overlapped-by", "met-by", "after"),
]


def interval_relations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    start, end = np.sign(x[:, 0] - y[:, 0]), np.sign(x[:, 1] - y[:, 1])
    apart = [x[:, 1] < y[:, 0], x[:, 1] == y[:, 0], x[:, 0] == y[:, 1], x[:, 0] > y[:, 1]]
    return np.array(ALLEN)[np.select(apart, [0, 1, 11, 12], 6 + 3 * start + end)]


def box_relations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A box is its low corner and its high one."""
    gap = np.maximum(x[:, :2] - y[:, 2:], y[:, :2] - x[:, 2:]).max(axis=1)
    margins = np.hstack([x[:, :2] - y[:, :2], y[:, 2:] - x[:, 2:]])
    inside, around = margins.min(axis=1), -margins.max(axis=1)
    cases = [
        gap > 0,
        gap == 0,
        (inside == 0) & (around == 0),
        inside > 0,
        inside == 0,
        around > 0,
        around == 0,
    ]
    return np.select(cases, ["DC", "EC", "EQ", "NTPP", "TPP", "NTPPi", "TPPi"], "PO")


def events(rng: np.random.Generator, size: int) -> np.ndarray:
    starts = 2 * np.arange(size) + rng.integers(0, 3, size)
    return np.column_stack([starts, starts + rng.integers(1, 8, size)])


def scattered(rng: np.random.Generator) -> tuple:
    """Random pairs, three to an interval."""
    size = CONSTRAINTS * 2 // 3
    return events(rng, size), rng.integers(0, size, (2, CONSTRAINTS))


def timeline(rng: np.random.Generator) -> tuple:
    """Each event against the next three, so that nearly every pair has a relation that follows."""
    left = np.arange(CONSTRAINTS) // 3
    return events(rng, left[-1] + 4), np.stack([left, left + 1 + np.arange(CONSTRAINTS) % 3])


def parcels(rng: np.random.Generator) -> tuple:
    """Boxes on a grid, each against the next in both directions."""
    side = int((CONSTRAINTS / 2) ** 0.5) + 2
    low = 3 * np.column_stack(np.divmod(np.arange(side**2), side)) + rng.integers(0, 2, (side**2, 2))
    left = np.arange(CONSTRAINTS) // 2
    pairs = np.stack([left, left + np.where(np.arange(CONSTRAINTS) % 2, side, 1)])
    return np.hstack([low, low + rng.integers(2, 5, low.shape)]), pairs


def districts(rng: np.random.Generator) -> tuple:
    """A tree of boxes, each against its parent and its next sibling."""
    levels = [np.array([[0, 0, 2**40, 2**40]])]
    while sum(map(len, levels)) <= CONSTRAINTS:
        parents = np.repeat(levels[-1], 4, axis=0)
        half = (parents[:, 2:] - parents[:, :2]) // 2
        low = parents[:, :2] + half * np.tile([[0, 0], [0, 1], [1, 1], [1, 0]], (len(levels[-1]), 1))
        inset = rng.integers(0, 2, (len(low), 1))
        levels.append(np.hstack([low + inset, low + half - inset]))
    left = 1 + np.arange(CONSTRAINTS) // 2
    sibling = left + np.where(left % 4, 1, -3)
    return np.vstack(levels), np.stack([left, np.where(np.arange(CONSTRAINTS) % 2, sibling, (left - 1) // 4)])


# The network, the calculus, and how many relations are replaced by another constraint's.
CASES = {
    "allen-scattered": (scattered, "allen", 0),
    "allen-timeline": (timeline, "allen", 0),
    "allen-timeline-with-errors": (timeline, "allen", 1000),
    "rcc8-parcels": (parcels, "rcc8", 0),
    "rcc8-districts": (districts, "rcc8", 0),
}


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case, (generate, calculus, errors) in CASES.items():
        if only and case not in only:
            continue
        rng = np.random.default_rng(0)
        things, (left, right) = generate(rng)
        relate = interval_relations if calculus == "allen" else box_relations
        stated = relate(things[left], things[right])
        stated[rng.integers(0, len(left), errors)] = rng.choice(stated, errors)
        with tempfile.TemporaryDirectory() as folder:
            source, output = Path(folder, "constraints.csv"), Path(folder, "out.csv")
            pl.DataFrame({"left": left, "relation": stated, "right": right}).write_csv(source)
            cost = kgweld("reason", source, "-o", output, "--profile", calculus)
            yield Figure(case, "seconds", cost.seconds, at_most=60)
            yield Figure(case, "GB", cost.gigabytes)
            found = pl.read_csv(output)
            yield Figure(case, "relations inferred", (found["status"] == "inferred").sum())
            yield Figure(case, "all that follow are listed", "Too many" not in cost.output)
            if errors:
                blamed = pl.read_csv(output.with_suffix(".contradictions.csv"))
                wrong = (stated != relate(things[left], things[right]))[blamed["line"].to_numpy() - 2]
                right_ones = blamed.with_columns(wrong=wrong).group_by("contradiction").agg(pl.any("wrong"))
                yield Figure(case, "contradictions", right_ones.height)
                yield Figure(case, "share that name a planted error", right_ones["wrong"].mean(), at_least=1)
            else:
                sample = found.sample(CONSTRAINTS // 2, seed=0)
                truth = pl.Series(
                    relate(things[sample["left"].to_numpy()], things[sample["right"].to_numpy()])
                )
                holds = sample.select(pl.col("relation").str.split("|").list.contains(pl.lit(truth)))
                yield Figure(case, "share of a sample that is true", holds.to_series().mean(), at_least=1)
