"""What a report is made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from kgweld.graph import Source


@dataclass(frozen=True)
class Subject:
    """A finished run, with sources, records and properties by name.

    counts: the figures of the run's manifest.
    clusters, pairs, evidence, conflicts, contradictions: as in the run folder.
    subsumptions: the mappings whose `relation` is `<` or `>`, with each side's `_source` and `_label`.
    columns: `source`, `column`, `kind`, `unit`, `decimal`, `date_order`, `separator`, `ambiguity`.
    members: `kind` (property or class), `name`, `source`, `term`, `inverse`, `scale`, `confidence`, `reason`.
    trust: `source`, `attribute` (null for the source as a whole), `accuracy`, `compared`.
    copying: `source`, `other`, `attribute`, `dependence`, `original`, `reason`.
    describe: takes `source` and `id`; gives each record's `property` and `value`, its name first.
    extracted: some facts from text, as in the run folder, each with its number of `documents`.
    tallies: for a run in parts, the sums of its parts' tallies. Its tables then hold only the rows to show.
    sample: how many entities its mappings and trust were learned from, if not from all.
    """

    sources: tuple[Source, ...]
    counts: Mapping[str, int]
    precision: float | None
    recall: float | None
    min_probability: float
    clusters: pl.DataFrame
    pairs: pl.DataFrame
    evidence: pl.DataFrame
    conflicts: pl.DataFrame
    contradictions: pl.DataFrame
    subsumptions: pl.DataFrame
    columns: pl.DataFrame
    members: pl.DataFrame
    trust: pl.DataFrame
    copying: pl.DataFrame
    describe: Callable[[pl.DataFrame], pl.DataFrame]
    hidden_key: str | None = None
    extracted: pl.DataFrame | None = None
    tallies: Mapping[str, pl.DataFrame] | None = None
    sample: int | None = None
