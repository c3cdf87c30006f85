"""`resolve` on Spark, or under a limit on memory."""

import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

import polars as pl

from kgweld.conflicts.catalogue import GRAPH_PRIOR
from kgweld.conflicts.distributed.cutting import cut_claims
from kgweld.conflicts.distributed.reading import type_in_parts
from kgweld.conflicts.distributed.resolution import CONFLICT_ORDER, TRUTH_ORDER, HeldResolution, resolve_held
from kgweld.conflicts.resolution import find_method
from kgweld.conflicts.result import summarised
from kgweld.engines import PartEngine, Table, union
from kgweld.engines.choosing import EngineLike, opened
from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.spreadsheet import write_sheet
from kgweld.progress import step
from kgweld.run.claims import (
    ClaimSettings,
    check_apart,
    check_known,
    detail_files,
    name_of,
    no_value,
    read_truths,
    report_ambiguities,
    rounded,
    write_truths,
)
from kgweld.run.distributed.claims import load_claims, read_held_claims
from kgweld.run.distributed.publishing import check_target, write_lines, written_files
from kgweld.run.folder.output import PathLike
from kgweld.run.folder.partitions import scan_files

_TEXT = ("entity", "attribute", "value", "status", "language")
_ITEM = ["entity", "attribute"]


@dataclass(frozen=True)
class ResolvedInParts(Shown):
    """`trust` and `attributes` are as in a `Resolution`. For conflicts and copying, ask for the details."""

    _shown = ("trust",)
    trust: pl.DataFrame = field(repr=False)
    attributes: pl.DataFrame = field(repr=False)
    output: str | None
    _summary: str
    _truths: pl.DataFrame | list[Path] | None = field(repr=False)

    @cached_property
    def truths(self) -> pl.DataFrame:
        """If there is an output, they are read back from it."""
        if self._truths is None:
            raise UsageError(f"The truths are in {self.output}. Read them with Spark.")
        if isinstance(self._truths, pl.DataFrame):
            return self._truths
        return scan_files(self._truths).with_columns(pl.exclude(_TEXT).cast(pl.Float64)).collect()

    def summary(self) -> str:
        return self._summary


def resolve_in_parts(
    claims: SourceLike,
    output: PathLike | None,
    details: PathLike | None,
    known: SourceLike | None,
    settings: ClaimSettings,
    running: tuple[EngineLike, str | None, str | int | None],
    config: PathLike | None,
) -> ResolvedInParts:
    """`running` has the options `engine`, `master` and `memory_limit`."""
    if settings.method == GRAPH_PRIOR:
        raise UsageError(f"The method {GRAPH_PRIOR} needs all claims at once, and cannot work in parts.")
    place, files = None if output is None else os.fspath(output), detail_files(details)
    check_apart(output, files)
    with opened(*running, beside=output or details) as engine:
        assert engine is not None
        for file in filter(None, [place, *files.values()]):
            check_target(engine, file, claims, known, config)
        found, count = _resolved(engine, claims, known, settings, explains=bool(files))
        if not (size := engine.count(found.truths)):
            raise no_value(claims)
        with step("Writing"):
            for name, file in files.items():
                table = found.conflicts if name == "conflicts" else engine.load(getattr(found, name))
                _write(engine, table, CONFLICT_ORDER if name == "conflicts" else (), _write_details, file)
            if place:
                _write(engine, found.truths, TRUTH_ORDER, write_truths, place)
        truths = (
            written_files(engine, place) if place else _ordered(engine.collect(found.truths), TRUTH_ORDER)
        )
    summary = summarised(size, count, found.attributes, found.unresolved)
    return ResolvedInParts(found.trust, found.attributes, place, summary, truths)


def _resolved(
    engine: PartEngine,
    claims: SourceLike,
    known: SourceLike | None,
    settings: ClaimSettings,
    *,
    explains: bool,
) -> tuple[HeldResolution, int]:
    table = read_held_claims(engine, claims, settings.options)
    if not engine.count(table):
        raise no_value(claims)
    if known is not None:
        told = load_claims(engine, truths := read_truths(known), table)
        check_known(truths, engine.collect(table.join(told, on=_ITEM, how="semi").head(1)), known)
        table = union([table, told])
    with step("Resolving conflicts"):
        cut = cut_claims(engine, table)
        settings.check(cut.voices)
        typed = type_in_parts(
            engine, cut, settings.policies, settings.dates, settings.values, name_of(claims)
        )
        report_ambiguities(typed.doubts)
        method = find_method(settings.method)
        return resolve_held(
            engine, typed, cut.places, method, settings.policies, explains=explains
        ), typed.claims


def _write(
    engine: PartEngine,
    table: Table,
    order: Sequence[str],
    write: Callable[[pl.DataFrame, IO[bytes]], None],
    file: str,
) -> None:
    """A table without an order is small, and is written as it is."""
    rows = None if order else engine.collect(table)

    def text(_: int, *own: pl.DataFrame) -> bytes:
        write(_ordered(own[0], order) if rows is None else rows, stream := io.BytesIO())
        return stream.getvalue()

    write_lines(engine, text, [engine.ranges(table, order)] if order else [], file, ".csv")


def _ordered(rows: pl.DataFrame, order: Sequence[str]) -> pl.DataFrame:
    return rows.sort(order).drop("rank", "place", strict=False)


def _write_details(rows: pl.DataFrame, file: IO[bytes]) -> None:
    write_sheet([rounded(rows)], file)
