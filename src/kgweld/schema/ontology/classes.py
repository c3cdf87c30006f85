"""Judge pairs of classes: names propose, and the hierarchy confirms."""

import polars as pl

from kgweld.schema.ontology.ranking import believed, rivalled
from kgweld.schema.ontology.structure import Structure, linked
from kgweld.schema.result import PAIR

_HOPELESS = 0.3
_ROUNDS = 2
# What each finding adds to the score of the names.
_SUPPORT = {
    "parent": 0.09,
    "ancestor": 0.06,
    "child": 0.08,
    "apart": -0.08,
    "roots": 0.08,
    "uneven": -0.04,
    "sole": 0.2,
    "like_parents": 0.05,
    "like_children": 0.1,
    "like_properties": 0.2,
}
_TOLD = {
    "parent": "their parents match",
    "child": "classes below them match",
    "ancestor": "classes above them match",
    "sole": "no other class could be meant",
}


def judge_classes(pairs: pl.DataFrame, known: pl.DataFrame, structure: Structure) -> pl.DataFrame:
    """Add `score`, and in words its `support`."""
    kinds = structure.ontologies.parents
    lower, upper = (_among(kinds[column]) for column in ("element", "other"))
    pairs = pairs.filter(pl.col("named") > _HOPELESS).with_columns(
        score="named", roots=~lower[0] & ~lower[1] & upper[0] & upper[1], uneven=upper[0] != upper[1]
    )
    above = structure.above
    for _ in range(_ROUNDS):  # Matches of one round support their neighbours in the next.
        anchors = pl.concat([known, believed(pairs)[PAIR]])
        matched = pl.concat([anchors["left"], anchors["right"]]).implode()
        placed = _among(above.filter(pl.col("other").is_in(matched))["element"])
        pairs = (
            pairs.with_columns(
                parent=linked(pairs, structure.parents, anchors),
                ancestor=linked(pairs, above, anchors),
                child=linked(pairs, structure.children, anchors),
            )
            .with_columns(apart=placed[0] & placed[1] & ~pl.col("ancestor"))
            .with_columns(score=sum((pl.col(k) * weight for k, weight in _SUPPORT.items()), pl.col("named")))
            .pipe(rivalled, known)
        )
    support = pl.coalesce(pl.when(finding).then(pl.lit(told)) for finding, told in _TOLD.items())
    return pairs.with_columns(support=support, inverse=False)


def _among(elements: pl.Series) -> list[pl.Expr]:
    return [pl.col(side).is_in(elements.implode()) for side in PAIR]
