"""Every name of every declared term, weighed by where it comes from."""

import re
from collections.abc import Callable
from itertools import pairwise

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import LABEL, local_name
from kgweld.schema.elements import statements_of, term
from kgweld.schema.words import name_words, spaced

_LITERAL_FORM = "http://www.w3.org/2008/05/skos-xl#literalForm"
_DEFINING = re.compile(r"(definition|description|comment|scopeNote|IAO_0000115)$", re.IGNORECASE)
_WEIGHTS = {
    "label": 1.0,
    "exact synonym": 0.97,
    "local name": 0.95,
    "header": 0.95,
    "synonym": 0.93,
    "loose synonym": 0.7,
}
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2,}")
_COMPLEMENT = r"(?i)(\w)[ _](?:of|for|in|on|to|with|by|at|from)[ _].*"
_LONGEST_NAME = 200
_MOST_NAMES = 50


def _texts(graph: Graph, terms: pl.DataFrame, origin_of: Callable[[str], str | None]) -> pl.DataFrame:
    """`element`, `text`, `language`, `origin` of what the terms have under the predicates with an origin."""
    predicates = graph.terms["text"].gather(graph.statements["predicate"].unique())
    origins = {iri: origin for iri in predicates if (origin := origin_of(iri))}
    stated = statements_of(graph, *origins).join(
        terms.select("element", "source", subject="term"), on=["source", "subject"]
    )
    # A synonym or a definition may be a node of its own, with the text as its label.
    labels = statements_of(graph, LABEL, _LITERAL_FORM).select("source", object="subject", label="object")
    return (
        stated.join(labels, on=["source", "object"], how="left")
        .with_columns(object=pl.coalesce("label", "object"))
        .filter(term(graph, "object", "kind") == Kind.LITERAL)
        .select(
            "element",
            text=term(graph, "object"),
            language=term(graph, "object", "language"),
            origin=term(graph, "predicate").replace_strict(origins, return_dtype=pl.String),
        )
    )


def read_definitions(graph: Graph, terms: pl.DataFrame) -> pl.DataFrame:
    found = _texts(graph, terms, lambda iri: "definition" if _DEFINING.search(iri) else None)
    return found.drop("origin").unique().sort(pl.all())


def read_names(graph: Graph, terms: pl.DataFrame) -> pl.DataFrame:
    ends = pl.Series([local_name(iri) for iri in terms["iri"]], dtype=pl.String)
    origin = pl.when("minted").then(pl.lit("header")).otherwise(pl.lit("local name"))
    local = terms.select("element", text=ends, language=pl.lit(None, pl.String), origin=origin)
    # A serial number is no name: two ontologies may both have a C_0001. A header is always a name.
    local = local.filter(terms["minted"] | ~pl.col("text").str.contains(r"\d{3}"))
    names = pl.concat([_texts(graph, terms, _origin), local])
    names = names.filter(pl.col("text").str.len_chars() <= _LONGEST_NAME)
    weight = pl.col("origin").replace_strict(_WEIGHTS, return_dtype=pl.Float64)
    return (
        names.with_columns(words=words_of(names["text"]), head=_heads(names["text"]))
        .drop_nulls("words")
        .with_columns(weight=weight / weight.max().over("element"))
        .join(terms["element", "source", "kind"], on="element")
        .pipe(distinct_names)
        .filter(pl.int_range(pl.len()).over("element") < _MOST_NAMES)
    )


def words_of(texts: pl.Series) -> pl.Series:
    """Each text as a list of words, or null. Chinese, which has no spaces, gives each two characters."""
    distinct = texts.unique()
    words = name_words(distinct)
    unspaced = words.str.contains(_UNSPACED.pattern).arg_true()
    words.scatter(unspaced, [_UNSPACED.sub(_bigrams, text).strip() for text in words.gather(unspaced)])
    return texts.replace_strict(distinct, words, return_dtype=pl.String).str.extract_all(r"\S+")


def _heads(texts: pl.Series) -> pl.Series:
    """What kind of thing each name is for: a wall, in "stomach wall" and in "wall of the stomach"."""
    return words_of(spaced(texts).str.replace(_COMPLEMENT, "$1")).list.last()


def _bigrams(run: re.Match[str]) -> str:
    return " ".join(["", *map("".join, pairwise(run[0])), ""])


def bag_of() -> pl.Expr:
    """Equal for names with the same words in any order."""
    return pl.col("words").list.sort().list.join(" ")


def _origin(iri: str) -> str | None:
    name = local_name(iri).lower().replace("_", "")
    if iri == LABEL or name == "preflabel":
        return "label"
    if name in ("altlabel", "alternatename", "iao0000118") or name.endswith("exactsynonym"):
        return "exact synonym"
    if name.endswith(("broadsynonym", "narrowsynonym")):
        return "loose synonym"
    return "synonym" if name.endswith("synonym") or name == "hiddenlabel" else None


def distinct_names(names: pl.DataFrame) -> pl.DataFrame:
    """Add `bag`, and keep the weightiest of a term's names that have the same words."""
    return (
        names.with_columns(bag=bag_of())
        .sort("element", -pl.col("weight"), "text", "origin", "bag", "language")
        .unique(["element", "bag"], keep="first", maintain_order=True)
    )
