"""How the domains and the ranges of two properties stand to each other."""

import polars as pl

from kgweld.schema.ontology.axioms import turned
from kgweld.schema.ontology.model import LINK, ancestors
from kgweld.schema.ontology.ranking import believed
from kgweld.schema.ontology.structure import Structure, followed, linked
from kgweld.schema.result import PAIR

# What a domain or a range adds, by how the two stand to each other.
_FIT = {"same": 0.1, "nested": 0.04, "alike": 0.0, "<": -0.15, ">": -0.15, "akin": -0.15, "apart": -0.35}
# A union of classes is another domain than this share of it.
_LEAST_SHARE = 0.5
_ALIKE_CLASSES = 0.55
_LEVELS = 3
_SORTS = ("(?i)(int|integer|long|short|byte|decimal|float|double)$", "#(date|time|g[A-Z])", "#boolean")


class Ends:
    """Compares by the `classes` that have been judged, and by the `known` pairs."""

    def __init__(self, structure: Structure, classes: pl.DataFrame, known: pl.DataFrame) -> None:
        self._ends, self._datatypes = structure.ends, structure.ontologies.datatypes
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
        """Add the `fit` of the ends, with the right property read forwards or backwards.

        `inclusion` is "<" or ">" where one property is for some of the other's classes.
        """
        domains, ranges = (
            self._standing(pairs, self._ends[end], self._ends[end ^ inverse]) for end in range(2)
        )
        fit = sum(
            (ends.replace_strict(_FIT, default=0.0) for ends in (domains, ranges)), self._datatype_fit()
        )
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
        # One end is the wider, and the other has nothing against that.
        inclusion = pl.coalesce(
            pl.when(one.is_in(["<", ">"]) & (other.is_null() | (other == "same") | (other == one))).then(one)
            for one, other in ((domains, ranges), (ranges, domains))
        )
        return pairs.with_columns(inverse=inverse, fit=fit, support=support, inclusion=inclusion)

    def _datatype_fit(self) -> pl.Expr:
        """Anything may be written as a string, so only numbers, times and booleans say something."""
        datatype = pl.col("datatype")
        sort = pl.coalesce(
            pl.when(datatype.str.contains(pattern)).then(pl.lit(pattern)) for pattern in _SORTS
        )
        sorts = self._datatypes.select("element", sort=sort).drop_nulls().unique("element", keep="first")
        ours, theirs = (
            pl.col(side).replace_strict(*sorts, default=None, return_dtype=pl.String) for side in PAIR
        )
        return (
            pl.when(ours == theirs)
            .then(_FIT["nested"])
            .when(ours != theirs)
            .then(_FIT["akin"])
            .otherwise(0.0)
        )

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
        same = meet(ours, theirs)
        findings: dict[str, pl.Expr | pl.Series] = {
            "<": (sizes[0] <= _LEAST_SHARE * sizes[1]) & same,
            ">": (sizes[1] <= _LEAST_SHARE * sizes[0]) & same,
            "same": same,
            "nested": meet(wider[0], narrower[1]) | meet(narrower[0], wider[1]),
            "alike": meet(ours, theirs, self._alike),
        }
        standing = pl.coalesce(
            *(pl.when(found).then(pl.lit(name)) for name, found in findings.items()),
            pl.when(meet(*wider)).then(pl.lit("akin")).otherwise(pl.lit("apart")),
        )
        return pairs.select(pl.when((sizes[0] + sizes[1]).is_not_null()).then(standing)).to_series()
