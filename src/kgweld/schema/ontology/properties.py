"""Judge pairs of properties: names propose, and domains and ranges confirm, and say which way each points."""

import polars as pl

from kgweld.schema.elements import PROPERTY
from kgweld.schema.ontology.ends import Ends
from kgweld.schema.ontology.ranking import EVEN, SETTLED, believed, rivalled
from kgweld.schema.ontology.structure import Structure
from kgweld.schema.result import PAIR, untaken
from kgweld.schema.words import spaced

# Both ends are the same.
_SURE = 0.15
_WIDER = EVEN + 0.03
# Properties are often named alike by chance, and are seldom each other's inverse.
_PROPERTY, _INVERSE = -0.15, -0.04
_WRONG_VOICE, _BY_INVERSE = -0.3, -0.03
_PASSIVE = r"(?i)[ _](of|by)$|[ _]by[ _]"


def judge_properties(
    pairs: pl.DataFrame, classes: pl.DataFrame, known: pl.DataFrame, structure: Structure
) -> pl.DataFrame:
    """Add `relation`, `inverse`, `score`, and in words its `support`. `classes` have been judged."""
    ontologies = structure.ontologies
    terms = ontologies.terms
    families = [pl.col(side).replace_strict(terms["element"], terms["family"]) for side in PAIR]
    pairs = pairs.filter((families[0] == families[1]).fill_null(True))
    is_link = pl.all_horizontal(family.ne_missing("data") for family in families)
    ends = Ends(structure, classes, known)
    both = pl.concat([ends.fitted(pairs, False), ends.fitted(pairs.filter(is_link), True)])

    names = ontologies.names.filter(pl.col("element").is_first_distinct(), kind=PROPERTY)
    passive = names.filter(spaced(names["text"]).str.contains(_PASSIVE))["element"].implode()
    opposed = pl.col("left").is_in(passive) != pl.col("right").is_in(passive)
    fit, inverse = pl.col("fit"), pl.col("inverse")
    # Where the ends do not show the direction, the names do: `has part` and `is part of`.
    undecided = is_link & (fit.max().over(PAIR) == fit.min().over(PAIR))
    both = both.with_columns(
        score=pl.col("named") + _PROPERTY + fit + _WRONG_VOICE * (undecided & (opposed != inverse)),
        difference=pl.lit(None, pl.String),
    ).filter(~inverse | (fit > 0) | (opposed & (fit == 0)))
    best = (
        _with_inverses(both, ontologies.inverses)
        .with_columns(score=(pl.col("score") + _INVERSE * inverse).round(6))
        .sort(-pl.col("score"), "inverse", "reason")
        .unique(PAIR, keep="first", maintain_order=True)
    )
    straight = rivalled(best.filter(~inverse), known)
    same = pl.concat([known, believed(straight)[PAIR]])
    # Namesakes of which one is for more classes than the other are not the same, but one includes the other.
    unmatched = untaken(same)
    includes = pl.col("equal") & unmatched & pl.col("inclusion").is_not_null()
    straight = straight.with_columns(
        relation=pl.when(includes).then("inclusion").otherwise(pl.lit("=")),
        score=pl.when(includes).then(_WIDER).otherwise("score"),
        support=pl.when(includes).then(pl.lit("one is declared for more classes")).otherwise("support"),
    )
    return pl.concat([straight, rivalled(best.filter(inverse), same).with_columns(relation=pl.lit("="))])


def _with_inverses(pairs: pl.DataFrame, inverses: pl.DataFrame) -> pl.DataFrame:
    """What surely holds for a property holds, turned round, for the inverse that its ontology declares."""
    for side in PAIR:
        sure = pairs.filter(pl.col("lexical") >= SETTLED, pl.col("fit") > _SURE)
        derived = sure.join(inverses, left_on=side, right_on="element").with_columns(
            pl.col("other").alias(side),
            inverse=~pl.col("inverse"),
            score=pl.col("score") + _BY_INVERSE,
            support=pl.lit("these follow as their declared inverses"),
        )
        pairs = pl.concat([pairs, derived.drop("other")])
    return pairs
