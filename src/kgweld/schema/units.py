"""The unit that a name such as `mass_kg` or `Revenue (USD million)` ends in, and conversions between two."""

import math
from functools import lru_cache

import polars as pl

from kgweld.schema.elements import PROPERTY, with_sides
from kgweld.schema.result import proposals
from kgweld.schema.words import likeness, split_words
from kgweld.values.units import CURRENCIES, SCALES, UNITS, Unit

# The conversion between units that have none: two currencies, or a length and a mass.
NO_CONVERSION = 0.0

_PER, _MILLION = "per", 1e6
_BY_NAME = 0.65
_PLAIN = Unit("", 1.0)


def units_named(labels: pl.Series) -> pl.Series:
    """The words of the unit that each name ends in; null where it ends in none."""
    spelled = labels.str.replace_all("/", f" {_PER} ")
    return pl.Series([_ending(words or []) for words in split_words(spelled).to_list()], dtype=pl.String)


def _ending(words: list[str]) -> str | None:
    """Scale words and one unit, and perhaps "per" and another. The first word is the quantity's own."""
    found: list[str] = []
    has_unit = False
    while len(words) > 1:
        length = 2 if len(words) > 2 and _is_split_unit(*words[-2:]) else 1
        word = "".join(words[-length:])
        if word == _PER and found and _PER not in found:
            has_unit = False
        elif word in UNITS and (not has_unit or _is_millions(word, found)):
            has_unit = has_unit or word != "m" or words[-2] not in CURRENCIES
        elif word in CURRENCIES and _PER not in found and found[0] not in CURRENCIES:
            found.insert(0, _PER)  # As in `price_usd_kg`.
        elif word not in SCALES:
            break
        found.insert(0, word)
        del words[-length:]
    return " ".join(found) or None


def _is_split_unit(first: str, second: str) -> bool:
    return (first in ("sq", "square") or second.isdigit()) and first + second in UNITS


def _is_millions(word: str, others: list[str]) -> bool:
    return word == "m" and any(other in CURRENCIES for other in others)


def _unit(words: list[str], counted: bool) -> Unit:
    """With `counted`, "m" is a million and not a metre."""
    if _PER in words:
        place = words.index(_PER)
        above, below = _unit(words[:place], counted), _unit(words[place + 1 :], False)
        return Unit(f"{above.base}/{below.base}", above.factor / below.factor)
    scales = SCALES | ({"m": _MILLION} if counted else {})
    unit = next((UNITS[word] for word in words if word not in scales), _PLAIN)
    return unit._replace(factor=unit.factor * math.prod(scales.get(word, 1.0) for word in words))


@lru_cache(maxsize=1 << 12)
def conversion(ours: str | None, theirs: str | None) -> float | None:
    """What takes numbers in their unit to ours. None unless both are known."""
    if ours is None or theirs is None:
        return None
    sides = ours.split(), theirs.split()
    counted = all(word in CURRENCIES or word in SCALES or word == "m" for side in sides for word in side)
    one, other = (_unit(side, counted) for side in sides)
    # "Revenue (million)" does not say of which currency.
    fits = one.base == other.base or (counted and _PLAIN.base in (one.base, other.base))
    return (
        float(f"{other.factor / one.factor:.12g}") if fits and one.offset == other.offset else NO_CONVERSION
    )


def with_conversions(pairs: pl.DataFrame, elements: pl.DataFrame, least: float) -> pl.DataFrame:
    """Add `stated`, which takes right's numbers to left's, where the names are at least this alike."""
    sided = with_sides(pairs["left", "right"], elements, "unit", "words").with_row_index()
    sided = sided.drop_nulls(["left_unit", "right_unit"])
    sided = sided.filter(likeness(sided["left_words"], sided["right_words"]) >= least)
    stated = pl.Series(
        [conversion(*units) for units in sided["left_unit", "right_unit"].rows()], dtype=pl.Float64
    )
    unknown = pl.repeat(None, len(pairs), dtype=pl.Float64, eager=True)
    return pairs.with_columns(stated=unknown.scatter(sided["index"], stated))


def converted_by_name(proposed: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    """Proposals that no values back, with the scale that their units ask for, or dropped if there is none."""
    stated = pl.col("stated").fill_null(1.0)
    found = with_conversions(proposed, _with_units(elements), 1.0).filter(stated != NO_CONVERSION)
    return found.with_columns(scale=stated).drop("stated")


def in_other_units(terms: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    """Proposals for the `terms` whose names differ only in their unit, where one has no values."""
    elements = _with_units(elements)
    named = elements.join(terms, on="element", how="semi").drop_nulls(["unit", "words"])
    named = named.select("element", "source", "uses", "unit", start=pl.col("words").str.extract(r"\S+", 0))
    pairs = named.join(named, on="start").filter(
        pl.col("source") < pl.col("source_right"), pl.min_horizontal("uses", "uses_right") == 0
    )
    found = with_conversions(pairs.rename({"element": "left", "element_right": "right"}), elements, 1.0)
    reason = pl.format("The names are the same but for their units, {} and {}.", "unit", "unit_right")
    found = found.filter(~pl.col("stated").is_in([NO_CONVERSION, 1.0])).with_columns(
        scale="stated", reason=reason
    )
    return proposals(found, basis="names", confidence=_BY_NAME, strength=_BY_NAME)


def property_units(elements: pl.DataFrame) -> pl.Series:
    return units_named(elements.select(pl.when(kind=PROPERTY).then("label")).to_series())


def _with_units(elements: pl.DataFrame) -> pl.DataFrame:
    """Where no values were read, the names alone give the units."""
    return elements if "unit" in elements else elements.with_columns(unit=property_units(elements))
