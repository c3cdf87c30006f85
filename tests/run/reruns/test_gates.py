import socket

import pytest
from typer.testing import CliRunner

import kgweld
from kgweld import GateError, InputError, UsageError
from kgweld.cli.verbs import app

SHAPES = "@prefix sh: <http://www.w3.org/ns/shacl#> .\n:Shape a sh:NodeShape ; sh:targetClass :Animal ; "
NAMED = SHAPES + "sh:property [ sh:path rdfs:label ; sh:minCount 1 ] ."
OTTER = ':otter a :Animal ; rdfs:label "Otter" .'


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_failed_gates_give_status_3_say_by_how_much_and_keep_the_last_run(world, write):
    before = contents(world.run)
    # Only two sources have this person, and now they disagree.
    world.rows["crm"][1]["street"] = "Elsewhere Lane"
    world.rows["web"][7]["street"] = "Nowhere Lane"
    config = write("gates.toml", "[gates]\nmax_unresolved = 0\nmax_change = 0.5\n")
    command = ["fuse", *map(str, world.sources()), "-o", str(world.run), "--config", str(config)]
    failed = CliRunner().invoke(app, [*command, "--max-change", "0"])
    assert failed.exit_code == 3
    assert "max_unresolved failed: 2 unresolved conflicts, which is 2 more than 0." in failed.stderr
    assert "max_change failed: 1 entity changed. That is 0.25% of the last run" in failed.stderr
    assert contents(world.run) == before
    passed = CliRunner().invoke(app, [*command, "--max-unresolved", "2", "--min-precision", "0.9"])
    assert passed.exit_code == 0
    assert "an update of 2 changed records" in passed.stdout


def test_precision_is_a_gate(example):
    with pytest.raises(GateError, match=r"precision is 0\.9\d+, or 0\.0\d+ below 1\."):
        kgweld.fuse(example, min_precision=1)


def test_contradictions_are_a_gate_and_a_first_run_that_fails_makes_no_folder(write, tmp_path):
    source = write("zoo.ttl", ":Animal owl:disjointWith :Plant . :coral a :Animal, :Plant .")
    with pytest.raises(GateError, match="1 contradiction, which is 1 more than 0") as failure:
        kgweld.fuse([source], tmp_path / "run", max_contradictions=0, max_change=0)
    assert list(failure.value.failures) == ["max_contradictions"]
    assert not (tmp_path / "run").exists()
    with pytest.raises(UsageError, match="share from 0 to 1"):
        kgweld.fuse([source], max_change=5)


@pytest.fixture
def offline(monkeypatch):
    """Any attempt to reach a host fails the test, before it is made."""
    for name in "getaddrinfo", "create_connection":
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was used"))


def test_shapes_are_checked_on_the_fused_graph_and_imports_are_not_fetched(write, offline):
    warning = SHAPES + "sh:property [ sh:path :age ; sh:minCount 1 ; sh:severity sh:Warning ] ."
    imports = ": a owl:Ontology ; owl:imports <http://shapes.invalid/more> ."
    shapes = write("shapes.ttl", NAMED + warning + imports)
    # Only once they are fused does each animal have a name.
    sources = [write("a.ttl", ":otter a :Animal ."), write("b.ttl", OTTER)]
    kgweld.fuse(sources, shapes=shapes)
    with pytest.raises(GateError, match=r"(?s)2 violations of .* 2 × MinCount of \S+#label, as at https://"):
        kgweld.fuse([*sources, write("c.ttl", ":newt a :Animal . :heron a :Animal .")], shapes=shapes)


def test_sparql_constraints_work(write):
    shapes = write("shapes.ttl", SHAPES + 'sh:sparql [ sh:select """SELECT $this { $this ?p "Otter" }""" ] .')
    with pytest.raises(GateError, match="1 violation"):
        kgweld.fuse([write("a.ttl", OTTER)], shapes=shapes)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (
            SHAPES + 'sh:sparql [ sh:select "SELECT $this { SERVICE:x { $this ?p ?o } }" ] .',
            "SERVICE or FROM",
        ),
        (SHAPES + 'sh:sparql [ sh:select "SELECT $this FROM <http://x.invalid/> {}" ] .', "SERVICE or FROM"),
        (SHAPES + 'sh:sparql [ sh:select "SELECT" ] .', "not valid SPARQL"),
        (SHAPES + 'sh:js [ sh:jsFunctionName "check" ] .', "sh:js is not supported"),
        (SHAPES + 'sh:property [ sh:path :age ; sh:minCount "one" ] .', "cannot be used"),
        (OTTER, "no shape has a target"),
    ],
)
def test_shapes_that_would_reach_out_or_check_nothing_are_refused(write, offline, shapes, message):
    with pytest.raises(InputError, match=message):
        kgweld.fuse([write("a.ttl", OTTER)], shapes=write("shapes.ttl", shapes))


def test_a_rerun_from_another_folder_keeps_the_gates(write, tmp_path, monkeypatch):
    write("job/shapes.ttl", NAMED)
    write("job/zoo.ttl", OTTER)
    monkeypatch.chdir(write("job/gates.toml", '[gates]\nshapes = "shapes.ttl"\n').parent)
    kgweld.fuse(["zoo.ttl"], "../run", config="gates.toml")
    monkeypatch.chdir(tmp_path)
    write("job/zoo.ttl", OTTER + ":newt a :Animal .")
    with pytest.raises(GateError, match="1 violation"):
        kgweld.open_run("run").rerun()
