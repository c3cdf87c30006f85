"""What all published methods share: the search, the calibration, the checks, and their place in a job."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import kgweld
from kgweld.alignment.methods import search
from kgweld.alignment.methods.method import Task, descriptions
from kgweld.alignment.methods.similarity import Vectors
from kgweld.alignment.methods.weighing import weigh
from kgweld.run.config.aligners import ALIGNERS, Aligning
from kgweld.sparse.arrays import Pairs

ORACLES = {
    "inner": lambda a, b: a @ b.T,
    "cosine": lambda a, b: 1 - cdist(a, b, "cosine"),
    "l2": lambda a, b: -cdist(a, b, "sqeuclidean"),
    "l1": lambda a, b: -cdist(a, b, "cityblock"),
}


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("hubness", [0, 4])
def test_the_search_finds_what_all_pairs_would(metric, hubness, monkeypatch):
    monkeypatch.setattr(search, "BLOCK", 16)
    random = np.random.default_rng(0)
    left, right = random.normal(size=(40, 6)), random.normal(size=(50, 6))
    table = ORACLES[metric](left, right)
    if hubness:
        rows, columns = np.sort(table, 1)[:, -hubness:].mean(1), np.sort(table, 0)[-hubness:].mean(0)
        table = table - rows[:, None] / 2 - columns / 2
    a, b = np.arange(3, 40), np.arange(0, 50, 2)
    vectors = Vectors(left, right, metric, hubness)
    forward, backward = vectors.nearest(a, b, 3)
    assert (forward.right.reshape(-1, 3) == b[np.argsort(-table[a][:, b], axis=1)[:, :3]]).all()
    assert (backward.left.reshape(-1, 3) == a[np.argsort(-table[a][:, b].T, axis=1)[:, :3]]).all()
    assert vectors.between(forward) == pytest.approx(table[forward.left, forward.right], abs=1e-4)


def weighed(shared, held_out, noise):
    """The first `shared` of 1,200 nodes have partners. Gives the matches and their probabilities."""
    random = np.random.default_rng(1)
    left, right = random.normal(size=(2, 1200, 32))
    right[:shared] = left[:shared] + noise * right[:shared]
    side, held = SimpleNamespace(size=1200, texts=[]), np.arange(held_out, dtype=np.int32)
    found = weigh(Task(side, side, Pairs.none(), Pairs(held, held)), Vectors(left, right)).candidates
    made = found.probabilities > 0.5
    pairs = found.pairs[made]
    return (pairs.left == pairs.right) & (pairs.left < shared), found.probabilities[made]


@pytest.mark.parametrize("shared", [1200, 400])
def test_probabilities_are_honest_though_every_seed_has_a_partner(shared):
    right, stated = weighed(shared, 100, noise=1.2)
    assert right.sum() > 0.5 * shared
    assert right.mean() == pytest.approx(stated.mean(), abs=0.07)


def test_without_seeds_partners_are_found_and_strangers_are_not_joined():
    right, _ = weighed(600, 0, noise=0.7)
    assert right.sum() > 550
    assert right.mean() > 0.95
    assert not len(weighed(0, 0, noise=1)[0])


@pytest.mark.parametrize("method", ["rule-mining", "tags", "enali", "colink"])
def test_few_rows_strangers_copies_and_any_order(method, world, aligned):
    firms = world.firms(160)

    def tables(left, right, typos=0.1):
        return {"a": world.table(firms, left, "a", typos), "b": world.table(firms, right, "b", typos)}

    few = tables(range(12), range(6, 18))
    found = aligned(few, method=method)
    assert min(found.precision, found.recall) > 0.8
    turned = aligned({name: few[name].reverse() for name in "ba"}, method=method)
    assert turned.joined == found.joined
    assert not aligned(tables(range(80), range(80, 160)), method=method).joined
    assert aligned({"a": few["a"], "b": few["a"]}, method=method).recall == 1


def test_every_method_is_listed_and_can_be_made():
    listed = kgweld.methods().methods.filter(verb="align")["name"].to_list()
    assert listed == list(ALIGNERS)
    assert len(listed) == 14
    assert all(Aligning(name).create().needs() for name in listed[1:] if not ALIGNERS[name].neural)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tag"}, "Use one of: weld, rule-mining, tags"),
        ({"method": "tags", "settings": {"weight": 1}}, 'tags has no setting "weight". It has: '),
        ({"method": "enali", "settings": {"distribution": "beta"}}, "must be one of gaussian, multinomial"),
        ({"settings": {"rounds": 1}}, "weld has no settings"),
        ({"method": "tags", "text_model": "any"}, "the default method only"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_read(options, message):
    with pytest.raises(kgweld.UsageError, match=message):
        kgweld.align(["absent.csv", "gone.csv"], **options)


def test_a_method_says_what_it_lacks(world, tmp_path):
    bare = [world.graph(tmp_path / f"{name}.nt", world.edges(20)) for name in "ab"]
    with pytest.raises(kgweld.InputError, match='needs names or other literal values, and the source "a"'):
        kgweld.align(bare, method="tags")
    with pytest.raises(kgweld.InputError, match=r"known pairs or labels to start from.*\nPass --seeds"):
        kgweld.align(bare, method="rule-mining")
    with pytest.raises(kgweld.UsageError, match="only one"):
        kgweld.align(bare[:1], method="rule-mining")


@pytest.mark.parametrize("words", [6, 30])
def test_descriptions_are_told_by_their_own_column(words):
    texts = pl.Series(["Ada", "1815", "word " * words])
    side = SimpleNamespace(
        texts=pl.DataFrame({"node": 0, "column": [0, 1, 2], "text": [0, 1, 2]}),
        content=SimpleNamespace(tokens=SimpleNamespace(texts=texts)),
    )
    assert descriptions(side).rows() == [(0, 2, 2)]


def test_a_run_keeps_its_method_explains_it_and_obeys_decisions(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    firms = world.firms(60)
    for name in "ab":
        world.table(firms, range(60), prefix=name, typos=0.05).write_csv(f"{name}.csv")
    first = kgweld.fuse(["a.csv", "b.csv"], "out", method="rule-mining", settings={"longest": 2})
    assert "street = street: likelihood" in first.summary()
    joined = first.pairs.filter("joined").row(0, named=True)
    ids = [f"{joined[f'{end}_source']}:{joined[f'{end}_id']}" for end in ("left", "right")]
    assert "the rule " in kgweld.explain("out", *ids).summary()
    totals = first.evidence.group_by("left_id", "right_id").agg(pl.col("weight").sum())
    both = first.pairs.join(totals, on=["left_id", "right_id"])
    assert both["weight"].to_numpy() == pytest.approx(both["score"].to_numpy(), abs=1e-4)

    kgweld.decide("out", different=[tuple(ids)])
    again = kgweld.fuse(["a.csv", "b.csv"], "out", config="out/kgweld.toml")
    assert '[align]\nmethod = "rule-mining"\nsettings = { longest = ' in Path("out/kgweld.toml").read_text()
    assert again.pairs["joined"].sum() == first.pairs["joined"].sum() - 1
    assert (
        "likelihood"
        not in kgweld.align(["a.csv", "b.csv"], config="out/kgweld.toml", method="weld").summary()
    )
