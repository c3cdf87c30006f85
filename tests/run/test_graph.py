"""What the fused graph keeps, read back by other libraries."""

import csv
import tomllib

import polars as pl
import pyoxigraph
import pytest
import rdflib
from rdflib import OWL, RDF, XSD, Literal
from rdflib.compare import isomorphic

import kgweld

X = rdflib.Namespace("http://x.example/")
HOSTILE = [
    '<script>alert("x")</script>',
    "</bdi></td><img src=x onerror=alert(1)>",
    "=HYPERLINK(A1)",
    "+SUM(A1)",
    "@cmd",
    "-2+3+cmd",
    'end" . <http://x.example/s> <http://x.example/p> "injected',
    "back\\slash\nnew line\u2028and\x85more\x1b[31m",
    "{{ 7 * 7 }}",
]


def fused_graph(sources, folder, **options):
    result = kgweld.fuse(sources, folder / "run", **options)
    graph = rdflib.Graph().parse(folder / "run" / "graph.nt")
    assert len(graph) == len(list(pyoxigraph.parse(path=folder / "run" / "graph.nt")))
    return result, graph


def entity(graph, original):
    return graph.value(predicate=OWL.sameAs, object=rdflib.URIRef(original))


def test_an_ontology_passes_through_unchanged(write, tmp_path):
    ontology = write(
        "onto.ttl",
        """:Boat a owl:Class ; rdfs:label "unknown", "boat, ship"@en ; owl:unionOf (:Raft :Canoe) ;
            rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :hull ; owl:cardinality 1 ] .
        :Raft a owl:Class . :Canoe a owl:Class . :hull a owl:ObjectProperty ; rdfs:domain :Boat .""",
    )
    _, graph = fused_graph([ontology], tmp_path)
    assert isomorphic(graph, rdflib.Graph().parse(ontology))


def test_literals_keep_their_form_and_languages_do_not_conflict(write, tmp_path):
    a = write(
        "a.trig",
        ':g { :oslo :name "Oslo"@nb, "Osló"@is ; :code "007"^^xsd:integer ; :near [ :name "fjord" ] }',
    )
    b = write("b.ttl", ':oslo :name "Oslo"@en ; a :City ; owl:sameAs :christiania . :christiania a :City .')
    result, graph = fused_graph([a, b], tmp_path)
    oslo = entity(graph, X.oslo)
    assert set(graph.objects(oslo, X.name)) == {
        Literal("Oslo", "nb"),
        Literal("Osló", "is"),
        Literal("Oslo", "en"),
    }
    assert set(graph.objects(oslo, OWL.sameAs)) == {X.oslo, X.christiania}
    assert list(graph.objects(oslo, RDF.type)) == [X.City]
    assert isinstance(graph.value(oslo, X.near), rdflib.BNode)
    assert f'"007"^^<{XSD.integer}>' in (result.output / "graph.nt").read_text("utf-8")
    code = result.facts.filter(source_value="007").select("datatype", "graph")
    assert code.row(0) == (str(XSD.integer), str(X.g))


def test_a_tables_cells_are_typed_and_its_lists_split(write, tmp_path):
    rows = [
        f"{n:03};{n},5;{n + 12}.02.2020;{'yes' if n % 2 else 'no'};red|{colour}"
        for n, colour in enumerate(["blue", "green", "grey"] * 3, 1)
    ]
    text = "\n".join(["code;mass;day;open;colours", *rows, "010;n/a;;;"])
    result, graph = fused_graph([write("t.csv", text)], tmp_path, base_iri="urn:x:kg")
    values = {
        str(p).rpartition("/")[2]: set(graph.objects(s, p))
        for s in [entity(graph, "urn:x:kg/t/004")]
        for p in graph.predicates(s)
    }
    assert values["code"] == {Literal("004")}
    assert values["mass"] == {Literal("4.5", datatype=XSD.decimal)}
    assert values["day"] == {Literal("2020-02-16", datatype=XSD.date)}
    assert values["open"] == {Literal(False)}
    assert values["colours"] == {Literal("red"), Literal("blue")}
    assert result.facts.filter(id="004", source_value="red|blue").select("item", "value").rows() == [
        (1, "red"),
        (2, "blue"),
    ]
    assert result.facts.filter(source_value="n/a").select("status", "kind").row(0) == (
        "rejected",
        "placeholder",
    )
    assert Literal("n/a") not in set(graph.objects())


def test_an_rdf_literal_is_not_split_for_its_own_sake(write, tmp_path):
    lists = [f"red|{colour}" for colour in ["blue", "green", "grey"] * 3]
    source = write("a.ttl", "".join(f':kite{n} :colours "{text}" .\n' for n, text in enumerate(lists)))
    result, graph = fused_graph([source], tmp_path)
    assert 'separator = "|"' in result.config
    assert set(graph.objects(predicate=X.colours)) == set(map(Literal, lists))


def test_edges_join_fused_entities_and_keep_their_attributes(write, tmp_path):
    write("ferries/nodes.csv", "~id,~label,name\n1,port,Aldmouth\n2,port,Brinehaven\n3,port,Corrow\n")
    write(
        "ferries/edges.csv", "~id,~from,~to,~label,hours:int\n7,1,2,ferry,3\n8,1,2,ferry,5\n9,2,3,ferry,4\n"
    )
    ports = write("ports.ttl", ':ald :title "Aldmouth" . :bri :title "Brinehaven" .')
    seeds = pl.DataFrame(
        {
            "left_source": "ferries",
            "left_id": ["1", "2"],
            "right_source": "ports",
            "right_id": [str(X.ald), str(X.bri)],
        }
    )
    _, graph = fused_graph([tmp_path / "ferries", ports], tmp_path, seeds=seeds)
    query = """SELECT ?hours { ?from owl:sameAs x:ald ; ?ferry ?to . ?to owl:sameAs x:bri .
        ?edge rdf:subject ?from ; rdf:predicate ?ferry ; rdf:object ?to ; ?p ?hours .
        FILTER isNumeric(?hours) }"""
    assert sorted(
        row.hours.toPython() for row in graph.query(query, initNs={"x": X, "owl": OWL, "rdf": RDF})
    ) == [3, 5]


def test_an_inverse_property_is_turned_round(write, tmp_path):
    a, b = write("a.ttl", ":mill :in :vale ."), write("b.ttl", ":vale :has :mill, :barn .")
    config = write(
        "k.toml", '[[mappings]]\nterms = [{source="a", term="in"}, {source="b", term="has", inverse=true}]'
    )
    result, graph = fused_graph([a, b], tmp_path, config=config)
    assert set(graph.subject_objects(X["in"])) == {
        (entity(graph, part), entity(graph, X.vale)) for part in (X.mill, X.barn)
    }
    assert result.facts.filter(source="b")["id"].to_list() == [str(X.vale)] * 2


RESTRICTION = "rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :flag ; owl:maxCardinality 1 ] ."


@pytest.mark.parametrize(
    ("axioms", "flags"),
    [
        ("", 2),
        (":flag a owl:FunctionalProperty .", 1),
        (f":Ship {RESTRICTION}", 1),
        (f":Ship rdfs:subClassOf :Craft . :Craft {RESTRICTION}", 1),
        (f":flag rdfs:domain :Craft . :Craft {RESTRICTION}", 1),
        (f":Yacht {RESTRICTION}", 2),
    ],
)
def test_an_ontology_overrules_the_learned_number_of_values(write, axioms, flags):
    ships = "".join(f':ship{n} a :Ship ; :flag "red {n}", "blue {n * n}" .\n' for n in range(8))
    result = kgweld.fuse([write("a.ttl", ships), write("b.ttl", ships + axioms)])
    assert result.facts.filter("chosen", id=str(X.ship3), property=str(X.flag)).height == flags


def test_a_minimum_cardinality_keeps_rival_values(write):
    axiom = ":Ship rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :flag ; owl:minCardinality 2 ] ."
    a, b = write("a.ttl", ':ship :flag "red" .'), write("b.ttl", ':ship :flag "blue" .')
    for sources, flags in ([a, b], 1), ([a, b, write("c.ttl", axiom)], 2):
        assert kgweld.fuse(sources).facts.filter("chosen", property=str(X.flag)).height == flags


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Markup and formulas as ids, names, values, headers and source names, in conflicts and in doubt."""
    headers = ["id", "=name<i>", "<u>note</u>", "change"]
    a = pl.DataFrame([(text, text, text, "-1.5") for text in HOSTILE], headers, orient="row")
    b = a.with_columns(pl.col(headers[2]).shift(1, fill_value="=other()"))
    seeds = pl.DataFrame(
        {"left_source": "<b>a", "left_id": HOSTILE, "right_source": "=b", "right_id": HOSTILE}
    )
    folder = tmp_path_factory.mktemp("hostile")
    config = folder / "k.toml"
    config.write_text(
        '[[mappings]]\nterms = [{source="<b>a", term="<u>note</u>"}, {source="=b", term="<u>note</u>"}]'
    )
    return fused_graph({"<b>a": a, "=b": b}, folder, seeds=seeds, config=config)


def test_text_stays_text_in_rdf(hostile):
    _, graph = hostile
    assert {str(value) for value in graph.objects() if isinstance(value, Literal)} >= set(HOSTILE)
    assert X.s not in set(graph.subjects())


def test_text_stays_text_in_spreadsheets_and_exact_in_clusters(hostile):
    result, _ = hostile

    def cells(name):
        with (result.output / name).open(encoding="utf-8", newline="") as file:
            return {cell for row in csv.reader(file) for cell in row}

    for name in "entities.csv", "conflicts.csv":
        assert "'=HYPERLINK(A1)" in cells(name)
        assert {cell for cell in cells(name) if cell.startswith(tuple("=+-@\t\r"))} <= {"-1.5"}
    assert "-1.5" in cells("entities.csv")
    assert cells("clusters.csv") >= {*HOSTILE, "=b"}


def test_text_stays_text_in_the_report_and_the_config(hostile):
    result, _ = hostile
    page = (result.output / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "{{ 7 * 7 }}" in page
    for markup in "<script", "<img", "<u>", "<b>a", "=name<i>":
        assert markup not in page
    assert tomllib.loads(result.config)["sources"]["=b"]["values"]["<u>note</u>"]


def test_what_stands_outside_the_records_is_kept(write, tmp_path):
    people = ",".join(f'{{"id": {number}, "name": "P{number}"}}' for number in range(30))
    text = f'{{"draft": false, "offices": [{{"city": "Oslo"}}, {{"city": "Rome"}}], "people": [{people}]}}'
    source = write("staff.json", text)
    run = kgweld.fuse([source], tmp_path / "out")
    assert run.clusters.height == 30
    about = run.facts.filter("chosen", entity="https://example.org/kgweld/staff/file/staff")
    assert sorted(about["source_property", "value"].rows()) == [
        ("document.draft", "false"),
        ("document.offices.city", "Oslo"),
        ("document.offices.city", "Rome"),
    ]
    assert '"Rome"' in (tmp_path / "out" / "graph.nt").read_text()
    assert kgweld.fuse([source], config=tmp_path / "out" / "kgweld.toml").facts.equals(run.facts)


def test_a_converted_number_does_not_pass_for_the_more_precise(write):
    weights = {f"Crate {name}": 60 + 3.5 * place for place, name in enumerate("ABCDEFGHIJ")}
    sources = [
        write(
            f"{unit}.csv",
            f"name,weight_{unit}\n" + "".join(f"{n},{w * by:.1f}\n" for n, w in weights.items()),
        )
        for unit, by in (("kg", 1), ("lb", 2.20462))
    ]
    seeds = write(
        "seeds.csv",
        "left_source,left_id,right_source,right_id\n" + "".join(f"kg,{n},lb,{n}\n" for n in weights),
    )
    entities = kgweld.fuse(sources, seeds=seeds).entities
    assert list(map(float, entities["weight_kg"])) == list(weights.values())
