import random
from collections import Counter

import polars as pl
import pytest
import rdflib
import torch

import kgweld
from kgweld.subgraphs import gpsense
from kgweld.subgraphs.devices import Device
from kgweld.subgraphs.edges import Edges

DEVICES = [Device(), Device(torch, "cuda" if torch.cuda.is_available() else "cpu")]


def by_trying_all(triples, patterns):
    found = [{}]
    for pattern in patterns:
        grown = []
        for row in found:
            for triple in triples:
                new = dict(row)
                ends = [
                    new.setdefault(node, id) if isinstance(node, str) else node
                    for node, id in zip(pattern, triple, strict=True)
                ]
                grown += [new] if tuple(ends) == triple else []
        found = grown
    return Counter(tuple(sorted(row.items())) for row in found)


@pytest.mark.parametrize("device", DEVICES, ids=["numpy", "torch"])
@pytest.mark.parametrize("terms", [12, 100_000], ids=["bitmaps", "sorting"])
def test_random_patterns_match_as_trying_every_triple_does(device, terms):
    draw, sizes = random.Random(0), Counter()
    for _ in range(6):
        triples = [(draw.randrange(10), draw.randrange(3), draw.randrange(10)) for _ in range(90)]
        edges = Edges(pl.DataFrame(triples, orient="row").cast(pl.Int32), device)
        for _ in range(30):
            ends, predicates = [*"abcabc", 1, 4, 11], [0, 1, 2, 0, 1, 2, "p", "a"]
            patterns = [tuple(map(draw.choice, (ends, predicates, ends))) for _ in range(draw.randrange(4))]
            count, table = gpsense.solutions(edges, patterns, terms)
            columns = {name: device.fetch(ids).tolist() for name, ids in sorted(table.items())}
            rows = Counter(tuple((name, ids[row]) for name, ids in columns.items()) for row in range(count))
            assert rows == by_trying_all(set(triples), patterns), patterns
            sizes[min(count, 2)] += 1
    assert min(sizes[0], sizes[1], sizes[2]) > 10


def test_patterns_that_share_three_variables_agree_on_all():
    edges = Edges(
        pl.DataFrame([(1, 0, 2), (2, 0, 1), (1, 0, 3), (3, 4, 1), (3, 0, 2), (2, 0, 3)], orient="row").cast(
            pl.Int32
        ),
        Device(),
    )
    assert gpsense.solutions(edges, [("a", "p", "b"), ("b", "p", "a")], 5)[0] == 4


def test_a_join_past_the_limit_is_refused_before_it_is_made():
    chain = pl.select(s=pl.int_range(20_000), p=0, o=pl.int_range(20_000) + 1).cast(pl.Int32)
    with pytest.raises(kgweld.InputError, match="400,000,000 rows"):
        gpsense.solutions(Edges(chain, Device()), [("a", 0, "b"), ("c", 0, "d")], 20_001)


GRAPH = """@prefix : <http://example.org/a#> .
:ann a :Person ; :name "Ann # ?x", "Anne"@fr ; :age 7 ; :knows :bob, [ :name "a\\tb" ] .
:bob a :Person ; :name 'Bob "B"' ; :age 41 ; :knows :ann, :bob ; :likes ( :ann :bob ) .
"""
QUERIES = [
    "SELECT ?a ?b WHERE { ?a :knows ?b . ?b :knows ?a }",
    "select * { ?b a :Person ; :name ?a . } # who",
    'SELECT $x{$x :name "Ann # ?x"; :age 7}',
    "SELECT ?n { :ann :knows [ :name ?n ] }",
    "SELECT DISTINCT ?x { ?x :knows ?y # and whom?\n}",
    "SELECT ?x { ?x :knows ?y }",
    "SELECT ?p ?none { ?x ?p 'Anne'@FR }",
    "SELECT ?y { ?x :likes ( ?y :bob ) }",
    "SELECT ?x { ?x :unheard-of ?y }",
    "SELECT ?x ?n { ?x :age ?n }",
]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    file = tmp_path_factory.mktemp("people") / "people.ttl"
    file.write_text(GRAPH)
    return kgweld.Querier(file, method="gpsense")


def declared(text):
    return f"PREFIX : <http://example.org/a#>\n{text}"


@pytest.mark.parametrize("text", QUERIES)
def test_answers_are_rdflibs(people, text, tmp_path):
    people.query(declared(text), tmp_path / "answer.json")
    with (tmp_path / "answer.json").open("rb") as file:
        ours = rdflib.query.Result.parse(file, "json")
    theirs = rdflib.Graph().parse(data=GRAPH).query(declared(text))
    assert sorted(ours.vars) == sorted(theirs.vars)
    assert Counter(frozenset(row.items()) for row in ours.bindings) == Counter(
        frozenset(row.items()) for row in theirs.bindings
    )


def test_ask_and_limit(people):
    assert people.query(declared("ASK { :ann :knows :bob }"))
    assert not people.query(declared("ASK { :ann :knows :ann }"))
    assert people.query(declared("SELECT ?n { ?x :age ?n } LIMIT 1")).rows["n"].to_list() in ([7], [41])


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?x { ?x :age ?n FILTER(?n > 9) }",
        "SELECT ?x { ?x :knows+ ?y }",
        "SELECT ?x { { ?x :age 7 } UNION { ?x :age 41 } }",
        "SELECT ?x { ?x :age ?n } ORDER BY ?n",
        "SELECT ?x { ?x :age ?n } VALUES ?n { 7 }",
        "SELECT ?x FROM :other { ?x :age ?n }",
        "SELECT (COUNT(*) AS ?n) { ?x :age ?y }",
        "CONSTRUCT WHERE { ?x :age ?n }",
    ],
)
def test_more_than_a_pattern_is_refused(people, text):
    with pytest.raises(kgweld.InputError, match="more than the method gpsense answers"):
        people.query(declared(text))


def test_a_row_and_a_graph_that_names_it_meet(tmp_path):
    (tmp_path / "peaks.csv").write_text("id,name\n1,Eiger\n2,Dom\n")
    sources = [tmp_path / "peaks.csv"]
    row = kgweld.query(sources, "SELECT ?x { ?x peaks:name 'Dom' }").rows.item()
    (tmp_path / "notes.nt").write_text(f'<{row}> <urn:x:height> "4545" .\n')
    text = "SELECT ?name { ?x peaks:name ?name ; <urn:x:height> ?height }"
    assert kgweld.query([*sources, tmp_path / "notes.nt"], text, method="gpsense").rows.item() == "Dom"
