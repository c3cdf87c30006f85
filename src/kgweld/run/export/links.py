"""Which records are one thing, as SSSOM mappings between their IRIs."""

import logging

import polars as pl

from kgweld.formats.lifting.minting import Mint
from kgweld.formats.writers.ntriples import iri
from kgweld.report.wording import counted
from kgweld.run.export.finished import Finished

# Every two records of an entity are paired. With more records than this, each is paired with the first.
MOST_PAIRED = 50

_SIDES = ("left", "right")
_BASES = {
    "evidence": "structure",
    "copy": "values",
    "seed": "given",
    "decided same": "given",
    "owl:sameAs": "given",
}


def record_links(run: Finished) -> pl.DataFrame:
    """A frame for `as_sssom`. Its confidence is that of the less certain of the two records."""
    records = _with_iris(run, run.clusters.filter(pl.col("entity").is_duplicated()))
    records = records.unique(["entity", "iri"], keep="first", maintain_order=True).with_row_index()
    leading = records.filter((pl.len().over("entity") <= MOST_PAIRED) | pl.col("entity").is_first_distinct())
    left, right = (
        side.rename(lambda column, name=name: column if column == "entity" else f"{name}_{column}")  # type: ignore[misc]
        for name, side in zip(_SIDES, (leading, records), strict=True)
    )
    pairs = left.join(right, on="entity").filter(pl.col("left_index") < pl.col("right_index"))
    names = [f"{side}_{part}" for side in _SIDES for part in ("source", "id")]
    weighed = run["pairs"].filter("joined").select(*names, "basis").unique(names, keep="first").collect()
    pairs = pairs.join(weighed, on=names, how="left").join(run.names, on="entity")
    return pairs.sort("left_index", "right_index").select(
        "left_source",
        "right_source",
        left="left_iri",
        right="right_iri",
        left_label=pl.lit(None, pl.String),
        right_label=pl.lit(None, pl.String),
        relation=pl.lit("="),
        basis=pl.col("basis").replace_strict(_BASES, default="logic").fill_null("logic"),
        confidence=pl.min_horizontal("left_probability", "right_probability"),
        scale=1.0,
        reason=pl.format("Both are {} ({}).", "entity", "known_as"),
    )


def _with_iris(run: Finished, records: pl.DataFrame) -> pl.DataFrame:
    """An id is an IRI, or a row's key, or a blank node's label. What the fused graph links to says which."""
    known = run.identities()["o"].implode()
    rows = pl.repeat(None, records.height, dtype=pl.String, eager=True)
    for (source,), own in records.with_row_index().group_by("source"):
        rows.scatter(own["index"], Mint(run.base, source).rows(own["id"]))
    choices = (pl.when(iri(name).is_in(known)).then(name) for name in (pl.lit(rows), pl.col("id")))
    records = records.with_columns(iri=pl.coalesce(choices))
    if unnamed := records["iri"].null_count():
        logging.getLogger("kgweld").warning(
            f"left out {counted(unnamed, 'blank node')}, which SSSOM cannot name: see clusters.csv."
        )
    return records.drop_nulls("iri")
