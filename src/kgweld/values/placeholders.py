"""Cells that say there is no value."""

import polars as pl

_PHRASE = (
    r"n/a|unknown|no (?:data|value|information)|unavailable|unspecified|undisclosed"
    r"|not (?:available|applicable|provided|known|specified|given|listed|reported|disclosed|stated)"
)
_WHOLE = (
    rf"^[\[(<]?(?:{_PHRASE}|not (?:provided|available|reported) (?:by|from|at|yet).*"
    r"|null|none|undefined|missing|n\.a\.?|n\.d\.|k\.a\.|unbekannt|inconnu|desconocido"
    r"|#n/a|#(?:value|ref|div/0|num)!|#name\?|\\n|0000-00-00|[-?*._ ]*)[\])>]?$"
)
# Each of these is also a code or a name: NA is Namibia, NAN is Nadi's airport, Nan a province.
_SHORT = ["na", "nan", "nil", "tba", "tbd", "unk"]


def with_placeholders(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `placeholder` to cells with `item`, `lowered`, `group`, `tagged` and the user's `placeholders`."""
    item, lowered = pl.col("item").str.strip_chars(), pl.col("lowered")
    usual = lowered.str.contains(_WHOLE)
    if cells["lowered"].is_in(_SHORT).any():
        usual |= lowered.is_in(_SHORT) & ~_among_codes() & ~item.str.contains("^[A-Z][a-z]+$")
    # Someone chose a language for "Unknown"@en: it is a title.
    usual &= ~pl.col("tagged")
    chosen = pl.col("placeholders").list.contains(item) if cells["placeholders"].count() else pl.lit(None)
    return cells.with_columns(placeholder=pl.coalesce(chosen, usual) | (lowered == ""))


def _among_codes() -> pl.Expr:
    """Whether most of the group's other cells are codes of this one's length and case."""
    item, other = pl.col("item").str.strip_chars(), ~pl.col("lowered").is_in(_SHORT)
    case = (
        pl.when(item.str.contains("^[A-Z][A-Z0-9]{1,2}$"))
        .then(1)
        .when(item.str.contains("^[a-z]{2,3}$"))
        .then(-1)
    )
    shape = case * item.str.len_bytes().cast(pl.Int32)
    return shape.is_not_null() & (other.sum().over("group", shape) * 2 >= other.sum().over("group"))


def mentions_placeholder() -> pl.Expr:
    """For a cell of a typed column that could not be read, such as `Dec 09 - Not Available`."""
    return pl.col("lowered").str.contains(_PHRASE) & pl.col("placeholders").is_null()
