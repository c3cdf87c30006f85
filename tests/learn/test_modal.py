"""Planted tasks that a network embedding, a recommender or an encoder solves, and its ablation does not."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.learn.catalogue import model_class
from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset, numbers
from kgweld.learn.models.modal.feedback import likeliest
from kgweld.learn.side.statements import Features, Side

QUICK = {"dimensions": 16, "every": 1000}
KINDS = 4
COLOURS, SHAPES = ("red", "green", "blue", "black"), ("round", "square", "flat", "long")


def frame(rows, columns=TRIPLE):
    return pl.DataFrame(list(rows), columns, orient="row")


def ids(stem, numbers):
    return [f"{stem}{number:03}" for number in numbers]


def places(data, names):
    return numbers(pl.Series(names), data.entities).to_numpy(writable=True)


def dataset(name, facts, texts=(), times=(), **features):
    """`features` map ids to arrays."""
    kinds = {"descriptions": frame(texts, ["id", "value"])} if texts else {}
    kinds |= {"times": frame(times, ["id", "property", "value", "number"])} if times else {}
    data = model_class(name).dataset(frame(facts), NO_FACTS, Side.of(kinds))
    made = {
        key: Features(places(data, list(own)), np.array([*own.values()])) for key, own in features.items()
    }
    return replace(data, features=made)


@pytest.fixture
def fit(build):
    def fitted(name, data, **changes):
        model = build(name, data, **QUICK | changes)
        model.fit()
        return model

    return fitted


def right(model, anchors, relation, choices, wanted):
    """The share of anchors whose best choice is of the wanted kind. Choices are of each kind in turn."""
    data = model.data
    relations = np.full(len(anchors), data.relations.index_of(relation))
    scores = model.scores(places(data, anchors), relations)[:, places(data, choices)]
    return np.mean(scores.argmax(1) % KINDS == np.asarray(wanted) % KINDS)


def test_line_tells_the_two_sides_of_a_club_apart_by_their_neighbours(fit):
    members = np.array(ids("node", range(48)))
    clubs = members.reshape(KINDS, 2, -1)
    data = dataset("line", [(one, "meets", other) for sides in clubs for one, other in product(*sides)])

    def alike(**changes):
        vectors = fit("line", data, epochs=10, **changes).embeddings()
        nearest = (vectors @ vectors.T - 9 * np.eye(48)).argsort(1)[:, -5:]
        return np.mean(nearest // 6 == np.arange(48)[:, None] // 6)

    assert alike() > 0.95
    assert alike(second_order=False) < 0.7


@pytest.mark.parametrize(("name", "epochs"), [("tadw", 4), ("cane", 2)])
def test_a_paper_without_links_is_placed_by_its_text(fit, name, epochs):
    papers = ids("paper", range(80))
    links = [(papers[at], "cites", papers[(at + step) % 40]) for at in range(40) for step in (4, 8)]
    data = dataset(name, links, [(own, f"a {COLOURS[at % 4]} paper") for at, own in enumerate(papers)])
    asked = papers[40:], "cites", papers[:40], range(40)
    assert right(fit(name, data, epochs=epochs), *asked) > 0.95
    assert right(fit(name, data, epochs=epochs, text=False), *asked) < 0.6


def test_cane_reads_a_text_for_what_the_neighbour_shares_with_it(fit):
    traits = list(product(COLOURS, SHAPES))
    things = ids("thing", range(len(traits)))
    shared = {
        (one, other): word
        for one, other in product(range(len(traits)), repeat=2)
        for word in {*traits[one]} & {*traits[other]}
        if one != other
    }
    links = [(things[one], "resembles", things[other]) for one, other in shared]
    data = dataset("cane", links, [(own, " ".join(words)) for own, words in zip(things, traits, strict=True)])
    words = np.array([*shared.values()])

    def told(**changes):
        """How often a text, as its neighbour sees it, is nearest to the mean of those that share its word."""
        model = fit("cane", data, epochs=3, dimensions=32, **changes)
        with torch.no_grad():
            seen = model.in_context(torch.tensor([*shared]).T)[0].numpy()
        means = np.array([seen[words == word].mean(0) for word in np.unique(words)])
        return np.mean(np.unique(words)[np.linalg.norm(seen[:, None] - means, axis=2).argmin(1)] == words)

    assert told() > 0.9
    assert told(attention=False) <= 0.5


USERS, ITEMS = ids("user", range(40)), ids("item", range(64))
# Each user takes five items of their own kind. Nobody has taken the second half of the items.
TAKEN = [
    (user, "takes", ITEMS[(at + KINDS * step) % 32]) for at, user in enumerate(USERS) for step in range(5)
]
BRANDS = [(item, "brand", f"brand{at % KINDS}") for at, item in enumerate(ITEMS)]
TOLD = [(item, f"a {COLOURS[at % KINDS]} thing") for at, item in enumerate(ITEMS)]
UNTOLD = [(item, "a thing") for item in ITEMS]
NEW = USERS, "takes", ITEMS[32:], range(40)


def pictures():
    random = np.random.default_rng(0)
    pixels = random.integers(64, size=(64, 32, 32, 3), dtype=np.uint8)
    pixels[:, 8:24] += np.uint8(190) * np.eye(KINDS, 3, dtype=np.uint8)[np.arange(64) % KINDS, None, None]
    return dict(zip(ITEMS, pixels, strict=True))


@pytest.mark.parametrize(
    ("name", "given", "ablation"),
    [
        ("cke", {"facts": TAKEN + BRANDS}, {"knowledge_weight": 0}),
        ("cke", {"facts": TAKEN, "texts": TOLD}, {"text": False}),
        ("cke", {"facts": TAKEN, "texts": UNTOLD, "pixels": pictures()}, {"images": False}),
        ("dcpr", {"facts": TAKEN + BRANDS}, {"attributes": False}),
        ("dcpr", {"facts": TAKEN, "texts": TOLD}, {"text": False}),
    ],
)
def test_an_item_that_nobody_took_is_recommended_by_what_is_known_of_it(fit, name, given, ablation):
    data = dataset(name, **given)
    settings = {"epochs": 25, "penalty": 0.02, "offset_penalty": 3, "network_rate": 0.01}
    settings |= {"history": 0} if name == "dcpr" else {}
    assert right(fit(name, data, **settings), *NEW) > 0.9
    assert right(fit(name, data, **settings | ablation), *NEW) < 0.7


@pytest.mark.parametrize(("users", "penalty"), [(1, 1), (3, 0.5), (21, 0.05)])
def test_cke_holds_items_with_few_users_closer(build, users, penalty):
    data = dataset("cke", product(USERS[:users], ["takes"], ITEMS[:3]))
    assert build("cke", data).settings.offset_penalty == penalty


def test_dcpr_follows_the_order_of_visits(fit):
    """Everyone goes round the same four places, so only the order of their visits tells the next."""
    times = [
        (user, "visits", ITEMS[(at + step) % 4], step) for at, user in enumerate(USERS) for step in range(4)
    ]
    data = dataset("dcpr", [row[:3] for row in times], times=times)
    asked = USERS, "visits", ITEMS[:4], range(40)
    assert right(fit("dcpr", data, epochs=25), *asked) > 0.9
    assert right(fit("dcpr", data, epochs=25, history=0), *asked) < 0.6


def test_the_feedback_is_the_relation_from_many_of_one_kind_to_many_of_another():
    friends = [(one, "knows", other) for one, other in product(USERS[:20], USERS[:20])]
    stock = [(item, "in", "stock") for item in ids("item", range(300))]
    data = Dataset.of(frame(TAKEN + friends + stock))
    assert likeliest(data, data.train) == "takes"


THINGS, SHELVES = ids("thing", range(240)), ids("shelf", range(KINDS))
# The structure learns slowly and is often hidden, so that the other modalities have to explain the links.
ENCODER = {"epochs": 60, "batch": 512, "rate": 0.03, "network_rate": 0.01, "penalty": 0, "dropout": 0.2}


def marks(kinds, things=THINGS, noise=0.1, seed=0):
    vectors = np.eye(8)[kinds] + noise * np.random.default_rng(seed).normal(size=(len(things), 8))
    return dict(zip(things, vectors, strict=True))


def shelved(name, shelves, **features):
    """The first half of the things is on its shelves, and the rest has no link."""
    facts = [(thing, "on", SHELVES[shelf]) for thing, shelf in zip(THINGS[:120], shelves, strict=False)]
    return dataset(name, facts, [(thing, "a thing") for thing in THINGS], **features)


@pytest.mark.parametrize(
    ("name", "ablation"),
    [("bigru", {"recurrent": False, "attention": False}), ("tensor", {"products": False})],
)
def test_a_shelf_that_neither_text_nor_image_tells_alone_is_found(fit, name, ablation):
    text, image = np.random.default_rng(0).integers(2, size=(2, 240))
    shelves = text ^ image
    data = shelved(name, shelves, text=marks(text), image=marks(image, seed=1))
    asked = THINGS[120:], "on", SHELVES[:2], shelves[120:]
    assert right(fit(name, data, **ENCODER), *asked) > 0.9
    assert right(fit(name, data, **ENCODER | ablation), *asked) < 0.8


def test_the_boltzmann_machine_carries_what_texts_taught_over_to_images(fit):
    """Things with a link have only a text, those in question only an image, and the others both."""
    kinds = np.arange(240) % KINDS
    data = shelved(
        "dbm", kinds, text=marks(kinds[:200], THINGS[:200]), image=marks(kinds[120:], THINGS[120:], seed=1)
    )
    asked = THINGS[200:], "on", SHELVES, kinds[200:]
    settings = ENCODER | {"dimensions": 32, "epochs": 30, "rate": 0.3, "network_rate": 0.003}
    assert right(fit("dbm", data, **settings), *asked) > 0.9
    assert right(fit("dbm", data, **settings, pretraining=0), *asked) < 0.6


def test_towers_keep_a_noisy_source_from_spoiling_a_telling_one(fit):
    """The shelf is a product of three signs in the text. Images are noise."""
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], (240, 3))
    shelves = (signs.prod(1) > 0).astype(int)
    text, image = (dict(zip(THINGS, own, strict=True)) for own in (signs, random.normal(size=(240, 16))))
    data = shelved("deep-fusion", shelves, text=text, image=image)
    asked = THINGS[120:], "on", SHELVES[:2], shelves[120:]
    settings = ENCODER | {"network_rate": 0.02}
    assert right(fit("deep-fusion", data, **settings), *asked) > 0.85
    assert right(fit("deep-fusion", data, **settings, towers=False), *asked) < 0.75


@pytest.mark.parametrize("name", ["bigru", "dbm", "deep-fusion", "tensor"])
def test_an_encoder_does_without_any_one_modality(fit, name):
    """In training every thing has both. Of those in question, half lack the text and half the image."""
    kinds = np.arange(240) % KINDS
    text, image = marks(kinds), marks(kinds, seed=1)
    text = {thing: own for thing, own in text.items() if thing not in THINGS[120:180]}
    image = {thing: own for thing, own in image.items() if thing not in THINGS[180:]}
    model = fit(name, shelved(name, kinds, text=text, image=image), **ENCODER | {"epochs": 25, "rate": 0.3})
    assert right(model, THINGS[120:], "on", SHELVES, kinds[120:]) > 0.9
