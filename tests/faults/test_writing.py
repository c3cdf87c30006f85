"""A full disk, Ctrl-C, a kill and a second job, for each verb that writes."""

import errno
import gc
import itertools
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import kgweld
from kgweld.api import fusing

resource = pytest.importorskip("resource")

FUSE = "fuse a.csv b.csv -o run"
RIVERS = "examples/rivers/atlas.ttl examples/rivers/ontology.ttl"
JOBS = [
    FUSE,
    "decide run same A1 A2 B1",
    "align a.csv b.csv -o out/clusters.csv",
    "resolve examples/lakes.csv -o out/truths.csv --memory-limit 1g",
    f"reason {RIVERS} -o out/closure.nt",
    f"reason {RIVERS} -o out/closure.nt --memory-limit 1g",
    "annotate run examples/climbs.md -o out/found.jsonl",
    "export run -o out/entities.parquet",
    "export run -o out/book.xlsx",
    "export run -o out/neo4j --format neo4j",
]
_CHANGES = {"os.rename", "os.remove", "os.rmdir"}
_watchers = []


def _audit(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    changes = writes or event in _CHANGES or (event == "os.mkdir" and not Path(arguments[0]).exists())
    if _watchers and changes and "__pycache__" not in str(arguments[0]):
        with suppress(IndexError):  # Another thread has the watcher.
            watcher = _watchers.pop()
            try:
                watcher()
            finally:
                _watchers.append(watcher)


@pytest.fixture(scope="session")
def before_each_change():
    """Calls a function whenever Python is about to make, write, rename or remove a file."""
    sys.addaudithook(_audit)

    @contextmanager
    def watching(watcher):
        _watchers.append(watcher)
        try:
            yield
        finally:
            _watchers.clear()

    return watching


@contextmanager
def room_for(size):
    usual, had_no_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # Python would keep a module that was cut short.
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        sys.dont_write_bytecode = had_no_bytecode


def shown(files):
    return {name: content for name, content in files.items() if "/." not in f"/{name}"}


@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_is_told_and_changes_nothing(desk, command, contents, job):
    if not job.startswith("decide"):
        assert command(*job.split()).exit_code == 0
    before = contents(desk)
    with room_for(20):
        result = command(*job.split())
    assert result.exit_code == 1 and "File too large" in result.stderr
    del result
    gc.collect()
    assert contents(desk) == before


def test_a_disk_that_fills_in_the_middle_of_a_run_is_told(desk, command, contents):
    before = contents(desk)
    with room_for(len(before["run/facts.parquet"]) - 10):
        result = command(*FUSE.split(), "--parts", 1)
    assert result.exit_code == 1 and "cannot write here" in result.stderr
    assert contents(desk) == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize(
    ("job", "name"), [("decide run same A1 A2 B1", "run/decisions.jsonl"), ("export run -o a.ttl", "a.ttl")]
)
def test_a_failure_at_any_step_leaves_the_old_or_the_new(
    desk, command, contents, before_each_change, job, name, failure
):
    (desk / "a.ttl").write_text("old")
    before, steps, lines = contents(desk), [], set()

    def fail_once():
        steps.append(None)
        if len(steps) == failing:
            raise failure

    for failing in itertools.count(1):
        steps.clear()
        (desk / name).write_bytes(before[name])
        with before_each_change(fail_once):
            assert command(*job.split()).exit_code in (0, 1, 130)
        lines.add((desk / name).read_bytes().count(b"\n"))
        if len(steps) < failing:
            break
    assert lines == {before[name].count(b"\n"), (desk / name).read_bytes().count(b"\n")} and len(lines) == 2
    assert contents(desk).keys() == before.keys()


@pytest.mark.parametrize("job", [f"{FUSE} --base-iri http://new.example/", "export run -o graph.ttl"])
def test_after_a_kill_at_any_step_the_next_job_finds_the_old_or_the_new_and_clears_up(
    desk, command, contents, before_each_change, job, tmp_path
):
    """What a kill leaves is the folder as it is at that moment."""
    shutil.rmtree(desk / "examples")
    (desk / "graph.ttl").write_text("old")
    before, moments = (contents(desk / "run"), b"old"), []

    def copy():
        moments.append(shutil.copytree(desk, tmp_path / str(len(moments))))

    with before_each_change(copy):
        assert command(*job.split()).exit_code == 0
    after = contents(desk / "run"), (desk / "graph.ttl").read_bytes()
    assert before != after and len(moments) > 5
    for moment in moments:
        kgweld.open_run(moment / "run")
        assert shown(contents(moment / "run")) in (before[0], after[0])
        assert (moment / "graph.ttl").read_bytes() in (before[1], after[1])
        fusing.check_folder(moment / "run", [])
        kgweld.export(moment / "run", moment / "graph.ttl", format="sssom")
        left = contents(moment)
        assert left == shown(left)


def test_of_two_first_runs_the_later_builds_on_the_earlier(desk, monkeypatch):
    renew, first = fusing.renew, []

    def overtaken(*arguments, **options):
        renewal = renew(*arguments, **options)
        monkeypatch.setattr(fusing, "renew", renew)
        other = threading.Thread(target=lambda: first.append(kgweld.fuse(["b.csv"], "new")))
        other.start()
        other.join()
        return renewal

    monkeypatch.setattr(fusing, "renew", overtaken)
    assert set(kgweld.fuse(["a.csv", "b.csv"], "new").clusters["entity"]) > set(first[0].clusters["entity"])


def test_what_is_decided_during_a_run_stays_pending(desk, monkeypatch):
    write = fusing.write_run

    def late(*arguments):
        kgweld.decide("run", same=("A2", "A3"), note="meanwhile")
        return write(*arguments)

    monkeypatch.setattr(fusing, "write_run", late)
    kgweld.fuse(["a.csv", "b.csv"], "run")
    assert kgweld.decide("run").decisions["state"].to_list() == ["applied", "pending"]


@pytest.mark.parametrize(
    "job",
    [
        "annotate examples/rivers/atlas.ttl examples/climbs.md -o run/decisions.jsonl",
        "align a.csv b.csv -o run/clusters.csv",
        "resolve examples/lakes.csv -o truths.csv --details run",
        "query a.csv ASK{} -o run/run.json",
        f"reason {RIVERS} -o run/graph.nt",
    ],
)
def test_no_verb_writes_over_a_file_of_a_run(desk, command, contents, job):
    before = contents(desk)
    assert "a run's own file" in command(*job.split()).stderr
    assert contents(desk) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_closed_pipe_is_silent_and_a_full_stdout_is_told():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed, Path("/dev/full").open("wb") as full:
        said = [
            subprocess.run([sys.executable, "-m", "kgweld", "methods"], stdout=out, stderr=subprocess.PIPE)
            for out in (closed, full)
        ]
    assert said[0].stderr == b""
    assert said[1].returncode == 1
    assert said[1].stderr.decode().splitlines()[::2] == ["error: No space left on device."]
