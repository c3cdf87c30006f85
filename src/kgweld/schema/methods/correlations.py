"""Which properties of one source go together, and which candidate pairs therefore do."""

import polars as pl

from kgweld.schema.elements import PROPERTY
from kgweld.schema.methods.job import Job

_MOST_RELATED = 4
# The entities with most properties say least about which belong together, and cost most.
_MOST_PROPERTIES, _MOST_ENTITIES = 60, 20_000


def correlation(both: pl.Expr, one: pl.Expr, other: pl.Expr, total: pl.Expr) -> pl.Expr:
    """The phi coefficient of two sets, if it is positive. What every entity has goes with nothing."""
    both, one, other, total = (count.cast(pl.Float64) for count in (both, one, other, total))
    spread = (one * (total - one) * other * (total - other)).sqrt()
    return ((total * both - one * other) / spread).fill_nan(0).clip(0, 1).round(9)


def correlated_pairs(job: Job, pairs: pl.DataFrame) -> pl.DataFrame:
    """`pair`, `pair_right`, `strength`: pairs whose left properties are related as their right ones are."""
    nested = job.parents.filter(job.of("element", "kind") == PROPERTY)
    declared = (links.with_columns(strength=1.0) for links in (job.ontologies.inverses, nested))
    related = pl.concat(
        links.with_columns(how=how) for how, links in enumerate([_used_together(job), *declared])
    )
    pairs, ends = pairs["pair", "left", "right"], ("pair", "pair_right")
    return (
        pairs.join(related, left_on="left", right_on="element")
        .join(pairs.select(other="left", partner="right", pair_right="pair"), on="other")
        .join(related.rename({"element": "right", "other": "partner"}), on=["right", "partner", "how"])
        .group_by(pair=pl.min_horizontal(ends), pair_right=pl.max_horizontal(ends))
        .agg(strength=(pl.col("strength") * pl.col("strength_right")).max())
        .sort(ends)
    )


def _used_together(job: Job) -> pl.DataFrame:
    """`element`, `other`, `strength`: for each property, the few that the same entities have."""
    used = job.extents.facts["element", "entity"].unique().with_columns(source=job.of("element", "source"))
    entities = pl.n_unique("entity").over("source")
    sampled = pl.col("entity").rank("dense").over("source") % (entities // _MOST_ENTITIES + 1) == 0
    used = used.filter(sampled, pl.len().over("source", "entity") <= _MOST_PROPERTIES)
    used = used.with_columns(uses=pl.len().over("element"), total=entities)
    return (
        used.join(used, on=["source", "entity"])
        .group_by("element", other="element_right")
        .agg(strength=correlation(pl.len(), *map(pl.first, ("uses", "uses_right", "total"))))
        .filter(pl.col("element") != pl.col("other"), pl.col("strength") > 0)
        .sort("element", -pl.col("strength"), "other")
        .filter(pl.int_range(pl.len()).over("element") < _MOST_RELATED)
    )
