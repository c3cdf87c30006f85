"""Planted tasks: each is solved by a model's own mechanism, and not without it."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.errors import UsageError
from kgweld.learn.catalogue import model_class
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.layers.convolutions import Neighbourhood, TripleAttention
from kgweld.learn.layers.neighbours import Edges
from kgweld.learn.ranking import Answers, rank

QUICK = {"dimensions": 16, "batch": 256, "every": 1000, "groups": 1}


def graph(train, valid=()):
    frames = (
        pl.DataFrame([tuple(map(str, fact)) for fact in own], dict.fromkeys(TRIPLE, pl.String), orient="row")
        for own in (train, valid)
    )
    return Dataset.of(*frames)


def mrr(model, triples):
    data = model.data
    known = Answers(np.concatenate([data.examples, triples]))
    return np.mean(1 / rank(model.scores, triples, known, data.entity_count))


def fitted(build, name, data, **changes):
    model = build(name, data, **QUICK | changes)
    model.fit()
    return model


@pytest.fixture(scope="module")
def shuffles():
    """Each relation shuffles the same entities, so the tail depends on head and relation together."""
    random = np.random.default_rng(0)
    return graph((head, f"r{n}", tail) for n in range(6) for head, tail in enumerate(random.permutation(12)))


@pytest.mark.parametrize(
    ("name", "changes", "ablated_name", "ablation"),
    [
        ("convkb", {"filters": 8, "start": 0.1, "network_rate": 0.02, "decoder_decay": 0}, "transe", {}),
        ("three-branch", {"dropout": 0}, "three-branch", {"dropout": 0, "links": False}),
    ],
)
def test_shuffles_need_head_and_relation_to_interact(build, shuffles, name, changes, ablated_name, ablation):
    whole = fitted(build, name, shuffles, epochs=100, **changes)
    ablated = fitted(build, ablated_name, shuffles, epochs=100, **ablation)
    assert mrr(whole, shuffles.examples) > 0.9
    assert mrr(ablated, shuffles.examples) < 0.7


def test_transr_gives_each_relation_its_own_sense_of_alike(build):
    things = list(product(range(3), repeat=3))
    data = graph((a, f"same{k}", b) for a in things for b in things for k in range(3) if a[k] == b[k])
    whole, ablated = (fitted(build, name, data, epochs=8) for name in ("transr", "transe"))
    assert mrr(whole, data.examples) > 0.95
    assert mrr(ablated, data.examples) < 0.7


def test_inverse_relations_teach_the_pseudo_siamese_network_to_find_heads(build, shuffles):
    whole = fitted(build, "pseudo-siamese", shuffles, epochs=100, dropout=0)
    ablated = build("pseudo-siamese", shuffles, **QUICK, epochs=100, dropout=0)
    stage = replace(next(ablated.stages()), examples=shuffles.train, groups=None)
    ablated.stages = lambda: iter([stage])
    ablated.fit()
    from_tails = shuffles.examples[len(shuffles.train) :]
    assert mrr(whole, from_tails) > 0.9
    assert mrr(ablated, from_tails) < 0.5
    assert not set(whole.question.parameters()) & set(whole.answer.parameters())


def test_ptranse_composes_relations_where_vectors_are_too_short_to(build):
    """Everyone's citizenship is that of their town. Friends are noise, and give paths that mislead."""
    random = np.random.default_rng(0)
    towns, countries = random.integers(60, size=200), random.integers(30, size=60)
    facts = [(f"t{town}", "in", f"c{country}") for town, country in enumerate(countries)]
    citizens = [(person, "citizen", f"c{countries[town]}") for person, town in enumerate(towns)]
    for person, town in enumerate(towns):
        facts += [
            (person, "lives", f"t{town}"),
            *((person, "knows", n) for n in random.integers(200, size=3)),
        ]
    data = graph(facts + citizens[40:], citizens[:40])
    whole, ablated = (
        fitted(build, "ptranse", data, dimensions=4, epochs=12, path_weight=own) for own in (8, 0)
    )
    assert mrr(whole, data.valid) > 0.85
    assert mrr(ablated, data.valid) < 0.5


@pytest.mark.parametrize("name", ["rgcn", "kbgat", "fessi"])
def test_encoders_answer_from_an_entitys_neighbours(build, name):
    """No person has a vector of their own, so only a neighbour can tell their country. Pets are noise."""
    random = np.random.default_rng(0)
    facts = [(f"p{n}", "lives", f"t{n % 8}") for n in range(96)]
    facts += [(f"p{n}", "owns", f"a{random.integers(8)}") for n in range(96)]
    citizens = [(f"p{n}", "citizen", f"c{n % 8}") for n in range(96)]
    data = graph(facts + citizens[24:], citizens[:24])
    is_person = torch.tensor(data.entities.str.starts_with("p").to_numpy())

    def found(most_edges):
        stages = {} if name == "rgcn" else {"start": 0.1, "encoding": 1, "epochs": 8}
        model = build(
            name, data, **QUICK | {"epochs": 12, "batch": 64, "network_rate": 0.03, "penalty": 0} | stages
        )
        model.entities.weight.data.normal_(generator=torch.Generator().manual_seed(0))[is_person] = 0
        model.entities.register_forward_hook(lambda _, ids, vectors: vectors * ~is_person[ids[0], None])
        model.encoder.neighbours.register_forward_hook(
            lambda *call: Edges(*(own[:most_edges] for own in call[2]))
        )
        model.fit()
        return mrr(model, data.valid)

    assert found(None) > 0.9
    assert found(0) < 0.5


def test_only_hybrid_attention_finds_the_neighbour_that_matches():
    """Every entity has the same neighbours, and must attend to the one whose key is its own."""
    count = 6
    keys = torch.linspace(-2, 2, count)[:, None]
    owners, ends = torch.cartesian_prod(torch.arange(count), torch.arange(count)).T
    around = Neighbourhood(keys, Edges(owners, torch.zeros_like(ends), ends), keys, torch.zeros(1, 1))

    def matched(interaction):
        torch.manual_seed(0)
        layer = TripleAttention(1, 8, interaction=interaction)
        optimiser = torch.optim.Adam(layer.parameters(), 0.1)
        for _ in range(250):
            optimiser.zero_grad()
            (-layer.attention(around)[owners == ends, 0].log().mean()).backward()
            optimiser.step()
        return (layer.attention(around)[:, 0].view(count, count).argmax(1) == torch.arange(count)).sum()

    assert matched(True) == count
    assert matched(False) <= 2


def test_fessis_r_gcn_tells_relations_apart_by_their_own_matrices(build, town_data):
    """With alike vectors for all relations, attention cannot tell which relation an edge has."""

    def notices_relations(**changes):
        model = build("fessi", town_data, dimensions=8, **changes)
        torch.nn.init.normal_(model.entities.weight)
        torch.nn.init.zeros_(model.relations.weight)
        before = model.vectors()
        model.encoder.neighbours.relations.zero_()
        return not torch.equal(before, model.vectors())

    assert notices_relations()
    assert not notices_relations(structure=False)


@pytest.mark.parametrize("name", ["convkb", "kbgat", "fessi"])
def test_the_later_stages_start_at_transes_scores(build, town_data, name):
    model, start = (build(own, town_data, dimensions=8) for own in (name, "transe"))
    for table in ("entities", "relations"):
        getattr(model, table).weight.data = torch.nn.init.normal_(getattr(start, table).weight).data
    queries = town_data.examples[::50, :2].T
    np.testing.assert_allclose(model.scores(*queries), start.scores(*queries), atol=0.2)


@pytest.mark.parametrize("preset", model_class("fessi").presets)
def test_the_papers_settings_train(build, shuffles, preset):
    model = build("fessi", shuffles, **model_class("fessi").presets[preset] | {"epochs": 1, "encoding": 1})
    model.fit()
    assert (model.settings.dimensions, model.settings.heads) == (200, 2)
    assert np.isfinite(model.scores(np.array([0]), np.array([0]))).all()


@pytest.fixture(scope="module")
def clubs():
    """Two people are teammates or colleagues. Only what they share tells which: a team or a firm.

    They also share three hobbies, which tell nothing.
    """
    random = np.random.default_rng(0)
    pairs, facts = [], []
    for pair in range(160):
        kind, ends = pair % 2, (f"a{pair}", f"b{pair}")
        pairs.append((ends[0], ["colleague", "teammate"][kind], ends[1]))
        facts += [(end, "member", f"club{kind}{pair % 6}") for end in ends]
        facts += [(end, "likes", f"hobby{n}") for n in random.choice(20, 3, replace=False) for end in ends]
    return graph(facts + pairs[40:], pairs[:40])


def taught_closeness(build, name, data, **changes):
    """Trained on closeness alone. People have no vectors, so that none is learned by heart."""
    model = build(name, data, dimensions=8, dropout=0, **changes)
    is_person = torch.tensor(data.entities.str.contains("^[ab]").to_numpy())
    model.entities.register_forward_hook(lambda _, ids, vectors: vectors * ~is_person[ids[0], None])
    kinds = torch.tensor([data.relations.index_of(own) for own in ("colleague", "teammate")])
    triples = torch.from_numpy(data.train[np.isin(data.train[:, 1], kinds)])

    def loss(batch):
        logits = 5 * model.closeness(batch, kinds.expand(len(batch), 2))
        return torch.nn.functional.cross_entropy(logits, (batch[:, 1] == kinds[1]).long())

    settings = replace(model.settings, epochs=50, batch=128, every=1000, network_rate=0.02)
    stage = replace(next(model.stages()), loss=loss, examples=triples.numpy(), settings=settings, groups=None)
    model.stages = lambda: iter([stage])
    model.fit()
    held = torch.from_numpy(data.valid)
    closeness = model.closeness(held, kinds.expand(len(held), 2)).detach()
    return (closeness[:, 1] - closeness[:, 0]) * (2 * (held[:, 1] == kinds[1]) - 1)


@pytest.mark.parametrize("name", ["subgraph-rnn", "subgraph-proximity"])
def test_the_entities_in_a_sequence_tell_which_triple_it_parallels(build, clubs, name):
    whole, ablated = (taught_closeness(build, name, clubs, inner_entities=own) for own in (True, False))
    assert (whole > 0).float().mean() > 0.9
    assert (ablated > 0).float().mean() < 0.65


def test_attention_keeps_idle_sequences_from_diluting_the_telling_one(build, clubs):
    # One sequence in four tells, so an even mean can part the two relations by 2 / 4 at most.
    whole, ablated = (
        taught_closeness(build, "subgraph-proximity", clubs, attention=own) for own in (True, False)
    )
    assert whole.mean() > 0.8
    assert ablated.mean() < 0.6


@pytest.mark.parametrize("name", ["subgraph-rnn", "subgraph-proximity"])
def test_training_draws_sequences_toward_their_triple(build, town_data, name):
    def share_closest(path_weight):
        model = fitted(build, name, town_data, epochs=10, path_weight=path_weight)
        held = torch.from_numpy(town_data.valid)
        every = torch.arange(2 * town_data.relation_count).expand(len(held), -1)
        return (model.closeness(held, every).argmax(1) == held[:, 1]).float().mean()

    assert share_closest(1) > share_closest(0) + 0.25


def test_the_dilated_layer_follows_entities_and_relations_apart(build, town_data):
    model = build("subgraph-proximity", town_data, dimensions=4)
    sequence = torch.randn(6, 1, 4, requires_grad=True)
    for place, state in enumerate(model.dilate(list(sequence))):
        felt = torch.autograd.grad(state.sum(), sequence, retain_graph=True)[0].flatten(1).any(1)
        assert felt.nonzero().flatten().tolist() == list(range(place % 2, place + 1, 2))


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        *(
            ("fessi", setting, 0)
            for setting in ("layers", "neighbours", "heads", "bases", "filters", "start")
        ),
        ("fessi", "decoder_dropout", 1),
        ("three-branch", "dropout", 1),
        ("subgraph-rnn", "hops", 1),
    ],
)
def test_a_setting_that_cannot_work_is_refused(build, town_data, name, setting, value):
    with pytest.raises(UsageError, match=f"The setting {setting} must be"):
        build(name, town_data, **{setting: value})
