"""The standard datatypes: which spellings each allows, and which value each spelling stands for.

A *family* is a set of values that overlaps no other: all exact numbers are one, and all strings another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from xml.parsers import expat

import polars as pl

from kgweld.graph.vocabulary import OWL, RDF, RDFS, XSD

TEXT, VALUE = pl.col("text"), pl.col("value")
ANY = pl.lit(True)
_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_FLOAT = rf"{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN"
_YEAR = r"-?(?:[1-9][0-9]{4,}|[0-9]{4})"
_ZONE = r"(?:Z|[+-](?:0[0-9]|1[0-3]):[0-5][0-9]|[+-]14:00)"
_DATE = rf"{_YEAR}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
_TIME = r"(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_LANGUAGE = r"[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8})*"
_NAME_START = (
    r"A-Z_a-z\xC0-\xD6\xD8-\xF6\xF8-\u02FF\u0370-\u037D\u037F-\u1FFF\u200C\u200D\u2070-\u218F"
    r"\u2C00-\u2FEF\u3001-\uD7FF\uF900-\uFDCF\uFDF0-\uFFFD\x{10000}-\x{EFFFF}"
)
_NAME_REST = rf"{_NAME_START}\-.0-9\xB7\u0300-\u036F\u203F\u2040"
_BASE64 = r"[A-Za-z0-9+/] ?"
# The calendar repeats after this many years, which lets a year of any size be counted in days.
_CYCLE_YEARS, _CYCLE_DAYS, _DAY = 400, 146_097, 86_400


def _is(text: pl.Expr, pattern: str) -> pl.Expr:
    return text.str.contains(f"^(?:{pattern})$")


@dataclass(frozen=True)
class Datatype:
    """`value` spells each well-formed text's value in one way, and `has` picks among the family's."""

    family: str
    value: pl.Expr
    has: pl.Expr = ANY


def _written(pattern: str, value: pl.Expr = TEXT) -> pl.Expr:
    return pl.when(_is(TEXT, pattern)).then(value)


def _exact(pattern: str) -> pl.Expr:
    digits = (
        TEXT.str.strip_chars_start("+-").str.strip_chars_start("0").str.replace(r"\.0*$|(\.[0-9]*?)0+$", "$1")
    )
    signed = pl.when(TEXT.str.starts_with("-")).then("-" + digits).otherwise(digits)
    return _written(pattern, pl.when(digits == "").then(pl.lit("0")).otherwise(signed))


def _integer(least: int | None = None, most: int | None = None) -> Datatype:
    # A number too long for 128 bits is beyond every bound on its own side.
    huge = pl.when(VALUE.str.starts_with("-")).then(pl.lit(-(2**100), pl.Int128)).otherwise(2**100)
    number = VALUE.cast(pl.Int128, strict=False).fill_null(huge)
    has = ~VALUE.str.contains(".", literal=True)
    has = has if least is None else has & (number >= pl.lit(least, pl.Int128))
    has = has if most is None else has & (number <= pl.lit(most, pl.Int128))
    return Datatype("number", _exact(r"[+-]?[0-9]+"), has)


def _floating(family: str, width: type[pl.Float32 | pl.Float64]) -> Datatype:
    return Datatype(family, _written(_FLOAT, TEXT.cast(width, strict=False).cast(pl.String)))


def _instant(pattern: str) -> pl.Expr:
    """Seconds since 1970, with a Z if the text has a time zone."""

    def number(part: str, absent: int) -> pl.Expr:
        return TEXT.str.extract(part).cast(pl.Int64, strict=False).fill_null(absent)

    year = TEXT.str.extract(r"^(-?[0-9]+)").cast(pl.Int32, strict=False).cast(pl.Int64)
    day = TEXT.str.extract(r"^-?[0-9]+(-[0-9]{2}-[0-9]{2})").fill_null("-01-01")
    date = ((year % _CYCLE_YEARS + 2000).cast(pl.String) + day).str.to_date("%Y-%m-%d", strict=False)
    days = date.cast(pl.Int64) + (year // _CYCLE_YEARS - 2000 // _CYCLE_YEARS) * _CYCLE_DAYS
    clock = number(r"T(..)", 0) * 3600 + number(r"T..:(..)", 0) * 60 + number(r"T..:..:(..)", 0)
    zone = number(r"[+-](..):..$", 0) * 3600 + number(r"[+-]..:(..)$", 0) * 60
    zone = pl.when(TEXT.str.contains(r"-..:..$")).then(-zone).otherwise(zone)
    fraction = TEXT.str.extract(r"(\.[0-9]*[1-9])").fill_null("")
    mark = pl.when(TEXT.str.contains(f"{_ZONE}$")).then(pl.lit("Z")).otherwise(pl.lit(""))
    return _written(pattern, (days * _DAY + clock - zone).cast(pl.String) + fraction + mark)


def _string(pattern: str) -> Datatype:
    return Datatype("string", TEXT, _is(VALUE, pattern))


def _is_xml(text: str) -> bool:
    try:
        expat.ParserCreate().Parse(f"<x>{text}</x>", True)
    except expat.ExpatError:
        return False
    return True


def _each(test: Callable[[str], bool]) -> pl.Expr:
    return TEXT.map_batches(lambda texts: pl.Series(map(test, texts), dtype=pl.Boolean), pl.Boolean)


_SIZES = {"long": 64, "int": 32, "short": 16, "byte": 8}
_NOTHING = pl.lit(None, pl.String)
_XSD = {
    "decimal": Datatype("number", _exact(_DECIMAL)),
    "integer": _integer(),
    "nonNegativeInteger": _integer(least=0),
    "positiveInteger": _integer(least=1),
    "nonPositiveInteger": _integer(most=0),
    "negativeInteger": _integer(most=-1),
    **{name: _integer(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _SIZES.items()},
    **{f"unsigned{name.title()}": _integer(0, 2**bits - 1) for name, bits in _SIZES.items()},
    "float": _floating("float", pl.Float32),
    "double": _floating("double", pl.Float64),
    "boolean": Datatype("boolean", _written("true|false|1|0", TEXT.replace({"1": "true", "0": "false"}))),
    "string": Datatype("string", TEXT),
    "normalizedString": _string(r"[^\r\n\t]*"),
    "token": _string(r"(?:[^\r\n\t ]+(?: [^\r\n\t ]+)*)?"),
    "language": _string(_LANGUAGE),
    "Name": _string(f"[:{_NAME_START}][:{_NAME_REST}]*"),
    "NCName": _string(f"[{_NAME_START}][{_NAME_REST}]*"),
    "NMTOKEN": _string(f"[:{_NAME_REST}]+"),
    # A colon before the first slash must end a scheme.
    "anyURI": Datatype("uri", _written(r"(?s)[A-Za-z][A-Za-z0-9+.\-]*:.*|[^:/?#]*(?:[/?#].*)?")),
    "hexBinary": Datatype("hex", _written("(?:[0-9A-Fa-f]{2})*", TEXT.str.to_uppercase())),
    "base64Binary": Datatype(
        "base64",
        _written(
            f"(?:(?:{_BASE64}){{4}})*(?:(?:{_BASE64}){{3}}=|(?:{_BASE64}){{2}}= ?=)?",
            TEXT.str.replace_all(" ", ""),
        ),
    ),
    "dateTime": Datatype("instant", _instant(f"{_DATE}T{_TIME}{_ZONE}?")),
    "dateTimeStamp": Datatype("instant", _instant(f"{_DATE}T{_TIME}{_ZONE}?"), VALUE.str.ends_with("Z")),
    # OWL 2 leaves these two out, but data is full of them.
    "date": Datatype("date", _instant(f"{_DATE}{_ZONE}?")),
    "gYear": Datatype("year", _instant(f"{_YEAR}{_ZONE}?")),
}
STRING, TAGGED, PLAIN = XSD + "string", RDF + "langString", RDF + "PlainLiteral"
DATATYPES = {
    **{XSD + name: datatype for name, datatype in _XSD.items()},
    TAGGED: Datatype("tagged", TEXT + "@" + pl.col("language")),
    RDF + "XMLLiteral": Datatype("xml", pl.when(_each(_is_xml)).then(TEXT)),
    OWL + "real": Datatype("number", _NOTHING),
    # These two span families. A well-formed rdf:PlainLiteral is read as the string that it stands for.
    PLAIN: Datatype("", _NOTHING, pl.col("family").is_in(["string", "tagged"])),
    RDFS + "Literal": Datatype("", _NOTHING),
}


def values_of(literals: pl.DataFrame) -> pl.DataFrame:
    """Add `family` and `value` to the literals of known datatypes. The value of an ill-formed one is null."""
    tag = TEXT.str.extract(f"@({_LANGUAGE}|)$")
    is_plain = (pl.col("datatype") == PLAIN) & pl.when(pl.col("datatype") == PLAIN).then(tag).is_not_null()
    if (literals["datatype"] == PLAIN).any():
        literals = literals.with_columns(
            text=pl.when(is_plain).then(TEXT.str.replace("@[^@]*$", "")).otherwise(TEXT),
            language=pl.when(is_plain).then(tag.str.to_lowercase().replace("", None)).otherwise("language"),
            datatype=pl.when(is_plain).then(None).otherwise("datatype"),
        )
    untyped = pl.when(pl.col("language").is_null()).then(pl.lit(STRING)).otherwise(pl.lit(TAGGED))
    literals = literals.with_columns(pl.col("datatype").fill_null(untyped))
    parts = [literals.clear().with_columns(family=_NOTHING, value=_NOTHING)]
    for (name,), own in literals.partition_by("datatype", as_dict=True).items():
        if datatype := DATATYPES.get(str(name)):
            valued = own.with_columns(family=pl.lit(datatype.family), value=datatype.value)
            parts.append(valued.with_columns(value=pl.when(datatype.has).then(VALUE)))
    return pl.concat(parts)
