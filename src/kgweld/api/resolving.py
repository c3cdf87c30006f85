"""`resolve`: which of the claimed values is true."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from kgweld.conflicts import Policy, Resolution, resolve_claims
from kgweld.conflicts.claims.tally import KNOWN
from kgweld.conflicts.claims.typed import type_claims, with_times
from kgweld.conflicts.resolution import find_method
from kgweld.engines.choosing import EngineLike, in_parts
from kgweld.formats import ReadOptions, SourceLike
from kgweld.formats.writers.spreadsheet import write_spreadsheet
from kgweld.run.claims import (
    CLAIM,
    ClaimSettings,
    check_apart,
    check_known,
    detail_files,
    name_of,
    no_value,
    read_claims,
    read_truths,
    report_ambiguities,
    rounded,
    write_truths,
)
from kgweld.run.config.weighing import graph_prior
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.values import ValueOptions

if TYPE_CHECKING:
    from kgweld.api.resolving_in_parts import ResolvedInParts


@overload
def resolve(
    claims: SourceLike,
    output: PathLike | None = None,
    *,
    method: str = ...,
    details: PathLike | None = ...,
    config: PathLike | None = ...,
    policies: Mapping[str, Policy] | None = ...,
    known: SourceLike | None = ...,
    dates: Mapping[str, str | datetime.date] | None = ...,
    values: Mapping[str, ValueOptions] | None = ...,
    options: ReadOptions | None = ...,
) -> Resolution: ...


@overload
def resolve(
    claims: SourceLike, output: PathLike | None = None, **options: Any
) -> "Resolution | ResolvedInParts": ...


def resolve(  # type: ignore[misc]
    claims: SourceLike,
    output: PathLike | None = None,
    *,
    method: str = "weld",
    details: PathLike | None = None,
    config: PathLike | None = None,
    policies: Mapping[str, Policy] | None = None,
    known: SourceLike | None = None,
    dates: Mapping[str, str | datetime.date] | None = None,
    values: Mapping[str, ValueOptions] | None = None,
    options: ReadOptions | None = None,
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
) -> "Resolution | ResolvedInParts":
    """Decide which claims are true, and write the truths to `output` as CSV if it is given.

    claims: a file or frame with `source`, `entity`, `attribute` and `value`, and optionally `time` and
        `language`.
    details: a folder for `conflicts.csv`, `trust.csv` and `copying.csv`, which say why.
    config: a TOML file with any of the settings below but `known`. Arguments overrule it.
    policies: how to choose, by attribute.
    known: a file or frame of true values, with `entity`, `attribute` and `value`.
    dates: when each source was written, for the claims that have no `time`.
    values: how to read an attribute's values, where that should not be inferred.
    options: how to read the file of claims.
    engine: local, spark, or a SparkSession. On Spark, the output is a folder of files.
    master: Spark's master, unless there is a session already.
    memory_limit: work in parts, to stay under this much memory: "4GB", say.
    """
    find_method(method)
    if config is not None:
        # Imported here because it loads SciPy, which takes a tenth of a small job's time.
        from kgweld.run.config.reading import read_claims_config

        settings = read_claims_config(Path(config))
        policies, dates = {**settings.policies, **(policies or {})}, {**settings.dates, **(dates or {})}
        values, options = (
            {**settings.values, **(values or {})},
            (settings.options or ReadOptions()).overridden_by(options),
        )
    chosen = ClaimSettings(policies or {}, dates or {}, values or {}, options, method)
    if in_parts(engine, master, memory_limit):
        from kgweld.api.resolving_in_parts import resolve_in_parts

        running = engine, master, memory_limit
        return resolve_in_parts(claims, output, details, known, chosen, running, config)
    files = detail_files(details)
    for file in filter(None, [output, *files.values()]):
        check_output(file, claims, known, config)
    check_apart(output, files)
    resolution = _resolved(claims, known, chosen)
    for name, target in files.items():
        with replacing(target) as path:
            write_spreadsheet([rounded(getattr(resolution, name))], path)
    if output is not None:
        with replacing(output) as path, path.open("wb") as stream:
            write_truths(resolution.truths, stream)
    return replace(resolution, claims=resolution.claims.drop("record"))


def _resolved(claims: SourceLike, known: SourceLike | None, settings: ClaimSettings) -> Resolution:
    table = read_claims(claims, CLAIM, settings.options)
    settings.check(table)
    table = with_times(table, settings.dates, name_of(claims))
    if known is not None:
        check_known(truths := read_truths(known), table, known)
        table = pl.concat([table, truths], how="diagonal")
    typed, columns = type_claims(table, settings.values)
    report_ambiguities(columns)
    told = pl.col("source") == KNOWN
    resolution = resolve_claims(
        typed.filter(~told) if known is not None else typed,
        method=settings.method,
        policies=settings.policies,
        known=typed.filter(told) if known is not None else None,
        prior=graph_prior,
    )
    if resolution.truths.is_empty():
        raise no_value(claims)
    return resolution
