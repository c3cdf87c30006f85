"""Telephone numbers, whose punctuation, prefixes and country code are a matter of habit."""

import polars as pl

# Dots count only in the American and French groupings, since addresses and versions have them too.
_TELEPHONE = (
    r"^(?:tel:? ?)?(?<digits>[(+0-9][0-9 ()/+-]{5,}[0-9]"
    r"|(?:\+?[0-9]{1,3}[ .])?(?:[0-9]{3}\.[0-9]{3}\.[0-9]{4}|[0-9]{1,2}(?:\.[0-9]{2}){4}))"
    r"(?:[ ,;]*(?:x|ext\.?|extension)[ =]?(?<extension>[0-9]+))?$"
)
_ABROAD = r"^(?:\(?\+|00 ?[1-9][0-9]{0,2}[ (-]|011[ -][1-9][0-9]{0,2}[ -].{9}|1[ .-]\(?[0-9]{3}\W+[0-9]{3}\W)"
# Shorter numbers are told apart by their punctuation, as codes are.
_LEAST_DIGITS, _LEAST_NATIONAL_DIGITS = 9, 7
TELEPHONE_COLUMNS = ("line", "extension", "abroad", "trunk")


def with_telephones(values: pl.DataFrame, text: pl.Series) -> pl.DataFrame:
    """Add `line` (the digits, or null), `extension`, and if it is dialled from `abroad` or by `trunk`."""
    values = values.hstack(text.str.extract_groups(_TELEPHONE).struct.unnest())
    written = pl.col("digits").str.replace("(0)", "", literal=True)
    digits, abroad = written.str.replace_all("[^0-9]", ""), written.str.contains(_ABROAD)
    return values.with_columns(
        line=pl.when(abroad)
        .then(digits.str.strip_prefix("011"))
        .otherwise(digits)
        .str.strip_chars_start("0"),
        abroad=abroad,
        trunk=written.str.contains(r"^\(?0[1-9][0-9]*[^0-9]"),
    )


def same_telephone() -> pl.Expr:
    """For a pair side by side: the first is the second, perhaps without its country code."""
    line, other = pl.col("line"), pl.col("line_")
    length = line.str.len_bytes()
    country = other.str.strip_suffix(line).str.len_bytes().is_between(1, 3)
    international = pl.col("abroad_") | (pl.col("trunk") & ~pl.col("trunk_") & (length >= _LEAST_DIGITS))
    national = country & international & ~pl.col("abroad") & (length >= _LEAST_NATIONAL_DIGITS)
    whole = (line == other) & (length >= _LEAST_DIGITS)
    return (whole | national) & pl.col("extension").eq_missing(pl.col("extension_"))
