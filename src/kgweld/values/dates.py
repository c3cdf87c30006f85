"""Dates, times of day and both together. A key is ISO 8601, as precise as the cell and no more."""

import polars as pl

from kgweld.values.dialect import settle
from kgweld.values.text import any_of
from kgweld.values.units import CENTURY_PIVOT

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "jan january januar janvier janv enero ene gennaio janeiro januari",
    "feb february februar fevrier fevr fev febrero febbraio fevereiro februari",
    "mar march marz mrz mars marzo marco maart",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet juil julio luglio julho",
    "aug august aout agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct october oktober okt octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dezember dez decembre diciembre dic dicembre dezembro",
)
MONTHS = {name: str(number) for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = any_of(MONTHS)
_END = r"(?:[^a-z0-9]|$)"
_START = r"(?:^|[^a-z0-9])"
_ORDINAL = r"(?:st|nd|rd|th|er)?"
_EITHER_ORDER = (
    rf"{_START}(?<first>[0-9]{{1,2}})(?<mark>[-/.]) ?(?<second>[0-9]{{1,2}})"
    rf"[-/.] ?(?<year>[0-9]{{4}}|[0-9]{{2}}){_END}"
)
_YEAR_FIRST = rf"(?<y>[0-9]{{4}})[-/.年] ?(?<m>[0-9]{{1,2}}|{_MONTH})[-/.月] ?(?<d>[0-9]{{1,2}})(?:[^0-9]|$)"
_SPELLINGS = (
    rf"{_START}(?<d>[0-9]{{1,2}}){_ORDINAL}[ ./-]*(?:of |de )?(?<m>{_MONTH})"
    rf"(?:[ .,/-]*(?:de )?(?<y>[0-9]{{4}}|[0-9]{{2}}))?{_END}",
    rf"{_START}(?<m>{_MONTH})[ .-]*(?<d>[0-9]{{1,2}}){_ORDINAL}(?:[ ,-]+(?<y>[0-9]{{4}}))?{_END}",
    rf"^(?<m>{_MONTH}|[0-9]{{1,2}})[ .,/-]+(?<y>[0-9]{{4}})(?<d>)$",
    r"^\+?(?<y>[0-9]{4})(?:[-/](?<m>[0-9]{2}))?(?<d>)(?:-00)*$",
    r"^(?<y>[0-9]{4})(?<m>[0-9]{2})(?<d>[0-9]{2})$",
)
_CLOCK = (
    r"(?:^|[^0-9:+])(?<hour>[0-9]{1,2})(?::(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?<fraction>\.[0-9]+)?)?"
    rf" *(?:(?<half>[ap])(?:\.?m\.?)?(?<month>{_MONTH}|[^a-z]|$))?| ?(?<hour_half>[ap])\.?m{_END})"
    r"(?: ?\(?(?<zone>(?:utc|gmt)?[+-][01][0-9]:?[0-5][0-9]|utc|gmt|z$)\)?)?"
)
_FILLER = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[ap]\.?m?|[a-z]{1,3}t|utc|st|nd|rd|th|er|of|de|[tz年月日]"
# Nothing but the words that dates are made of, and perhaps a remark in brackets.
DATE_WORDS = rf"^(?:[0-9 ,.:/+*()-]|{_MONTH}|{_FILLER})+(?:\(.*\))?$"
HAS_DAY = rf"[0-9][-/.年] ?[0-9]{{1,2}}[-/.月] ?[0-9]|{_MONTH}|^[0-9]{{4}}-[01][0-9]$"
COMPACT_DATE = r"^(?:1[89]|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])$"
SERIAL_DATE = r"^([1-6][0-9]{4})(?:\.0+)?$"
_SERIAL_OF_1970 = 25569
HAS_HALF_DAY = rf"[0-9] ?[ap]\.?m{_END}|:[0-9]{{2}} ?[ap]$"
_LEAP_YEAR = 2000
_DAY_SECONDS = 86400


def parse_dates(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key` and `number` (days since 1970, if the year is given), and fill `date_order`."""
    cells = _with_day(_with_clock(cells.with_columns(lowered=_from_serial(pl.col("lowered")))))
    year, month, day = pl.col("y"), pl.col("m"), pl.col("d")
    # Where every date is a first of January, only the year was known.
    years_only = (
        ((month == 1) & (day == 1) & pl.col("clock").fill_null("00:00").eq("00:00")).all().over("column")
    )
    years_only &= year.n_unique().over("column") >= 10
    cells = cells.with_columns(pl.when(~years_only).then(pl.col("m", "d")))
    spelled = pl.concat_str(
        _padded(year.fill_null(_LEAP_YEAR), 4), _padded(month.fill_null(1)), _padded(day.fill_null(1))
    )
    cells = cells.with_columns(days=spelled.str.to_date("%Y%m%d", strict=False).cast(pl.Int32))
    date = pl.concat_str(
        _padded(year, 4).fill_null("-"), _padded(month), _padded(day), separator="-", ignore_nulls=True
    )
    dated = pl.coalesce(year, month).is_not_null()
    timed = pl.col("clock") != "00:00"
    key = (
        pl.when(~dated)
        .then(pl.col("clock") + pl.col("offset"))
        .when(pl.col("days").is_not_null(), ~pl.col("range"))
        .then(pl.when(timed).then(date + "T" + pl.col("clock") + pl.col("offset")).otherwise(date))
    )
    number = pl.col("days") + pl.when(timed).then(pl.col("seconds") / _DAY_SECONDS).otherwise(0)
    return cells.with_columns(key=key, number=pl.when(year.is_not_null(), key.is_not_null()).then(number))


def parse_times(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key` and `number` (seconds since midnight)."""
    return _with_clock(cells).with_columns(key=pl.col("clock") + pl.col("offset"), number="seconds")


def _from_serial(text: pl.Expr) -> pl.Expr:
    """A spreadsheet's count of days, as an ISO date."""
    days = text.str.extract(SERIAL_DATE).cast(pl.Int32) - _SERIAL_OF_1970
    return days.cast(pl.Date).cast(pl.String).fill_null(text)


def _padded(number: pl.Expr, width: int = 2) -> pl.Expr:
    return number.cast(pl.String).str.zfill(width)


def _with_clock(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `clock`, `offset` (or ""), `seconds` (in UTC if there is an offset) and the `rest` of the text."""
    text = pl.col("lowered")
    timed = pl.when(text.str.contains(r"[0-9]:[0-9]|[0-9] ?[ap]\.?m")).then(text)
    cells = cells.with_columns(
        parts=timed.str.extract_groups(_CLOCK), rest=timed.str.replace(_CLOCK, " ${month}").fill_null(text)
    ).unnest("parts")
    hour, minute, second = (pl.col(name).cast(pl.Int32) for name in ("hour", "minute", "second"))
    half = pl.coalesce("half", "hour_half")
    hour = (
        pl.when(half.is_not_null(), hour <= 12)
        .then(hour % 12 + 12 * (half == "p"))
        .when(hour < 24)
        .then(hour)
    )
    fraction = pl.col("fraction").str.strip_chars_end("0").str.strip_chars_end(".").fill_null("")
    tail = (
        pl.when((second > 0) | (fraction != "")).then(":" + pl.col("second") + fraction).otherwise(pl.lit(""))
    )
    zone = pl.col("zone").str.replace_all(r"[a-z:]", "").replace("", "+0000")
    east = zone.cast(pl.Int32, strict=False).fill_null(0)
    shift = east.sign() * (east.abs() // 100 * 3600 + east.abs() % 100 * 60)
    return cells.with_columns(
        clock=_padded(hour) + ":" + pl.col("minute").fill_null("00") + tail,
        offset=zone.fill_null(""),
        seconds=(hour * 3600 + minute.fill_null(0) * 60 + second.fill_null(0) - shift).cast(pl.Float64),
    ).drop("second")


def _with_day(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `y`, `m` and `d`, from the first spelling that fits."""
    rest = pl.col("rest").str.strip_chars()
    cells = cells.with_columns(
        day=rest.str.extract_groups(_YEAR_FIRST), range=rest.str.contains("[0-9]{4}[^0-9].*[0-9]{4}")
    )
    cells = cells.unnest("day")
    unread = pl.when(pl.col("y").is_null(), pl.col("m").is_null()).then(rest)
    cells = cells.with_columns(day=unread.str.extract_groups(_EITHER_ORDER)).unnest("day")
    first, second = pl.col("first").cast(pl.Int32), pl.col("second").cast(pl.Int32)
    says = (
        pl.when(first > 12, second <= 12)
        .then(pl.lit("dmy"))
        .when(second > 12, first <= 12)
        .then(pl.lit("mdy"))
    )
    custom = pl.when(pl.col("mark").eq(".").any().over("column")).then(pl.lit("dmy")).otherwise(pl.lit("mdy"))
    cells = settle(cells, "date_order", says, (first != second) & (pl.col("mark") != "."), custom)
    day_first = pl.coalesce("says", "date_order") == "dmy"
    cells = cells.with_columns(
        y=pl.coalesce("y", "year"),
        m=pl.coalesce("m", pl.when(day_first).then("second").otherwise("first")),
        d=pl.coalesce("d", pl.when(day_first).then("first").otherwise("second")),
        date_order=pl.when(first.is_not_null()).then("date_order"),
    )
    for spelling in _SPELLINGS:
        cells = cells.with_columns(day=unread.str.extract_groups(spelling))
        cells = cells.with_columns(pl.coalesce(part, pl.col("day").struct.field(part)) for part in "ymd")
    year = pl.col("y").cast(pl.Int32)
    century = (
        pl.when(pl.col("y").str.len_bytes() > 2).then(0).when(year < CENTURY_PIVOT).then(2000).otherwise(1900)
    )
    month, day = (pl.col(part).replace(MONTHS).cast(pl.Int32, strict=False) for part in "md")
    # Some exports write an unknown month or day as 00.
    return cells.with_columns(
        y=year + century, m=pl.when(month > 0).then(month), d=pl.when(month > 0, day > 0).then(day)
    )
