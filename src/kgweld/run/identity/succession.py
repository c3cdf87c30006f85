"""Which new entity is the heir of each old one."""

import polars as pl


def overlaps(old: pl.Series, new: pl.Series) -> pl.DataFrame:
    """A row for each `old` and `new` entity that share records, given both entities of each record.

    `record` is the first that they share. The `heir` of an old entity has most of its records. A new entity
    `keeps` the id of the one that gave it most, among those whose heir it is.
    """
    records = pl.DataFrame({"old": old, "new": new}).with_row_index("record").drop_nulls()
    shared = records.group_by("old", "new").agg(pl.min("record").cast(pl.Int32), records=pl.len())
    ranked = shared.sort("records", "record", descending=[True, False])
    ranked = ranked.with_columns(heir=pl.col("old").is_first_distinct())
    return ranked.with_columns(keeps=pl.col("heir") & pl.when("heir").then("new").is_first_distinct())


def redirects_after(
    earlier: pl.DataFrame, old: pl.DataFrame, shared: pl.DataFrame, entity: pl.Series
) -> pl.DataFrame:
    """Where each id leads that was merged, split or removed, now or in an `earlier` run.

    old: the `entity` of each old record, and the `record` that it now is.
    shared: the `overlaps` of the ids. entity: the id for each record.
    """
    heirs = shared.filter("heir")
    # An old id follows a record, so that after a merge is undone it leads to its own part again.
    followed = old["record"].gather(earlier["record"])
    heir = earlier.select(old="new").join(heirs, on="old", how="left", maintain_order="left")
    followed = followed.fill_null(heir["record"])
    earlier = earlier.with_columns(new=entity.gather(followed), record=followed)
    merged = pl.col("heir") & ~pl.col("keeps")
    moved = shared.filter(pl.col("old") != pl.col("new")).select(
        "old",
        "new",
        reason=pl.when(merged).then(pl.lit("merged")).otherwise(pl.lit("split")),
        record="record",
    )
    gone = old.filter(pl.col("record").is_null()).select(old="entity").join(heirs, on="old", how="anti")
    redirects = pl.concat([earlier, moved, gone], how="diagonal").sort(
        "old", "reason", "new", nulls_last=True
    )
    # An id that leads nowhere is listed once, which keeps it from being given out again.
    leads = pl.col("new").is_not_null() & (pl.col("old") != pl.col("new"))
    lost = ~leads.any().over("old") & ~pl.col("old").is_in(shared.filter("keeps")["old"].implode())
    return (
        redirects.filter(leads | lost)
        .with_columns(reason=pl.when(leads).then("reason").otherwise(pl.lit("removed")))
        .unique(["old", "new"], keep="first", maintain_order=True)
    )
