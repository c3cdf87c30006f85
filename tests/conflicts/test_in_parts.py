"""An engine that works in parts gives the truths of the whole."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld.conflicts.catalogue import GRAPH_PRIOR, METHODS
from kgweld.engines.spilling import SpillingEngine

FILES = ("truths", "conflicts", "trust", "copying")


@pytest.fixture
def engine(tmp_path_factory):
    """The attribute `a` is cut into three parts, and the others share some."""
    engine = SpillingEngine(tmp_path_factory.mktemp("scratch"), 1 << 30, part_rows=400, small_rows=50)
    engine.sample_rows = 600
    return engine


@pytest.fixture
def task(planted):
    task = planted(140)
    chance, some = task.chance, list(task.truth)[:60]
    for n in range(4):
        task.say(f"s{n}", {e: chance.choice(["ant", "ant", "bee"]) for e in some}, "label")
        task.say(f"s{n}", {e: f"{chance.gauss(50, 1):.{n % 2}f} cm" for e in some}, "size")
        task.say(
            f"s{n}",
            {e: f"{k + 1}/3/2020" if n else f"3/{k + 1}/2020" for k, e in enumerate(some[:20])},
            "day",
        )
        task.say(f"s{n}", dict.fromkeys(some[:9], f"red | blue | x{n}"), "tags")
        task.observe(f"s{n}", 0.7)
    task.say("s0", {"e0": "n/a"}, "void")
    for source in ("copy", "copy2", "copy3"):
        task.copy(source, "s0", 0.9)
    return task


def assert_same_files(folder, claims, engine, **settings):
    summaries = [
        kgweld.resolve(
            claims, folder / name / "truths.csv", details=folder / name, engine=e, **settings
        ).summary()
        for name, e in (("whole", "local"), ("parts", engine))
    ]
    assert summaries[0] == summaries[1]
    for name in FILES:
        whole, parts = (pl.read_csv(folder / each / f"{name}.csv") for each in ("whole", "parts"))
        untraced = ["original", "reason"] * (name == "copying")
        assert_frame_equal(parts.drop(untraced), whole.drop(untraced), abs_tol=2e-6)


@pytest.mark.parametrize("method", [name for name in METHODS if name != GRAPH_PRIOR])
def test_each_method_gives_the_same_files(engine, task, tmp_path, method):
    task.claims.write_csv(tmp_path / "claims.csv")
    assert_same_files(tmp_path, tmp_path / "claims.csv", engine, method=method)


def test_the_parts_offer_the_sample_of_the_whole(engine, task, tmp_path, monkeypatch):
    monkeypatch.setattr("kgweld.conflicts.ballots.sampling._MOST_VOTES", 700)
    known = pl.DataFrame({"entity": task.truth.keys(), "attribute": "a", "value": task.truth.values()})
    assert_same_files(tmp_path, task.claims, engine, known=known.head(30))


def test_times_languages_and_policies(engine, task, tmp_path):
    row = pl.int_range(pl.len())
    claims = task.claims.with_columns(
        time=pl.format("{}/2/2021", row % 28 + 1), language=pl.when(row % 7 == 0).then(pl.lit("de"))
    )
    (tmp_path / "claims").mkdir()
    for number, rows in enumerate(claims.iter_slices(1000)):
        rows.write_parquet(tmp_path / "claims" / f"{number}.parquet")
    policies = {"label": kgweld.Policy("newest"), "size": kgweld.Policy(sources=["s2"])}
    found = kgweld.resolve(tmp_path / "claims", engine=engine, policies=policies)
    whole = kgweld.resolve(claims, policies=policies)
    assert_frame_equal(found.truths, whole.truths)
    assert_frame_equal(found.attributes, whole.attributes)


def test_claims_without_a_dispute(engine, tmp_path):
    claims = pl.DataFrame({"source": "s", "entity": ["x", "y"], "attribute": "a", "value": ["1", "=2"]})
    assert_same_files(tmp_path, claims, engine)
    assert kgweld.resolve(claims, tmp_path / "t.csv", engine=engine).truths["value"].to_list() == ["1", "=2"]


def test_a_bad_claim_has_its_line(engine, task, tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text(task.claims.write_csv() + "s0,,a,x\n")
    with pytest.raises(
        kgweld.InputError, match=rf"claims.csv, line {len(task.rows) + 2}: the entity is empty"
    ):
        kgweld.resolve(path, tmp_path / "truths.csv", engine=engine)
    assert list(tmp_path.iterdir()) == [path]


def test_the_graph_prior_is_refused(task):
    with pytest.raises(kgweld.UsageError, match="cannot work in parts"):
        kgweld.resolve(task.claims, method=GRAPH_PRIOR, engine="spark")
