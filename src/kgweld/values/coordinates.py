"""Latitudes, longitudes and points, in decimal degrees or in degrees, minutes and seconds."""

import polars as pl

from kgweld.values.numbers import number_key

# About a millimetre: further digits are the noise of a conversion.
_DECIMALS = 8
# Steps in a degree: five decimals, against four decimals and whole seconds.
_FINE_STEPS, _ROUGH_STEPS = 100_000, (10_000, 3600)
_AMOUNT = r"[0-9]+(?:[.,][0-9]+)?"
_ANGLE = (
    rf"^(?<before>[nsew])? ?(?<minus>-)?\+?(?<degrees>{_AMOUNT}) ?[°od:-]? ?"
    rf"(?:(?<minutes>{_AMOUNT}) ?['′’:-]? ?)?"
    rf"""(?:(?<seconds>{_AMOUNT}) ?(?:"|′′|''|”)? ?)?(?<after>[nsew])?$"""
)
# Spreadsheets put a negative number in brackets, or its sign last.
_ACCOUNTING = rf"^\(({_AMOUNT})\)$|^({_AMOUNT})-$"
_SEXAGESIMAL = r"""[0-9][0-9.]* ?°[0-9 .'′’"”]*"""
LATITUDE, LONGITUDE = rf"^{_SEXAGESIMAL}[ns]$", rf"^{_SEXAGESIMAL}[ew]$"
_DECIMAL = r"-?[0-9]{1,3}\.[0-9]+"
POINTS = (
    r"^(?:<[^>]*> )?point ?\( ?(?<east>-?[0-9.]+) (?<north>-?[0-9.]+) ?\)$",
    rf"^(?:geo:|[(\[])?(?<north>{_DECIMAL})(?:[,;] ?| )(?<east>{_DECIMAL})[)\]]?$",
    rf"^(?<north>{_SEXAGESIMAL}[ns])[,; ]*(?<east>{_SEXAGESIMAL}[ew])$",
)


def size(text: pl.Expr) -> pl.Expr:
    """The degrees of a decimal number, however its sign or hemisphere is written."""
    bare = text.str.strip_chars("+-() °nsew").str.replace(",", ".", literal=True)
    return bare.cast(pl.Float64, strict=False)


def fine_digits(degrees: pl.Expr) -> pl.Expr:
    """An angle to about a metre, where two surveys never agree. Null if it is given more roughly."""
    rough = pl.any_horizontal(
        (degrees - (degrees * steps).round() / steps).abs() < 0.5 / _FINE_STEPS for steps in _ROUGH_STEPS
    )
    return pl.when(~rough).then((degrees * _FINE_STEPS).round().cast(pl.Int64, strict=False))


def parse_angles(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key` and `number` (degrees north or east)."""
    cells = _with_degrees(cells, "lowered", "number")
    return cells.with_columns(key=number_key(pl.col("number")))


def parse_points(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key`: latitude and longitude, with a comma between."""
    for axis in ("north", "east"):
        written = pl.coalesce(
            pl.col("lowered").str.extract_groups(point).struct.field(axis) for point in POINTS
        )
        cells = _with_degrees(cells.with_columns(written.alias(axis)), axis, axis)
    return cells.with_columns(key=number_key(pl.col("north")) + "," + number_key(pl.col("east")))


def _with_degrees(cells: pl.DataFrame, text: str, name: str) -> pl.DataFrame:
    decimal = pl.col(text).cast(pl.Float64, strict=False)
    written = pl.when(decimal.is_null()).then(text).str.replace(_ACCOUNTING, "-${1}${2}")
    cells = cells.with_columns(angle=written.str.extract_groups(_ANGLE))
    part = pl.col("angle").struct.field
    degrees, minutes, seconds = (
        part(field).str.replace(",", ".").cast(pl.Float64) for field in ("degrees", "minutes", "seconds")
    )
    whole = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    negative = part("minus").is_not_null() | pl.coalesce(part("before"), part("after")).is_in(["s", "w"])
    angle = pl.coalesce(decimal, pl.when(negative).then(-whole).otherwise(whole))
    return cells.with_columns(pl.when(angle.is_finite()).then(angle.round(_DECIMALS)).alias(name))
