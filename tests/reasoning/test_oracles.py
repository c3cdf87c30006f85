"""The closure against other reasoners, the standard suites and a second engine."""

import os
import shutil

import pytest
import rdflib

from kgweld import Reasoner, reason
from kgweld.formats import read_sources
from kgweld.reasoning import close

SEEDS = range(int(os.environ.get("KGWELD_SEEDS", "6")))
MISSES = {
    # The axioms of rdf:_2, rdf:_3... are endless, and are inferred only for those that the premise uses.
    "rdfbased-sem-rdf-container-highval-axiom",
    "rdfbased-sem-rdfs-container-highval-axiom",
    # It is for a reasoner that does not know xsd:integer.
    "datatypes-non-well-formed-literal-1",
}


def as_text(triples):
    return "".join(" ".join(triple) + " .\n" for triple in triples)


@pytest.mark.parametrize("seed", SEEDS)
def test_owlrl_agrees_on_random_graphs(random_graph, conformance, seed):
    owlrl = pytest.importorskip("owlrl")
    # owlrl does not compare the last property of a key.
    triples = [triple for triple in random_graph(seed) if not triple[1].endswith("hasKey>")]
    graph = rdflib.Graph().parse(data=as_text(triples), format="nt")
    peer = owlrl.OWLRL_Semantics(graph, axioms=False, daxioms=False)
    peer.closure()
    ours = Reasoner(triples)
    theirs = {row for row in conformance.spelled(graph) if "agent-ont" not in row[1] + row[2]}
    assert conformance.telling(ours.triples.drop("inferred").rows()) == conformance.telling(theirs)
    assert ours.consistent == (not peer.error_messages)


@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_reasonable_infers_is_inferred(random_graph, conformance, seed, tmp_path):
    """It lacks some rules, and merges all subjects of an inverse-functional property."""
    peer = pytest.importorskip("reasonable").PyReasoner()
    triples = [triple for triple in random_graph(seed) if "InverseFunctional" not in triple[2]]
    (tmp_path / "graph.ttl").write_text(as_text(triples))
    peer.load_file(str(tmp_path / "graph.ttl"))
    assert conformance.telling(conformance.spelled(peer.reason())) <= set(
        Reasoner(tmp_path / "graph.ttl").triples.drop("inferred").rows()
    )


def test_reasonable_agrees_on_a_building(data, conformance, tmp_path):
    peer = pytest.importorskip("reasonable").PyReasoner()
    schema, building = sorted(conformance.unpacked(data, "brick", tmp_path).glob("*.nt"))
    for path in (schema, building):
        peer.load_file(str(shutil.copy(path, path.with_suffix(".ttl"))))
    things = {line.partition(" ")[0] for line in building.read_text().splitlines()}

    def of_things(rows):
        return {row for row in conformance.telling(rows) if row[0] in things and row[2][0] == "<"}

    ours = Reasoner([schema, building]).triples.drop("inferred").rows()
    assert of_things(ours) == of_things(conformance.spelled(peer.reason())) and len(of_things(ours)) > 15_000


def test_lubm_has_every_answer(data, conformance, tmp_path):
    lubm = conformance.unpacked(data, "lubm", tmp_path)
    reason([lubm / "data", lubm / "univ-bench.ttl"], tmp_path / "closure.nt")
    assert conformance.lubm_misses(lubm, tmp_path / "closure.nt") == []


def test_standard_suites(data, conformance, tmp_path):
    root = conformance.unpacked(data, "owl2-rdfbased", tmp_path)
    cases = [
        *conformance.schneider_mainzer(root, "owl2rl"),
        *conformance.schneider_mainzer(root, "rdfs"),
        *conformance.w3c(conformance.unpacked(data, "w3c-rdf-mt", tmp_path)),
    ]
    assert len(cases) == 273 + 53 + 48
    # The benchmark runs them all.
    some = [case for index, case in enumerate(cases) if index % 10 == 0 or case.name in MISSES]
    assert {case.name for case in some if not case.passes()} == MISSES


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.usefixtures("deleting")
def test_duckdb_agrees_with_polars(random_graph, duck, seed, tmp_path):
    (tmp_path / "graph.nt").write_text(as_text(random_graph(seed, values=True)))
    graph, results = read_sources([tmp_path / "graph.nt"]), []
    for engine in (None, duck):
        closure = close(graph, engine=engine)
        closure.retract(graph.statements.tail(2))
        facts = closure.facts().sort("*")
        results.append([facts, closure.supports(facts), closure.contradictions.table])
    assert all(local.equals(other) for local, other in zip(*results, strict=True))
    assert facts["inferred"].any()
