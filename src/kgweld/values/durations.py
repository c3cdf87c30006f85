"""Lengths of time: `4:42`, `1m 57sec`, `PT2H15M`."""

import polars as pl

from kgweld.values.numbers import converted, number_key
from kgweld.values.units import UNITS

_AMOUNT = r"[0-9]+(?:[.,][0-9]+)?"
COLONS = r"^(?:(?<high>[0-9]+):)?(?<middle>[0-9]+):(?<low>[0-5][0-9](?:[.,][0-9]+)?)$"
WORDS = (
    rf"^p?(?:(?<d>{_AMOUNT}) ?d(?:ays?)?[ ,]*)?t?(?:(?<h>{_AMOUNT}) ?h(?:ours?|rs?)?[ ,.]*)?"
    rf"(?:(?<min>{_AMOUNT}) ?(?:m(?:inutes?|ins?|n)?)[ ,.]*)?(?:(?<s>{_AMOUNT}) ?s(?:econds?|ecs?)?\.?)?$"
)


def parse_durations(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key` and `number` (seconds). `unit` is that of a bare number, or of the second of two fields."""
    text = pl.col("lowered")
    cells = cells.with_columns(colons=text.str.extract_groups(COLONS), words=text.str.extract_groups(WORDS))
    cells = cells.unnest("colons", "words")
    unit = pl.col("unit").replace_strict({name: unit.factor for name, unit in UNITS.items()}, default=1.0)
    two_fields = _amount("middle") * 60 + _amount("low")
    parts = [_amount(name) * UNITS[name].factor for name in ("d", "h", "min", "s")]
    seconds = pl.coalesce(
        _amount("high") * 3600 + two_fields,
        two_fields * unit,
        pl.when(pl.coalesce(parts).is_not_null()).then(pl.sum_horizontal(parts)),
        _amount("lowered") * unit,
    )
    cells = cells.with_columns(number=pl.when(seconds.is_finite()).then(converted(seconds)))
    return cells.with_columns(key=number_key(pl.col("number")))


def _amount(column: str) -> pl.Expr:
    return pl.col(column).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
