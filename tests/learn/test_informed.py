"""Planted tasks that a model solves only with its side information, and that information's life."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.learn.catalogue import model_class
from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset, numbered
from kgweld.learn.models.rules import Rules
from kgweld.learn.ranking import Answers, rank
from kgweld.learn.side.statements import NO_SIDE, STATEMENT, Features, Side
from kgweld.learn.suggestions.adviser import FOLLOWS, NO_FACT

QUICK = {"dimensions": 16, "epochs": 20, "every": 1000, "batch": 256}
COLOURS = "red", "green", "blue", "black", "white", "brown"
ITEMS, TAUGHT = range(180), 120


def frame(rows, columns=TRIPLE):
    return pl.DataFrame(list(rows), columns, orient="row")


def colour(item):
    return COLOURS[item % len(COLOURS)]


# Nothing but side information tells the shelf of the last items.
SHELVED = [(f"item{item}", "on", f"shelf{item % len(COLOURS)}") for item in ITEMS]
STOCK = [(f"item{item}", "is", "stock") for item in ITEMS]
TEXTS = frame(((f"item{item}", f"a thing that is {colour(item)}") for item in ITEMS), ["id", "value"])


def fitted(build, name, train, kinds, features=None, **changes):
    data = model_class(name).dataset(frame(train), NO_FACTS, Side.of(kinds))
    model = build(name, replace(data, features=features or {}), **QUICK | changes)
    model.fit()
    return model


def mrr(model, facts):
    """Of their tails."""
    data = model.data
    asked = numbered(frame(facts), data.entities, data.relations)
    assert len(asked) == len(facts)
    known = Answers(np.concatenate([data.examples, asked]))
    return np.mean(1 / rank(model.scores, asked, known, data.entity_count))


def described(kind):
    match kind:
        case "numbers":
            rows = ((f"item{item}", colour(item), 1.0 + item * 7 % 60) for item in ITEMS)
            return {kind: frame(rows, ["id", "property", "number"])}
        case "types":
            # Each item has a class of its own, so only the superclass tells.
            return {
                kind: frame(((f"item{item}", "type", f"make{item}") for item in ITEMS), STATEMENT),
                "subclasses": frame(
                    ((f"make{item}", "subClassOf", colour(item)) for item in ITEMS), STATEMENT
                ),
            }
        case "mentions":
            return {
                "names": frame(((f"item{item}", f"No {item}") for item in ITEMS), ["id", "value"]),
                "descriptions": frame(
                    ((f"note{item}", f"no {item} {colour(item)}") for item in ITEMS), ["id", "value"]
                ),
            }
    return {kind: TEXTS}


@pytest.mark.parametrize(
    ("name", "kind", "variants"),
    [
        ("literale", "numbers", [{"map": own} for own in ("linear", "non-linear", "mlp")]),
        ("joint-text", "descriptions", [{}]),
        ("joint-text", "mentions", [{"alignment": "anchors"}]),
        ("typed", "types", [{}]),
    ],
)
def test_side_information_tells_the_shelf(build, name, kind, variants):
    notes = [(f"note{item}", "in", "ledger") for item in ITEMS if kind == "mentions"]
    train, kinds = SHELVED[:TAUGHT] + STOCK + notes, described(kind)
    for changes in variants:
        assert mrr(fitted(build, name, train, kinds, **changes), SHELVED[TAUGHT:]) > 0.85
    assert mrr(fitted(build, name, train, kinds, side=False), SHELVED[TAUGHT:]) < 0.6


def test_literale_reads_the_size_of_a_number(build):
    """Four ranges. The taught items say their shelf twice, so their own vectors would do."""
    facts = [(f"item{item}", "on", f"shelf{item % 4}") for item in ITEMS]
    doubled = [(f"item{item}", "in", f"aisle{item % 4}") for item in range(TAUGHT)]
    weights = frame(
        ((f"item{item}", "grams", 100.0 ** (item % 4) + item * 7 % 60) for item in ITEMS),
        ["id", "property", "number"],
    )
    model = fitted(build, "literale", facts[:TAUGHT] + doubled + STOCK, {"numbers": weights})
    assert mrr(model, facts[TAUGHT:]) > 0.95


def test_dkrl_ranks_entities_that_have_only_a_description(build):
    kinds = {"descriptions": TEXTS}
    assert mrr(fitted(build, "dkrl", SHELVED[:TAUGHT], kinds), SHELVED[TAUGHT:]) > 0.85
    assert mrr(fitted(build, "dkrl", SHELVED[:TAUGHT], kinds, side=False), SHELVED[TAUGHT:]) < 0.6


def test_only_the_cnn_reads_the_order_of_words(build):
    facts = [(f"item{item}", "on", f"shelf{item % 2}") for item in ITEMS]
    texts = frame(
        ((f"item{item}", ("dog bites man", "man bites dog")[item % 2]) for item in ITEMS), ["id", "value"]
    )
    cnn, cbow = (
        fitted(build, "dkrl", facts[:TAUGHT], {"descriptions": texts}, encoder=own) for own in ("cnn", "cbow")
    )
    assert mrr(cnn, facts[TAUGHT:]) > 0.95
    assert mrr(cbow, facts[TAUGHT:]) < 0.8


@pytest.mark.parametrize("name", ["dkrl", "joint-text"])
def test_text_models_take_pretrained_features(build, name):
    train, kinds = SHELVED[:TAUGHT] + STOCK, {"descriptions": TEXTS.with_columns(value=pl.lit("a thing"))}
    entities = model_class(name).dataset(frame(train), NO_FACTS, NO_SIDE).entities
    places = np.array([entities.index_of(f"item{item}") for item in ITEMS])
    features = {
        "text": Features(places, np.eye(len(COLOURS), dtype=np.float32)[np.array(ITEMS) % len(COLOURS)])
    }
    assert mrr(fitted(build, name, train, kinds, features, network_rate=0.02), SHELVED[TAUGHT:]) > 0.85


def test_transc_infers_instances_through_subclasses(build):
    """No statement gives an instance a genus or a kingdom."""
    kinds = {
        "types": frame(((f"item{item}", "type", f"species{item % 12}") for item in ITEMS), STATEMENT),
        "subclasses": frame(
            [(f"species{n}", "subClassOf", f"genus{n % 6}") for n in range(12)]
            + [(f"genus{n}", "subClassOf", f"kingdom{n % 3}") for n in range(6)],
            STATEMENT,
        ),
    }
    implied = [
        (f"item{item}", "type", own) for item in ITEMS for own in (f"genus{item % 6}", f"kingdom{item % 3}")
    ]
    whole, ablated = (fitted(build, "transc", STOCK, kinds, side=side, epochs=40) for side in (True, False))
    assert mrr(whole, implied) > 0.95
    assert mrr(ablated, implied) < 0.5
    items, relations, classes = numbered(frame(implied), whole.data.entities, whole.data.relations).T
    assert np.mean(whole.scores(items, relations)[np.arange(len(items)), classes] > 0) > 0.9, (
        "inside the spheres"
    )


def test_transc_predicts_the_superclasses_of_an_instance_in_rdf(tmp_path):
    lines = [f":item{item} a :species{item % 6} ." for item in range(60)]
    lines += [f":species{n} rdfs:subClassOf :genus{n % 3} ." for n in range(6)]
    prefixes = "@prefix : <http://example.com/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    (tmp_path / "life.ttl").write_text("\n".join([prefixes, *lines]))
    kgweld.train(tmp_path / "life.ttl", tmp_path / "model", model="transc", settings=QUICK)
    found = kgweld.predict(tmp_path / "model", head="item4", relation="type").facts
    assert found.filter(pl.col("probability") > 0.5).select("tail", "reason").rows() == [("genus1", FOLLOWS)]


def test_rules_teach_a_composition_that_the_embeddings_miss(build):
    """Two shuffles of one set, which no few rotations can stand for."""
    middles, ends = (np.random.default_rng(seed).permutation(80) for seed in (0, 1))
    steps = [(f"a{n}", "first", f"a{middles[n]}") for n in range(80)]
    steps += [(f"a{n}", "then", f"a{ends[n]}") for n in range(80)]
    goals = [(f"a{n}", "goal", f"a{ends[middles[n]]}") for n in range(80)]
    whole, ablated = (
        fitted(build, "rule-guided", steps + goals[:50], {}, side=side, confidence=0.5)
        for side in (True, False)
    )
    assert mrr(whole, goals[50:]) > 0.85
    assert mrr(ablated, goals[50:]) < 0.6


@pytest.mark.parametrize("name", ["literale", "dkrl", "joint-text", "transc", "typed"])
def test_a_model_says_what_it_lacks_before_it_starts(name, tmp_path):
    with pytest.raises(kgweld.InputError, match=f"(?s){name} learns from .*--side"):
        kgweld.train({"train": frame(STOCK)}, tmp_path / "model", model=name)
    assert not (tmp_path / "model").exists()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for name, facts in {
        "train": SHELVED[:TAUGHT],
        "valid": SHELVED[TAUGHT:150],
        "test": SHELVED[150:],
    }.items():
        frame(facts).write_csv(folder / f"{name}.tsv", separator="\t", include_header=False)
    TEXTS.write_csv(folder / "about.tsv", separator="\t", include_header=False)
    kgweld.train(folder, folder / "model", model="dkrl", settings=QUICK | {"epochs": 60}, device="cpu")
    return folder


def test_described_entities_are_asked_about_and_given_as_answers(shop):
    figures = kgweld.evaluate(shop / "model")
    assert figures["tail_mrr"] > 0.85
    assert figures["head_mrr"] > 0.7
    best = kgweld.predict(shop / "model", head="item178", relation="on", top=1).facts.row(0, named=True)
    assert (best["tail"], best["reason"]) == ("shelf4", NO_FACT)
    assert best["probability"] > 0.5
    assert kgweld.predict(shop / "model", head="item178", top=1).facts["tail"][0] == "shelf4"
    found = kgweld.predict(shop / "model", relation="on", tail="shelf4", top=5).facts["head"]
    assert set(found) == {f"item{item}" for item in range(154, 180, 6)}


def test_rules_make_room_for_entities_without_links_and_lend_them_none():
    facts = [(f"b{n}", relation, f"c{n}") for n in range(20) for relation in ("likes", "loves")]
    unlinked = pl.Series([f"{first}{n}" for first in "az" for n in range(100)])
    data = Dataset.of(frame(facts), unlinked=unlinked)
    rules = Rules.mined(data, practice=0)
    with rules.book.buffers() as firings:
        assert len(firings.counts) >= data.entity_count
    asked = numbered(frame([("a99", "loves", "c0"), ("b0", "loves", "c0")]), data.entities, data.relations)
    assert rules.reasons(asked, data.entities, data.relations)["path"].list.len().to_list() == [0, 1]


def test_facts_that_the_side_information_gave_away_are_not_taken_for_a_test():
    types = frame(((f"item{item}", colour(item)) for item in ITEMS), ["id", "type"])
    model = kgweld.train({"train": frame(STOCK)}, model="typed", side=types, settings=QUICK | {"epochs": 1})
    told = frame([("red", "is", "item0")])
    assert "1 of them are in the side information" in kgweld.evaluate(model, told).lines[-1]
    with pytest.raises(kgweld.UsageError, match="has learned 1 of the test triples"):
        kgweld.train({"train": frame(STOCK), "test": told}, start=model)


def test_side_information_outlasts_start_and_resume(shop, tmp_path):
    parts = {"train": frame(SHELVED[:TAUGHT])}
    later = kgweld.train(parts, start=shop / "model", settings={"epochs": 1})
    assert later.trained.data.side["descriptions"].height == len(ITEMS)
    options = {"model": "dkrl", "side": TEXTS, "settings": QUICK | {"epochs": 2}, "device": "cpu"}
    assert kgweld.train(parts, tmp_path, time_limit=1e-6, **options).trained.outcome.timed_out
    with pytest.raises(kgweld.UsageError, match="has changed"):
        kgweld.train(parts, tmp_path, resume=True, side=TEXTS[1:])
    resumed, unbroken = kgweld.train(parts, tmp_path, resume=True), kgweld.train(parts, **options)
    np.testing.assert_equal(resumed.trained.predictor.state(), unbroken.trained.predictor.state())


def test_an_ensemble_keeps_its_members_side_information(tmp_path):
    parts, quick = {"train": frame(SHELVED + STOCK)}, QUICK | {"epochs": 1}
    members = [
        kgweld.train(parts, model="joint-text", side=TEXTS, settings=quick),
        kgweld.train(parts, settings=quick),
    ]
    blend = kgweld.train(parts, tmp_path, members=members)
    assert kgweld.evaluate(tmp_path, frame(SHELVED))["mrr"] == kgweld.evaluate(blend, frame(SHELVED))["mrr"]
    other = kgweld.train(parts, model="joint-text", side=TEXTS[1:], settings=quick)
    with pytest.raises(kgweld.UsageError, match="other side information"):
        kgweld.train(parts, members=[members[0], other])
