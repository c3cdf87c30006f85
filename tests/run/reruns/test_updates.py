import shutil
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld.run.config.settings import Settings
from kgweld.run.decisions import DecisionLog, Decisions
from kgweld.run.folder.previous import Previous
from kgweld.run.identity.tracing import trace
from kgweld.run.pipeline import read_inputs
from kgweld.run.update import FullRunNeeded, limits
from kgweld.run.update.updating import update


def change_a_little(world):
    crm, shop, web = world.rows.values()
    del crm[3], web[4], shop[5], crm[5], web[5]
    crm[10]["born"] = shop[10]["born"] = "1777"
    web[11]["name"] = shop[11]["name"] = crm[11]["name"] = "=Renamed Person"
    web[12]["friends"] = [13, 17]
    shop[13] = dict(world.people[430])  # Its id is given to someone else.
    crm[14] = dict(world.people[14])
    crm[420], shop[420], web[420] = (dict(world.people[420]) for _ in range(3))
    shop[421] = dict(world.people[421])
    web[15]["motto"] = "Onward"  # A property that no one had.


def decide_a_little(world):
    return kgweld.decide(
        world.run,
        same=[("crm:c24", "shop:s25"), ("crm:c31", "shop:s31")],
        different=[("crm:c36", "web:http://web.example/36")],
        values=[("shop:s27", "born", "1850")],
    )


def test_an_update_writes_what_a_full_run_does(world, tmp_path):
    decide_a_little(world)
    shutil.copytree(world.run, tmp_path / "whole")
    change_a_little(world)
    updated, full = world.fuse(), world.fuse(tmp_path / "whole", full=True)
    assert (updated.made.by_update, full.made.by_update) == (True, False)
    assert "an update of 18 changed records" in updated.summary()
    assert updated.counts == full.counts
    for table, *loose in (
        ("clusters", "probability"),
        ("facts", "probability", "graph_line"),
        ("conflicts", "probability", "reason"),
        ("entities",),
        ("changes",),
        ("redirects",),
    ):
        ours, theirs = (getattr(run, table).drop(loose) for run in (updated, full))
        assert_frame_equal(ours, theirs, check_row_order=table not in ("facts", "conflicts"))
    lines, whole = ((run.output / "graph.nt").read_text().splitlines() for run in (updated, full))
    assert sorted(lines) == sorted(whole)
    for entity, value, line in updated.facts.drop_nulls("graph_line")["entity", "value", "graph_line"].rows():
        assert entity in lines[line - 1].split()[0]
        assert value in lines[line - 1]
    sums = updated.evidence.group_by(updated.pairs.columns[:4]).agg(pl.sum("weight"))
    weighed = updated.pairs.filter(basis="evidence").join(
        sums, on=sums.columns[:4], how="full", coalesce=True
    )
    assert (weighed["score"] - weighed["weight"]).abs().fill_null(1).max() < 0.01
    assert "shared words" in kgweld.explain(world.run, "crm:c420", "shop:s420").summary()


def test_updates_follow_each_other_and_one_of_nothing_changes_nothing(world):
    before = (world.run / "graph.nt").read_bytes()
    assert world.fuse().changes.is_empty()
    assert (world.run / "graph.nt").read_bytes() == before
    row, entity = world.rows["crm"].pop(3), world.entity("crm", 3)
    assert world.fuse().changes["entity", "records_removed"].rows() == [(entity, 1)]
    world.rows["crm"][3] = row
    assert kgweld.open_run(world.run).manifest["job"]["sources"]["crm"] == str(world.sources()[0])
    assert kgweld.open_run(world.run).rerun().made.by_update
    assert sorted((world.run / "graph.nt").read_bytes().splitlines()) == sorted(before.splitlines())


@pytest.mark.parametrize("full", [False, True])
def test_a_removed_record_leaves_no_value_behind(world, holders, full):
    person = world.people[18]
    secrets = [*person["name"].split(), person["street"].split()[0], "web.example/18>", '"c18"']
    (cache := world.run / ".kgweld" / "cache").mkdir()
    (cache / "index").write_text(person["name"])
    assert {"state.zip", "facts.parquet", "conflicts.csv", "index"} <= set(holders(world.run, secrets[0]))
    for rows in world.rows.values():
        del rows[18]
    assert world.fuse(full=full).made.by_update != full
    assert [file for secret in secrets for file in holders(world.run, secret)] == []


def test_links_given_later_are_obeyed_and_can_be_taken_back(world):
    seeds = pl.DataFrame({"left_source": "crm", "left_id": ["c3"], "right_source": "shop", "right_id": "s4"})
    assert world.fuse(seeds=seeds).made.by_update
    assert world.entity("crm", 3) == world.entity("shop", 4)
    assert world.fuse().made.by_update
    assert (
        world.entity("crm", 3) == world.entity("shop", 3) != world.entity("shop", 4) == world.entity("web", 4)
    )


def test_decisions_are_obeyed_and_undone_by_updates(world):
    def state():
        born = kgweld.open_run(world.run).facts.filter(
            "chosen", entity=world.entity("shop", 27), property_name="born"
        )
        pairs = ("crm", 24, "shop", 25), ("crm", 36, "web", 36)
        return born["value"].item(), *(world.entity(a, b) == world.entity(c, d) for a, b, c, d in pairs)

    before = state()
    decide_a_little(world)
    assert world.fuse().made.by_update
    assert state() == ("1850", True, False)
    kgweld.decide(world.run, undo=[1, 2, 3, 4])
    assert world.fuse().made.by_update
    assert state() == before == (world.people[27]["born"], False, True)
    assert world.entity("crm", 24) == world.entity("shop", 24) == world.entity("web", 24)


def test_an_update_knows_when_a_decided_value_goes_and_returns(world):
    def state(born):
        world.rows["shop"][27]["born"] = born
        assert world.fuse().made.by_update
        return kgweld.decide(world.run).decisions["state"].item()

    kgweld.decide(world.run, values=("shop:s27", "born", "1850"))
    assert [*map(state, ("1850", "1850", "1851", "1850"))] == ["applied", "applied", "dormant", "applied"]


def test_a_decided_name_reaches_the_entities_that_link_to_it(world):
    web = world.rows["web"]
    fan, star = next(
        (n, other)
        for n, row in web.items()
        for other in row["friends"]
        if all(other in rows for rows in world.rows.values())
    )
    name = world.rows["shop"][star]["name"] = web[star]["name"] + "ski"
    world.fuse()
    kgweld.decide(world.run, values=(f"shop:s{star}", "name", name))
    result = world.fuse()
    assert result.made.by_update
    assert name in result.entities.filter(entity=world.entity("web", fan))["knows"].item()


def test_a_newcomer_displaces_a_look_alike(world):
    crm, person = world.rows["crm"], world.people[7]
    crm[430] = {**person, "name": person["name"].split()[0] + " Other", "born": "1999"}
    world.fuse()
    assert world.entity("crm", 430) == world.entity("shop", 7)
    crm[7] = person
    assert world.fuse().made.by_update
    assert world.entity("crm", 430) != world.entity("shop", 7) == world.entity("crm", 7)


def edit_many(world):
    for row in world.rows["crm"].values():
        row["born"] = "1999"


def add_a_column(world):
    for row in list(world.rows["crm"].values())[:30]:
        row["colour"] = "red"


def tamper(world):
    (world.run / "entities.csv").write_text("mine")


def describe_a_property(world):
    world.axioms = '<http://web.example/knows> <http://www.w3.org/2000/01/rdf-schema#comment> "Met." .\n'


def upgrade(world):
    world.patch.setattr(limits, "version", lambda _: "99")


def decide_much(world):
    kgweld.decide(world.run, different=[(f"crm:c{7 * n + 3}", "shop:s4") for n in range(11)])


def tighten(world):
    world.settings = Settings(min_probability=0.9)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (edit_many, "of the records changed at once"),
        (add_a_column, "the schema changed"),
        (describe_a_property, "classes or properties changed"),
        (tamper, "entities.csv is missing or was changed"),
        (upgrade, "another version"),
        (decide_much, "11 new decisions"),
        (tighten, "the settings changed"),
    ],
)
def test_an_update_is_refused_where_it_could_be_wrong(world, monkeypatch, change, reason):
    world.patch, world.settings = monkeypatch, Settings()
    change(world)
    decisions = Decisions(tuple(DecisionLog(world.run).standing()))
    inputs = read_inputs(world.sources(), None, replace(world.settings, decisions=decisions))
    with pytest.raises(FullRunNeeded, match=reason):
        update(inputs, trace(Previous(world.run), inputs.graph))


def test_drift_builds_up_until_a_full_run_clears_it(world, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CHANGED", 0.0015)
    made = []
    for number in 3, 4, 5:
        world.rows["crm"][number]["born"] = "1999"
        made.append(world.fuse().made)
    assert [each.by_update for each in made] == [True, False, True]
    assert "since the last full run" in made[1].reason
