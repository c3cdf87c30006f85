import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgweld
from kgweld.sparse.arrays import Pairs
from kgweld.sparse.partitioning import IMBALANCE, edge_cut, message_cluster_parts, undirected

TOWNS, PEOPLE = 4, 150


@pytest.fixture
def edges():
    """Towns of people who know each other, and a few who know someone anywhere."""
    random, size = np.random.default_rng(0), TOWNS * PEOPLE
    start = np.repeat(np.arange(size), 5)
    near = random.integers(PEOPLE, size=len(start)) * TOWNS + start % TOWNS
    end = np.where(random.random(len(start)) < 0.03, random.integers(size, size=len(start)), near)
    return {(min(a, b), max(a, b)) for a, b in zip(start.tolist(), end.tolist(), strict=True) if a != b}


def written(path, edges):
    path.write_text("".join(f"<x:{a}> <x:knows> <x:{b}> .\n" for a, b in edges) + '<x:0> <x:age> "3" .\n')
    return path


def test_planted_towns_are_found_and_the_figures_are_true(tmp_path, edges):
    result = kgweld.partition(written(tmp_path / "people.nt", edges), TOWNS, tmp_path / "parts.csv")
    part = {int(name[2:]): part for _, name, part in result.records.rows()}
    assert result.edges == len(edges)
    assert result.edge_cut == sum(part[a] != part[b] for a, b in edges)
    assert result.edge_cut <= sum(a % TOWNS != b % TOWNS for a, b in edges)
    assert result.sizes == (PEOPLE,) * TOWNS
    assert result.balance == 1
    assert pl.read_csv(tmp_path / "parts.csv").rows() == result.records.rows()
    assert "600 nodes in 4 parts" in result._repr_html_()


def test_one_iri_is_one_node_whatever_the_order(tmp_path, edges):
    edges = sorted(edges)
    whole = kgweld.partition(written(tmp_path / "all.nt", edges), 3).records
    halves = [written(tmp_path / f"{n}.nt", edges[n::2][::-1]) for n in (1, 0)]
    assert set(kgweld.partition(halves, 3).records.drop("source").rows()) == set(whole.drop("source").rows())


def test_a_table_without_links_is_cut_evenly():
    result = kgweld.partition({"rows": pl.DataFrame({"id": range(10), "name": list("abcdefghij")})}, 3)
    assert (sorted(result.sizes), result.edges) == ([3, 3, 4], 0)


@pytest.mark.parametrize(("parts", "message"), [(0, "whole number"), (2.5, "whole"), (4, "3 nodes cannot")])
def test_an_impossible_number_of_parts_is_refused(tmp_path, parts, message):
    with pytest.raises(kgweld.UsageError, match=message):
        kgweld.partition(written(tmp_path / "few.nt", [(0, 1), (1, 2)]), parts)


def test_the_output_never_replaces_the_input(tmp_path):
    source = written(tmp_path / "few.nt", [(0, 1)])
    with pytest.raises(kgweld.InputError, match="replace an input"):
        kgweld.partition(source, 2, source)


@given(st.integers(1, 3000), st.integers(1, 12), st.floats(0, 3), st.integers(0, 99))
def test_parts_are_even_even_around_hubs(size, parts, skew, seed):
    random = np.random.default_rng(seed)
    ends = random.integers(size, size=2 * size), (random.random(2 * size) ** (1 + skew**2) * size).astype(int)
    graph = undirected(Pairs(*ends), size)
    labels = message_cluster_parts(graph, parts)
    assert labels.min() >= 0 and labels.max() < parts
    assert np.bincount(labels).max() <= max(IMBALANCE * size / parts, -(-size // parts))
    assert size < 100 or edge_cut(graph, labels) <= edge_cut(graph, np.arange(size) % parts)
