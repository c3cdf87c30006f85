"""The numerical parts, against brute force."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import nnls

from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.scoring.assignment import assign
from kgweld.alignment.scoring.clustering import join_duplicates
from kgweld.sparse import compiling
from kgweld.sparse.arrays import Pairs, binary, ranks
from kgweld.sparse.logistic import least_nonnegative
from kgweld.sparse.products import dots, slot_dots
from kgweld.sparse.searching import best_rows

SEEDS = st.integers(0, 2**31)


def every_pair(rows, columns):
    return Pairs(*np.divmod(np.arange(rows * columns), columns))


@given(SEEDS)
def test_assignment_is_exact_where_the_candidates_form_a_tree(seed):
    random = np.random.default_rng(seed)
    pairs = Pairs(np.array([0, 0, 1, 1, 2, 3, 3]), np.array([0, 1, 1, 2, 2, 2, 3]))
    scores = random.normal(0, 3, len(pairs))
    expected, total = np.zeros(len(pairs)), 0
    for size in range(5):
        for chosen in map(list, combinations(range(len(pairs)), size)):
            if len(set(pairs.left[chosen])) == len(set(pairs.right[chosen])) == size:
                expected[chosen] += np.exp(scores[chosen].sum())
                total += np.exp(scores[chosen].sum())
    assert assign(pairs, scores) == pytest.approx(expected / total, abs=0.02)


@given(SEEDS)
def test_no_node_gets_more_than_one_partner_however_high_the_scores(seed):
    pairs = every_pair(5, 7)
    probabilities = assign(pairs, np.random.default_rng(seed).normal(20, 40, len(pairs))).reshape(5, 7)
    assert max(probabilities.sum(axis=0).max(), probabilities.sum(axis=1).max()) <= 1 + 1e-9


@pytest.mark.parametrize("rows", [4, 150])
def test_products_equal_dense_ones(rows):
    left, right = (sparse.random(rows, 400, density, "csr", np.float32, 0) for density in (0.05, 0.4))
    pairs, expected = every_pair(rows, rows), (left @ right.T).toarray().ravel()
    assert dots(left, right, pairs) == pytest.approx(expected, abs=1e-4)
    weights = np.arange(400, dtype=np.float32)
    weighted = (binary(left).multiply(weights) @ binary(right).T).toarray().ravel()
    assert dots(binary(left), binary(right), pairs, weights) == pytest.approx(weighted)
    by_slot = slot_dots(left, left.indices % 3, 3, right, pairs)
    assert by_slot[:, 1] == pytest.approx((left[:, 1::3] @ right[:, 1::3].T).toarray().ravel(), abs=1e-4)


def test_search_finds_the_largest_products_and_skips_common_features():
    vectors = sparse.random(60, 300, 0.1, "csr", np.float32, 0)
    found = best_rows(vectors[:20], vectors[20:], 3, 10_000)
    expected = np.sort(np.argsort(-(vectors[:20] @ vectors[20:].T).toarray(), axis=1)[:, :3], axis=1)
    assert found.right.tolist() == expected.ravel().tolist()
    everywhere = sparse.csr_matrix(np.ones((50, 1), np.float32))
    assert not len(best_rows(everywhere, everywhere, 3, 49))


def test_search_is_the_same_interpreted_and_compiled(monkeypatch):
    vectors = sparse.random(60, 40, 0.2, "csr", np.float32, 0)
    found = []
    for steps in np.inf, 0:
        monkeypatch.setattr(compiling, "WORTH_COMPILING", steps)
        found.append(best_rows(vectors, vectors, 3, 40).codes.tolist())
    assert found[0] == found[1] != best_rows(vectors, vectors, 3, 10_000).codes.tolist()


@given(SEEDS)
def test_nonnegative_solution_is_scipys_from_any_guess(seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(14, 12)) + random.normal(size=(14, 1)), random.normal(size=14)
    found = least_nonnegative(x.T @ x, x.T @ y, random.random(12) < 0.5)
    assert np.allclose(found, nnls(x, y)[0], atol=1e-6)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-9, 9)), min_size=1))
def test_ranks_order_each_group_best_first(items):
    groups, scores = np.array(items).T
    expected = [
        sum(g == group and (s, -j) > (score, -i) for j, (g, s) in enumerate(items))
        for i, (group, score) in enumerate(items)
    ]
    assert ranks(groups, scores / 2).tolist() == expected


@given(SEEDS)
def test_clustering_equals_average_linkage(seed):
    left, right = np.triu_indices(9, 1)
    p = np.random.default_rng(seed).random(len(left)) ** 2
    pairs = pl.DataFrame({"left": left, "right": right, "probability": p, "score": 0.0})
    found = join_duplicates(pairs, np.arange(9), Bans(pairs.clear()), 0.5, 99)
    expected = fcluster(linkage(1 - p, "average"), 0.5, "distance")
    assert (found[left] == found[right]).tolist() == (expected[left] == expected[right]).tolist()
