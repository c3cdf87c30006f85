"""What was found in a corpus. It waits in temporary files, a batch in each, so that memory stays bounded."""

from collections import Counter
from functools import partial
from pathlib import Path

import polars as pl

from kgweld.scratch import reporting_no_room, scratch_for
from kgweld.text.facts.claims import FACT
from kgweld.text.knowledge import Sort

MENTION_FIELDS = ["document", "start", "end", "text", "entity", "probability"]
FACT_FIELDS = ["document", "subject", "predicate", "object", "probability", "status", "sentence"]


class Shelf:
    """Frames by kind, in the order in which they were put."""

    def __init__(self) -> None:
        self._folder = scratch_for(self)
        self.batches = 0

    def put(self, **frames: pl.DataFrame) -> None:
        for kind, frame in frames.items():
            with reporting_no_room():
                frame.write_parquet(self._path(kind, self.batches), compression_level=1)
        self.batches += 1

    def get(self, kind: str, batch: int) -> pl.DataFrame:
        return pl.read_parquet(self._path(kind, batch), glob=False)

    def scan(self, kind: str) -> pl.LazyFrame:
        paths = (self._path(kind, batch) for batch in range(self.batches))
        return pl.scan_parquet([path for path in paths if path.exists()], glob=False)

    def _path(self, kind: str, batch: int) -> Path:
        return self._folder / f"{kind}-{batch}.parquet"


class Annotations:
    """verdicts: each distinct fact, with its `confidence`, `probability`, `status`, `check` and `reason`."""

    def __init__(self, shelf: Shelf, verdicts: pl.DataFrame, counts: Counter[str]) -> None:
        self._shelf, self._verdicts = shelf, verdicts
        statuses = dict(verdicts["status"].value_counts().iter_rows())
        self.counts = {
            **counts,
            **{status: statuses.get(status, 0) for status in ("known", "accepted", "rejected")},
        }

    @property
    def verdicts(self) -> pl.DataFrame:
        return _named(self._verdicts)

    def mentions(self) -> pl.LazyFrame:
        """`source`, MENTION_FIELDS, and the entity's `name` and whether it `is_new`."""
        return self._shelf.scan("mentions").drop("passage")

    def new_entities(self) -> pl.LazyFrame:
        """Each `entity` that is not in the graph, with its commonest `name` and its number of `mentions`."""
        names = (
            self.mentions()
            .filter("is_new")
            .group_by("entity", "name")
            .len()
            .sort("len", "name", descending=[True, False])
        )
        entities = names.group_by("entity").agg(pl.first("name"), mentions=pl.sum("len"))
        return entities.sort("mentions", "entity", descending=[True, False])

    def facts(self) -> pl.LazyFrame:
        """Each fact with its best sentence in each passage that claims it."""
        schema = self._facts(0).schema
        parts = (pl.defer(partial(self._facts, batch), schema=schema) for batch in range(self._shelf.batches))
        return pl.concat(parts, parallel=False).drop("passage")

    def write_lines(self, path: Path, *, reasons: bool = False) -> None:
        """JSON Lines: each passage's mentions, then its facts."""
        fields = FACT_FIELDS + ["reason"] * reasons
        with path.open("wb") as file:
            for batch in range(self._shelf.batches):
                kinds = (self._shelf.get("mentions", batch), MENTION_FIELDS), (self._facts(batch), fields)
                lines = pl.concat(
                    rows.select("passage", line=pl.struct(names).struct.json_encode())
                    for rows, names in kinds
                )
                ordered = lines.sort("passage", nulls_last=True, maintain_order=True).select("line")
                # These end a line for many readers, though not for JSON.
                safe = ordered.select(
                    pl.all().str.replace_many({c: f"\\u{ord(c):04x}" for c in "\x85\u2028\u2029"})
                )
                safe.write_csv(file, include_header=False, quote_style="never")

    def _facts(self, batch: int) -> pl.DataFrame:
        claims = self._shelf.get("claims", batch).sort("strength", "sentence", descending=[True, False])
        best = claims.unique(["passage", "document", *FACT], keep="first")
        placed = best.select("passage", "source", "document", "sentence", *FACT).join(self._verdicts, on=FACT)
        return _named(placed.sort("passage", "document", *FACT), "passage", "source", "document", "sentence")


def _named(verdicts: pl.DataFrame, *others: str) -> pl.DataFrame:
    return verdicts.select(
        *others,
        pl.col("subject_term").alias("subject"),
        "predicate",
        pl.col("object_term").alias("object"),
        "subject_name",
        "predicate_name",
        "object_name",
        (pl.col("sort") == Sort.THING).alias("is_link"),
        "confidence",
        "probability",
        "status",
        "check",
        "reason",
    )
