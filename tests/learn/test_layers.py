"""The shared parts of networks, against plain formulas."""

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.layers import encoder, rectified, segments
from kgweld.learn.layers.convolutions import Neighbourhood, RelationalConvolution
from kgweld.learn.layers.neighbours import Edges, Neighbours
from kgweld.learn.layers.walks import Walks


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def with_gradients(result, inputs):
    pushes = torch.linspace(-1, 1, result.numel()).view_as(result)
    return result, *torch.autograd.grad(result, inputs, pushes)


@pytest.mark.parametrize("sums", [rectified.rectified_sums, rectified.chunked_sums])
@pytest.mark.parametrize(("queries", "candidates", "threads"), [(1, 1, 1), (7, 37, 1), (41, 6, 3)])
def test_rectified_sums_and_their_gradients(sums, queries, candidates, threads, monkeypatch):
    monkeypatch.setattr(rectified, "MOST_TERMS", 500)
    monkeypatch.setattr(rectified, "FEWEST_SHARED_TERMS", 0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    a, b, w = inputs = [torch.randn(*rows, 19, requires_grad=True) for rows in ([queries], [candidates], [])]
    expected = with_gradients((a[:, None] + b).relu() @ w, inputs)
    torch.testing.assert_close(with_gradients(sums(a, b, w), inputs), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("sums", [segments.weighted_sums, segments.bagged_sums])
def test_weighted_sums_and_their_gradients(sums):
    owners, rows = torch.tensor([0, 0, 0, 2, 2, 3]), torch.tensor([4, 1, 1, 0, 4, 2])
    vectors, weights = inputs = torch.randn(5, 11, requires_grad=True), torch.randn(6, 3, requires_grad=True)
    expected = segments.sums(weights[..., None] * vectors[rows, None], owners, 5)
    found = sums(vectors, rows, weights, owners, 5)
    torch.testing.assert_close(with_gradients(found, inputs), with_gradients(expected, inputs))


def test_softmax_is_within_each_owner_and_takes_large_logits():
    logits, owners = 200 * torch.randn(5, 2), torch.tensor([2, 0, 2, 2, 0])
    found = segments.softmax(logits, owners, 4)
    for owner in (0, 2):
        torch.testing.assert_close(found[owners == owner], logits[owners == owner].softmax(0))


def as_triples(entities, edges):
    return list(
        zip(entities[edges.owners].tolist(), edges.relations.tolist(), edges.ends.tolist(), strict=True)
    )


def test_samples_are_distinct_edges_and_reach_them_all(town_data):
    neighbours, entities, seen = Neighbours(town_data), torch.arange(town_data.entity_count), set()
    for _ in range(80):
        edges = neighbours(entities, 5)
        assert edges.owners.bincount().tolist() == np.minimum(town_data.degrees, 5).tolist()
        assert len(set(as_triples(entities, edges))) == len(edges.ends)
        seen |= set(as_triples(entities, edges))
    assert seen == set(map(tuple, town_data.examples.tolist()))


def test_hiding_a_triple_hides_every_edge_between_its_ends(town_data):
    neighbours, entities = Neighbours(town_data), torch.arange(town_data.entity_count)
    batch = torch.from_numpy(town_data.train[::5])
    pairs = {frozenset(ends) for ends in batch[:, ::2].tolist()}
    with neighbours.hiding(batch):
        left = as_triples(entities, neighbours(entities, 1000))
    every = as_triples(entities, neighbours(entities, 1000))
    assert len(every) == len(town_data.examples)
    assert left == [edge for edge in every if frozenset(edge[::2]) not in pairs]


@pytest.mark.parametrize("hops", [2, 3, 4])
def test_paths_are_in_the_graph_and_avoid_their_triple(town_data, hops):
    triples, edges = torch.from_numpy(town_data.examples[::9]), set(map(tuple, town_data.examples.tolist()))
    paths = Walks(town_data).beside(triples, hops, 3)
    assert paths.owners.bincount().max() == 3
    for (head, _, tail), relations, entities in zip(
        triples[paths.owners].tolist(), paths.relations.tolist(), paths.entities.tolist(), strict=True
    ):
        assert set(zip([head, *entities[:-1]], relations, entities, strict=True)) <= edges
        assert entities[-1] == tail
        assert not {head, tail} & set(entities[:-1])


def test_a_paths_reliability_is_split_among_the_ends_of_each_relation():
    facts = [
        fact.split() for fact in ("a r z", "a p b", "a p c", "a q d", "b q z", "b q x", "b q y", "d p z")
    ]
    data = Dataset.of(pl.DataFrame(facts, TRIPLE, orient="row"))
    paths = Walks(data).beside(torch.from_numpy(data.train[data.train[:, 1] == 2]), 2, 10)
    assert paths.reliability.tolist() == pytest.approx([1 / 2 * 1 / 3, 1])


def test_a_relational_convolution_is_the_mean_of_each_relations_matrix_at_work(town_data):
    layer, own, others = RelationalConvolution(town_data, 4, 3), torch.randn(2, 4), torch.randn(3, 4)
    edges = Edges(torch.tensor([0, 0]), torch.tensor([1, 6]), torch.tensor([2, 0]))
    matrices = torch.einsum("rb,obi->roi", layer.mixes.weight, layer.bases.weight.view(4, 3, 4))
    gathered = torch.stack([(matrices[1] @ others[2] + matrices[6] @ others[0]) / 2, torch.zeros(4)])
    found = layer(Neighbourhood(own, edges, others, torch.empty(0)))
    torch.testing.assert_close(found, (layer.loop(own) + gathered).relu())


def test_encoding_all_entities_in_chunks_equals_encoding_some(build, town_data, monkeypatch):
    monkeypatch.setattr(encoder, "CHUNK", 50)
    model = build("fessi", town_data, dimensions=8, layers=2)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    some = torch.tensor([140, 3, 77, 3])
    torch.testing.assert_close(model.lookup(some), model.vectors()[some], rtol=1e-4, atol=1e-4)
