"""Which terms are kinds of the other ontology's terms."""

from collections.abc import Sequence

import polars as pl

from kgweld.schema.elements import CLASS
from kgweld.schema.ontology.knowledge import Thesaurus, concepts_of
from kgweld.schema.ontology.model import LINK, Ontologies, ancestors
from kgweld.schema.ontology.structure import followed
from kgweld.schema.result import PAIR, proposals

_COMPOUND, _BROADER = 0.6, 0.65
_MAIN_NAME, _MAIN_SENSE = 0.95, 0.88
_LEVELS, _THESAURUS_LEVELS = 8, 2


def implied_subsumptions(same: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """The parents and the children of each matched term are those of its partner too."""
    partners = _partners(same.filter(~pl.col("inverse")))
    parents = ontologies.parents
    # Terms that are each other's parents are the same, and neither is the narrower. Nor is a
    # grandparent a parent.
    parents = parents.join(parents, left_on=LINK, right_on=LINK[::-1], how="anti")
    parents = parents.join(followed(parents, parents), on=LINK, how="anti")
    up = partners.join(parents, left_on="other", right_on="element").select(
        "element", "confidence", through="other", other="other_right"
    )
    down = parents.join(partners, left_on="other", right_on="element").select(
        "element", "confidence", through="other", other="other_right"
    )
    told = (
        (up, '"{}" matches "{}", which is a kind of "{}".'),
        (down, '"{}" is a kind of "{}", which matches "{}".'),
    )
    found = pl.concat(
        links.with_columns(reason=pl.format(text, *_labels(ontologies, "element", "through", "other")))
        for links, text in told
    )
    return _as_proposals(found.with_columns(basis=pl.lit("logic")), same, ontologies)


def named_subsumptions(
    same: pl.DataFrame, ontologies: Ontologies, thesauri: Sequence[Thesaurus]
) -> pl.DataFrame:
    """For the classes with no partner in a source: the nearest class there that their name puts them under.

    What follows from the matches and the sources' own hierarchies is left out.
    """
    partners = _partners(same)
    names = ontologies.names.filter(pl.col("weight") >= _MAIN_NAME, kind=CLASS)
    found = pl.concat([_compounds(names), *(_broader(names, ontologies, book) for book in thesauri)])
    sources = ontologies.terms.select(other="element", target="source")
    found = (
        found.join(sources, on="other")
        .join(partners.join(sources, on="other"), on=["element", "target"], how="anti")
        .filter(pl.col("distance") == pl.col("distance").min().over("element", "target"))
        .filter(pl.col("other").n_unique().over("element", "target") == 1)
    )
    # A class that is placed already may be placed more exactly, but not elsewhere.
    above = ancestors(ontologies.parents, _LEVELS, pl.concat([found["element"], found["other"]]))
    placed = followed(above, partners).join(sources, on="other")
    fitting = found.join(above.rename({"element": "other", "other": "upper"}), on="other").join(
        placed.rename({"other": "upper"}), on=["element", "upper"], how="semi"
    )
    found = pl.concat(
        [found.join(placed, on=["element", "target"], how="anti"), fitting.select(found.columns)]
    )
    found = found.join(placed, on=LINK, how="anti").join(followed(above, found), on=LINK, how="anti")
    return _as_proposals(found, same, ontologies)


def _compounds(names: pl.DataFrame) -> pl.DataFrame:
    """A "PhD thesis" and a "thesis for a doctorate" are kinds of "thesis"."""
    words = pl.col("words")
    ends = (
        names.select("element", "source", "text", "words", "head", place=pl.int_ranges(words.list.len()))
        .explode("place")
        .with_columns(is_head=words.list.get("place") == pl.col("head"))
        .with_columns(last=pl.col("place").filter("is_head").max().over("element", "text"))
        .filter(pl.col("place") <= pl.col("last"))
        .with_columns(end=words.list.slice("place", pl.col("last") - pl.col("place") + 1))
        .with_columns(distance=words.list.len().cast(pl.Int32) - pl.col("end").list.len().cast(pl.Int32))
        .filter(pl.col("distance") > 0)
    )
    wholes = names.select("source", other="element", wider="text", key=words.list.join(" "))
    wholes = wholes.filter(pl.len().over("source", "key") == 1)
    return (
        ends.with_columns(key=pl.col("end").list.join(" "))
        .join(wholes, on="key")
        .filter(pl.col("source") != pl.col("source_right"))
        .select(
            *LINK,
            "distance",
            confidence=_COMPOUND,
            basis=pl.lit("names"),
            reason=pl.format('The name "{}" says that it is a kind of "{}".', "text", "wider"),
        )
    )


def _broader(names: pl.DataFrame, ontologies: Ontologies, thesaurus: Thesaurus) -> pl.DataFrame:
    senses = concepts_of(names, ontologies.terms, thesaurus).filter(pl.col("sense") >= _MAIN_SENSE)
    senses = senses.join(ontologies.terms["element", "source"], on="element")
    above = ancestors(thesaurus.broader.rename({"concept": "element"}), _THESAURUS_LEVELS, senses["concept"])
    return (
        senses.join(above.rename({"element": "concept", "other": "upper"}), on="concept")
        .join(senses, left_on="upper", right_on="concept")
        .filter(pl.col("source") != pl.col("source_right"))
        .select(
            "element",
            other="element_right",
            distance=pl.col("steps") - _THESAURUS_LEVELS,
            confidence=_BROADER,
            basis=pl.lit("background"),
            reason=pl.format('In {}, "{}" is a kind of "{}".', pl.lit(thesaurus.name), "text", "text_right"),
        )
    )


def _partners(same: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(same.select("confidence", element=one, other=other) for one, other in (PAIR, PAIR[::-1]))


def _labels(ontologies: Ontologies, *columns: str) -> list[pl.Expr]:
    terms = ontologies.terms
    return [
        pl.col(column).replace_strict(terms["element"], terms["label"], return_dtype=pl.String)
        for column in columns
    ]


def _as_proposals(links: pl.DataFrame, same: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """From "`element` is a kind of `other`". A pair that is the same, or would be both ways, is dropped."""
    terms = ontologies.terms
    one, other = (
        pl.col(end).replace_strict(terms["element"], terms["term"], return_dtype=pl.Int32) for end in LINK
    )
    found = links.filter(one != other).with_columns(
        left=pl.min_horizontal(LINK),
        right=pl.max_horizontal(LINK),
        relation=pl.when(pl.col("element") < pl.col("other")).then(pl.lit("<")).otherwise(pl.lit(">")),
        strength="confidence",
    )
    found = found.join(same, on=PAIR, how="anti").sort(-pl.col("confidence"), "reason")
    found = found.unique([*PAIR, "relation"], keep="first").filter(pl.len().over(PAIR) == 1)
    return proposals(found.sort(PAIR))
