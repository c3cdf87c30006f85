import errno
import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import kgweld
from kgweld import GateError, InputError, UsageError
from kgweld.cli.verbs import app
from kgweld.run.distributed.fusion import fusing, shares
from kgweld.run.identity import drawing


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_run_in_parts_gives_what_a_whole_one_does(scattered, whole, assert_alike):
    assert whole.counts["real_conflicts"] == 10 and whole.mappings["inverse"].any()
    assert_alike(scattered, whole)
    assert scattered.config == whole.config
    parts = sorted((scattered.output / "facts.parquet").iterdir())
    assert len(parts) == 3 and all(pl.read_parquet(part).height for part in parts)


def test_the_command_writes_single_files_and_learns_enough_from_a_sample(
    staff, whole, assert_alike, tmp_path, monkeypatch
):
    monkeypatch.setattr(fusing, "LEAST_STATEMENTS", 600)
    monkeypatch.setattr(fusing, "STATEMENT_BYTES", 1 << 30)
    run = tmp_path / "run"
    done = CliRunner().invoke(app, ["fuse", *map(str, staff), "-o", str(run), "--memory-limit", "1g"])
    assert done.stdout == whole.summary().replace(str(whole.output), str(run)) + "\n"
    assert {file.name for file in run.iterdir()} == {file.name for file in whole.output.iterdir()}
    opened = kgweld.open_run(run)
    opened.output = run
    assert_alike(opened, whole, but=("probability", "reason"))
    assert "drawn from all of them" in (run / "report.html").read_text()
    lines, names = (run / "graph.nt").read_text().splitlines(), opened.facts.filter("chosen", kind="name")
    assert all(f'"{value}"' in lines[line - 1] for value, line in names["value", "graph_line"].rows())


def test_ids_and_decisions_pass_from_either_kind_of_run_to_the_other(editable, whole, assert_alike):
    runs = editable.folder / "whole", editable.folder / "parts"
    for run in runs:
        kgweld.decide(run, same=("crm:c4", "crm:c5"), values=("crm:c3", "born", "1850"))
    # The record that an id was drawn from goes, an entity goes, and a value changes.
    del editable.rows["crm"][6]
    for rows in editable.rows.values():
        del rows[7]
        rows[8]["street"] = "Elsewhere Lane"
    in_parts = kgweld.fuse(editable.sources(), runs[0], parts=2)
    as_whole = kgweld.fuse(editable.sources(), runs[1])
    assert_alike(in_parts, as_whole)
    assert_frame_equal(in_parts.changes, as_whole.changes)
    assert_frame_equal(in_parts.redirects, as_whole.redirects, check_row_order=False)
    assert sorted(in_parts.redirects["reason"]) == ["merged", "removed"]
    assert (
        len({run.clusters.filter(id="http://hr.example/p6")["entity"].item() for run in (whole, in_parts)})
        == 1
    )
    assert in_parts.facts.filter(id="c3", source_value="1850")["status"].item() == "accepted"


def test_rows_are_followed_through_new_numbers_edits_and_names(editable, tmp_path, assert_alike):
    def sources(rows, keyless, name):
        pl.DataFrame(rows).with_row_index("id", 1).write_csv(tmp_path / "numbered.csv")
        pl.DataFrame(keyless).write_csv(tmp_path / "keyless.csv")
        pl.DataFrame(people[40:]).write_csv(tmp_path / name)
        return [tmp_path / file for file in ("numbered.csv", "keyless.csv", name)]

    people, runs = list(editable.rows["crm"].values())[:60], (tmp_path / "one", tmp_path / "other")
    (config := tmp_path / "keys.toml").write_text('[sources.keyless]\nkey = ""\n')
    first = kgweld.fuse(sources(people[:20], people[20:40], "spring.csv"), runs[0], config=config)
    edited = first.facts.filter(source_value=people[20]["name"])["id"].item()
    kgweld.decide(runs[0], same=(f"keyless:{edited}", f"spring:{people[40]['name']}"))
    shutil.copytree(*runs)
    later = sources(people[1:20], [people[20] | {"born": 1800}, *people[21:40]], "autumn.csv")
    ours = kgweld.fuse(later, runs[0], config=config, parts=2)
    assert_alike(ours, kgweld.fuse(later, runs[1], config=config))
    assert set(ours.clusters["entity"]) < set(first.clusters["entity"])
    assert sorted(ours.redirects["reason"]) == ["merged", "removed"]


def test_the_ids_of_a_source_that_was_left_out_wait_in_either_kind_of_run(write, tmp_path):
    seen, run = write("seen.csv", "id,kind\n1,Otter\n2,Heron\n3,Newt\n"), tmp_path / "run"
    huts = write("huts.csv", "id,hut\nA,Alpha Lodge\nO,Omega Bivouac\n")
    first = kgweld.fuse([huts, seen], run).clusters
    for without, back in (2, None), (None, 2):
        kgweld.fuse([huts], run, parts=without)
        again = kgweld.fuse([huts, seen], run, parts=back)
        assert_frame_equal(again.clusters, first)
        assert again.redirects.is_empty() and again.changes.filter(change="added").height == 3


def test_ids_that_clash_are_drawn_again_alike(write, tmp_path, monkeypatch):
    draw = drawing.blake2b
    # Every first draw is one of three.
    monkeypatch.setattr(
        drawing, "blake2b", lambda text, **size: draw(text if text[-1] == 0 else bytes(len(text)), **size)
    )
    source = write("few.csv", "id,name\na,Otter\nb,Heron\ncc,Vole\nddd,Stoat\n")
    whole, parted = kgweld.fuse([source]), kgweld.fuse([source], tmp_path / "run", parts=2)
    assert whole.clusters["entity"].n_unique() == 4
    assert_frame_equal(whole.clusters, parted.clusters, check_row_order=False)


def test_a_decision_about_a_mapping_is_followed(editable):
    run = editable.folder / "parts"
    kgweld.decide(run, wrong_mappings=("crm:street", "hr:street"))
    facts = kgweld.fuse(editable.sources()[:2], run, parts=1).facts
    assert facts.filter(pl.col("source_property").str.ends_with("street"))["property"].n_unique() == 2
    assert kgweld.open_run(run).manifest["dormant_decisions"] == []


def test_a_failed_run_loses_nothing_and_leaves_nothing(editable, write, monkeypatch):
    run, fresh = editable.folder / "parts", editable.folder / "new" / "run"
    before, source = contents(run), write("few.csv", "id,name\n1,Otter\n")
    with pytest.raises(GateError, match="1 entity added, 105 removed"):
        kgweld.fuse([source], run, parts=1, max_change=0.5)
    with pytest.raises(InputError, match="line 2"):
        kgweld.fuse([write("bad.nt", "<a:a> <a:b> <a:c> .\n<a:a> .\n")], fresh, parts=1)
    assert not fresh.parent.exists()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shares, "write_ntriples", full)
    with pytest.raises(InputError, match="No space left"):
        kgweld.fuse([source], run, parts=1)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"infer": True}, "kgweld reason"),
        ({"shapes": "shapes.ttl"}, "run without"),
        ({"rules": __file__}, "kgweld reason"),
        ({"method": "tags"}, "leave out"),
        ({"text_model": "any"}, "leave out"),
        ({"hide": ["born"]}, "leave out"),
        ({"output": None}, "output folder"),
        ({"memory_limit": "310MiB"}, "Raise --memory-limit"),
    ],
)
def test_what_needs_one_process_is_refused_before_any_work(staff, tmp_path, options, remedy):
    with pytest.raises(UsageError, match=remedy):
        kgweld.fuse(staff, **{"output": tmp_path / "run", "memory_limit": "1g"} | options)
    assert not (tmp_path / "run").exists()


def test_a_method_for_conflicts_and_texts_are_refused(staff, write, tmp_path):
    config = write("vote.toml", '[conflicts]\nmethod = "vote"\n')
    with pytest.raises(UsageError, match="vote for conflicts"):
        kgweld.fuse(staff, tmp_path / "run", config=config, parts=2)
    with pytest.raises(UsageError, match="kgweld annotate"):
        kgweld.fuse([*staff, write("note.txt", "The otter lives by the river.")], tmp_path / "run", parts=2)


@pytest.mark.parametrize("option", ["known", "target_schema"])
def test_a_missing_file_is_reported_before_alignment(staff, tmp_path, monkeypatch, option):
    monkeypatch.delattr(fusing, "link_in_parts")
    with pytest.raises(InputError, match="no such file"):
        kgweld.fuse(staff, tmp_path / "run", parts=2, **{option: tmp_path / "missing.csv"})


def test_a_source_can_be_the_target_schema(write, tmp_path):
    source = write("few.csv", "id,name\n1,Otter\n")
    parted = kgweld.fuse([source], tmp_path / "run", parts=1, target_schema="few")
    assert_frame_equal(parted.entities, kgweld.fuse([source], target_schema="few").entities)


def test_axioms_that_could_be_broken_are_never_passed_over(write, tmp_path):
    source = write("zoo.ttl", ":Animal owl:disjointWith :Plant . :coral a :Animal, :Plant .")
    with pytest.raises(InputError, match="reason --check"):
        kgweld.fuse([source], tmp_path / "run", memory_limit="1g")


def test_a_dry_run_needs_no_cluster_and_a_rerun_has_the_same_engine(write, tmp_path):
    source, run = write("few.csv", "id,name\n1,Otter\n"), tmp_path / "run"
    assert kgweld.fuse([source], run, engine="spark", dry_run=True).output.name == "kgweld.toml"
    kgweld.fuse([source], run, memory_limit="1g")
    assert "because it worked in parts" in kgweld.open_run(run).rerun().summary()
    assert json.loads((run / "run.json").read_text())["job"]["running"]["memory_limit"] == "1g"
