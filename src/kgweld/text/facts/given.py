"""Triples in words, from a user's examples or another extractor, put into the graph's terms."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, SourceLike, read_table
from kgweld.formats.sources import is_path
from kgweld.graph.model import row_number
from kgweld.text.arrays import ends_of
from kgweld.text.facts.claims import CLAIMS, as_the_graph_has_them
from kgweld.text.facts.relations import sorts_held
from kgweld.text.knowledge import FACTS, Knowledge, Sort, with_strings
from kgweld.text.mentions.lexicon import Lexicon
from kgweld.text.mentions.linking import Linker
from kgweld.text.mentions.quantities import read_values
from kgweld.text.mentions.strangers import new_iris
from kgweld.text.naming import in_words
from kgweld.text.prose.tokens import Tokens
from kgweld.values.text import text_key

# Takes a frame of `document` and `sentence`. Gives triples with the columns of `read_triples`.
Extractor = Callable[[pl.DataFrame], pl.DataFrame | Iterable[Mapping[str, Any]]]

_COLUMNS = {
    "subject": ("subject", "head"),
    "predicate": ("predicate", "relation"),
    "object": ("object", "tail"),
    "sentence": ("sentence", "text"),
    "document": ("document",),
    "probability": ("probability", "confidence"),
}
_REQUIRED = ("subject", "predicate", "object", "sentence")
_UNSTATED_CONFIDENCE = 0.9
_IRI = r"^(?:[a-z][a-z0-9+.-]*://|urn:)\S+$"


def read_triples(source: SourceLike, name: str) -> pl.DataFrame:
    """`subject`, `predicate` and `object` as names or IRIs, `sentence`, `document` and `probability`."""
    table, place = read_table(source), str(source) if is_path(source) else name
    headers = {column.strip().lower(): column for column in table.columns}
    found = {
        column: next((headers[s] for s in spellings if s in headers), None)
        for column, spellings in _COLUMNS.items()
    }
    remedy = f"Give {', '.join(_REQUIRED)} in each row, and optionally document and probability."
    table = table.select(
        LINE,
        **{column: pl.col(header) if header else pl.lit(None, pl.String) for column, header in found.items()},
    )
    for column in _REQUIRED:
        if (empty := table.filter(pl.col(column).fill_null("").str.strip_chars() == "")).height:
            raise InputError(
                f"there is no {column}.",
                file=place,
                line=empty[LINE][0] if found[column] else None,
                remedy=remedy,
            )
    number = pl.col("probability").str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    if (
        bad := table.filter(pl.col("probability").is_not_null(), ~number.is_between(0, 1).fill_null(False))
    ).height:
        problem = f'"{bad["probability"][0]}" is not a probability.'
        raise InputError(problem, file=place, line=bad[LINE][0], remedy="Give a number from 0 to 1.")
    return table.drop(LINE).with_columns(
        pl.col(_REQUIRED[:3]).str.strip_chars().str.replace(r"^<(\S+)>$", "$1"),
        pl.col("document").fill_null(place),
        probability=number.fill_null(_UNSTATED_CONFIDENCE),
    )


def taught(knowledge: Knowledge, examples: pl.DataFrame, base_iri: str) -> Knowledge:
    """The knowledge with the examples' relations, things and facts added, none of them `curated`."""
    lexicon = Lexicon(knowledge)
    claims = grounded(examples, knowledge, lambda names, _: lexicon.nodes_called(names), base_iri)
    new = (
        claims.filter(pl.col("relation").is_null())
        .group_by(iri="predicate")
        .agg(name=pl.min("predicate_name"))
    )
    relations = pl.concat([knowledge.relations, new.sort("iri").with_columns(words="name", functional=False)])
    things = (
        pl.concat(
            [
                claims.filter(pl.col("subject").is_null()).select(term="subject_term", name="subject_name"),
                claims.filter(pl.col("object").is_null(), sort=Sort.THING).select(
                    term="object_term", name="object_name"
                ),
            ]
        )
        .group_by("term")
        .agg(pl.min("name"))
        .sort("term")
    )
    nodes = pl.concat(
        [knowledge.nodes, things.with_columns(sort=pl.lit(Sort.THING, pl.Int32), curated=False)],
        how="diagonal",
    )
    names = things.select(node=row_number() + knowledge.nodes.height, name="name", alias=False)
    facts = claims.with_columns(
        subject=_places(claims["subject_term"], nodes["term"]),
        relation=_places(claims["predicate"], relations["iri"]),
        object=pl.when(sort=Sort.THING).then(_places(claims["object_term"], nodes["term"])),
        text="object_term",
        curated=False,
        sort=pl.col("sort").replace(Sort.YEAR, Sort.DATE),
    )
    about = pl.concat(facts.select(text="sentence", node=end) for end in ("subject", "object")).drop_nulls()
    facts = pl.concat([knowledge.facts, facts.select(FACTS.names()).cast(FACTS)])
    nodes, names, facts = with_strings(nodes, pl.concat([knowledge.names, names]), facts)
    return replace(
        knowledge, nodes=nodes, names=names, relations=relations, facts=facts, examples=about.unique()
    )


def given_claims(triples: pl.DataFrame, linker: Linker, base_iri: str) -> pl.DataFrame:
    """Claims from another extractor's triples. Their names are linked as they would be in their sentences."""

    def link(names: pl.Series, sentences: pl.Series) -> pl.Series:
        tokens = Tokens.of("| " + names + " |\n\n" + sentences)
        found, _ = linker.link(tokens)
        first, last = ends_of(found)
        whole = (tokens.starts[first] <= len("| The ")) & tokens.among(["|"])[
            np.minimum(last + 1, len(tokens) - 1)
        ]
        whole &= tokens["function"][first - 1] | tokens.is_first[first - 1]
        whole &= (linker.knowledge.nodes["sort"] == Sort.THING).gather(found["node"]).to_numpy()
        return linker.lexicon.nodes_called(names).scatter(
            tokens.passage[first[whole]], found["node"].filter(whole)
        )

    claims = grounded(triples, linker.knowledge, link, base_iri).with_columns(
        strength="probability", passage=None
    )
    return claims.select(CLAIMS.names()).cast(CLAIMS)


def grounded(
    triples: pl.DataFrame,
    knowledge: Knowledge,
    link: Callable[[pl.Series, pl.Series], pl.Series],
    base_iri: str,
) -> pl.DataFrame:
    """The triples as claims. `link` gives the node of each name in its sentence, or null."""
    holds, relation = sorts_held(knowledge), _relations(triples["predicate"], knowledge.relations)
    ends = [
        _end(triples[end], link(triples[end], triples["sentence"]), knowledge, base_iri)
        for end in ("subject", "object")
    ]
    values = read_values(triples["object"])
    is_value = values["sort"].is_not_null() & ends[1]["object"].is_null()
    said = in_words(triples["predicate"]).zip_with(
        triples["predicate"].str.contains(_IRI), triples["predicate"]
    )
    claims = (
        triples.drop("subject", "object")
        .hstack(ends[0])
        .hstack(ends[1])
        .with_columns(
            relation=relation,
            predicate=knowledge.relations["iri"]
            .gather(relation)
            .fill_null(_minted(triples["predicate"], base_iri, "property/")),
            predicate_name=knowledge.relations["name"].gather(relation).fill_null(said),
            sort=pl.when(is_value).then(values["sort"]).otherwise(Sort.THING),
            object_term=pl.when(is_value).then(values["term"]).otherwise("object_term"),
            key=pl.when(is_value).then(values["key"]).otherwise(text_key(ends[1]["object_name"])),
            number=pl.when(is_value).then(values["number"]),
            amount=pl.when(is_value).then(values["amount"]),
        )
    )
    return as_the_graph_has_them(claims, holds)


def _end(given: pl.Series, linked: pl.Series, knowledge: Knowledge, base_iri: str) -> pl.DataFrame:
    is_iri = given.str.contains(_IRI)
    node = _places(given, knowledge.nodes["term"]).zip_with(is_iri, linked)
    name = in_words(given).zip_with(is_iri, given)
    return pl.DataFrame(
        {
            given.name: node,
            f"{given.name}_term": knowledge.nodes["term"].gather(node).fill_null(_minted(given, base_iri)),
            f"{given.name}_name": knowledge.nodes["name"].gather(node).fill_null(name),
        }
    )


def _minted(given: pl.Series, base_iri: str, folder: str = "") -> pl.Series:
    return given.zip_with(given.str.contains(_IRI), new_iris(given, base_iri, folder))


def _relations(predicates: pl.Series, relations: pl.DataFrame) -> pl.Series:
    key = text_key(predicates)
    by_name, by_end = (
        _places(key, text_key(names)) for names in (relations["name"], in_words(relations["iri"]))
    )
    return _places(predicates, relations["iri"]).fill_null(by_name).fill_null(by_end)


def _places(wanted: pl.Series, among: pl.Series) -> pl.Series:
    rows = among.to_frame("text").with_columns(row=row_number()).unique("text", keep="first")
    return wanted.to_frame("text").join(rows, on="text", how="left", maintain_order="left")["row"]
