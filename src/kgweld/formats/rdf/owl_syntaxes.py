"""OWL/XML, OBO, and OWL's functional and Manchester syntaxes, which horned-owl turns into RDF."""

import re
from itertools import accumulate
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring

from kgweld.formats.files import File, unix_lines
from kgweld.formats.nested.xml_text import new_parser, parse_xml, xml_text
from kgweld.graph.vocabulary import OWL, RDF, RDFS, XSD

# Format -> horned-owl's name for it.
OWL_SYNTAXES: dict[str, Literal["owx", "obo", "ofn", "omn"]] = {
    "owlxml": "owx",
    "obo": "obo",
    "owlfunctional": "ofn",
    "manchester": "omn",
}
# horned-owl sets no limit of its own, and would overflow its stack.
MAX_DEPTH = 200
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep."
_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
# The draft of OWL/XML that Protégé 4.0 wrote.
_DRAFT_TAGS = {
    "OWLClass": "Class",
    "Individual": "NamedIndividual",
    "Constant": "Literal",
    "Imports": "Import",
}
_DRAFT_ATTRIBUTES = {"URI": "IRI", "datatypeURI": "datatypeIRI"}
_REMEDY = "Correct it, or save it as RDF/XML or Turtle, for example from Protégé or with `robot convert`."


def owl_as_rdf(file: File) -> str:
    """The ontology as N-Triples. Its imports are not fetched."""
    import pyhornedowl

    syntax = file.options.format or ""
    text = _plain_owl_xml(file) if syntax == "owlxml" else unix_lines(file.unicode_text()) + "\n"
    if syntax in ("owlfunctional", "manchester") and _depth(text) > MAX_DEPTH:
        raise file.error(_TOO_DEEP, _REMEDY)
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, OWL_SYNTAXES[syntax])
        return ontology.save_to_string("nt")  # type: ignore[arg-type]  # Its stub lists too few.
    except ValueError as error:
        place = re.search(r"line_col: \w+\(\((\d+), (\d+)", str(error))
        said = re.search(r'"(.*)"', str(error))
        problem = f"it cannot be read from column {place[2]}" if place else said[1] if said else error
        raise file.error(
            f"not valid {syntax}: {problem}.", _REMEDY, int(place[1]) if place else None
        ) from None


def _depth(text: str) -> int:
    brackets = re.findall(r'"(?:[^"\\]|\\.)*+"|<[^\s<>]*>|#.*|([()])', text)
    return max(accumulate({"(": 1, ")": -1, "": 0}[bracket] for bracket in brackets), default=0)


def _plain_owl_xml(file: File) -> str:
    """With entities expanded, the standard prefixes declared, and the draft's names brought up to date."""
    builder, parser = TreeBuilder(), new_parser(file)
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise file.error(_TOO_DEEP, _REMEDY, parser.CurrentLineNumber)
        own = {_DRAFT_ATTRIBUTES.get(k, k): v for k, v in attributes.items() if not k.startswith("xmlns")}
        builder.start(_current(tag), own)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(_current(tag))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parse_xml(parser, xml_text(file), file)
    root = builder.close()
    root.set("xmlns", OWL)
    if "IRI" in root.attrib:
        root.set("ontologyIRI", root.attrib.pop("IRI"))
    for annotation in root.findall(".//Annotation[@annotationURI]"):
        annotation.insert(0, Element("AnnotationProperty", IRI=annotation.attrib.pop("annotationURI")))
    prefixes = [Element("Prefix", name=name, IRI=iri) for name, iri in _PREFIXES.items()]
    root[:] = [*prefixes, *(axiom for old in root for axiom in _assertions(old))]
    return tostring(root, encoding="unicode")


def _current(tag: str) -> str:
    name = tag.rpartition(":")[2]
    return _DRAFT_TAGS.get(name, name)


def _assertions(axiom: Element) -> list[Element]:
    """The draft has one axiom for all that is said about a term."""
    term = axiom.find("*[@IRI]")
    if axiom.tag != "EntityAnnotation" or term is None:
        return [axiom]
    found = []
    for annotation in axiom.findall("Annotation"):
        found.append(assertion := Element("AnnotationAssertion"))
        assertion.extend(annotation[:1])
        SubElement(assertion, "IRI").text = term.get("IRI")
        assertion.extend(annotation[1:])
    return found
