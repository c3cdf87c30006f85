"""The pairs of terms that are worth judging, with what their names say: equal, alike, or near a match."""

import polars as pl

from kgweld.schema.elements import CLASS
from kgweld.schema.ontology.knowledge import Knowledge
from kgweld.schema.ontology.lexical import best_of, bridged_names, equal_names, respelled_names, sharing_words
from kgweld.schema.ontology.meaning import Meaning
from kgweld.schema.ontology.overlap import Overlap
from kgweld.schema.ontology.ranking import SETTLED, mutual_best
from kgweld.schema.ontology.structure import Structure
from kgweld.schema.ontology.variants import with_variants, without_obvious
from kgweld.schema.ontology.wording import Wording
from kgweld.schema.result import PAIR

_MOST_SIBLING_PAIRS = 150
_MAIN_NAME = 0.95
# An encoder's verdict as a score of names: where nothing stands out, and what standing out adds.
_USUAL_MEANING, _PER_MEANING = 0.35, 0.6
# Between ontologies that share few words, the plain matches too are left for the encoder to find.
_FOREIGN, _SHARED_WORDS = 0.25, 0.35
_DOUBT = 0.2
_FAMILY, _FAMILY_DOUBT, _FEWEST_CHILDREN = 1.1, 1.5, 2


def find_candidates(
    own: pl.DataFrame, other: pl.DataFrame, known: pl.DataFrame, structure: Structure, knowledge: Knowledge
) -> pl.DataFrame:
    """Compare the names of two ontologies, given some `known` pairs.

    Gives `left`, `right`, `kind`, `lexical` (the score by words), `named` (by words and meaning), `basis`,
    `reason`, `difference` (the words that only one has), `sole`, and the `like_` of each of the surroundings.
    """
    own, other = (without_obvious(names, structure.ontologies.datatypes) for names in (own, other))
    ours, theirs = with_variants(own, other), with_variants(other, own)
    equal = equal_names(ours, theirs)
    settled = equal.filter(pl.col("lexical") >= SETTLED)
    anchors = pl.concat([known, mutual_best(settled, "lexical")[PAIR]]).unique(maintain_order=True)
    spelled = ours.filter(~pl.col("acronym")), theirs.filter(~pl.col("acronym"))
    wording = Wording(*spelled, anchors, structure.ontologies.parents, knowledge.thesauri)
    matched = pl.concat([anchors["left"], anchors["right"]]).implode()
    # A property's namesake may yet be refused for its domain.
    is_open = ~pl.col("element").is_in(matched) | (pl.col("kind") != CLASS)
    siblings = _under(anchors, structure.children.filter(~pl.col("other").is_in(matched)))
    found = [
        sharing_words(ours.filter(is_open), theirs, wording.links).select(left="element", right="other"),
        sharing_words(theirs.filter(is_open), ours, wording.links).select(left="other", right="element"),
        siblings,
    ]
    meaning = Meaning(own, other, knowledge.encoder) if knowledge.encoder else None
    pairs = pl.concat([*found, meaning.candidates] if meaning else found).unique()
    pairs = pairs.join(settled, on=PAIR, how="anti")
    scored = [
        equal,
        Overlap(pl.concat([ours, theirs]), pairs, wording, structure.around).scores(),
        respelled_names(siblings, *spelled),
        *(bridged_names(own, other, structure.ontologies.terms, book) for book in knowledge.thesauri),
    ]
    best = best_of(pl.concat(scored, how="diagonal"))
    if meaning:
        best = best.join(meaning.candidates, on=PAIR, how="full", coalesce=True)
        best = _with_meaning(best.with_columns(pl.col("lexical").fill_null(0)), meaning, _foreign(own, other))
    else:
        best = best.with_columns(named="lexical")
    best = _with_families(best, anchors, structure.ontologies.parents)
    return (
        best.with_columns(
            (meaning.surroundings(best, links) if meaning else pl.lit(0.0)).alias(f"like_{name}")
            for name, links in structure.surroundings.items()
        )
        .join(_sole_heirs(own, other, structure), on=PAIR, how="left")
        .join(structure.ontologies.terms.select("kind", left="element"), on="left")
        .with_columns(sole=pl.col("sole").fill_null(False) & (pl.col("lexical") < SETTLED))
    )


def _under(anchors: pl.DataFrame, children: pl.DataFrame) -> pl.DataFrame:
    """Every pair of children of two matched terms, where there are few."""
    families = children.group_by("element").agg("other")
    both = anchors.join(families, left_on="left", right_on="element").join(
        families, left_on="right", right_on="element"
    )
    few = both.filter(pl.col("other").list.len() * pl.col("other_right").list.len() <= _MOST_SIBLING_PAIRS)
    return few.select(left="other", right="other_right").explode("left").explode("right").unique()


def _with_families(pairs: pl.DataFrame, anchors: pl.DataFrame, parents: pl.DataFrame) -> pl.DataFrame:
    """Two classes with mostly the same children are alike, whatever they are called."""
    ours, theirs = (
        anchors.join(parents, left_on=side, right_on="element").with_columns(matched=pl.len().over("other"))
        for side in PAIR
    )
    shared = pl.len()
    families = (
        ours.join(theirs, on=PAIR)
        .select(left="other", right="other_right", matched=pl.max_horizontal("matched", "matched_right"))
        .group_by(PAIR)
        .agg(shared=shared, family=_FAMILY * shared / (pl.first("matched") + _FAMILY_DOUBT))
        .filter(pl.col("shared") >= _FEWEST_CHILDREN)
    )
    raised = pl.col("family") > pl.col("named").fill_null(0)
    return pairs.join(families, on=PAIR, how="full", coalesce=True).with_columns(
        pl.col("lexical").fill_null(0),
        named=pl.max_horizontal("named", "family").round(6),
        basis=pl.when(raised).then(pl.lit("structure")).otherwise("basis"),
        reason=pl.when(raised)
        .then(pl.format("They share {} of the terms directly under them", "shared"))
        .otherwise("reason"),
    )


def _foreign(own: pl.DataFrame, other: pl.DataFrame) -> float:
    """1 for names that share no word, and 0 for those that share as many as one language would."""
    ours, theirs = own["words"].explode(), other["words"].explode()
    shares = [one.is_in(rest.implode()).to_numpy().mean() for one, rest in ((ours, theirs), (theirs, ours))]
    return max(0.0, 1 - float(sum(shares)) / 2 / _SHARED_WORDS)


def _with_meaning(pairs: pl.DataFrame, meaning: Meaning, foreign: float) -> pl.DataFrame:
    """The encoder may raise a score freely. It lowers one only a little, as it may not know the words."""
    lexical = pl.col("lexical")
    meant = _USUAL_MEANING + _PER_MEANING * pl.col("meaning") + _FOREIGN * foreign
    raised = (meant > lexical) & (lexical < SETTLED)
    doubt = pl.when(lexical < SETTLED).then(_DOUBT * (lexical - meant)).otherwise(0.0)
    return pairs.join(meaning.measure(pairs), on=PAIR).with_columns(
        named=pl.when(raised).then(meant).otherwise(lexical - doubt).round(6),
        basis=pl.when(raised).then(pl.lit("meaning")).otherwise("basis"),
        reason=pl.when(raised).then("meant").otherwise("reason"),
    )


def _sole_heirs(own: pl.DataFrame, other: pl.DataFrame, structure: Structure) -> pl.DataFrame:
    """Pairs such as "region" and "wine region", where all else that is called a region is under that."""
    found = []
    for plain, compound, sides in ((own, other, PAIR), (other, own, PAIR[::-1])):
        is_main = (pl.col("weight") >= _MAIN_NAME) & (pl.col("kind") == CLASS)
        headed = compound.filter(is_main)["element", "head"].unique()
        lower = headed.join(structure.above, on="element").join(
            headed, left_on=["other", "head"], right_on=["element", "head"], how="semi"
        )
        top = headed.join(lower, on=["element", "head"], how="anti").filter(pl.col("head").is_unique())
        both = plain.filter(is_main).join(top, left_on="bag", right_on="head")
        found.append(both.rename({"element": sides[0], "element_right": sides[1]})[PAIR])
    return pl.concat(found).unique().with_columns(sole=True)
