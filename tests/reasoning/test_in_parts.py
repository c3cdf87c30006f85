"""An engine that works in parts gives the closure, the contradictions and the proofs of the whole."""

import os

import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld.engines.spilling import SpillingEngine
from kgweld.reasoning.distributed import closure

SEEDS = range(int(os.environ.get("KGWELD_SEEDS", "2")))
RULES = ":near(?x, ?y) :- ?x :p0 ?v, ?y :p0 ?v, ?x != ?y . ?x a :C0 :- ?x :p1 ?n, ?n > 1 ."
BLANKS = (
    '_:a <http://e/p0> <http://e/x1> .\n<http://e/x2> <http://e/p1> _:b .\n_:b <http://e/p2> "é\\n"@en .\n'
)


@pytest.fixture
def engine(tmp_path_factory):
    return SpillingEngine(tmp_path_factory.mktemp("scratch"), 1 << 30, part_rows=60, small_rows=15)


def written(folder, sources, **options):
    summary = kgweld.reason(sources, folder / "closure.nt", **options).summary().splitlines()[0]
    return summary, {file.name: file.read_text("utf-8") for file in folder.iterdir()}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_ontologies_give_the_same_files(engine, random_graph, write, tmp_path, seed):
    path = tmp_path / "graph.nt"
    lines = (" ".join(triple) + " .\n" for triple in random_graph(seed, values=True))
    path.write_text(BLANKS + "".join(lines), "utf-8")
    options = {"rules": write(RULES, "rules.dl"), "inferred_only": True} if seed % 2 else {}
    whole = written(tmp_path / "whole", [path], **options)
    assert written(tmp_path / "parts", [path], engine=engine, **options) == whole


def test_a_row_is_the_iri_that_another_source_uses_for_it(engine, write, tmp_path):
    (tmp_path / "people.csv").write_text("id,age\n" + "".join(f"p{n},{n}\n" for n in range(30)))
    row = kgweld.reason(tmp_path / "people.csv").triples.row(0)
    axioms = write(f"{row[0]} owl:sameAs :ann . {row[1]} rdfs:domain :Person; rdfs:range xsd:int .")
    whole, parts = (kgweld.reason([tmp_path / "people.csv", axioms], engine=e) for e in ("local", engine))
    assert_frame_equal(parts.triples, whole.triples)
    assert parts.triples.filter(subject="<http://e/ann>", predicate=row[1]).height == 1
    assert_frame_equal(parts.contradictions, whole.contradictions)


def test_all_contradictions_are_counted_and_the_first_are_proved(engine, triples, tmp_path, monkeypatch):
    monkeypatch.setattr(closure, "MOST_PROVED", 3)
    given = triples("p a owl:AsymmetricProperty;" + "".join(f"x{n} p y{n}; y{n} p x{n};" for n in range(40)))
    found = kgweld.reason(given, tmp_path / "closure.nt", engine=engine)
    assert (found.contradiction_count, found.contradictions.height, found.consistent) == (40, 3, False)
    proofs = (tmp_path / "closure.contradictions.txt").read_text()
    assert proofs.count("Contradiction:") == 3
    assert "37 more" in proofs
    kgweld.reason(given[1:], tmp_path / "closure.nt", engine=engine)
    assert list(tmp_path.iterdir()) == [tmp_path / "closure.nt"]


def test_the_limit_holds(engine, triples):
    chain = triples("p a owl:TransitiveProperty;" + "".join(f"x{n} p x{n + 1};" for n in range(50)))
    with pytest.raises(kgweld.InputError, match="limit of 700 facts"):
        kgweld.reason(chain, engine=engine, limit=700)


def test_time_and_space_are_refused():
    with pytest.raises(kgweld.UsageError, match="only whole"):
        kgweld.reason([], profile="allen", engine="spark")
