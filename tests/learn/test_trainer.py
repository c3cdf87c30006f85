import itertools

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.errors import UsageError
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.complex import cubes
from kgweld.learn.ranking import Validation
from kgweld.learn.training import trainer
from kgweld.learn.training.negatives import Negatives
from kgweld.learn.training.optimiser import Optimiser
from kgweld.learn.training.ranges import find_ranges
from kgweld.progress import Listener, listening

SMALL = {"dimensions": 16, "epochs": 6, "every": 1, "negatives": 32, "groups": 3}
SIMPLE = "complex", "distmult", "transe", "rotate", "conve"


@pytest.mark.parametrize("name", ["complex", "conve"])
def test_training_that_is_cut_short_again_and_again_ends_with_the_same_weights(
    name, build, town_data, tmp_path, ticking
):
    whole = build(name, town_data, **SMALL)
    expected = whole.fit()
    outcomes = []
    while not outcomes or outcomes[-1].timed_out:
        resumed = build(
            name, town_data, Job(deadline=ticking.monotonic() + 45, checkpoints=tmp_path), **SMALL
        )
        outcomes.append(resumed.fit())
    assert len(outcomes) > 2
    assert outcomes[-1] == expected
    np.testing.assert_equal(resumed.state(), whole.state())


def test_a_crash_loses_only_the_steps_since_the_last_checkpoint(
    build, town_data, tmp_path, monkeypatch, ticking
):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 10)
    whole, crashing = (build("complex", town_data, Job(checkpoints=own), **SMALL) for own in (None, tmp_path))
    whole.fit()
    steps, loss = itertools.count(), crashing.loss
    crashing.loss = lambda batch: loss(batch) if next(steps) < 45 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        crashing.fit()
    resumed, steps = build("complex", town_data, Job(checkpoints=tmp_path), **SMALL), itertools.count()
    loss = resumed.loss
    resumed.loss = lambda batch: (next(steps), loss(batch))[1]
    resumed.fit()
    assert 0 < next(steps) < 40
    np.testing.assert_equal(resumed.state(), whole.state())


def test_it_stops_when_validation_stalls_and_keeps_the_best_weights(build, town_data):
    class Figures(Listener):
        def __init__(self):
            self.all = []

        def remark(self, text):
            self.all.append(float(text.split()[-1]))

    model, heard = build("complex", town_data, **SMALL | {"epochs": 500, "patience": 3}), Figures()
    with listening(heard):
        outcome = model.fit()
    assert outcome.epochs < 100
    assert heard.all[-1] < max(heard.all)
    assert (
        Validation(town_data, 1000).mrr(model.scores)
        == outcome.mrr
        == pytest.approx(max(heard.all), abs=1e-4)
    )


def test_a_seed_decides_the_weights_and_leaves_torchs_own_numbers_alone(build, town_data):
    before = torch.get_rng_state()
    models = [build("complex", town_data, Job(seed), **SMALL | {"epochs": 1}) for seed in (1, 1, 2)]
    for model in models:
        model.fit()
    first, again, other = (model.embeddings() for model in models)
    assert (first == again).all()
    assert (first != other).any()
    assert torch.equal(torch.get_rng_state(), before)


def test_divergence_is_an_error_and_no_model(build, town_data):
    with pytest.raises(UsageError, match="diverged"):
        build("complex", town_data, **SMALL, rate=1e20).fit()


def test_drawn_rivals_give_an_unbiased_partition_sum(town_data):
    torch.manual_seed(0)
    queries, vectors = torch.randn(2, 4) / 2, torch.randn(town_data.entity_count, 4)
    apart = torch.tensor([[0], [5]])
    exact = (queries @ vectors.T).scatter(1, apart, -torch.inf).exp().sum(1)
    negatives = Negatives(town_data, 30, groups=3)
    for relation in (0, 3, 7):
        draws = [negatives(torch.tensor([relation])) for _ in range(400)]
        assert all(len(set(own.entities.tolist())) == 30 for own in draws)
        sums = torch.stack(
            [own.log_partition(queries, vectors[own.entities], None, apart).exp() for own in draws]
        )
        torch.testing.assert_close(sums.mean(0), exact, rtol=0.05, atol=0)


def test_the_written_out_gradients_are_autograds(town_data):
    torch.manual_seed(0)
    rivals = Negatives(town_data, 0)(torch.tensor([0]))
    inputs = [
        torch.randn(*shape, requires_grad=True)
        for shape in ((3, 4), (len(rivals.entities), 4), (len(rivals.entities),))
    ]
    queries, vectors, biases = inputs
    apart, weights = torch.tensor([[0, 1], [2, 2], [9, 3]]), torch.randn(3)
    ours = rivals.log_partition(*inputs, apart) + cubes(queries)
    plain = (queries @ vectors.T + biases).scatter(1, apart, -torch.inf).logsumexp(1)
    plain = plain + queries.view(3, 2, 2).norm(dim=2).pow(3).sum(1)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(own @ weights, inputs) for own in (ours, plain)))


def test_relations_are_grouped_by_the_kind_of_their_answers(town_data):
    group = dict(zip(town_data.relations, find_ranges(town_data, 4).group_of, strict=False))
    assert group["in"] == group["citizen_of"]
    assert len({group[name] for name in ("citizen_of", "knows", "lives_in", "speaks")}) == 4


def test_a_step_moves_only_the_entities_that_it_met(build, town_data):
    model = build("complex", town_data, **SMALL | {"negatives": 4}).train()
    before = model.embeddings().copy()
    optimiser = Optimiser(next(model.stages()))
    model.loss(torch.tensor(town_data.train[:1])).backward()
    optimiser.step()
    assert 4 <= (model.embeddings() != before).any(1).sum() <= 6


@pytest.mark.parametrize("name", SIMPLE)
@pytest.mark.parametrize("negatives", [0, 32])
def test_a_step_could_be_captured_on_a_gpu(name, negatives, build, town_data):
    """Tensors on the meta device have no values, so a step fails if it reads one or leaves the device."""
    model = build(name, town_data, **SMALL | {"negatives": negatives}).train()
    stage = next(model.stages())
    assert stage.is_static
    model.to("meta")
    model.loss(torch.zeros((8, 3), dtype=torch.int64, device="meta")).backward()
    assert not model.entities.weight.grad.is_sparse
    if name != "conve":  # torch has no fused Adam for that device
        Optimiser(stage).step()


@pytest.mark.parametrize("name", SIMPLE)
def test_a_loss_in_bf16_is_close_to_the_exact_one(name, build, town_data):
    model, batch = build(name, town_data, **SMALL | {"negatives": 0}), torch.tensor(town_data.examples[::20])
    with torch.autocast("cpu", torch.bfloat16):
        halved = model.loss(batch)
    halved.backward()
    assert halved.item() == pytest.approx(model.loss(batch).item(), rel=0.02)
    assert model.entities.weight.grad.coalesce().values().isfinite().all()


@pytest.mark.parametrize(
    ("name", "can"), [("complex", True), ("rotate", True), ("conve", True), ("transe", False)]
)
def test_a_symmetric_relation_needs_more_than_a_translation(name, can, build):
    couples = [(f"a{n}", "spouse", f"b{n}") for n in range(60)]
    both_ways = couples + [couple[::-1] for couple in couples]
    data = Dataset.of(
        *(pl.DataFrame(own, TRIPLE, orient="row") for own in (both_ways[:-20], both_ways[-20:]))
    )
    assert (build(name, data, dimensions=16, epochs=60, every=60).fit().mrr > 0.75) == can
