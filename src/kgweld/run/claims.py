"""The files of `resolve`: claims and known truths in, truths and details out."""

import datetime
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from kgweld.conflicts import Policy
from kgweld.conflicts.claims.tally import KNOWN
from kgweld.conflicts.claims.typed import check_dates
from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.databases.address import as_address
from kgweld.run.folder.output import PathLike
from kgweld.values import ValueOptions
from kgweld.values.text import tidy

FACT = ("entity", "attribute", "value")
CLAIM = ("source", *FACT)
OPTIONAL = {"time": ("time", "date", "timestamp"), "language": ("language",)}
_DETAILS = ("conflicts", "trust", "copying")
_PROBABILITY_DIGITS = 6


@dataclass(frozen=True)
class ClaimSettings:
    """The arguments of `resolve`, and what a config for it holds."""

    policies: Mapping[str, Policy]
    dates: Mapping[str, str | datetime.date]
    values: Mapping[str, ValueOptions]
    options: ReadOptions | None
    method: str = "weld"

    def check(self, claims: pl.DataFrame) -> None:
        """Refuse a setting for a `source` or an `attribute` that these rows lack."""
        check_dates(self.dates, claims["source"])
        names = [*self.policies, *self.values]
        attributes = claims["attribute"].unique().sort() if names else pl.Series(dtype=pl.String)
        for name in names:
            if name not in attributes:
                raise InputError(
                    f"There is a setting for {name!r}, but no claim has that attribute.",
                    remedy=f"The first attributes are {', '.join(attributes.head(20))}.",
                )


def name_of(source: SourceLike) -> str | None:
    """For messages. A database's URL may hold a password."""
    if address := as_address(source):
        return str(address)
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_claims(source: SourceLike, required: Sequence[str], options: ReadOptions | None) -> pl.DataFrame:
    return claims_of(read_table(source, options), required, name_of(source))


def claims_of(table: pl.DataFrame, required: Sequence[str], file: str | None) -> pl.DataFrame:
    """The required columns and any optional ones under their own names, and `line`."""
    headers = {header.strip().lower(): header for header in reversed(table.columns) if header != LINE}
    found = ", ".join(header for header in table.columns if header != LINE)
    if missing := [name for name in required if name not in headers]:
        raise InputError(
            f"there is no column {' or '.join(missing)}; the columns are {found}.",
            file=file,
            remedy=f"The first row must name the columns {', '.join(required)}.",
        )
    columns = {name: headers[name] for name in required}
    columns |= {
        name: headers[spelling]
        for name, spellings in OPTIONAL.items()
        for spelling in spellings[::-1]
        if spelling in headers
    }
    table = table.select(**columns, line=LINE)
    for name in required[:-1]:
        spellings = table[name].unique()
        if not tidy(spellings).equals(spellings):
            table = table.with_columns(tidy(table[name]))
        _warn_of_case(name, spellings, file)
        blank = table[name].fill_null("") == ""
        if blank.any():
            raise InputError(
                f"the {name} is empty.",
                file=file,
                line=table["line"].filter(blank)[0],
                remedy="Fill it in, or remove the row.",
            )
    return table


def _warn_of_case(name: str, spellings: pl.Series, file: str | None) -> None:
    """Ids may differ by case on purpose, so such names stay apart."""
    folded = spellings.str.to_lowercase()
    if folded.n_unique() < len(folded):
        first, second = spellings.filter(folded == folded.filter(folded.is_duplicated()).min()).sort()[:2]
        logging.getLogger("kgweld").warning(
            '%sthe %s "%s" is not taken for "%s". If they are one, spell them alike.',
            *(f"{file}: " if file else "", name, first, second),
        )


def read_truths(known: SourceLike) -> pl.DataFrame:
    return read_claims(known, FACT, None).select(*FACT, source=pl.lit(KNOWN))


def check_known(truths: pl.DataFrame, claims: pl.DataFrame, known: SourceLike) -> None:
    if len(truths) and truths.join(claims, on=["entity", "attribute"], how="semi").is_empty():
        raise InputError(
            "no known truth has the entity and attribute of a claim.",
            file=name_of(known),
            remedy="Spell them as the claims do.",
        )


def no_value(claims: SourceLike) -> InputError:
    return InputError("no claim has a value.", file=name_of(claims), remedy="Fill the value column.")


def report_ambiguities(columns: pl.DataFrame) -> None:
    doubtful = columns.drop_nulls("ambiguity").unique("attribute", keep="first", maintain_order=True)
    for source, attribute, ambiguity in doubtful.select("source", "attribute", "ambiguity").iter_rows():
        logging.getLogger("kgweld").warning(
            "%s of %s: %s", attribute, source or "the known truths", ambiguity
        )


def detail_files(details: PathLike | None) -> dict[str, str]:
    return {} if details is None else {name: os.path.join(details, f"{name}.csv") for name in _DETAILS}  # noqa: PTH118 (may be a URL)


def check_apart(output: PathLike | None, details: Mapping[str, str]) -> None:
    if output is not None and any(
        Path(path).resolve().is_relative_to(Path(output).resolve()) for path in details.values()
    ):
        raise InputError("the details would replace the truths.", file=output, remedy="Choose another name.")


def rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.Float64).round(_PROBABILITY_DIGITS))


def write_truths(truths: pl.DataFrame, file: IO[bytes]) -> None:
    leading = [*FACT, "probability", "status"]
    rounded(truths.select(*leading, pl.exclude(*leading, "key"))).write_csv(file, float_scientific=False)
