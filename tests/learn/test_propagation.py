import itertools

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.models import propagation
from kgweld.learn.propagation.edges import Graph
from kgweld.learn.ranking import Validation

SMALL = {"dimensions": 16, "epochs": 6, "every": 6, "layers": 3}


def frame(facts):
    return pl.DataFrame(facts, TRIPLE, orient="row")


def chains(prefix, count=60):
    """A goal is three steps from its start, and no two chains share anything."""
    steps = [
        (f"{prefix}{a}{n}", f"to_{b}", f"{prefix}{b}{n}")
        for n in range(count)
        for a, b in itertools.pairwise("abcd")
    ]
    goals = [(f"{prefix}a{n}", "goal", f"{prefix}d{n}") for n in range(count)]
    return Dataset.of(frame(steps + goals[20:]), frame(goals[:20]))


@pytest.fixture(scope="module")
def fitted(build):
    model = build("propagation", chains("old"), **SMALL)
    model.fit()
    return model


def mrr(model):
    return Validation(model.data, 100).mrr(model.scores)


def test_an_answer_three_steps_away_takes_three_layers(fitted, build):
    assert mrr(fitted) > 0.95
    assert build("propagation", fitted.data, **SMALL | {"layers": 2}).fit().mrr < 0.3


def test_it_answers_for_entities_that_it_has_never_seen_with_no_training(fitted, build):
    other = build("propagation", chains("new", 90), **SMALL)
    other.inherit(fitted)
    assert mrr(other) > 0.95


@pytest.mark.parametrize("whole", [False, True])
def test_a_practice_query_sees_what_it_would_in_a_graph_without_its_facts(town_data, build, whole):
    facts = town_data.named(town_data.train)
    one, _, other = (
        facts.filter(pl.col("head") < pl.col("tail"), relation="knows")
        .join(facts.rename({"head": "tail", "tail": "head"}), on=TRIPLE, how="semi")
        .row(0)
    )
    gone = [(one, "knows", other), *([(other, "knows", one)] if whole else [])]
    # No edge is pruned, so nothing depends on an entity's degree.
    model = build("propagation", town_data, layers=3)
    without = build("propagation", Dataset.of(facts.join(frame(gone), on=TRIPLE, how="anti")), layers=3)
    without.inherit(model)
    numbers = [
        terms.index_of(own)
        for terms, own in zip(
            (town_data.entities, town_data.relations, town_data.entities), gone[0], strict=True
        )
    ]
    queries = Queries(*torch.tensor(numbers)[:, None], torch.tensor([whole]))
    hidden = model.train()._propagate(queries, 10_000, *model.profiles.of_ends(queries, model.graph))
    absent = without._propagate(queries, 10_000, without.profiles(queries.anchors))
    assert torch.equal(hidden.entities, absent.entities)
    torch.testing.assert_close(hidden.states, absent.states, atol=1e-3, rtol=1e-3)


def test_a_step_keeps_to_its_budget_and_takes_a_hubs_rare_relation_first():
    data = Dataset.of(frame([("hub", "has", f"leaf{n}") for n in range(500)] + [("hub", "owner", "leaf0")]))
    graph, entities = Graph(data).eval(), torch.arange(501).repeat(2)
    rows, promises = torch.arange(1002) // 501, torch.where(entities == 0, 9.0, entities / 501)
    places, counts = graph.frontier(rows, entities, promises, 40)
    assert np.bincount(rows[places], counts).tolist() == [40, 40]
    assert set(entities[places].tolist()) == {0, *range(481, 501)}
    assert 1 in graph.sent(None, rows[places[:1]], entities[places[:1]], counts[:1]).labels


def test_every_tensor_is_made_on_the_models_device(town_data, build):
    """One made on the default device could not be used with the rest."""
    model, batch = build("propagation", town_data, edges=20), torch.from_numpy(town_data.examples[:8])
    with torch.device("meta"):
        model.train().loss(batch).backward()
        scores = model.eval().scores(np.arange(3), np.arange(3))
    assert np.isfinite(scores).all()
    assert all(weight.grad is not None for weight in model.parameters())


def test_its_work_goes_by_the_time_limit_and_the_device(town_data, monkeypatch):
    monkeypatch.setattr(propagation, "find_device", lambda name: name)
    short, long, gpu = (
        propagation.Propagation.defaults(town_data, job)
        for job in (Job(seconds=0.1), Job(), Job(device="cuda"))
    )
    assert (short.epochs, short.queries) == (1, 1000)
    assert long.epochs > 1 and long.queries == 0
    assert gpu.batch > long.batch and gpu.layers > long.layers
