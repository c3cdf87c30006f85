"""Every name of every declared term, weighed by where it comes from."""

import re
from collections.abc import Callable

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import LABEL, local_name
from kgweld.schema.elements import statements_of, term
from kgweld.schema.words import name_words

_LITERAL_FORM = "http://www.w3.org/2008/05/skos-xl#literalForm"
_DEFINING = re.compile(r"(definition|description|comment|scopeNote|IAO_0000115)$", re.IGNORECASE)
_WEIGHTS = {"label": 1.0, "exact synonym": 0.97, "local name": 0.95, "synonym": 0.93}
_SUBSTITUTED, _PER_SIGHTING, _MOST_SIGHTINGS = 0.91, 0.01, 4
_IMPLIED, _FEWEST_STARTS = 0.8, 3
_MOST_SUBSTITUTES = 6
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


def read_names(graph: Graph, declared: pl.DataFrame) -> pl.DataFrame:
    stated = _texts(graph, declared, _origin)
    ends = pl.Series([local_name(iri) for iri in declared["iri"]], dtype=pl.String)
    local = declared.select(
        "element", text=ends, language=pl.lit(None, pl.String), origin=pl.lit("local name")
    )
    # A serial number is no name: two ontologies may both have a C_0001.
    names = pl.concat([stated, local.filter(~pl.col("text").str.contains(r"\d{3}"))])
    names = names.filter(pl.col("text").str.len_chars() <= _LONGEST_NAME)
    weight = pl.col("origin").replace_strict(_WEIGHTS, return_dtype=pl.Float64)
    return (
        names.with_columns(
            words=name_words(names["text"]).str.split(" "), weight=weight / weight.max().over("element")
        )
        .drop_nulls("words")
        .join(declared["element", "source", "kind"], on="element")
        .pipe(_distinct)
        .filter(pl.int_range(pl.len()).over("element") < _MOST_NAMES)
    )


def _origin(iri: str) -> str | None:
    name = local_name(iri).lower().replace("_", "")
    if iri == LABEL or name == "preflabel":
        return "label"
    if name in ("altlabel", "alternatename") or name.endswith("exactsynonym"):
        return "exact synonym"
    return "synonym" if name.endswith("synonym") or name == "hiddenlabel" else None


def _distinct(names: pl.DataFrame) -> pl.DataFrame:
    return (
        names.with_columns(bag=pl.col("words").list.sort().list.join(" "))
        .sort("element", -pl.col("weight"), "text", "origin", "bag")
        .unique(["element", "bag"], keep="first", maintain_order=True)
    )


def with_subject_implied(names: pl.DataFrame) -> pl.DataFrame:
    """Add each name without the word that its ontology is about, which another may leave unsaid.

    That is the word which starts the most names: "wine region" is just "region" in an ontology of wine.
    """
    words = pl.col("words")
    compound = names.filter(words.list.len() > 1).with_columns(first=words.list.first())
    subjects = (
        compound.group_by("source", "first")
        .len()
        .filter(pl.col("len") == pl.col("len").max().over("source"), pl.col("len") >= _FEWEST_STARTS)
    )
    shorter = compound.join(subjects, on=["source", "first"]).with_columns(
        words=words.list.slice(1),
        weight=pl.col("weight") * _IMPLIED,
        origin=pl.format('{} (without "{}")', "origin", "first"),
    )
    return _distinct(pl.concat([names, shorter.select(names.columns)]))


def with_substitutes(names: pl.DataFrame) -> pl.DataFrame:
    """Add the variants of names that another source has, where a word gives way to one that stands for it.

    If one class is both "gastric gland" and "stomach gland", then "gastric wall" is also "stomach wall".
    """
    # A bag of words is the sum of their hashes, so a variant can be looked up before it is spelled out.
    code = (pl.col("word").hash() // (1 << 16)).cast(pl.Int64)
    gaps = (
        names.select("element", "source", name=row_number(), word="words", size=pl.col("words").list.len())
        .explode("word")
        .with_columns(code=code)
        .with_columns(place=pl.int_range(pl.len()).over("name"), total=pl.col("code").sum().over("name"))
    )
    bags = gaps.select("total", holder="source").unique()
    gaps = gaps.filter(pl.col("size") > 1, ~pl.col("word").str.contains(r"^\d+$"))
    gaps = gaps.with_columns(context=pl.col("total") - pl.col("code"))
    substitutes = (
        gaps.join(gaps.select("element", "context", other="word", added="code"), on=["element", "context"])
        .filter(pl.col("word") != pl.col("other"))
        .group_by("word", "other", "added")
        .agg(seen=pl.col("element").n_unique())
        .sort("word", "seen", "other", descending=[False, True, False])
        .group_by("word")
        .head(_MOST_SUBSTITUTES)
    )
    useful = (
        gaps.join(substitutes, on="word")
        .with_columns(total=pl.col("context") + pl.col("added"))
        .join(bags, on="total")
        .filter(pl.col("holder") != pl.col("source"))
    )
    words, place = pl.col("words"), pl.col("place")
    variants = names[useful["name"]].hstack(useful["place", "word", "other", "seen"])
    variants = variants.with_columns(
        words=pl.concat_list(words.list.head(place), "other", words.list.slice(place + 1)),
        weight=pl.col("weight") * (_SUBSTITUTED + _PER_SIGHTING * pl.col("seen").clip(0, _MOST_SIGHTINGS)),
        origin=pl.format('{} (with "{}" for "{}")', "origin", "other", "word"),
    )
    return _distinct(pl.concat([names, variants.select(names.columns)]))
