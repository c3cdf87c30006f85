from pathlib import Path

import pytest
import rdflib
from typer.testing import CliRunner

from kgweld.cli.verbs import app

GOOD = ':Cat rdfs:subClassOf :Animal . :tom a :Cat ; :name "Tom \\"T\\"\\n"@en ; :owner [ a :Cat ] .\n'
BAD = GOOD + ":Animal owl:disjointWith :Plant .\n:tom a :Plant ."


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reason(*arguments, status=0):
    result = CliRunner().invoke(app, ["reason", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_closure_holds_asserted_and_inferred_triples(write):
    assert "From 5 triples, inferred 2 more." in reason(write(GOOD), "-o", "all.nt", "--check").stdout
    reason("graph.ttl", "-o", "new.nt", "--inferred-only", "--profile", "rdfs")
    whole, new = (
        rdflib.Graph().parse(name, bnode_context={}, skolemize=True) for name in ("all.nt", "new.nt")
    )
    assert (len(whole), len(new)) == (7, 2) and set(new) < set(whole)
    assert rdflib.Literal('Tom "T"\n', lang="en") in set(whole.objects())


def test_contradictions_go_beside_the_closure_and_do_not_outlive_it(write):
    assert "1 contradiction; see out.contradictions.txt" in reason(write(BAD), "-o", "out.nt").stderr
    reason("graph.ttl", "-o", "out.nt", "--check", status=3)
    assert "graph.ttl, line 3]" in Path("out.contradictions.txt").read_text()
    reason(write(GOOD), "-o", "out.nt", "--check")
    assert not Path("out.contradictions.txt").exists()


def test_the_axioms_follow_from_a_graph_without_triples(write):
    assert "graph.ttl has no triples" in reason(write(""), "-o", "out.nt", "--axioms").stderr
    assert "owl#Thing>" in Path("out.nt").read_text()
    reason("graph.ttl", write(GOOD, "good.ttl"), "-o", "out.nt", status=1)


def test_a_property_in_the_wrong_namespace_gets_a_warning(write):
    Path("staff.csv").write_text("id,age\n1,40\n2,17\n")
    write("?x a :Adult :- ?x :age ?n, ?n >= 18 .\nfalse :- ?x :banned ?y .", "rules.dl")
    (warning,) = reason("staff.csv", "-o", "out.nt", "--rules", "rules.dl").stderr.splitlines()
    assert "rules.dl, line 1" in warning and "<https://example.org/kgweld/staff/column/age>?" in warning


def test_the_order_of_files_and_lines_changes_nothing(random_graph):
    lines = [" ".join(triple) + " .\n" for triple in random_graph(3, values=True)]
    for name, ordered in (("one", lines), ("other", lines[::-1])):
        Path("a.nt").write_text("".join(ordered[:20]))
        Path("b.nt").write_text("".join(ordered[20:]))
        reason("a.nt", "b.nt", "-o", f"{name}.nt")
    assert Path("one.nt").read_text() == Path("other.nt").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-o", "graph.ttl"], 1, "would replace an input"),
        (["-o", "rules.dl", "--rules", "rules.dl"], 1, "would replace an input"),
        (["-o", "out.nt", "--rules", "rules.dl"], 1, "rules.dl, line 1: the rule is unsafe"),
        (["-o", "out.nt", "--rules", "absent.dl"], 1, "no such file"),
        (["-o", "out.nt", "--limit", "3"], 1, "the rule cax-sco is to blame"),
        (["-o", "out.nt", "--profile", "owl"], 2, "Use one of: owl-rl, rdfs"),
        (["-o", "out.rdf"], 2, "Use .nt"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(write, arguments, status, message):
    write("?x :p ?y :- ?x a :Cat .", "rules.dl")
    assert message in reason(write(GOOD), *arguments, status=status).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["graph.ttl", "rules.dl"]
