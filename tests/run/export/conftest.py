import pytest

import kgweld

TEXTS = {
    "formula": '=HYPERLINK("http://x.example", "a")',
    "markup": "<r><t>x</t></r>",
    "closing": "a ]]> &amp; </data>",
    "lines": 'one\r\ntwo "quoted" \\" \\',
    "control": "a\x01b\x1bc",
    "script": "珠穆朗玛峰 جبل 😀",
    "typed": 'x"^^<http://www.w3.org/2001/XMLSchema#integer>',
}


def quoted(text):
    return '"' + "".join(f"\\u{ord(c):04x}" if c in '"\\' or c < " " else c for c in text) + '"'


@pytest.fixture(scope="session")
def texts():
    return TEXTS


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """A run with every kind of term and text: RDF with an ontology, and a property graph."""
    folder = tmp_path_factory.mktemp("odd")
    (folder / "net").mkdir()
    files = {
        "atlas.ttl": f"""
            @prefix : <http://x.example/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
            @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
            @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
            :Peak rdfs:subClassOf :Place, [ a owl:Restriction ; owl:onProperty :near ] .
            :k2 a :Peak, :Landmark ; rdfs:label "K2"@en, "乔戈里峰"@zh ; :tag "a;b"@en, "c"@en ;
                :count "007"^^xsd:integer ;
                :share 0.25 ; :open true ; :first "1954-07-31"^^xsd:date ; :records "taken" ;
                :near :camp, [ :note "unnamed" ] ;
                :huge 12345678901234567890123 ;
                {" ; ".join(f":{name} {quoted(text)}@en" for name, text in TEXTS.items())} .
            :camp rdfs:label "Camp"@en ; :see <rdf:odd>, <http://x.example/a/b(c).> ; owl:sameAs :base .
        """,
        "net/nodes.csv": 'id,name,code,"size: (kg)"\nn1,Ada,004,12.5\nn2,Bo,017,3\n',
        "net/edges.csv": "source,target,label,since\nn1,n2,knows,1999\nn1,n2,knows,2005\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return kgweld.fuse([folder / "atlas.ttl", folder / "net"], folder / "run", infer=True)


@pytest.fixture
def export(tmp_path):
    """Exports a run from its folder, and gives the output."""

    def export(run, name, **options):
        return kgweld.export(run.output, tmp_path / name, **options).output

    return export


@pytest.fixture
def entity():
    return lambda run, record: run.clusters.filter(id=record)["entity"].item()


@pytest.fixture
def small_batches(monkeypatch):
    """Batches end in the middle of an entity, as they do in a large run."""
    for name, size in {
        "finished.BLOCK_BYTES": 4000,
        "provenance.BATCH": 45,
        "elements.MOST_KEPT": 20,
        "property_graph.BATCH_ENTITIES": 7,
    }.items():
        monkeypatch.setattr(f"kgweld.run.export.{name}", size)
