"""The W3C RDF 1.1 syntax suites, and published files that strict parsers refuse."""

import tarfile

import polars as pl
import pyoxigraph as ox
import pytest

from kgweld.errors import InputError
from kgweld.formats import ReadOptions, read_sources
from kgweld.graph import Kind

SUITES = {
    "rdf-n-triples": "ntriples",
    "rdf-n-quads": "nquads",
    "rdf-turtle": "turtle",
    "rdf-trig": "trig",
    "rdf-xml": "rdfxml",
}
BASE = "https://w3c.github.io/rdf-tests/rdf/rdf11/"
CASES = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT ?type ?action ?result {
  ?manifest mf:entries/rdf:rest*/rdf:first ?case .
  ?case a ?type ; mf:action ?action OPTIONAL { ?case mf:result ?result }
}
"""
# pyoxigraph writes every namespace in scope into an XML literal, and the canonical form only those used.
EXCLUDED = {"rdf-xml/xml-canon/test001.rdf", "rdf-xml/xml-canon/test002.rdf"}


def unpacked(data, name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    with tarfile.open(data / "formats" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def suites(data, tmp_path_factory):
    return unpacked(data, "w3c-rdf-syntax", tmp_path_factory)


@pytest.fixture(scope="module")
def awkward(data, tmp_path_factory):
    return unpacked(data, "awkward-rdf", tmp_path_factory)


def canonical(quads):
    dataset = ox.Dataset(quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def quads_of(graph):
    def term(kind, text, datatype, language):
        if kind == Kind.LITERAL:
            return ox.Literal(text, language=language, datatype=datatype and ox.NamedNode(datatype))
        return ox.BlankNode(text) if kind == Kind.BLANK else ox.NamedNode(text)

    terms = [term(*row) for row in graph.terms.rows()]
    rows = graph.statements.select(pl.col("subject", "predicate", "object", "graph")).rows()
    return [ox.Quad(*(terms[number] for number in row if number is not None)) for row in rows]


def passes(kind, action, result, options):
    try:
        quads = quads_of(read_sources({"s": action}, {"s": options}))
    except InputError as error:
        # A document without statements is valid, and as a source it is an error all the same.
        if error.problem not in ("has no records.", "is empty."):
            return "Negative" in kind
        quads = []
    if result:
        return canonical(quads) == canonical(ox.parse(path=result))
    return "Negative" not in kind


@pytest.mark.parametrize("suite", SUITES)
def test_w3c_syntax_suite(suites, suite):
    base = f"{BASE}{suite}/"
    manifest = ox.Store()
    manifest.load(path=suites / suite / "manifest.ttl", base_iri=base)
    cases = list(manifest.query(CASES))
    failed = set()
    for kind, action, result in cases:
        paths = [node and suites / suite / node.value.removeprefix(base) for node in (action, result)]
        if not passes(kind.value, *paths, ReadOptions(format=SUITES[suite], base=action.value)):
            failed.add(action.value.removeprefix(BASE))
    assert len(cases) > 60
    assert failed == {name for name in EXCLUDED if name.startswith(suite + "/")}


@pytest.mark.parametrize(
    "name", ["BnF-2.owl", "BnF-3.owl", "Tbox2.nt", "restaurant1.rdf", "single-quoted-entities.rdf"]
)
def test_awkward_files_give_what_rdflib_gives(awkward, name):
    import rdflib

    expected = rdflib.Graph().parse(awkward / name, format="turtle" if name.endswith(".nt") else "xml")
    assert len(set(quads_of(read_sources([awkward / name])))) == len(expected)


def test_the_draft_of_owl_xml_is_read(awkward):
    found = [str(quad) for quad in quads_of(read_sources([awkward / "ontology_restaurant1.owl"]))]
    assert sum("#domain" in quad for quad in found) == 6
    assert any("#City" in quad and "The class of cities" in quad for quad in found)
