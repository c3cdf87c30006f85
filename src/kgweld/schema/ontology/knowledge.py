"""What the user brings from outside the two ontologies: WordNet, other ontologies, a sentence encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, SKOS
from kgweld.schema.elements import list_elements, statements_of, term
from kgweld.schema.ontology.lexicon import bag_of, words_of
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.wordnet import WordNet

# Texts to unit vectors.
Encoder = Callable[[Sequence[str]], NDArray[np.float32]]

# A word's later senses are less and less likely to be the one that is meant.
_ONLY_SENSE, _FIRST_SENSE, _PER_SENSE, _MOST_SENSES = 0.93, 0.88, 0.03, 4
_BACKGROUND = 0.95
_REFERRING = (
    *(OWL + "equivalentClass", OWL + "equivalentProperty", OWL + "sameAs", SKOS + "exactMatch"),
    "http://www.geneontology.org/formats/oboInOwl#hasDbXref",
)


@dataclass(frozen=True)
class Thesaurus:
    """Concepts with several names each.

    entries: `concept`, `bag` (as in names, or the `reference_key` of a term that it is) and `weight`.
    broader: `concept` is a kind of `other`. derived: a word of `concept` is made from a word of `other`.
    """

    name: str
    entries: pl.DataFrame
    broader: pl.DataFrame
    derived: pl.DataFrame


@dataclass(frozen=True)
class Knowledge:
    thesauri: Sequence[Thesaurus] = ()
    encoder: Encoder | None = None


def reference_key(identifier: pl.Expr) -> pl.Expr:
    """One spelling for `http://purl.obolibrary.org/obo/MA_0000072` and its short form `MA:0000072`."""
    coded = identifier.str.extract(r"(?:^|[/#])([A-Za-z]+[:_]\w*\d{3}\w*)$").str.replace(":", "_")
    return "<" + pl.coalesce(coded.str.to_uppercase(), identifier) + ">"


def from_wordnet(wordnet: WordNet) -> Thesaurus:
    senses = wordnet.senses.with_columns(only=pl.len().over("lemma") == 1).filter(
        pl.col("rank") < _MOST_SENSES
    )
    weight = pl.when("only").then(_ONLY_SENSE).otherwise(_FIRST_SENSE - _PER_SENSE * pl.col("rank"))
    entries = senses.with_columns(words=words_of(senses["lemma"])).select(
        concept="synset", bag=bag_of(), weight=weight
    )
    links = wordnet.links.rename({"synset": "concept"})
    return Thesaurus(
        "WordNet",
        entries.drop_nulls(),
        links.filter(link="hypernym").drop("link"),
        links.filter(link="pertains to").drop("link"),
    )


def from_background(graph: Graph) -> Thesaurus:
    """The names, cross-references and hierarchy of some ontologies."""
    terms = list_elements(graph, concepts=True).filter(~pl.col("reserved"))
    ontologies = Ontologies(graph, terms)
    named = ontologies.names.select(concept="element", bag="bag", weight=pl.col("weight") * _BACKGROUND)
    stated = statements_of(graph, *_REFERRING).join(
        terms.rename({"term": "subject"}), on=["source", "subject"]
    )
    referring = pl.concat([stated.select("element", iri=term(graph, "object")), terms["element", "iri"]])
    referring = referring.select(concept="element", bag=reference_key(pl.col("iri")), weight=_BACKGROUND)
    broader = ontologies.parents.rename({"element": "concept"})
    name = " or ".join(source.name for source in graph.sources)
    return Thesaurus(name, pl.concat([named, referring]), broader, broader.clear())


def concepts_of(names: pl.DataFrame, terms: pl.DataFrame, thesaurus: Thesaurus) -> pl.DataFrame:
    """The names, each with a `concept` that the thesaurus has it for. A term's IRI counts as a name."""
    identified = terms.join(names, on="element", how="semi").select(
        "element", "kind", text="label", weight=1.0, bag=reference_key(pl.col("iri"))
    )
    return (
        pl.concat([names.select(identified.columns), identified])
        .join(thesaurus.entries, on="bag", suffix="_entry")
        .select("element", "kind", "text", "concept", "weight", sense="weight_entry")
    )
