"""Which of a value's claims lends it its spelling."""

import polars as pl

from kgweld.conflicts.claims.tally import KNOWN, Tally, shared, starts
from kgweld.conflicts.sources.trust import with_accuracy
from kgweld.values import ValueKind

# A letter lost in decoding, a quote escaped for a database, an article moved for sorting.
_MANGLED = r"\ufffd|\pL''\pL|, (?:The|An?)$"


def choose_spellings(tally: Tally, trust: pl.DataFrame) -> pl.Series:
    """For each value, a row of the claims: the tidy spelling that trusted sources use most."""
    rows = tally.rows
    if KNOWN in tally.sources:
        # A known truth is spelled by the user only if no source gives it.
        rows = rows.filter((pl.col("source") != 0) | (pl.col("source").max().over("value") == 0))
    chosen = rows.filter(starts("value"))["row"]
    rows = tally.read(rows.filter(shared("value")), text="value")
    varied = rows.filter(starts("text") & ~starts("value"))["value"]
    rows = tally.read(
        rows.filter(pl.col("value").is_in(varied.implode())), key="key", number="number", kind="kind"
    )
    text, weight = pl.col("text"), pl.col("weight")
    spellings = (
        with_accuracy(rows, trust)
        .group_by("value", "text", maintain_order=True)
        .agg(pl.col("row", "key", "number", "kind").first(), weight=pl.col("accuracy").sum())
    )
    # Of merged keys, the one that most sources give; a date with its year, and a person's fuller name.
    best = spellings.sort(
        "value",
        pl.col("number").is_not_null(),
        ~text.str.contains(_MANGLED),
        weight.sum().over("value", "key").round(0),
        ~text.str.contains(r"^\p{Lu}\.|, \p{Lu}\.$"),
        pl.when(pl.col("kind").cast(pl.String) == ValueKind.PEOPLE.value).then(pl.col("key").str.len_bytes()),
        weight.sum().over("value", "key").round(6),
        "key",
        ~text.str.contains(r"^\s|\s$|\s\s|&[#a-z0-9]+;"),
        weight.round(0),
        text.str.contains(r"\p{Lu}") & text.str.contains(r"\p{Ll}"),
        text.str.len_bytes() > text.str.len_chars(),
        weight.round(6),
        text,
    ).filter(starts("value").shift(-1, fill_value=True))
    return chosen.scatter(best["value"], best["row"])
