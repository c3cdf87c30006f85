"""Instance-based matching: terms are equal when their instances are, and nested when those are."""

import polars as pl

from kgweld.schema.methods.extents import FACT, features
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, scored, whole
from kgweld.schema.methods.sets import Sets, share, union

# With fewer entities in common, the sources are compared whole.
_FEWEST_SHARED = 10
# A class is inside another when this share of its instances are, and at most that share of the other's.
_INSIDE, _LARGER = 0.9, 0.75
_CANDIDATES = 10

_SHARED, _OURS, _THEIRS = pl.col("shared"), pl.col("left_size"), pl.col("right_size")
_EITHER = _OURS + _THEIRS - _SHARED


def instances(job: Job, given: pl.DataFrame) -> Measure:
    """The Jaccard similarity of instance sets, or for a subclass the share of its instances in the other.

    Ours: records are first aligned, and only entities that both sources describe are counted. The instances
    of a property are its facts about entities that have both properties, or its values if no records match.
    """
    extents = job.extents
    overlapping = extents.entities.filter("shared")["entity"].n_unique() >= _FEWEST_SHARED
    members = extents.members.filter("shared") if overlapping else extents.members
    classes = Sets(job.terms, features(members, "entity"))
    properties = Facts(job) if overlapping else Sets(job.terms, features(extents.facts, "value"))
    what = "facts that either states of the same entities" if overlapping else "values of either"

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        of_classes = _judge_classes(job, classes.compare(pairs).filter(_SHARED > 0))
        of_properties = (
            properties.compare(pairs)
            .filter(_SHARED > 0)
            .with_columns(
                # The added one keeps a single agreeing fact from being a certainty.
                confidence=_SHARED / (_EITHER + overlapping),
                reason=pl.format(f"Of the {{}} {what}, {{}} are of both.", whole(_EITHER), whole(_SHARED)),
            )
        )
        return pl.concat([scored(of_classes, "instances"), scored(of_properties, "values")])

    return Measure(union(classes.nearest(_CANDIDATES), properties.nearest(_CANDIDATES)), score)


class Facts(Sets):
    """Properties as sets of facts. A size counts only entities of which the other property says something."""

    def __init__(self, job: Job) -> None:
        facts = job.extents.facts.filter("shared", "comparable")
        super().__init__(job.terms, features(facts, FACT))
        subjects = facts.group_by("element", "entity").len()
        left = job.of("element", "source") == 0
        self._counts = [
            Sets(job.terms, subjects.select(item="element", feature="entity", weight=weight))
            for weight in (pl.when(side).then("len").otherwise(1) for side in (left, ~left))
        ]

    def compare(self, pairs: pl.DataFrame, left: str = "left", right: str = "right") -> pl.DataFrame:
        ours, theirs = (counts.compare(pairs, left, right)["shared"] for counts in self._counts)
        return super().compare(pairs, left, right).with_columns(left_size=ours, right_size=theirs)


def _judge_classes(job: Job, pairs: pl.DataFrame) -> pl.DataFrame:
    smaller, larger = pl.min_horizontal(_OURS, _THEIRS), pl.max_horizontal(_OURS, _THEIRS)
    nested = _SHARED.is_between(_INSIDE * smaller, _LARGER * larger)
    return pairs.with_columns(
        relation=pl.when(~nested)
        .then(pl.lit("="))
        .when(_OURS < _THEIRS)
        .then(pl.lit("<"))
        .otherwise(pl.lit(">")),
        confidence=pl.when(nested).then(share(_SHARED, smaller + 1)).otherwise(_SHARED / _EITHER),
        reason=pl.format(
            '{} instances are in both "{}", which has {}, and "{}", which has {}.',
            *(whole(_SHARED), job.of("left"), whole(_OURS), job.of("right"), whole(_THEIRS)),
        ),
    )
