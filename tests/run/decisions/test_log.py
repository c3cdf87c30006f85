import itertools
import json
import random
import signal
import subprocess
import sys

import networkx
import pytest

from kgweld.errors import InputError
from kgweld.run.decisions import ContradictionError, Decision, DecisionLog, Name

WRITER = """
import sys
from kgweld.run.decisions import ContradictionError, Decision, DecisionLog, Name
log, who, kind, size, count = DecisionLog(sys.argv[1]), *sys.argv[2:4], *map(int, sys.argv[4:])
print("ready", flush=True)
sys.stdin.readline()
for turn in range(count):
    names = [f"{who}-{turn}-{part}" for part in range(size)]
    log.append([Decision("same", Name("a", name), Name("b", name)) for name in names])
    try:
        log.append([Decision(kind, Name("a", str(turn)), Name("b", str(turn)))])
    except ContradictionError:
        pass
    print(turn, flush=True)
"""


def pair(kind, left, right):
    return Decision(kind, Name("a", str(left)), Name("a", str(right)))


def writers(folder, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [
        subprocess.Popen([sys.executable, "-c", WRITER, folder, *map(str, a)], **pipes) for a in arguments
    ]
    for process in started:
        assert process.stdout.readline() == "ready\n"
    for process in started:
        process.stdin.close()
    return started


def test_the_log_only_grows_and_reads_as_json(tmp_path):
    log = DecisionLog(tmp_path)
    log.append([pair("same", 'Zoë "Z"\n\u2028', 2)], by="ann", note="same phone")
    before = log.file.read_bytes()
    log.append([pair("same", 3, 4), pair("same", 4, 3)], undo=[1])
    assert log.file.read_bytes().startswith(before) and "Zoë".encode() in before
    assert [json.loads(line).get("number") for line in log.file.read_bytes().splitlines()] == [None, 1, 2, 3]
    assert log.append([pair("same", 4, 3)])[0].number == log.last() == 3
    assert log.standing() == [pair("same", 3, 4)]


def test_contradictions_are_those_that_networkx_finds(tmp_path):
    rng, log, same, different = random.Random(1), DecisionLog(tmp_path), networkx.empty_graph(25), []
    for _ in range(80):
        kind, ends = rng.choice(["same", "different"]), rng.sample(range(25), 2)
        trial = same.copy()
        trial.add_edges_from([ends] if kind == "same" else [])
        bans = different + [ends] * (kind == "different")
        if any(networkx.has_path(trial, *ban) for ban in bans):
            last = log.last()
            with pytest.raises(ContradictionError) as refused:
                log.append([pair("same", "x", "y"), pair(kind, *ends)])
            cycle = networkx.MultiGraph([d.names() for d in [*refused.value.chain, pair(kind, *ends)]])
            assert {degree for _, degree in cycle.degree} == {2} and log.last() == last
        else:
            log.append([pair(kind, *ends)])
            same, different = trial, bans
    assert 10 < log.last() < 75


def test_a_line_cut_anywhere_loses_only_itself(tmp_path):
    log = DecisionLog(tmp_path)
    log.append([pair("same", 1, 2)])
    start = len(log.file.read_bytes())
    log.append([pair("same", "é", 4)])
    whole = log.file.read_bytes()
    for end in range(start, len(whole) - 1, 3):
        log.file.write_bytes(whole[:end])
        assert log.standing() == [pair("same", 1, 2)]
        log.append([pair("same", 5, 6)])
        assert log.standing() == [pair("same", 1, 2), pair("same", 5, 6)]


def test_a_log_saved_by_an_editor_reads_the_same(tmp_path):
    log = DecisionLog(tmp_path)
    log.append([pair("same", 1, 2), pair("different", 2, 3)])
    log.file.write_bytes(b"\xef\xbb\xbf" + log.file.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    log.append([pair("same", 5, 6)])
    assert [decision.number for decision in log.standing()] == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "has format 2"),
        ('"number": 2', '"number": 1', "line 3: .* not used yet, such as 2"),
        ('"same"', '"alike"', "line 2: .* must be one of"),
        ('"id": "1"', '"id": 1', "line 2: .* 1 must be text"),
        ('"left"', "left", "line 2: .* not JSON"),
        ('"left"', '"lift"', "line 2: .* lacks 'left'"),
    ],
)
def test_damage_is_named_and_never_written_over(tmp_path, old, new, message):
    log = DecisionLog(tmp_path)
    log.append([pair("same", 1, 2), pair("different", 2, 3)])
    log.file.write_text(damaged := log.file.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        log.append([pair("same", 5, 6)])
    assert log.file.read_text() == damaged


def test_two_processes_lose_nothing_and_agree(tmp_path):
    for process in writers(tmp_path, ("x", "same", 1, 25), ("y", "different", 2, 25)):
        with process:
            assert process.wait() == 0
    standing = DecisionLog(tmp_path).standing()
    assert [decision.number for decision in standing] == list(range(1, 25 * 4 + 1))
    assert sorted(int(d.left.id) for d in standing if d.left.id.isdigit()) == list(range(25))


def test_a_killed_writer_leaves_whole_batches_and_no_lock(tmp_path):
    [process] = writers(tmp_path, ("x", "same", 5, 10**6))
    with process:
        reported = len(list(itertools.islice(process.stdout, 8)))
        process.send_signal(signal.SIGKILL)
    log = DecisionLog(tmp_path)
    batched = sum(decision.left.id.startswith("x") for decision in log.standing())
    assert batched % 5 == 0 and batched >= 5 * reported
    assert log.append([pair("same", 1, 2)])[0].number == len(log.standing())


def test_a_mistyped_last_line_is_not_taken_for_a_crash(tmp_path):
    log = DecisionLog(tmp_path)
    log.append([pair("same", 1, 2)])
    log.file.write_text(log.file.read_text().replace('"left"', "left").rstrip())
    with pytest.raises(InputError, match=r"line 2: .* not JSON"):
        log.append([pair("same", 5, 6)])
