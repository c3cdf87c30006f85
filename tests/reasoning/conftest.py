import random
from pathlib import Path

import pytest

from kgweld import Reasoner
from kgweld.graph.vocabulary import OWL, RDF, RDFS, XSD
from kgweld.reasoning.materialisation import retraction

E = "http://e/"
SPACES = {"": E, "rdf": RDF, "rdfs": RDFS, "owl": OWL}
HEAD = "".join(f"@prefix {prefix}: <{space}> . " for prefix, space in {**SPACES, "xsd": XSD}.items())


def term(text):
    if text[0] in '"_<':
        return text
    prefix, _, name = ("rdf:type" if text == "a" else text).rpartition(":")
    return f"<{SPACES[prefix]}{name}>"


def triples(text):
    """From "x a C; C rdfs:subClassOf D"."""
    return [tuple(map(term, part.split())) for part in text.split(";") if part.strip()]


class Maker:
    """Random axioms of every kind over a few names, so that they interact."""

    def __init__(self, seed, values):
        self.chance, self.count, self.values = random.Random(seed), 0, values

    def pick(self, letter):
        return f"{letter}{self.chance.randrange({'C': 6, 'p': 5, 'x': 12}[letter])}"

    def listed(self, head, letter):
        size = self.chance.choice([2, 2, 3] if letter != "p" or "Chain" in head else [1, 2])
        items = set() if "Chain" not in head else None
        while items is not None and len(items) < size:
            items.add(self.pick(letter))
        items = sorted(items) if items else [self.pick(letter) for _ in range(size)]
        cells = [f"l{self.count}-{index}" for index in range(size)]
        rests = [*cells[1:], "rdf:nil"]
        links = (f"{c} rdf:first {i}; {c} rdf:rest {r}" for c, i, r in zip(cells, items, rests, strict=True))
        return f"{head} {cells[0]}; {'; '.join(links)}"

    def axiom(self):
        self.count += 1
        c, d, p, q, x, y = map(self.pick, "CCppxx")
        r = f"r{self.count}"
        on = f"{r} owl:onProperty {p}; " + self.chance.choice(
            [f"{r} rdfs:subClassOf {d}", f"{d} rdfs:subClassOf {r}"]
        )
        one = f'"1"^^<{XSD}nonNegativeInteger>'
        kinds = ("Symmetric", "Transitive", "Functional", "InverseFunctional", "Asymmetric", "Irreflexive")
        return self.chance.choice(
            [
                *(
                    f"{c} {name} {d}"
                    for name in ("rdfs:subClassOf", "owl:equivalentClass", "owl:disjointWith")
                ),
                *(
                    f"{p} {name} {q}"
                    for name in ("rdfs:subPropertyOf", "owl:equivalentProperty", "owl:inverseOf")
                ),
                *(f"{p} rdfs:{name} {c}" for name in ("domain", "range")),
                *(f"{p} a owl:{kind}Property" for kind in kinds),
                *(f"{x} owl:{name} {y}" for name in ("sameAs", "differentFrom")),
                f"{c} a owl:Class; {p} a owl:ObjectProperty",
                f"{self.pick('C')} owl:sameAs {c}",
                *(f"{on}; {r} owl:{name}ValuesFrom {c}" for name in ("some", "all")),
                f"{on}; {r} owl:hasValue {x}",
                f"{on}; {r} owl:maxCardinality {one}",
                f"{on}; {r} owl:maxQualifiedCardinality {one}; {r} owl:onClass {c}",
                *(self.listed(f"{c} owl:{name}Of", "C") for name in ("intersection", "union")),
                self.listed(f"{c} owl:oneOf", "x"),
                self.listed(f"{p} owl:propertyChainAxiom", "p"),
                self.listed(f"{c} owl:hasKey", "p"),
            ]
        )

    def fact(self):
        c, p, x, y = map(self.pick, "Cpxx")
        facts = [f"{x} a {c}", f"{x} {p} {y}", f"{x} {p} {y}"]
        if self.values:
            facts.append(f'{x} {p} "{self.chance.choice(["1", "01", "2"])}"^^<{XSD}int>')
        return self.chance.choice(facts)


@pytest.fixture
def random_graph():
    def make(seed, *, values=False):
        maker = Maker(seed, values)
        parts = [*(maker.axiom() for _ in range(9)), *(maker.fact() for _ in range(18))]
        return list(dict.fromkeys(triples(";".join(parts))))

    return make


@pytest.fixture
def deleting(monkeypatch):
    """Retract from a small graph as from a large one, not by closing it again."""
    monkeypatch.setattr(retraction, "MIN_FACTS", 0)
    monkeypatch.setattr(retraction, "MAX_DELETED_SHARE", 1)


@pytest.fixture(name="triples")
def _triples():
    return triples


@pytest.fixture
def write(tmp_path):
    """Write Turtle or rules, with the usual prefixes on the first line."""

    def file(text, name="graph.ttl"):
        (tmp_path / name).write_text(HEAD + text, encoding="utf-8")
        return tmp_path / name

    return file


@pytest.fixture
def reasoner(write):
    def make(text, rules=None, **options):
        return Reasoner(write(text), rules=rules and write(rules, "rules.dl"), **options)

    return make


@pytest.fixture
def inferred(reasoner):
    return lambda *arguments, **options: {
        row[:3] for row in reasoner(*arguments, **options).triples.iter_rows() if row[3]
    }


@pytest.fixture
def conformance(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return pytest.importorskip("conformance")
