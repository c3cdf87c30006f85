import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import kgweld
from kgweld.learn import ranking
from kgweld.learn.dataset import TRIPLE, directed
from kgweld.learn.ranking import Answers, rank

ENTITIES, RELATIONS = 40, 3


def some_triples(random, count):
    return np.unique(random.integers([ENTITIES, RELATIONS, ENTITIES], size=(count, 3)), axis=0)


def ranks_by(table, asked, known):
    examples = directed(asked, RELATIONS)
    return rank(
        lambda anchors, relations: table[anchors, relations],
        examples,
        Answers(directed(known, RELATIONS)),
        ENTITIES,
    )


@pytest.mark.parametrize("constant", [0.0, np.inf, -np.inf, np.nan])
def test_a_constant_scorer_ranks_at_chance(constant):
    asked = np.array([[0, 0, 1], [0, 0, 2], [5, 1, 6]])
    table = np.full((ENTITIES, 2 * RELATIONS, ENTITIES), constant, np.float32)
    # The first two share a query, so each has one rival fewer.
    assert ranks_by(table, asked, asked).tolist() == [20, 20, 20.5, 20.5, 20.5, 20.5]


@given(st.integers(0, 1000), st.booleans())
def test_ranks_are_those_of_counting_one_by_one(seed, filters_itself):
    random = np.random.default_rng(seed)
    table = random.integers(5, size=(ENTITIES, 2 * RELATIONS, ENTITIES)).astype(np.float32)
    asked, known = some_triples(random, 60), some_triples(random, 400)
    known = np.concatenate([known, asked]) if filters_itself else known
    true = set(map(tuple, directed(known, RELATIONS)))
    expected = []
    for anchor, relation, answer in directed(asked, RELATIONS):
        scores = table[anchor, relation]
        rivals = scores[[e for e in range(ENTITIES) if e != answer and (anchor, relation, e) not in true]]
        expected.append(1 + (rivals > scores[answer]).sum() + (rivals == scores[answer]).sum() / 2)
    assert ranks_by(table, asked, known).tolist() == expected


def test_chunks_change_no_rank(monkeypatch):
    random = np.random.default_rng(0)
    table, asked = random.random((ENTITIES, 2 * RELATIONS, ENTITIES), np.float32), some_triples(random, 300)
    whole = ranks_by(table, asked, asked)
    monkeypatch.setattr(ranking, "MOST_SCORES", 1)
    monkeypatch.setattr(ranking, "FEWEST_QUERIES", 7)
    assert ranks_by(table, asked, asked).tolist() == whole.tolist()


def test_the_figures_are_pykeens_on_the_same_scores(towns, tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import FixedModel
    from pykeen.triples import CoreTriplesFactory

    from kgweld.learn.dataset import numbered

    model = kgweld.train(towns, settings={"epochs": 2, "dimensions": 8}, device="cpu")
    trained, data = model.trained, model.trained.data
    exact = trained.predictor.scores
    # Rounding makes many ties.
    monkeypatch.setattr(trained.predictor, "scores", lambda *query: exact(*query).round(1))

    class Same(FixedModel):
        def score_t(self, pairs, **_):
            return torch.tensor(trained.predictor.scores(pairs[:, 0].numpy(), pairs[:, 1].numpy()))

        def score_h(self, pairs, **_):
            inverses = pairs[:, 0].numpy() + data.relation_count
            return torch.tensor(trained.predictor.scores(pairs[:, 1].numpy(), inverses))

    train, valid = torch.tensor(data.train), torch.tensor(data.valid)
    test = torch.tensor(numbered(trained.test, data.entities, data.relations))
    peer = Same(triples_factory=CoreTriplesFactory.create(train, data.entity_count, data.relation_count))
    theirs = RankBasedEvaluator().evaluate(
        peer, test, 16, use_tqdm=False, additional_filter_triples=[train, valid]
    )
    ours = kgweld.evaluate(model)
    assert theirs.get_metric("both.optimistic.mrr") > ours["mrr"] + 0.005
    for name in ("mrr", "hits@1", "hits@3", "hits@10"):
        assert ours[name] == pytest.approx(theirs.get_metric(f"both.realistic.{name}"), abs=1e-4)


def test_a_triple_with_an_unseen_term_counts_and_ranks_no_better_than_chance(towns):
    test = pl.DataFrame(
        [("person0", "knows", "stranger"), ("person0", "fears", "person1")], TRIPLE, orient="row"
    )
    model = kgweld.train(
        {"train": towns, "test": test}, settings={"epochs": 1, "dimensions": 8}, device="cpu"
    )
    found = kgweld.evaluate(model)
    ranks = {row["relation"]: (row["tail_rank"], row["head_rank"]) for row in found.errors.to_dicts()}
    entities = model.trained.data.entity_count + 1
    assert ranks == {"knows": (entities - 3, (entities + 1) / 2), "fears": ((entities + 1) / 2,) * 2}
    assert (found["triples"], found["unseen"]) == (2, 2)
