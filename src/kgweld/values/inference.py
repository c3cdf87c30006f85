"""Deciding what kind of value a column holds, from a sample of its cells."""

import polars as pl

from kgweld.values import coordinates, dates, durations, people
from kgweld.values.kinds import ValueKind
from kgweld.values.numbers import EXACT_DIGITS, PLAIN_NUMBER, parse_numbers
from kgweld.values.units import YEAR

TRUE, FALSE = ["true", "yes", "y", "t"], ["false", "no", "n", "f"]

# The share of cells that must fit a kind. Real columns hold typing errors and remarks.
_MOST = 0.75
_PERSONAL_SHARE = 0.3
_TEXT_WORDS = 12
_FEWEST_PLACES = 20
# Few tracks or laps last seven minutes, and few timetables end by seven in the morning.
_EARLY_HOUR = 7

# Dotted and dashed numbers that cannot be dates: versions, addresses, telephone and registry numbers.
_VERSION = (
    r"^[0-9]{1,3}\.[0-9]+\.(?:[0-9]|[0-9]{3})$|^[0-9]+(?:\.[0-9]+){3}|^[0-9]{3}-|^[0-9]{5,}-|-[0-9]{5}"
    r"|^[0-9]{4}-(?:1[3-9]|[2-9][0-9])-[0-9]$"
)
_URL = r"^(?:https?://|www\.)\S+$"
_CODE = (
    r"^(?:[^\s\p{Ll}\p{Lo}]{1,5}|\S{0,20}[0-9]\S{0,20}|[a-z]{1,3}(?:[-_][A-Z]{2,3})?|\.[a-z]+"
    r"|[A-Z0-9+(][A-Z0-9 ()-]{0,8}[0-9][A-Z0-9 ()-]{0,12})$"
)
_HEADERS = {
    "north": "lat|latitude",
    "east": "lon|lng|long|longitude",
    "names_year": "year",
    "names_version": "version",
    "names_date": "date|dob|birthday|birthdate",
    "lasts": "duration|length|runtime|elapsed",
    "names_people": "authors?|people|persons?|directors?|actors?|founders?|writers?|editors?|cast",
    "names_code": "id|code|zip|postcode|phone|isbn|ean|gtin|sku",
}


def infer_kinds(sample: pl.DataFrame) -> pl.DataFrame:
    """Columns `group`, `kind`, `unit` and `doubt` (the setting to check). The sample has no placeholders."""
    shapes = _shapes(sample)
    weight = pl.col("count")
    words = pl.col("header").first().str.replace_all("([a-z])([A-Z])", "${1} ${2}").str.to_lowercase()
    profile = shapes.group_by("group").agg(
        *(
            (pl.col(name).fill_null(False) * weight).sum().truediv(weight.sum())
            for name in shapes.columns[sample.width :]
        ),
        *(
            words.str.contains(f"(?:^|[^a-z])(?:{hint})(?:[^a-z]|$)").alias(name)
            for name, hint in _HEADERS.items()
        ),
        words=pl.col("lowered").str.count_matches(" ", literal=True).mean() + 1,
        source=pl.col("source").min(),
        largest=_size().max(),
        distinct=pl.col("lowered").n_unique(),
        hours=pl.col("lowered").str.extract(r"^([0-9]{1,3}):").cast(pl.Int32).drop_nulls(),
    )
    hours = pl.col("hours").list
    profile = profile.with_columns(
        daytime=(hours.max() < 24) & (hours.median() >= _EARLY_HOUR) & ~pl.col("lasts"),
        either=(hours.max() < 24)
        & (hours.len() < 10)
        & ~pl.col("lasts")
        & _most("colons")
        & (pl.col("half_day") == 0),
    )
    # Only an apostrophe or a leading zero shows that 11 is not the eleventh year of something.
    short_years = pl.col("names_year") & (pl.col("marked_year") > 0) & _most("short_year", "year")
    profile = _with_unnamed_coordinates(profile).with_columns(unit=pl.when(short_years).then(pl.lit(YEAR)))
    return profile.select("group", "unit", kind=_kind(), doubt=pl.when("either").then(pl.lit("kind")))


def _with_unnamed_coordinates(profile: pl.DataFrame) -> pl.DataFrame:
    """Two columns of long decimals that span the globe, one to 90 degrees and one to 180, need no header."""
    spans = _most("long_decimal") & (pl.col("negative") > 0) & (pl.col("distinct") >= _FEWEST_PLACES)
    north = spans & (pl.col("within_90") == 1) & (pl.col("largest") > 45)
    east = spans & pl.col("largest").is_between(90, 180, closed="right")
    paired = (north.sum().over("source") == 1) & (east.sum().over("source") == 1)
    return profile.with_columns(
        north=pl.col("north") | (north & paired), east=pl.col("east") | (east & paired)
    )


def _shapes(sample: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("lowered")
    has_digit = text.str.contains("[0-9]")
    numeric = pl.when(has_digit, text.str.len_bytes() < 80).then(text).str
    unread = sample.select(
        pl.when(has_digit).then(~text.str.contains(PLAIN_NUMBER)).fill_null(False)
    ).to_series()
    quantity = sample.select(text.str.contains(PLAIN_NUMBER)).to_series()
    if unread.any():
        quantity = quantity.scatter(
            unread.arg_true(), parse_numbers(sample.filter(unread))["number"].is_not_null()
        )
    return sample.with_columns(
        quantity=quantity,
        integer=numeric.contains(r"^[0-9]+$"),
        padded=numeric.contains(rf"^(?:0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}})$"),
        date=numeric.contains(dates.DATE_WORDS)
        & numeric.contains(dates.HAS_DAY)
        & ~numeric.contains(_VERSION),
        year=numeric.contains(r"^(?:1[0-9]|20)[0-9]{2}$"),
        short_year=numeric.contains(r"^['’]?[0-9]{2}$"),
        marked_year=numeric.contains(r"^(?:['’][0-9]|0)[0-9]$"),
        long_decimal=numeric.contains(r"^-?[0-9]+[.,][0-9]{3,}$"),
        negative=numeric.starts_with("-"),
        serial_date=numeric.contains(dates.SERIAL_DATE),
        compact_date=numeric.contains(dates.COMPACT_DATE),
        half_day=numeric.contains(dates.DATE_WORDS) & numeric.contains(dates.HAS_HALF_DAY),
        colons=numeric.contains(durations.COLONS),
        duration=numeric.contains(durations.WORDS)
        & numeric.contains(r"[a-z] ?[0-9]|min|sec|h[ro]|day|[0-9] ?h$"),
        short_duration=numeric.contains(durations.WORDS),
        latitude=numeric.contains(coordinates.LATITUDE),
        longitude=numeric.contains(coordinates.LONGITUDE),
        within_90=_size() <= 90,
        within_360=_size() <= 360,
        point=pl.any_horizontal(numeric.contains(point) for point in coordinates.POINTS),
        true=text.is_in(TRUE),
        false=text.is_in(FALSE),
        spelled_boolean=text.is_in(["true", "false", "yes"]),
        url=text.str.contains(_URL),
        code=pl.col("item").str.strip_chars().str.contains(_CODE),
        personal=text.str.contains(people.PERSONAL) & text.str.contains("[ ,]"),
        impersonal=text.str.contains(people.IMPERSONAL),
        several_words=text.str.contains("[a-z][ ,.]+[a-z]"),
    )


def _size() -> pl.Expr:
    return coordinates.size(pl.col("lowered"))


def _most(*shapes: str) -> pl.Expr:
    return pl.sum_horizontal(shapes) >= _MOST


def _kind() -> pl.Expr:
    share = pl.col
    both_answers = (share("true") > 0) & (share("false") > 0)
    names = (share("personal") >= _PERSONAL_SHARE) & (share("distinct") >= 3)
    rules = (
        (
            ValueKind.BOOLEAN,
            (share("true") + share("false") > 0.95) & (both_answers | (share("spelled_boolean") > 0)),
        ),
        (ValueKind.NUMBER, share("unit").is_not_null()),
        (ValueKind.URL, _most("url")),
        (ValueKind.POINT, _most("point")),
        (ValueKind.LATITUDE, _most("latitude") | (share("north") & _most("within_90", "latitude"))),
        (ValueKind.LONGITUDE, _most("longitude") | (share("east") & _most("within_360", "longitude"))),
        (ValueKind.DATE, (share("date") > 0.1) & _most("date", "year", "compact_date", "half_day")),
        (ValueKind.DATE, (share("compact_date") > 0.9) & (share("distinct") >= 3) & ~share("names_code")),
        (ValueKind.DATE, share("names_date") & _most("serial_date", "date")),
        (ValueKind.TIME, _most("half_day", "colons") & ((share("half_day") > 0) | share("daytime"))),
        (
            ValueKind.DURATION,
            (share("colons") + share("duration") > 0.25) & _most("colons", "short_duration", "integer"),
        ),
        (ValueKind.CODE, _most("integer") & ((share("padded") > 0.01) | share("names_code"))),
        (ValueKind.CODE, share("names_version") & _most("code")),
        (ValueKind.NUMBER, _most("quantity")),
        (ValueKind.CODE, _most("code")),
        (
            ValueKind.PEOPLE,
            (names | share("names_people")) & (share("impersonal") < 0.1) & (share("several_words") > 0.6),
        ),
        (ValueKind.TEXT, share("words") >= _TEXT_WORDS),
    )
    return pl.coalesce(
        *(pl.when(fits).then(pl.lit(kind.value)) for kind, fits in rules), pl.lit(ValueKind.NAME.value)
    )


def find_counters(cells: pl.DataFrame) -> pl.Series:
    """The groups, among the cells of key columns, that are row numbers with at most one fixed prefix.

    If the cells are a sample, their column `rows` says how many the whole group has.
    """
    digits = pl.col("item").str.extract(r"[0-9]{1,15}$", 0)
    number, rows = pl.col("number"), pl.first("rows") if "rows" in cells else pl.len()
    cells = cells.select(
        "group",
        "header",
        "^rows$",
        prefix=pl.col("item").str.strip_suffix(digits),
        number=digits.cast(pl.Int64),
    )
    says_so = pl.col("header").first().str.contains(r"(?i)^[~_:]?id$") | (pl.col("prefix").first() != "")
    # Rows get deleted, and exports are filtered, so a counter has gaps.
    dense = pl.when(says_so).then(number.max() - number.min() < 20 * rows).otherwise(number.max() <= 2 * rows)
    found = cells.group_by("group").agg(
        counts=dense & (pl.col("prefix").n_unique() == 1) & (number.null_count() == 0)
    )
    return found.filter("counts")["group"]
