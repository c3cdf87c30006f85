"""The standard IRIs that kgweld gives a meaning to, and the readable end of any IRI."""

import re
from urllib.parse import unquote

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"

TYPE = RDF + "type"
LABEL = RDFS + "label"
SUB_CLASS, SUB_PROPERTY = RDFS + "subClassOf", RDFS + "subPropertyOf"
SAME_AS = OWL + "sameAs"
DIFFERENT_FROM = OWL + "differentFrom"

DEFAULT_BASE = "https://example.org/kgweld"


def local_name(iri: str) -> str:
    """What follows the last `/` or `#`, decoded. For a table's column this is its header."""
    return unquote(re.split(r"[/#]", iri.rstrip("/#"))[-1])


def vocabulary_name(iri: str) -> str:
    """The last word before the local name, as `foaf` in http://xmlns.com/foaf/0.1/name; empty if none."""
    steps = re.split(r"[/#]", iri.rstrip("/#"))[1:-1]
    return next((unquote(step) for step in reversed(steps) if step[:1].isalpha()), "")
