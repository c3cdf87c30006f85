"""Judge pairs of properties: names propose, and domains and ranges confirm, and say which way each points."""

import polars as pl

from kgweld.schema.ontology.axioms import turned
from kgweld.schema.ontology.model import LINK, ancestors
from kgweld.schema.ontology.ranking import SETTLED, believed, rivalled
from kgweld.schema.ontology.structure import PAIR, Structure, followed, linked
from kgweld.schema.words import spaced

# What a domain or a range adds, by how the two stand to each other.
_FIT = {"same": 0.1, "nested": 0.04, "alike": 0.0, "akin": -0.15, "apart": -0.35}
# Lists of classes that have less than this in common are different domains.
_LEAST_SHARE = 0.3
_ALIKE_CLASSES = 0.55
_LIKE_ENDS = 0.1
_LEVELS = 6
# Properties are often named alike by chance, and are seldom each other's inverse.
_PROPERTY, _INVERSE = -0.1, -0.08
_WRONG_VOICE, _BY_INVERSE = -0.3, -0.03
_PASSIVE = r"(?i)[ _](of|by)$|[ _]by[ _]"


def judge_properties(
    pairs: pl.DataFrame, classes: pl.DataFrame, known: pl.DataFrame, structure: Structure
) -> pl.DataFrame:
    """Add `inverse`, `score`, and in words its `support`. `classes` are those that have been judged."""
    ontologies = structure.ontologies
    for side in PAIR:
        pairs = pairs.join(
            ontologies.terms.select(pl.col("element", "family").name.prefix(f"{side}_")),
            left_on=side,
            right_on=f"{side}_element",
        )
    families = pl.col("left_family"), pl.col("right_family")
    pairs = pairs.filter((families[0] == families[1]).fill_null(True))
    is_link = pl.all_horizontal(family.ne_missing("data") for family in families)
    ends = _Ends(structure, classes, known)
    both = pl.concat([ends.fitted(pairs, False), ends.fitted(pairs.filter(is_link), True)])

    names = ontologies.names.join(
        pl.concat([pairs["left"], pairs["right"]]).to_frame("element"), on="element", how="semi"
    ).unique("element", keep="first", maintain_order=True)
    passive = names.filter(spaced(names["text"]).str.contains(_PASSIVE))["element"].implode()
    opposed = pl.col("left").is_in(passive) != pl.col("right").is_in(passive)
    fit, inverse = pl.col("fit"), pl.col("inverse")
    # Where the ends do not show the direction, the names do: `has part` and `is part of`.
    undecided = is_link & (fit.max().over(PAIR) == fit.min().over(PAIR))
    like = _LIKE_ENDS * (pl.col("like_domains") + pl.col("like_ranges")) * ~inverse
    both = both.with_columns(
        score=pl.col("named") + _PROPERTY + fit + like + _WRONG_VOICE * (undecided & (opposed != inverse)),
        difference=pl.lit(None, pl.String),
    ).filter(~inverse | (fit > 0) | (opposed & (fit == 0)))
    best = (
        _with_inverses(both, ontologies.inverses)
        .with_columns(score=(pl.col("score") + _INVERSE * inverse).round(6))
        .sort(-pl.col("score"), "inverse", "reason")
        .unique(PAIR, keep="first", maintain_order=True)
    )
    straight = rivalled(best.filter(~inverse), known)
    return pl.concat([straight, rivalled(best.filter(inverse), pl.concat([known, believed(straight)[PAIR]]))])


def _with_inverses(pairs: pl.DataFrame, inverses: pl.DataFrame) -> pl.DataFrame:
    """What surely holds for a property holds, turned round, for the inverse that its ontology declares."""
    for side in PAIR:
        sure = pairs.filter(pl.col("lexical") >= SETTLED, pl.col("fit") > 0)
        derived = sure.join(inverses, left_on=side, right_on="element").with_columns(
            pl.col("other").alias(side),
            inverse=~pl.col("inverse"),
            score=pl.col("score") + _BY_INVERSE,
            support=pl.lit("these follow as their declared inverses"),
        )
        pairs = pl.concat([pairs, derived.drop("other")])
    return pairs


class _Ends:
    def __init__(self, structure: Structure, classes: pl.DataFrame, known: pl.DataFrame) -> None:
        self._ends = structure.ends
        self._same = pl.concat([known, believed(classes)[PAIR]])
        self._alike = classes.filter(pl.col("alone") >= _ALIKE_CLASSES)[PAIR]
        parents = structure.ontologies.parents
        used = pl.concat(self._ends)["other"]
        self._above, self._below = (
            pl.concat(
                [ancestors(links, _LEVELS, used)[LINK], pl.DataFrame(dict.fromkeys(LINK, used.unique()))]
            )
            for links in (parents, turned(parents, *LINK))
        )

    def fitted(self, pairs: pl.DataFrame, inverse: bool) -> pl.DataFrame:
        """Add the `fit` of the ends, with the right property read forwards or backwards."""
        domains, ranges = (
            self._standing(pairs, self._ends[end], self._ends[end ^ inverse]) for end in range(2)
        )
        fit = sum(ends.replace_strict(_FIT, default=0.0) for ends in (domains, ranges))
        same = [pl.lit(ends.eq_missing("same")) for ends in (domains, ranges)]
        support = (
            pl.when(pl.lit(inverse))
            .then(pl.lit("they point opposite ways"))
            .when(same[0] & same[1])
            .then(pl.lit("their domains and ranges match"))
            .when(same[0])
            .then(pl.lit("their domains match"))
            .when(same[1])
            .then(pl.lit("their ranges match"))
        )
        return pairs.with_columns(inverse=inverse, fit=fit, support=support)

    def _standing(self, pairs: pl.DataFrame, ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.Series:
        """A key of `_FIT` for each pair, or null where one of them states no such end."""
        ours, theirs = (
            ends.filter(pl.col("element").is_in(pairs[side].implode()))
            for ends, side in zip((ours, theirs), PAIR, strict=True)
        )
        wider = [followed(ends, self._above) for ends in (ours, theirs)]
        narrower = [followed(ends, self._below) for ends in (ours, theirs)]

        def meet(left: pl.DataFrame, right: pl.DataFrame, anchors: pl.DataFrame = self._same) -> pl.Series:
            return linked(pairs, left, anchors, right)

        sizes = [
            pl.col(side).replace_strict(*ends["element"].value_counts(), default=None, return_dtype=pl.Int64)
            for ends, side in zip((ours, theirs), PAIR, strict=True)
        ]
        findings = {
            "akin": pl.min_horizontal(sizes) < _LEAST_SHARE * pl.max_horizontal(sizes),
            "same": meet(ours, theirs),
            "nested": meet(wider[0], narrower[1]) | meet(narrower[0], wider[1]),
            "alike": meet(ours, theirs, self._alike),
        }
        standing = pl.coalesce(
            *(pl.when(found).then(pl.lit(name)) for name, found in findings.items()),
            pl.when(meet(*wider)).then(pl.lit("akin")).otherwise(pl.lit("apart")),
        )
        return pairs.select(pl.when((sizes[0] + sizes[1]).is_not_null()).then(standing)).to_series()
