"""Reasoning: the standard suites, and speed beside reasonable and Nemo on copies of LUBM(1)."""

import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import conformance
import pyoxigraph as ox
from harness import Cost, Figure, kgweld, python

# LUBM's data speaks of universities 0 to 999, so each copy gets a number beyond them.
FIRST_FRESH = 1000
UPDATE_TRIPLES = 1000
REPEATS = 3
REASONABLE = """
import sys, reasonable
reasoner = reasonable.PyReasoner()
for path in sys.argv[2:]:
    reasoner.load_file(path)
with open(sys.argv[1], "w") as file:
    file.writelines(f"{s.n3()} {p.n3()} {o.n3()} .\\n" for s, p, o in reasoner.reason())
"""
NEMO = """
import sys
from nmo_python import NemoEngine, NemoOutputManager, load_file
engine = NemoEngine(load_file(sys.argv[1]))
engine.reason()
engine.write_result("T", NemoOutputManager(sys.argv[2], overwrite=True))
"""
# Nemo has no OWL of its own. It gets only the rules that LUBM needs, which spares it the others' work.
NEMO_RULES = """
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@import T :- ntriples { resource = "SOURCE" } .
@export T :- ntriples { resource = "closure.nt" } .
T(?x, rdf:type, ?c) :- T(?p, rdfs:domain, ?c), T(?x, ?p, ?y) .
T(?y, rdf:type, ?c) :- T(?p, rdfs:range, ?c), T(?x, ?p, ?y) .
T(?x, ?q, ?y) :- T(?p, rdfs:subPropertyOf, ?q), T(?x, ?p, ?y) .
T(?x, rdf:type, ?d) :- T(?c, rdfs:subClassOf, ?d), T(?x, rdf:type, ?c) .
T(?c, rdfs:subClassOf, ?e) :- T(?c, rdfs:subClassOf, ?d), T(?d, rdfs:subClassOf, ?e) .
T(?c, rdfs:subClassOf, ?d), T(?d, rdfs:subClassOf, ?c) :- T(?c, owl:equivalentClass, ?d) .
T(?y, ?q, ?x) :- T(?p, owl:inverseOf, ?q), T(?x, ?p, ?y) .
T(?y, ?p, ?x) :- T(?p, owl:inverseOf, ?q), T(?x, ?q, ?y) .
path(?p, ?x, ?y) :- T(?p, rdf:type, owl:TransitiveProperty), T(?x, ?p, ?y) .
T(?x, ?p, ?z) :- path(?p, ?x, ?y), path(?p, ?y, ?z) .
some(?p, ?c, ?r) :- T(?r, owl:someValuesFrom, ?c), T(?r, owl:onProperty, ?p) .
T(?x, rdf:type, ?r) :- some(?p, ?c, ?r), T(?x, ?p, ?y), T(?y, rdf:type, ?c) .
both(?a, ?b, ?c) :- T(?c, owl:intersectionOf, ?l), T(?l, rdf:first, ?a),
    T(?l, rdf:rest, ?m), T(?m, rdf:first, ?b) .
T(?x, rdf:type, ?c) :- both(?a, ?b, ?c), T(?x, rdf:type, ?a), T(?x, rdf:type, ?b) .
T(?c, rdfs:subClassOf, ?a), T(?c, rdfs:subClassOf, ?b) :- both(?a, ?b, ?c) .
"""
UPDATE = """
import json, sys, time
from kgweld import Reasoner

def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start

reasoner = Reasoner(sys.argv[1], defer=True)
times = {"close": timed(reasoner.closure.settle)}
changes = {"add": reasoner.add, "add again": reasoner.add, "retract": reasoner.retract}
for (name, change), path in zip(changes.items(), sys.argv[2:]):
    times[name] = timed(lambda: change(path).closure.settle())
print(json.dumps(times))
"""


def as_lines(*paths: Path) -> list[str]:
    base = "http://example.org/"
    quads = (
        ox.parse(path=p, format=ox.RdfFormat.RDF_XML if p.suffix == ".owl" else None, base_iri=base)
        for p in paths
    )
    return list(dict.fromkeys(f"{quad.triple} .\n" for parsed in quads for quad in parsed))


def renamed(text: str, copy: int) -> str:
    fresh = f"University{FIRST_FRESH + copy}"
    return text.replace("University0.", fresh + ".").replace('"University0"', f'"{fresh}"')


def write_copies(lubm: Path, path: Path, copies: int) -> list[str]:
    """Write the ontology and copies of the university, and return the university's lines."""
    lines = as_lines(*sorted((lubm / "data").iterdir()))
    text = "".join(lines)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(as_lines(lubm / "univ-bench.ttl"))
        file.writelines(renamed(text, copy) for copy in range(copies))
    return lines


def as_turtle(path: Path) -> Path:
    """reasonable reads N-Triples only under the name of Turtle."""
    return path.rename(path.with_suffix(".ttl"))


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 24), b""))


def costs(case: str, who: str, cost: Cost, output: Path, gigabytes: float | None = None) -> Iterator[Figure]:
    yield Figure(case, f"{who} seconds", cost.seconds)
    yield Figure(case, f"{who} gigabytes", cost.gigabytes, at_most=gigabytes)
    yield Figure(case, f"{who} triples written", count_lines(output))
    output.unlink()


def fastest(*arguments: object) -> Cost:
    return min((python(*arguments) for _ in range(REPEATS)), key=lambda cost: cost.seconds)


def suites(data: Path, folder: Path) -> Iterator[Figure]:
    root = conformance.unpacked(data, "owl2-rdfbased", folder)
    cases = {
        "owl2rl": conformance.schneider_mainzer(root, "owl2rl"),
        "rdfs": conformance.schneider_mainzer(root, "rdfs"),
        "w3c-semantics": conformance.w3c(conformance.unpacked(data, "w3c-rdf-mt", folder)),
    }
    for suite, own in cases.items():
        total, passed = Counter(), Counter()
        for case in own:
            kind = "entailment" if case.conclusion else "inconsistency"
            total[kind] += 1
            passed[kind] += case.passes()
        for kind, target in (("entailment", 195), ("inconsistency", 62)):
            yield Figure(
                suite, f"{kind}, of {total[kind]}", passed[kind], target if suite == "owl2rl" else None
            )


def answers(data: Path, folder: Path) -> Iterator[Figure]:
    lubm, output = conformance.unpacked(data, "lubm", folder), folder / "closure.nt"
    cost = kgweld("reason", lubm / "data", lubm / "univ-bench.ttl", "-o", output)
    yield Figure("lubm", "queries right, of 14", 14 - len(conformance.lubm_misses(lubm, output)), at_least=14)
    yield Figure("lubm", "seconds", cost.seconds)


def brick(data: Path, folder: Path) -> Iterator[Figure]:
    sources, output = sorted(conformance.unpacked(data, "brick", folder).glob("*.nt")), folder / "closure.nt"
    yield from costs("brick", "kgweld", fastest("-m", "kgweld", "reason", *sources, "-o", output), output)
    yield from costs(
        "brick", "reasonable", fastest("-c", REASONABLE, output, *map(as_turtle, sources)), output
    )


def brick_beside_owlrl(data: Path, folder: Path) -> Iterator[Figure]:
    import owlrl
    import rdflib

    from kgweld import Reasoner

    graph = rdflib.Graph()
    for path in sorted(conformance.unpacked(data, "brick", folder).glob("*.nt")):
        graph.parse(path)
    ours = conformance.telling(Reasoner(graph).triples.drop("inferred").rows())
    asserted = conformance.spelled(graph)
    start = time.perf_counter()
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    yield Figure("brick-owlrl", "owlrl seconds", time.perf_counter() - start)
    theirs = conformance.telling(conformance.spelled(graph))
    # The two spell some literals differently, and nothing is inferred of a literal here.
    ours, theirs = ({row for row in rows - asserted if row[2][0] != '"'} for rows in (ours, theirs))
    yield Figure("brick-owlrl", "inferred by both", len(ours & theirs))
    yield Figure("brick-owlrl", "inferred by one alone", len(ours ^ theirs), at_most=0)


def one_million(data: Path, folder: Path) -> Iterator[Figure]:
    case, source, output, rules = "lubm-1m", folder / "lubm.nt", folder / "closure.nt", folder / "rules.rls"
    write_copies(conformance.unpacked(data, "lubm", folder), source, 10)
    ours = fastest("-m", "kgweld", "reason", source, "-o", output)
    yield from costs(case, "kgweld", ours, output, gigabytes=1)
    rules.write_text(NEMO_RULES.replace("SOURCE", source.as_posix()))
    nemo = fastest("-c", NEMO, rules, folder)
    yield from costs(case, "Nemo", nemo, output)
    yield Figure(case, "times as fast as Nemo", nemo.seconds / ours.seconds, at_least=2)
    peer = python("-c", REASONABLE, output, as_turtle(source))
    yield from costs(case, "reasonable", peer, output)
    yield Figure(case, "times as fast as reasonable", peer.seconds / ours.seconds, at_least=5)


def ten_million(data: Path, folder: Path) -> Iterator[Figure]:
    source, output = folder / "lubm.nt", folder / "closure.nt"
    write_copies(conformance.unpacked(data, "lubm", folder), source, 100)
    yield from costs("lubm-10m", "kgweld", kgweld("reason", source, "-o", output), output)


def ten_million_beside_nemo(data: Path, folder: Path) -> Iterator[Figure]:
    yield from ten_million(data, folder)
    source, output, rules = folder / "lubm.nt", folder / "closure.nt", folder / "rules.rls"
    rules.write_text(NEMO_RULES.replace("SOURCE", source.as_posix()))
    yield from costs("lubm-10m", "Nemo", python("-c", NEMO, rules, folder), output)


def update(data: Path, folder: Path) -> Iterator[Figure]:
    """Add triples that were held out at random, then part of a new university; retract the first again."""
    source, held, new = (folder / name for name in ("lubm.nt", "held.nt", "new.nt"))
    lines = write_copies(conformance.unpacked(data, "lubm", folder), source, 99)
    new.write_text(renamed("".join(lines[:UPDATE_TRIPLES]), 100), encoding="utf-8")
    random.Random(0).shuffle(lines)
    held.write_text(renamed("".join(lines[:UPDATE_TRIPLES]), 99), encoding="utf-8")
    with source.open("a", encoding="utf-8") as file:
        file.write(renamed("".join(lines[UPDATE_TRIPLES:]), 99))
    times = json.loads(python("-c", UPDATE, source, held, new, held).output)
    for name, seconds in times.items():
        yield Figure("update-10m", f"{name}, seconds", seconds)
    yield Figure("update-10m", "closing over adding", times["close"] / times["add"], at_least=10)


CASES = {
    "suites": suites,
    "lubm": answers,
    "brick": brick,
    "brick-owlrl": brick_beside_owlrl,
    "lubm-1m": one_million,
    "lubm-10m": ten_million,
    "lubm-10m-nemo": ten_million_beside_nemo,
    "update-10m": update,
}

# These peers take minutes.
ON_REQUEST = ("brick-owlrl", "lubm-10m-nemo")


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for name, case in CASES.items():
        if name in only or not (only or name in ON_REQUEST):
            with tempfile.TemporaryDirectory() as folder:
                yield from case(data, Path(folder))
