"""Every name of every declared term, weighed by where it comes from."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import LABEL, SKOS, local_name
from kgweld.schema.elements import PROPERTY, statements_of, term
from kgweld.schema.words import name_words

_WEIGHTS = {"label": 1.0, "exact synonym": 0.97, "local name": 0.95, "synonym": 0.93}
_SUBSTITUTED = 0.92
_IMPLIED, _FEWEST_STARTS = 0.8, 3
_MOST_SUBSTITUTES = 6
_LONGEST_NAME = 200
_MOST_NAMES = 50


def read_names(graph: Graph, elements: pl.DataFrame, declared: pl.DataFrame) -> pl.DataFrame:
    """`element`, `source`, `kind`, `text`, `origin`, `weight`, `words` (a list) for the declared terms."""
    origins = {iri: origin for iri in elements.filter(kind=PROPERTY)["iri"] if (origin := _origin(iri))}
    stated = statements_of(graph, *origins).join(
        declared.select("element", "source", subject="term"), on=["source", "subject"]
    )
    # A synonym may be a node of its own, with the text as its label.
    labels = statements_of(graph, LABEL, SKOS.replace("2004/02/skos/core", "2008/05/skos-xl") + "literalForm")
    stated = (
        stated.join(
            labels.select("source", object="subject", label="object"), on=["source", "object"], how="left"
        )
        .with_columns(object=pl.coalesce("label", "object"))
        .filter(term(graph, "object", "kind") == Kind.LITERAL)
        .select(
            "element",
            text=term(graph, "object"),
            origin=term(graph, "predicate").replace_strict(origins, return_dtype=pl.String),
        )
    )
    ends = pl.Series([local_name(iri) for iri in declared["iri"]], dtype=pl.String)
    local = declared.select("element", text=ends, origin=pl.lit("local name"))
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
        .sort("element", -pl.col("weight"), "text", "bag", pl.col("words").list.join(" "))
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
    """Add variants of the names, in which a word gives way to one that stands for it elsewhere.

    If one class is both "gastric gland" and "stomach gland", then "gastric wall" is also "stomach wall".
    """
    place = pl.col("place")
    words = pl.col("words")
    gaps = (
        names.filter(words.list.len() > 1)
        .with_columns(place=pl.int_ranges(words.list.len()))
        .explode("place")
        .with_columns(
            word=words.list.get(place), rest=words.list.head(place).list.concat(words.list.slice(place + 1))
        )
        .filter(~pl.col("word").str.contains(r"^\d+$"))
    )
    slots = gaps.select("element", "word", context=pl.col("rest").list.sort().list.join(" "))
    substitutes = (
        slots.join(slots.rename({"word": "other"}), on=["element", "context"])
        .filter(pl.col("word") != pl.col("other"))
        .group_by("word", "other")
        .agg(seen=pl.col("element").n_unique())
        .sort("word", "seen", "other", descending=[False, True, False])
        .group_by("word")
        .head(_MOST_SUBSTITUTES)
    )
    variants = gaps.join(substitutes, on="word").with_columns(
        words=pl.col("rest").list.concat(pl.col("other")),
        weight=pl.col("weight") * (_SUBSTITUTED + 0.01 * pl.col("seen").clip(0, 4)) - 0.01,
        origin=pl.format('{} (with "{}" for "{}")', "origin", "other", "word"),
    )
    return _distinct(pl.concat([names, variants.select(names.columns)]))
