import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld import InputError
from kgweld.cli.verbs import app


def test_two_runs_are_compared_by_their_records_whatever_their_ids(world, first_run, tmp_path):
    crm, shop, _ = world.rows.values()
    changed, born = world.entity("shop", 10), world.people[10]["born"]
    crm[10]["born"] = shop[10]["born"] = "1777"
    del crm[3]  # It was its entity's first record, so a run of its own gives that another id.
    shop[421] = world.people[421]
    new = world.fuse(tmp_path / "new")
    found = kgweld.diff(first_run, new.output)
    assert sorted(found.entities["name", "change", "records_added", "records_removed"].rows()) == sorted(
        [
            (world.people[421]["name"], "added", 1, 0),
            (world.people[3]["name"], "changed", 0, 1),
            (world.people[10]["name"], "changed", 0, 0),
        ]
    )
    assert found.values.rows() == [(changed, "born", born, "removed"), (changed, "born", "1777", "added")]
    assert found.records["id", "change"].rows() == [("c3", "removed"), ("s421", "added")]

    shown = CliRunner().invoke(
        app, ["diff", str(first_run), str(new.output), "-o", str(tmp_path / "diff.csv")]
    )
    assert shown.stdout.startswith("1 entity added, 2 changed.")
    assert f"born: {born} → 1777" in shown.stdout
    assert pl.read_csv(tmp_path / "diff.csv")["entity"].equals(found.entities["entity"])

    world.fuse()
    assert (
        kgweld.diff(world.run)
        .entities.drop("entity")
        .sort("name")
        .equals(found.entities.drop("entity").sort("name"))
    )


def test_a_first_run_has_no_changes_and_equals_itself(first_run):
    assert kgweld.diff(first_run, first_run).summary() == "No entity changed."
    assert kgweld.open_run(first_run).changes is None
    with pytest.raises(InputError, match="first run"):
        kgweld.diff(first_run)
    with pytest.raises(InputError, match="replace an input"):
        kgweld.diff(first_run, first_run, first_run / "entities.csv")
