"""Constraint-based matching of properties: how much of each other's domain two constraints cover.

Ours: a constraint that a source does not declare is read from its values; the weights of the parts; and
the candidates, which share a word, a matched class or the rough shape of their values.
"""

import polars as pl

from kgweld.graph.model import LINK
from kgweld.schema.elements import PROPERTY
from kgweld.schema.methods.anchors import anchors_of, node, with_namesakes
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, scored
from kgweld.schema.methods.phrases import words_of
from kgweld.schema.methods.profiles import MANY, read_profiles, wider_datatypes
from kgweld.schema.methods.sets import Sets, share, tf_idf
from kgweld.schema.result import PAIR

_CANDIDATES, _SURROUNDED = 10, 0.5
_NESTED, _RELATED, _AS_TEXT = 0.9, 0.7, 0.3
_VALUES_WEIGHT, _COUNT_WEIGHT = 5, 1


def constraint(job: Job, given: pl.DataFrame) -> Measure:
    """It also drops the given mappings whose datatypes or cardinalities exclude each other."""
    profiles = read_profiles(job)
    surroundings = _surroundings(job, profiles, anchors_of(with_namesakes(job, given)))

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        both = surroundings.compare(pairs).join(profiles, left_on="left", right_on="element")
        both = both.join(profiles, left_on="right", right_on="element").with_columns(
            types=_datatype_coverage(), values=_value_coverage(), counts=_coverage("least", "most", 1)
        )
        compared = pl.col("values").is_not_null()
        mean = (_VALUES_WEIGHT * pl.col("values").fill_null(0) + _COUNT_WEIGHT * pl.col("counts")) / (
            _VALUES_WEIGHT * compared + _COUNT_WEIGHT
        )
        confidence = pl.col("types") * pl.when(compared).then(mean).otherwise(pl.col("counts").sqrt())
        return scored(
            both.with_columns(
                confidence=confidence * (pl.col("counts") > 0), preference="cosine", reason=_reason()
            ),
            "structure",
        )

    rejected = score(given.filter(~pl.col("inverse"), relation="=")[PAIR]).filter(confidence=0)
    # Most declared constraints are alike, so a pair without values must have more in common.
    valued = profiles.drop_nulls("shortest")["element"].implode()
    candidates = surroundings.compare(surroundings.nearest(_CANDIDATES)).filter(
        pl.all_horizontal(pl.col(PAIR).is_in(valued)) | (pl.col("cosine") >= _SURROUNDED)
    )
    return Measure(candidates[PAIR], score, rejected.select(*PAIR, "reason"))


def _coverage(low: str, high: str, unit: float) -> pl.Expr:
    """The share of two intervals' span that both cover. `unit` is the width of a single value."""
    lows, highs = (low, f"{low}_right"), (high, f"{high}_right")
    both = pl.min_horizontal(highs) - pl.max_horizontal(lows) + unit
    return (both / (pl.max_horizontal(highs) - pl.min_horizontal(lows) + unit)).clip(0, 1)


def _datatype_coverage() -> pl.Expr:
    ours, theirs = pl.col("datatype"), pl.col("datatype_right")
    wider, wider_right = wider_datatypes(ours), wider_datatypes(theirs)
    return (
        pl.when(ours.is_null() | theirs.is_null())
        .then(_AS_TEXT)
        .when(ours == theirs)
        .then(1.0)
        .when(wider.list.contains(theirs) | wider_right.list.contains(ours))
        .then(_NESTED)
        .when(wider.list.last() == wider_right.list.last())
        .then(_RELATED)
        .when((ours == LINK) | (theirs == LINK))
        .then(0.0)
        # Anything can be written as text, and a year as a number.
        .when((wider.list.last() == "string") | (wider_right.list.last() == "string"))
        .then(_AS_TEXT)
        .when(pl.concat_list(ours, theirs).list.contains("gYear"))
        .then(_AS_TEXT)
        .otherwise(0.0)
    )


def _value_coverage() -> pl.Expr:
    """Numbers and dates by their intervals; text by its lengths and its alphabet. Null without values."""
    ours, theirs = pl.col("alphabet"), pl.col("alphabet_right")
    alphabets = share(ours.list.set_intersection(theirs).list.len(), ours.list.set_union(theirs).list.len())
    return (
        pl.when(pl.col("low").is_not_null() & pl.col("low_right").is_not_null())
        .then(_coverage("low", "high", 1e-3))
        .when(ours.is_not_null() & theirs.is_not_null())
        .then((alphabets + _coverage("shortest", "longest", 1)) / 2)
    )


def _reason() -> pl.Expr:
    def described(side: str) -> pl.Expr:
        most = pl.col(f"most{side}")
        limit = pl.when(most < MANY).then(most.cast(pl.String)).otherwise(pl.lit("many"))
        return pl.format("{} [{}, {}]", pl.col(f"datatype{side}").fill_null("any"), f"least{side}", limit)

    values = pl.format(", and their values cover {} of each other's range", figure("values"))
    return pl.format(
        "The constraints are {} and {}{}.", described(""), described("_right"), values.fill_null("")
    )


def _surroundings(job: Job, profiles: pl.DataFrame, anchors: pl.DataFrame) -> Sets:
    """What finds a property's candidates, and chooses among those with equal constraints."""
    is_property = job.of("element", "kind") == PROPERTY
    ends = job.links.filter(is_property).select(
        item="element", feature=pl.format("{} {}", "role", node("other", anchors))
    )
    family = wider_datatypes(pl.col("datatype")).list.last()
    shapes = (
        profiles.select(item="element", feature=pl.format(f"{{}} {bound} {{}}", family, size.round()))
        for bound, size in (
            *((bound, pl.col(bound)) for bound in ("low", "high")),
            *((bound, pl.col(bound).log1p()) for bound in ("shortest", "longest")),
        )
    )
    return Sets(
        job.terms, tf_idf(pl.concat([words_of(job.names.filter(is_property)), ends, *shapes]).drop_nulls())
    )
