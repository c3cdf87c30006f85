"""Which terms are records: the subjects and objects of a source, less its classes and properties."""

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.graph.model import Kind
from kgweld.graph.vocabulary import OWL, RDF, RDFS, TYPE, XSD

W3C = "http://www.w3.org/"
Mask = npt.NDArray[np.bool_]

# What has one of these types is a class or a property.
METACLASSES = (
    *(RDFS + name for name in ("Class", "Datatype", "ContainerMembershipProperty")),
    RDF + "Property",
    *(OWL + name for name in ("Class", "Restriction", "DeprecatedClass")),
    *(
        f"{OWL}{name}Property"
        for name in (
            *("Object", "Datatype", "Annotation", "Ontology", "Deprecated", "Functional"),
            *("InverseFunctional", "Transitive", "Symmetric", "Asymmetric", "Reflexive", "Irreflexive"),
        )
    ),
)
# Both ends of these are classes or properties.
SCHEMA_LINKS = (
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(
        OWL + name
        for name in (
            *("equivalentClass", "equivalentProperty", "disjointWith", "propertyDisjointWith", "inverseOf"),
            *("complementOf", "onProperty", "onClass", "someValuesFrom", "allValuesFrom"),
        )
    ),
)


def find_records(terms: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """`source`, `term` and `id` of every record. `terms` has `id` where that is not the text."""
    ids = terms["id"].fill_null(terms["text"]).rechunk()
    found = []
    start = 0
    for length, source in statements["source"].rle().struct.unnest().iter_rows():
        own = statements.slice(start, length)
        start += length
        is_used, is_schema = roles(terms, own)
        numbers = np.flatnonzero(is_used & ~is_schema).astype(np.int32)
        found.append(
            pl.DataFrame({"term": numbers, "id": ids.gather(numbers)}).select(
                pl.lit(source, pl.Int32).alias("source"), "term", "id"
            )
        )
    return pl.concat(found, rechunk=True)


def _standard_terms(terms: pl.DataFrame) -> dict[str, int]:
    """Terms are sorted, so the W3C's are found without a pass over all of them."""
    iris = terms["text"].head(terms["kind"].search_sorted(Kind.IRI, "right"))
    start, stop = iris.search_sorted(pl.Series([W3C, W3C + "\U0010ffff"]))
    known = {TYPE, *METACLASSES, *SCHEMA_LINKS}
    return {
        iri: term for term, iri in enumerate(iris[start:stop], start) if iri in known or iri.startswith(XSD)
    }


def roles(terms: pl.DataFrame, statements: pl.DataFrame) -> tuple[Mask, Mask]:
    """The nodes that are a subject or an object, and the terms that serve as a class or a property."""
    standard = _standard_terms(terms)
    is_node = terms["kind"].is_in([Kind.IRI, Kind.BLANK, Kind.ROW]).to_numpy()
    subject, predicate, object_ = (statements[name].to_numpy() for name in ("subject", "predicate", "object"))

    def among(column: npt.NDArray[np.int32], *iris: str) -> Mask:
        wanted = np.zeros_like(is_node)
        wanted[[standard[iri] for iri in iris if iri in standard]] = True
        return wanted[column]

    used, schema = np.zeros_like(is_node), np.zeros_like(is_node)
    used[subject] = used[object_] = True
    typed, linked = among(predicate, TYPE), among(predicate, *SCHEMA_LINKS)
    schema[predicate] = True
    schema[object_[typed | linked]] = True
    schema[subject[linked | (typed & among(object_, *METACLASSES))]] = True
    schema[list(standard.values())] = True
    return used & is_node, schema
