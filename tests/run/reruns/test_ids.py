import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgweld
from kgweld import InputError
from kgweld.run.folder.previous import REDIRECT_SCHEMA
from kgweld.run.identity.succession import overlaps, redirects_after

SAME = "<http://x.example/{}> <http://www.w3.org/2002/07/owl#sameAs> <http://x.example/{}> .\n"
NAMES = {"a": "Otter", "b": "Heron", "c": "Newt", "d": "Badger"}


@pytest.fixture
def fuse(tmp_path, write):
    """Fuse the records named by `letters`, where each of `links` says that two are one. Gives their ids."""

    def fuse(letters, *links):
        lines = [
            f'<http://x.example/{letter}> <http://x.example/name> "{NAMES[letter]}" .\n' for letter in letters
        ]
        source = write("animals.nt", "".join(lines + [SAME.format(*link) for link in links]))
        clusters = kgweld.fuse([source], tmp_path / "run").clusters
        return {id_[-1]: entity for entity, id_ in clusters["entity", "id"].rows()}

    return fuse


def test_ids_last_through_merges_splits_and_removals(fuse, tmp_path):
    run, first = tmp_path / "run", fuse("bcd")
    assert fuse("abcd", "ab", "cd") == {"a": first["b"], "b": first["b"], "c": first["c"], "d": first["c"]}
    assert f"{first['d']} was merged, and is now {first['c']}." in kgweld.explain(run, first["d"]).summary()

    assert set(fuse("abcd", "ab", "cd", "bc").values()) == {first["b"]}
    assert sorted(kgweld.open_run(run).redirects.rows()) == sorted(
        (first[x], first["b"], "merged") for x in "cd"
    )

    parted = fuse("abcd", "ab", "bc")
    assert parted["d"] not in first.values()
    opened = kgweld.open_run(run)
    assert opened.current(first["d"]) == [parted["d"]]
    assert opened.current(first["b"]) == [first["b"], parted["d"]]
    assert opened.changes.entities["change"].to_list() == ["split", "split"]

    fuse("abc", "ab", "bc")
    assert kgweld.open_run(run).current(parted["d"]) == []
    with pytest.raises(InputError, match="was removed"):
        kgweld.explain(run, first["d"])
    assert fuse("abcd", "ab", "bc")["d"] not in {*first.values(), parted["d"]}


@pytest.mark.parametrize("lost", ["state.zip", "clusters.csv"])
def test_ids_last_though_a_file_is_lost(fuse, tmp_path, lost):
    fuse("b")
    ids = fuse("ab", "ab")
    (tmp_path / "run" / lost).unlink()
    assert fuse("ab", "ab") == ids


def test_ids_last_when_a_source_is_renamed_or_a_row_without_key_is_edited(tmp_path, write):
    rows = "kind,place,note\nOtter,Weir,shy\nOtter,Mill,shy\nHeron,Weir,tall\nHeron,Mill,grey\n"

    def ids(name, text):
        entities = kgweld.fuse([write(name, text)], tmp_path / "run").entities
        return dict(entities.select(pl.col("kind") + pl.col("place"), "entity").rows())

    first = ids("seen-2025.csv", rows)
    assert ids("seen-2026.csv", rows) == first
    assert ids("seen-2026.csv", rows.replace("Heron,Mill", "Heron,Pond"))["HeronPond"] == first["HeronMill"]
    assert (
        ids("seen-2026.csv", rows.replace("Heron,Weir,tall", "Newt,Weir,shy"))["NewtWeir"]
        not in first.values()
    )


def test_another_source_with_the_same_row_numbers_inherits_no_id(tmp_path, write):
    animals = kgweld.fuse([write("animals.csv", "id,name\n1,Otter\n2,Heron\n")], tmp_path / "run")
    trees = kgweld.fuse([write("trees.csv", "id,name\n1,Oak\n2,Elm\n")], tmp_path / "run")
    assert not set(animals.clusters["entity"]) & set(trees.clusters["entity"])


BEASTS = ["Otter,Weir,shy", "Heron,Mill,tall", "Newt,Pond,small", "Badger,Wood,gruff", "Vole,Bank,brown"]


@pytest.fixture
def numbered(tmp_path, write):
    """Fuse these rows under the numbers from 1 on. Gives the entity of each kind."""

    def fuse(rows, config=None):
        text = "id,kind,place,note\n" + "".join(f"{number},{row}\n" for number, row in enumerate(rows, 1))
        entities = kgweld.fuse([write("seen.csv", text)], tmp_path / "run", config=config).entities
        return dict(entities["kind", "entity"].rows())

    return fuse


def test_ids_follow_rows_that_are_numbered_anew_and_stay_with_edited_ones(numbered):
    first = numbered(BEASTS)
    assert numbered([BEASTS[0], *BEASTS[2:]]) == {kind: first[kind] for kind in first if kind != "Heron"}
    assert numbered(["Mink,Ford,sleek", *BEASTS[2:]])["Mink"] == first["Otter"]


@pytest.mark.parametrize("order", [1, -1], ids=["same numbers", "numbered anew"])
def test_ids_come_back_with_a_source_that_was_left_out(numbered, tmp_path, write, holders, order):
    first, run = numbered(BEASTS), tmp_path / "run"
    for _ in range(2):
        kgweld.fuse([write("huts.csv", "id,hut\n1,Alpha Lodge\n2,Omega Bivouac\n")], run)
    assert not holders(run, "Otter")
    assert numbered(BEASTS[::order]) == first
    opened = kgweld.open_run(run)
    assert not set(opened.redirects["old"]) & set(first.values())
    assert set(opened.changes.entities.filter(change="added")["entity"]) == set(first.values())


def test_other_rows_under_the_name_of_a_source_that_was_left_out_get_new_ids(numbered, tmp_path, write):
    first = numbered(BEASTS)
    kgweld.fuse([write("huts.csv", "id,hut\n1,Alpha Lodge\n2,Omega Bivouac\n")], tmp_path / "run")
    assert not set(numbered(["Mink,Ford,sleek", "Vole,Bank,tiny"]).values()) & set(first.values())


def test_a_decision_never_passes_to_the_row_that_took_its_number(numbered, tmp_path, write):
    first = numbered(BEASTS)
    kgweld.decide(tmp_path / "run", same=["seen:3", "seen:4"])
    with pytest.raises(InputError, match="row 3 of seen, but that source has numbered its rows anew"):
        numbered(BEASTS[1:])
    after = numbered(BEASTS[1:], write("kgweld.toml", '[sources.seen]\nkey = ""\n'))
    clusters = kgweld.open_run(tmp_path / "run").clusters
    joined = clusters.filter(pl.col("entity").is_duplicated())["entity"].unique().item()
    assert joined in (first["Newt"], first["Badger"])
    assert (after["Heron"], after["Vole"]) == (first["Heron"], first["Vole"])


@given(st.lists(st.lists(st.none() | st.integers(0, 3), min_size=6, max_size=6), min_size=2, max_size=5))
def test_every_id_ever_given_is_alive_or_leads_straight_to_a_living_one(history):
    redirects, before, ever = REDIRECT_SCHEMA.to_frame(), {}, set()
    for step, groups in enumerate(history):
        now = [record for record, group in enumerate(groups) if group is not None]
        former = pl.Series([before.get(record) for record in now], dtype=pl.String)
        fresh = pl.Series([f"e{step}{groups[record]}" for record in now], dtype=pl.String)
        entity = fresh.replace(dict(overlaps(former, fresh).filter("keeps")["new", "old"].rows()))
        old = pl.DataFrame(
            [(id_, now.index(record) if record in now else None) for record, id_ in before.items()],
            {"entity": pl.String, "record": pl.Int32},
            orient="row",
        )
        redirects = redirects_after(redirects, old, overlaps(former, entity), entity)
        before, alive = dict(zip(now, entity, strict=True)), set(entity)
        ever |= alive
        assert entity.n_unique() == fresh.n_unique()
        assert set(redirects["new"].drop_nulls()) <= alive
        assert ever == alive | set(redirects["old"])
        assert not alive & set(redirects.filter(pl.col("reason") != "split")["old"])
