"""The batched search, beside a plain one that walks a path at a time."""

import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.queries import Queries
from kgweld.learn.walking.search import Search, at_random
from kgweld.learn.walking.terrain import Terrain

HOPS, ALL = 3, 10_000


def random_graph(seed):
    heads, relations, tails = np.random.default_rng(seed).integers([9, 3, 9], size=(24, 3)).T
    return Dataset.of(pl.DataFrame({"head": heads, "relation": relations, "tail": tails}).cast(pl.String))


def hiding(examples, whole=False):
    return Queries(*torch.tensor(examples).T.contiguous(), torch.full((len(examples),), whole))


def plain_paths(data, anchor, relation, answer, whole):
    """All that visit no entity twice, do without the hidden fact, and end on no other stated answer."""
    edges = data.examples.tolist()
    stated = {end for start, label, end in edges if (start, label) == (anchor, relation)} - {answer}

    def onward(path, visited):
        if path and visited[-1] not in stated:
            yield path
        for number, (start, label, end) in enumerate(edges) if len(path) < HOPS else ():
            is_hidden = (start, end) == (anchor, answer) and (whole or label == relation)
            if start == visited[-1] and end not in visited and not is_hidden:
                yield from onward((*path, number), [*visited, end])

    return onward((), [anchor])


def walked(terrain, trails):
    steps = terrain.facts[torch.stack(trails.edges, 1)].tolist()
    return Counter(
        (row, tuple(step for step in own if step >= 0))
        for row, own in zip(trails.rows.tolist(), steps, strict=True)
    )


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_search_walks_each_path_once_and_an_aimed_one_those_that_arrive(seed, whole):
    data = random_graph(seed)
    terrain, asked = Terrain(data, ALL), data.examples[::3]
    paths = [(row, path) for row, own in enumerate(asked.tolist()) for path in plain_paths(data, *own, whole)]
    arriving = [(row, path) for row, path in paths if data.examples[path[-1], 2] == asked[row, 2]]
    assert arriving
    for aim, expected in (0, paths), (math.inf, arriving):
        trails = Search(terrain, HOPS, ALL, aim=aim)(at_random(terrain), hiding(asked, whole))
        assert walked(terrain, trails) == Counter(expected)


@pytest.mark.parametrize("aim", [0, 1.5])
def test_a_few_weighted_rollouts_estimate_the_chances_of_all_paths(aim):
    data, repeats = random_graph(0), 4000
    terrain, asked = Terrain(data, ALL), data.examples[:1]

    def chances(search, examples):
        trails = search(at_random(terrain), hiding(examples))
        return np.bincount(trails.ends, trails.masses.exp(), data.entity_count) / len(examples)

    torch.manual_seed(0)
    exact = chances(Search(terrain, HOPS, ALL), asked)
    drawn = chances(Search(terrain, HOPS, 2, drawn=True, aim=aim), asked.repeat(repeats, 0))
    np.testing.assert_allclose(drawn, exact, rtol=0.1)
    assert chances(Search(terrain, HOPS, 2), asked).sum() < 0.8 * exact.sum()
