"""Every method by name: where its code is, what it needs, and what can be set."""

from collections.abc import Mapping
from dataclasses import dataclass, field

DEFAULT = "weld"

# The first of a tuple is the default, and the others are the choices. A range is a number's limits.
Option = tuple[str, ...] | tuple[bool, bool] | tuple[int, range]


@dataclass(frozen=True)
class Entry:
    """`home` is the module and function. With `anchored`, terms of equal name are matched first.

    `reads` is the outside knowledge that it uses. `least_threshold` is None where no threshold applies.
    """

    home: str
    description: str
    threshold: float = 0.5
    needs: tuple[str, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict)
    anchored: bool = False
    reads: tuple[str, ...] = ()
    least_threshold: float | None = 0


_TOPICS: dict[str, Option] = {"topics": (150, range(2, 1001))}

CATALOGUE = {
    DEFAULT: Entry(
        "borrowed.weld",
        "Names, synonyms and structure, with the values of matched records where there are any",
        reads=("wordnet", "background", "text_model"),
        least_threshold=0.5,
    ),
    "prefix": Entry("strings.prefix", "One name starts with the other", 0.4, ("names",)),
    "suffix": Entry("strings.suffix", "One name ends with the other", 0.4, ("names",)),
    "edit": Entry("strings.edit", "Levenshtein distance between names", 0.8, ("names",)),
    "ngram": Entry(
        "strings.ngram", "Share of character n-grams in common", 0.6, ("names",), {"n": (3, range(1, 11))}
    ),
    "wordnet": Entry(
        "thesaurus.wordnet",
        "Synonyms give =, hyponyms <, antonyms and parts of one whole disjointness",
        needs=("wordnet", "names"),
        reads=("wordnet",),
    ),
    "constraint": Entry(
        "constraint.constraint",
        "Datatypes, ranges of values and cardinalities of properties",
        0.7,
        ("properties",),
    ),
    "neighbours": Entry(
        "graphs.neighbours",
        "Terms whose neighbours in the graph match",
        needs=("links", "anchors"),
        options={"rounds": (3, range(1, 51))},
        anchored=True,
    ),
    "taxonomy": Entry(
        "graphs.taxonomy",
        "Classes that lie between matched classes in the is-a hierarchy",
        needs=("hierarchy", "anchors"),
        anchored=True,
    ),
    "instances": Entry(
        "instances.instances",
        "Overlap of the instances of classes and properties",
        0.3,
        ("instances",),
        reads=("text_model",),
    ),
    "repair": Entry(
        "borrowed.repair",
        "Drops the mappings of an alignment that make a class unsatisfiable",
        needs=("alignment",),
        least_threshold=None,
    ),
    "self-training": Entry(
        "self_training.self_training",
        "A self-trained classifier of subclass pairs over four asymmetric similarities",
        needs=("names",),
        options={"classifier": ("forest", "svm"), "rounds": (10, range(1, 51)), "rules": (True, False)},
        anchored=True,
        reads=("corpus", "text_model"),
    ),
    "definitions": Entry(
        "definitions.definitions",
        "Terms enriched with definitions and context from outside",
        0.6,
        ("definitions",),
        reads=("wordnet", "background", "corpus"),
    ),
    "bibtm": Entry(
        "topics.bibtm",
        "Bilingual biterm topic model, for terms in two languages",
        0.7,
        ("bilingual corpus", "names"),
        _TOPICS,
        reads=("corpus",),
    ),
    "c-bibtm": Entry(
        "topics.c_bibtm",
        "The same with the hierarchy and the co-occurrence of classes",
        0.7,
        ("bilingual corpus", "names"),
        _TOPICS,
        reads=("corpus",),
    ),
    "eafg": Entry(
        "eafg.eafg",
        "Factor graph over properties in two languages and the correlations between them",
        needs=("properties", "shared ground"),
        options={"correlations": (True, False)},
        reads=("text_model",),
    ),
}

METHODS = {name: entry.description for name, entry in CATALOGUE.items()}
