import pytest

from kgweld.errors import InputError
from kgweld.graph.vocabulary import LABEL, OWL, RDFS

ZOO = "http://purl.obolibrary.org/obo/ZOO_"
OBO = """format-version: 1.2
ontology: zoo

[Term]
id: ZOO:1
name: animal

[Term]
id: ZOO:2
name: chien & café
is_a: ZOO:1 ! animal"""
OWL_XML = f"""<?xml version="1.0"?>
<!DOCTYPE Ontology [<!ENTITY zoo '{ZOO}'>]>
<Ontology xmlns="{OWL}" ontologyIRI="http://zoo.example/">
  <SubClassOf><Class IRI="&zoo;2"/><Class IRI="&zoo;1"/></SubClassOf>
  <AnnotationAssertion>
    <AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>&zoo;2</IRI><Literal>chien &amp; café</Literal>
  </AnnotationAssertion>
</Ontology>"""
DRAFT = f"""<Ontology xmlns="http://www.w3.org/2006/12/owl2-xml#" URI="http://zoo.example/">
  <SubClassOf><OWLClass URI="{ZOO}2"/><OWLClass URI="{ZOO}1"/></SubClassOf>
  <EntityAnnotation>
    <OWLClass URI="{ZOO}2"/>
    <Annotation annotationURI="{LABEL}"><Constant>chien &amp; café</Constant></Annotation>
  </EntityAnnotation>
</Ontology>"""
FUNCTIONAL = f"""Ontology(<http://zoo.example/>
  SubClassOf(<{ZOO}2> <{ZOO}1>)
  AnnotationAssertion(<{LABEL}> <{ZOO}2> "chien & café"))"""
MANCHESTER = f"""Ontology: <http://zoo.example/>
Class: <{ZOO}2>
  Annotations: <{LABEL}> "chien & café"
  SubClassOf: <{ZOO}1>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text", "syntax"),
    [
        ("zoo.obo", OBO, "obo"),
        ("zoo.txt", OBO, "obo"),
        ("zoo.owx", OWL_XML, "owlxml"),
        ("zoo.owl", DRAFT, "owlxml"),
        ("zoo.owl", FUNCTIONAL, "owlfunctional"),
        ("zoo.owl", MANCHESTER, "manchester"),
    ],
)
def test_each_syntax_gives_the_same_statements(read, name, text, syntax, encoding):
    result = read(name, text.replace("\n", "\r\n").encode(encoding))
    assert result.files[0].format == syntax
    assert result.facts >= {(f"{ZOO}2", RDFS + "subClassOf", f">{ZOO}1"), (f"{ZOO}2", LABEL, "chien & café")}


@pytest.mark.parametrize(
    ("name", "text", "message", "line"),
    [
        ("zoo.obo", OBO.replace("name: animal", "name animal"), "not valid obo", 6),
        ("zoo.owx", OWL_XML.replace("</SubClassOf>", ""), "not well-formed", 8),
        ("zoo.owx", OWL_XML.replace("SubClassOf", "KindOf"), "not valid owlxml", None),
        ("zoo.owx", OWL_XML.replace(f"'{ZOO}'", "SYSTEM 'zoo.ent'"), "XML|outside", 4),
        ("zoo.owx", f'<Ontology xmlns="{OWL}">' + "<ObjectComplementOf>" * 9999, "nested", 1),
        ("zoo.ofn", "Ontology(SubClassOf(<a:a> " + "ObjectComplementOf(" * 9999, "nested", None),
    ],
    ids=range(6),
)
def test_a_broken_file_is_refused(read, name, text, message, line):
    with pytest.raises(InputError, match=message) as caught:
        read(name, text)
    assert caught.value.line == line
