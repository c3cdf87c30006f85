"""Dates and numbers in a text, read as the same values in a table are."""

import numpy as np
import polars as pl

from kgweld.graph.model import row_number
from kgweld.sparse.arrays import Mask
from kgweld.text.knowledge import Sort
from kgweld.text.prose import words
from kgweld.text.prose.tokens import Tokens
from kgweld.values.dates import MONTHS, parse_dates
from kgweld.values.numbers import parse_numbers
from kgweld.values.text import plain
from kgweld.values.units import CURRENCIES, SCALES, UNITS, YEAR

# Over the letters of `_letters`.
_DATE = "yjdj(?:dj)?|y[-/.]d[-/.]d|d[-/.]d[-/.]y|do?[fp]?Mp?(?:[cf]?y)?|Mp?(?:do?[c,]?y|t?do?|[cf]?y)"
_CODE = "[dny](?:-[dny]){2,}"
_NUMBER = r"\$?m?[dny](?:[.,][dny])*k*(?:q?u(?:/u|2)?)?"
_AMOUNT = r"[-−]?\d(?:[\d.,]*\d)?"
_BARE_YEAR = r"^(?:1\d|20|21)\d\d$"
VALUES = pl.Schema(
    {"sort": pl.Int32, "key": pl.String, "number": pl.Float64, "amount": pl.Float64, "term": pl.String}
)


def find_quantities(tokens: Tokens, taken: Mask) -> pl.DataFrame:
    """`first`, `last`, `name` (as written) and the columns of `read_values`, outside the `taken` tokens."""
    letters = tokens.lettered({"_": taken, **_letters(tokens)})
    first, last = tokens.matches(letters, f"{_DATE}|{_CODE}|{_NUMBER}")
    # Digits that run on from a word, or into one, are part of a name.
    is_letters = tokens["is_word"] & ~tokens["digits"] & ~tokens["unspaced"]
    runs_on = tokens["glued"] & ~tokens.is_first & (is_letters | np.roll(is_letters, 1) & tokens["digits"])
    runs_on |= np.roll(tokens.inner & tokens.among(["-"]), 1) & np.roll(tokens["capital"], 2)
    free = ~(runs_on[first] & tokens["digits"][first]) & ~np.roll(runs_on, -1)[last]
    first, last = first[free], last[free]
    continental = tokens.in_language_of(words.CONTINENTAL)
    found = pl.DataFrame({"first": first, "last": last, "name": tokens.text(first, last)})
    return found.hstack(read_values(found["name"], pl.Series(continental[first]))).drop_nulls("sort")


def read_values(texts: pl.Series, continental: pl.Series | bool = False) -> pl.DataFrame:
    """Each text as a value, or nulls. The `continental` ones have a decimal comma and the day first.

    `number` is in base units and `amount` as written. `term` is the value as a fact has it.
    """
    given = pl.DataFrame({"item": texts.str.replace_all(r"\s+", " ")}).with_columns(continental=continental)
    cells = given.unique(maintain_order=True).with_columns(column=row_number())
    if cells.is_empty():
        return VALUES.to_frame()
    cells = cells.with_columns(
        source="column",
        group="column",
        typed=False,
        unit=pl.lit(None, pl.String),
        lowered=plain(cells["item"]).str.replace(" the ", " "),
        decimal=pl.when("continental").then(pl.lit(",")),
        date_order=pl.when("continental").then(pl.lit("dmy")),
    )
    text = pl.col("lowered")
    is_year, bare = text.str.contains(_BARE_YEAR), text.str.contains(f"^{_AMOUNT}$")
    dotted = text.str.contains(r"^\d\d?\.\d\d?\.\d{4}$")
    dates = parse_dates(cells.with_columns(lowered=pl.when(~bare | dotted).then(text).otherwise(pl.lit(""))))
    numbers = parse_numbers(cells)
    amounts = parse_numbers(cells.with_columns(lowered=text.str.extract(_AMOUNT, 0)))["number"]
    cells = cells.with_columns(
        date=dates["key"],
        days=dates["number"],
        number=numbers["number"],
        key=numbers["key"],
        unit=numbers["cell_unit"],
        amount=amounts,
    )
    is_date, is_code = pl.col("days").is_not_null(), text.str.contains(r"^\d+(?:-\d+){2,}$")
    sort = pl.when(is_year).then(Sort.YEAR).when(is_date).then(Sort.DATE).when(is_code).then(Sort.STRING)
    read = cells.select(
        "item",
        "continental",
        "amount",
        sort=sort.when(pl.col("date").is_null(), pl.col("number").is_not_null()).then(Sort.NUMBER),
        key=pl.when(is_date).then("date").when(is_code).then(text).otherwise("key"),
        number=pl.when(~is_date).then("number"),
        term=pl.when(is_date)
        .then("date")
        .when(pl.col("unit").is_null() & ~is_code)
        .then("key")
        .otherwise("item"),
    )
    return (
        given.join(read, on=given.columns, how="left", maintain_order="left")
        .select(VALUES.names())
        .cast(VALUES)
    )


def _letters(tokens: Tokens) -> dict[str, Mask]:
    def where(pattern: str) -> Mask:
        return np.asarray(tokens.words["key"].str.contains(pattern).to_numpy()[tokens.word])

    glued, inner = tokens["glued"], tokens.inner
    units = (
        tokens.among([unit for unit in UNITS if unit not in (YEAR, '"', "d", "s", "second")])
        & ~tokens["function"]
    )
    return {
        "2": tokens.among(["2"]) & glued & np.roll(units, 1) | (where("^[23]$") & ~tokens["digits"]),
        "d": where(r"^[0-9]{1,2}$"),
        "y": where(_BARE_YEAR),
        "n": where(r"^[0-9]+$"),
        "M": tokens.among(list(MONTHS)) & ~(tokens.among(["may", "march", "mar"]) & tokens["lower"]),
        "o": tokens.among(["st", "nd", "rd", "th", "er"]) & glued,
        "f": tokens.among(["of", "de"]),
        "t": tokens.among(["the"]),
        "j": tokens.among([*"年月日"]),
        "k": tokens.among(list(SCALES)),
        "$": tokens.among(list(CURRENCIES)) & ~tokens["is_word"],
        "u": units,
        "q": tokens.among(["square", "sq"]),
        "m": tokens.among(["-"]) & ~glued & np.roll(glued, -1),
        **{mark: tokens.among([mark]) & inner for mark in ".,-/"},
        "c": tokens.among([","]),
        "p": tokens.among(["."]),
    }
