"""Structure-level matchers: terms are alike when the terms around them are."""

import polars as pl

from kgweld.schema.methods.anchors import anchors_of, node, with_namesakes
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, scored, whole
from kgweld.schema.methods.sets import Sets, share, union
from kgweld.schema.methods.settling import settle
from kgweld.schema.ontology.model import ancestors
from kgweld.schema.result import BELIEVED, PAIR, proposals

# One shared neighbour is what all siblings have.
_FEWEST_SHARED = 2
_LEVELS, _DECAY = 4, 0.5
_INHERITED = 0.9


def neighbours(job: Job, given: pl.DataFrame, rounds: int) -> Measure:
    """The Jaccard similarity of two terms' first-order neighbours, where matched terms count as one.

    Ours: a neighbour counts in its role (parent, child, domain, range, restriction), and the matches of one
    round are neighbours in the next.
    """
    known = with_namesakes(job, given)
    for _ in range(rounds - 1):
        measure = _jaccard(job, anchors_of(known))
        grown = settle(job, measure.score(measure.candidates), BELIEVED, known)
        if grown.is_empty():
            return measure
        known = pl.concat([known, grown])
    return _jaccard(job, anchors_of(known))


def _jaccard(job: Job, anchors: pl.DataFrame) -> Measure:
    feature = pl.struct("role", node("other", anchors))
    sets = Sets(job.terms, job.links.select(item="element", feature=feature))
    either = pl.col("left_size") + pl.col("right_size") - pl.col("shared")
    reason = pl.format("Of the {} neighbours of either, {} are of both.", whole(either), whole("shared"))

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        found = sets.compare(pairs).with_columns(confidence=share("shared", either), reason=reason)
        return scored(found, "structure")

    return Measure(union(sets.compare(sets.nearest()).filter(pl.col("shared") >= _FEWEST_SHARED)), score)


def taxonomy(job: Job, given: pl.DataFrame) -> Measure:
    """Two classes are equal when the same matched classes lie above them, and the same below.

    Ours: the similarity is the geometric mean of a cosine for each direction, in which a class counts half as
    much for each further link. An unmatched class is also a subclass of its matched parent's partner.
    """
    known = with_namesakes(job, given)
    anchors, above = anchors_of(known), ancestors(job.parents, _LEVELS)
    matched = pl.concat([anchors["left"], anchors["right"]]).implode()

    def relatives(element: str, other: str) -> Sets:
        members = above.filter(pl.col(other).is_in(matched)).select(
            item=element, feature=node(other, anchors), weight=_DECAY ** pl.col("steps").cast(pl.Float64)
        )
        return Sets(job.terms, members)

    up, down = relatives("element", "other"), relatives("other", "element")
    under = _under_partners(job, known.join(anchors, on=PAIR, how="semi"))
    reason = pl.format(
        "The matched classes above them agree to {}, and those below to {}.", figure("up"), figure("down")
    )

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        upward, downward = up.compare(pairs), down.compare(pairs)
        # Two roots have nothing above them to disagree on.
        roots = (pl.col("left_size") + pl.col("right_size")) == 0
        found = upward.with_columns(up=pl.when(roots).then(1).otherwise("cosine"), down=downward["cosine"])
        found = found.with_columns(confidence=(pl.col("up") * pl.col("down")).sqrt(), reason=reason)
        return pl.concat([scored(found, "structure"), under.join(pairs, on=PAIR, how="semi")])

    return Measure(union(down.nearest(), under), score)


def _under_partners(job: Job, anchors: pl.DataFrame) -> pl.DataFrame:
    found = []
    for side, relation in (("left", "<"), ("right", ">")):
        children = job.parents.filter(~pl.col("element").is_in(anchors[side].implode()))
        reason = pl.format(
            '"{}" is under "{}", which is matched to "{}".',
            *(job.of(column) for column in ("element", side, "right" if side == "left" else "left")),
        )
        found.append(
            anchors.join(children, left_on=side, right_on="other").with_columns(
                pl.col("element").alias(side),
                (pl.col("confidence", "strength") * _INHERITED).round(6),
                relation=pl.lit(relation),
                reason=reason,
            )
        )
    return proposals(pl.concat(found), basis="structure", scale=1.0)
