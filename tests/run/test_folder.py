import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import kgweld
from kgweld import InputError
from kgweld.run.folder.layout import check_folder, drafting, open_run
from kgweld.run.folder.output import replacing

NAMES = ("graph.nt", "entities.csv", "kgweld.toml")
# Publishes a run, and dies without any clean-up just before its n-th renaming.
KILLED = """
import os, sys
from pathlib import Path
from kgweld.run.folder.layout import drafting
rename, left = Path.rename, [int(sys.argv[2])]
def dying(self, target):
    left[0] -= 1
    return rename(self, target) if left[0] else os._exit(9)
Path.rename = dying
with drafting(Path(sys.argv[1])) as draft:
    for name in sys.argv[3:]:
        (draft.path / name).write_text("new")
    draft.publish({})
"""


def publish(folder, text, names=NAMES):
    with drafting(folder) as draft:
        for name in names:
            (draft.path / name).write_text(text)
        return draft.publish({"text": text})


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def folder(tmp_path):
    """A run with a file of the user's beside it, and one of its own that the user has edited."""
    folder = tmp_path / "run"
    publish(folder, "old")
    (folder / "notes").mkdir()
    (folder / "notes" / "todo.txt").write_text("mine")
    (folder / "entities.csv").write_text("edited")
    return folder


def test_a_rerun_keeps_the_users_files_and_edits(folder):
    assert publish(folder, "new") == [folder / "entities.kept-1.csv"]
    assert (folder / "entities.kept-1.csv").read_text() == "edited"
    assert (folder / "notes" / "todo.txt").read_text() == "mine"
    assert {(folder / name).read_text() for name in NAMES} == {"new"}
    assert publish(folder, "newer") == []


def test_a_file_that_the_new_run_lacks_goes_with_the_old_one(folder):
    publish(folder, "bad rows", (*NAMES, "skipped-rows.csv"))
    publish(folder, "mended")
    assert not (folder / "skipped-rows.csv").exists()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), PermissionError(13, "in use")])
@pytest.mark.parametrize("renaming", range(1, 9))
def test_a_failure_at_any_step_of_the_swap_leaves_the_old_run(folder, monkeypatch, failure, renaming):
    before, rename, calls = contents(folder), Path.rename, []

    def failing(self, target):
        calls.append(target)
        if len(calls) == renaming:
            raise failure
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises((KeyboardInterrupt, InputError)):
        publish(folder, "new")
    assert contents(folder) == before


@pytest.mark.parametrize("renaming", [1, 4, 8])
def test_a_killed_run_never_mixes_with_the_old_one_which_comes_back(folder, renaming):
    before = contents(folder)
    assert subprocess.run([sys.executable, "-c", KILLED, folder, str(renaming), *NAMES]).returncode == 9
    assert not {b"old", b"new"} <= {contents(folder).get(name) for name in NAMES}
    assert open_run(folder)["text"] == "old"
    assert contents(folder) == before


def test_runs_into_one_folder_take_turns(tmp_path):
    failures = []

    def runs(text):
        try:
            for _ in range(10):
                check_folder(tmp_path / "run", [])
                assert publish(tmp_path / "run", text) == []
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=runs, args=(text,)) for text in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures
    assert {(tmp_path / "run" / name).read_text() for name in NAMES} == {open_run(tmp_path / "run")["text"]}


def test_bad_input_leaves_the_old_run_and_makes_no_new_folder(demo, tmp_path, write):
    folder = shutil.copytree(demo.output, tmp_path / "run")
    before, broken = contents(folder), write("broken.csv", "id,name\n1,Otter\n2,Heron,extra\n3,Newt\n")
    for output in folder, tmp_path / "fresh":
        with pytest.raises(InputError, match="line 3"):
            kgweld.fuse([broken], output)
    assert contents(folder) == before
    assert not (tmp_path / "fresh").exists()


@pytest.mark.parametrize("name", ["thesis.txt", "graph.nt", "run.json"])
def test_a_folder_that_is_not_a_run_is_refused_untouched(example, write, name):
    folder = write(f"mine/{name}", json.dumps({"mine": True})).parent
    before = contents(folder)
    for dry_run in False, True:
        with pytest.raises(InputError, match="not a kgweld run"):
            kgweld.fuse(example, folder, dry_run=dry_run)
    assert contents(folder) == before


def test_inputs_are_never_written_over(demo, tmp_path, write):
    folder = shutil.copytree(demo.output, tmp_path / "run")
    source = write("data/animals.csv", "id,name\n1,Otter\n2,Heron\n")
    (tmp_path / "alias.csv").symlink_to(source)
    for job, message in (
        (lambda: kgweld.fuse([f"old={folder / 'graph.nt'}", source], folder), "would be replaced"),
        (lambda: kgweld.fuse([source.parent], source.parent / "run"), "read as a source"),
        (lambda: kgweld.fuse([source], source), "this is a file"),
        (lambda: kgweld.align([source], source), "replace an input"),
        (lambda: kgweld.align({"a": source}, tmp_path / "alias.csv"), "replace an input"),
        (lambda: kgweld.align([source], folder), "this is a folder"),
    ):
        with pytest.raises(InputError, match=message):
            job()
    assert source.read_text() == "id,name\n1,Otter\n2,Heron\n"


def test_a_source_and_a_config_may_live_in_the_run_folder(demo, tmp_path, write):
    folder = shutil.copytree(demo.output, tmp_path / "run")
    source = write("run/animals.csv", "id,name\n1,Otter\n2,Heron\n")
    config = write("run/kgweld.toml", "min_probability = 0.9  # my reason\n")
    kgweld.fuse([source], folder, config=config)
    assert source.exists()
    assert "my reason" in config.read_text()
    assert "min_probability = 0.9" in (folder / "kgweld.inferred.toml").read_text()
    (kept,) = kgweld.fuse([source], folder).kept
    assert "my reason" in kept.read_text()
    assert not (folder / "kgweld.inferred.toml").exists()


def test_one_file_is_replaced_whole_or_not_at_all(write):
    file = write("out/clusters.csv", "old")
    file.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), replacing(file) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert contents(file.parent) == {"clusters.csv": b"old"}
    with replacing(file) as draft:
        draft.write_text("new")
    assert contents(file.parent) == {"clusters.csv": b"new"}
    assert os.name != "posix" or file.stat().st_mode & 0o777 == 0o600
