"""The standard suites of reasoning, the LUBM answers, and comparing with a peer. The tests run these too."""

import csv
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox

from kgweld import Reasoner
from kgweld.graph.vocabulary import OWL, RDF, RDFS, XSD

MANIFEST = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT ?name ?kind ?premise ?conclusion {
  [] mf:entries/rdf:rest*/rdf:first [ mf:name ?name ; a ?kind ; mf:action ?premise ; mf:result ?conclusion ]
} ORDER BY ?name"""
REFLEXIVE = ("sameAs>", "subClassOf>", "subPropertyOf>", "equivalentClass>", "equivalentProperty>")


@dataclass(frozen=True)
class Case:
    """A premise that entails a conclusion or, without one, is inconsistent. A negative case does not."""

    name: str
    profile: str
    premise: Path
    conclusion: Path | None
    is_positive: bool = True

    def passes(self) -> bool:
        premise = triples_of(self.premise)
        if self.conclusion is None:
            return Reasoner(premise, profile=self.profile, axioms=True).consistent != self.is_positive
        return entails(premise, triples_of(self.conclusion), self.profile) == self.is_positive


def triples_of(path: Path) -> list[tuple[str, ...]]:
    return [tuple(map(str, quad.triple)) for quad in ox.parse(path=path, format=ox.RdfFormat.TURTLE)]


def entails(premise: list[tuple[str, ...]], conclusion: list[tuple[str, ...]], profile: str) -> bool:
    """A contradiction would entail anything, so it counts as a failure."""
    # Only a rule can match a blank node, or a literal by its value.
    is_open = any(term[0] in '_"' for triple in conclusion for term in triple)
    patterns = [" ".join("?" + t[2:] if t[0] == "_" else t for t in triple) for triple in conclusion]
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "conclusion.dl")
        rules.write_text(f"<urn:x:it> a <urn:x:Entailed> :- {', '.join(patterns)} .", encoding="utf-8")
        reasoner = Reasoner(premise, profile=profile, axioms=True, rules=rules if is_open else None)
    wanted = [("<urn:x:it>", "a", "<urn:x:Entailed>")] if is_open else conclusion
    return reasoner.consistent and all(triple in reasoner for triple in wanted)


def telling(rows: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Without what a peer says of the standard vocabulary, or of anything at all."""
    standard = tuple(f"<{space}" for space in (RDF, RDFS, OWL, XSD))
    return {
        (s, p, o)
        for s, p, o in rows
        if not s.startswith(('"', *standard))
        and o != f"<{OWL}Thing>"
        and not (s == o and p.endswith(REFLEXIVE))
    }


def spelled(rows: Iterable[tuple]) -> set[tuple[str, ...]]:
    return {tuple(term.n3() for term in row) for row in rows}


def unpacked(data: Path, name: str, folder: Path) -> Path:
    with tarfile.open(data / "reason" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        return folder / archive.getnames()[0]


def schneider_mainzer(root: Path, suite: str) -> Iterator[Case]:
    for folder in sorted((root / suite).iterdir()):
        (premise,) = [*folder.glob("*.premisegraph.ttl"), *folder.glob("*.graph.ttl")]
        conclusion = next(folder.glob("*.conclusiongraph.ttl"), None)
        yield Case(folder.name, "rdfs" if suite == "rdfs" else "owl-rl", premise, conclusion)


def w3c(root: Path) -> Iterator[Case]:
    folder, store, base = root / "rdf-mt", ox.Store(), "urn:suite:/"
    store.load(path=folder / "manifest.ttl", base_iri=base)
    for name, kind, *graphs in store.query(MANIFEST):
        premise, conclusion = (
            folder / graph.value.removeprefix(base) if isinstance(graph, ox.NamedNode) else None
            for graph in graphs
        )
        yield Case(name.value, "rdfs", premise, conclusion, "Positive" in kind.value)


def lubm_misses(lubm: Path, closure: Path) -> list[int]:
    """The queries whose rows over a closure are not exactly the reference answers."""
    store = ox.Store()
    store.bulk_load(path=closure)
    misses = []
    for number in range(1, 15):
        solutions = store.query((lubm / "queries" / f"q{number}.rq").read_text())
        header, *rows = csv.reader((lubm / "answers" / f"answers_query{number}.csv").read_text().splitlines())
        rows = [] if header in ([], ["NO ANSWERS."]) else rows
        found = [[solution[name].value for name in header] for solution in solutions]
        if sorted(found) != sorted(filter(None, rows)):
            misses.append(number)
    return misses
