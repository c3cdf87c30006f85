"""`resolve`: which of the claimed values is true."""

import datetime
import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgweld.conflicts import Policy, Resolution, resolve_claims
from kgweld.conflicts.claims import type_claims, with_times
from kgweld.conflicts.resolution import find_method
from kgweld.conflicts.tally import KNOWN
from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.databases.address import as_address
from kgweld.formats.spreadsheet import write_spreadsheet
from kgweld.run.output import check_output, replacing
from kgweld.run.weighing import graph_prior
from kgweld.values import ValueOptions
from kgweld.values.text import tidy

_FACT = ("entity", "attribute", "value")
_OPTIONAL = {"time": ("time", "date", "timestamp"), "language": ("language",)}
_DETAILS = ("conflicts", "trust", "copying")
_PROBABILITY_DIGITS = 6

_log = logging.getLogger("kgweld")


def resolve(
    claims: SourceLike,
    output: str | os.PathLike[str] | None = None,
    *,
    method: str = "weld",
    details: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    policies: Mapping[str, Policy] | None = None,
    known: SourceLike | None = None,
    dates: Mapping[str, str | datetime.date] | None = None,
    values: Mapping[str, ValueOptions] | None = None,
    options: ReadOptions | None = None,
) -> Resolution:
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
    """
    find_method(method)
    tables = {} if details is None else {name: Path(details, f"{name}.csv") for name in _DETAILS}
    _check_outputs(output, list(tables.values()), claims, known, config)
    if config is not None:
        # Imported here because it loads SciPy, which takes a tenth of a small job's time.
        from kgweld.run.config_reader import read_claims_config

        settings = read_claims_config(Path(config))
        policies, dates = {**settings.policies, **(policies or {})}, {**settings.dates, **(dates or {})}
        values, options = (
            {**settings.values, **(values or {})},
            (settings.options or ReadOptions()).overridden_by(options),
        )
    table = with_times(_read(claims, ("source", *_FACT), options), dates or {}, _name(claims))
    _refuse_unknown_attributes([*(policies or {}), *(values or {})], table)
    if known is not None:
        table = pl.concat([table, _read_known(known, table)], how="diagonal")
    typed, columns = type_claims(table, values)
    _report_ambiguities(columns)
    told = pl.col("source") == KNOWN
    resolution = resolve_claims(
        typed.filter(~told) if known is not None else typed,
        method=method,
        policies=policies,
        known=typed.filter(told) if known is not None else None,
        prior=graph_prior,
    )
    if resolution.truths.is_empty():
        raise InputError("no claim has a value.", file=_name(claims), remedy="Fill the value column.")
    for name, target in tables.items():
        with replacing(target) as path:
            write_spreadsheet([_rounded(getattr(resolution, name))], path)
    if output is not None:
        _write(resolution.truths, output)
    return replace(resolution, claims=resolution.claims.drop("record"))


def _check_outputs(output: str | os.PathLike[str] | None, details: list[Path], *inputs: object) -> None:
    for path in details if output is None else [output, *details]:
        check_output(path, *inputs)
    if output is not None and Path(output).resolve() in [path.resolve() for path in details]:
        raise InputError("the details would replace the truths.", file=output, remedy="Choose another name.")


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.Float64).round(_PROBABILITY_DIGITS))


def _name(source: SourceLike) -> str | None:
    """For messages. A database's URL may hold a password."""
    if address := as_address(source):
        return str(address)
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _read(source: SourceLike, required: tuple[str, ...], options: ReadOptions | None) -> pl.DataFrame:
    table = read_table(source, options)
    headers = {header.strip().lower(): header for header in reversed(table.columns) if header != LINE}
    found = ", ".join(header for header in table.columns if header != LINE)
    if missing := [name for name in required if name not in headers]:
        raise InputError(
            f"there is no column {' or '.join(missing)}; the columns are {found}.",
            file=_name(source),
            remedy=f"The first row must name the columns {', '.join(required)}.",
        )
    columns = {name: headers[name] for name in required}
    columns |= {
        name: headers[spelling]
        for name, spellings in _OPTIONAL.items()
        for spelling in spellings[::-1]
        if spelling in headers
    }
    table = table.select(**columns, line=LINE)
    for name in required[:-1]:
        spellings = table[name].unique()
        if not tidy(spellings).equals(spellings):
            table = table.with_columns(tidy(table[name]))
        blank = table[name].fill_null("") == ""
        if blank.any():
            raise InputError(
                f"the {name} is empty.",
                file=_name(source),
                line=table["line"].filter(blank)[0],
                remedy="Fill it in, or remove the row.",
            )
    return table


def _read_known(known: SourceLike, claims: pl.DataFrame) -> pl.DataFrame:
    truths = _read(known, _FACT, None).select(*_FACT, source=pl.lit(KNOWN))
    if len(truths) and truths.join(claims, on=["entity", "attribute"], how="semi").is_empty():
        raise InputError(
            "no known truth has the entity and attribute of a claim.",
            file=_name(known),
            remedy="Spell them as the claims do.",
        )
    return truths


def _refuse_unknown_attributes(names: list[str], table: pl.DataFrame) -> None:
    attributes = table["attribute"].unique().sort() if names else pl.Series(dtype=pl.String)
    for name in names:
        if name not in attributes:
            raise InputError(
                f"There is a setting for {name!r}, but no claim has that attribute.",
                remedy=f"The first attributes are {', '.join(attributes.head(20))}.",
            )


def _report_ambiguities(columns: pl.DataFrame) -> None:
    doubtful = columns.drop_nulls("ambiguity").unique("attribute", keep="first", maintain_order=True)
    for source, attribute, ambiguity in doubtful.select("source", "attribute", "ambiguity").iter_rows():
        _log.warning("%s of %s: %s", attribute, source or "the known truths", ambiguity)


def _write(truths: pl.DataFrame, output: str | os.PathLike[str]) -> None:
    leading = [*_FACT, "probability", "status"]
    rows = _rounded(truths.select(*leading, pl.exclude(*leading, "key")))
    with replacing(output) as path, path.open("wb") as file:
        rows.write_csv(file, float_scientific=False)
