import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import kgweld
from kgweld import InputError
from kgweld.cli.verbs import app


def test_two_runs_are_compared_by_their_records_whatever_their_ids(write, tmp_path):
    def fuse(folder, text):
        return kgweld.fuse([write("zoo.ttl", text)], tmp_path / folder).output

    otter = ':otter rdfs:label "Otter" ; :eats :trout . :trout rdfs:label "Trout" .'
    old = fuse("old", otter + ':brown owl:sameAs :trout . :otter :legs 3 . :dodo rdfs:label "Dodo" .')
    # The trout loses its first record, so a run of its own gives it another id.
    later = otter + ':otter :legs 4 . :newt rdfs:label "Newt" .'
    found = kgweld.diff(old, new := fuse("new", later))
    assert sorted(found.entities["name", "change", "records_added", "records_removed"].rows()) == [
        ("Dodo", "removed", 0, 1),
        ("Newt", "added", 1, 0),
        ("Otter", "changed", 0, 0),
        ("Trout", "changed", 0, 1),
    ]
    assert found.values.drop("entity").rows() == [("legs", "3", "removed"), ("legs", "4", "added")]
    assert found.records["change"].to_list() == ["removed", "removed", "added"]

    shown = CliRunner().invoke(app, ["diff", str(old), str(new), "-o", str(tmp_path / "diff.csv")])
    assert shown.stdout.startswith("1 entity added, 1 removed, 2 changed.")
    assert "legs: 3 → 4" in shown.stdout
    assert pl.read_csv(tmp_path / "diff.csv")["entity"].equals(found.entities["entity"])

    in_place = kgweld.diff(fuse("old", later)).entities
    assert_frame_equal(
        *(rows.drop("entity", "name") for rows in (in_place, found.entities)), check_row_order=False
    )


def test_a_first_run_has_no_changes_and_equals_itself(demo):
    assert kgweld.diff(demo.output, demo.output).summary() == "No entity changed."
    assert kgweld.open_run(demo.output).changes is None
    with pytest.raises(InputError, match="first run"):
        kgweld.diff(demo.output)
    with pytest.raises(InputError, match="replace an input"):
        kgweld.diff(demo.output, demo.output, demo.output / "entities.csv")


@pytest.mark.parametrize(
    ("name", "key", "later_key"),
    [("staff", "{}", "{}"), ("staff", "a-{}-x", "b-{}-x"), ("staff-2", "{}", "{}")],
    ids=["numbered anew", "other keys", "renamed source"],
)
def test_records_are_followed_to_other_keys_as_in_a_rerun(people, tmp_path, name, key, later_key):
    def fuse(folder, name, key, rows):
        table = pl.DataFrame([{"id": key.format(n), **row} for n, row in enumerate(rows)]).drop("friends")
        return kgweld.fuse({name: table}, tmp_path / folder).output

    old, staff = fuse("old", "staff", key, people[:30]), [dict(row) for row in people[:30]]
    gone = staff.pop(0 if name == "staff" else -1)
    staff[5]["born"] = "1850"
    found = kgweld.diff(old, fuse("new", name, later_key, staff))
    assert found.entities.filter(change="removed")["name"].to_list() == [gone["name"]]
    assert set(found.entities["change"]) == {"removed", "changed"}
    assert found.records["change"].to_list() == ["removed"]
    assert found.values.filter(change="added", property="born")["value"].to_list() == ["1850"]
    in_place = kgweld.diff(fuse("old", name, later_key, staff)).entities
    assert_frame_equal(
        *(rows.drop("entity", "name") for rows in (in_place, found.entities)), check_row_order=False
    )
