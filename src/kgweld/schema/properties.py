"""Judge pairs of properties by their values and names."""

import logging
import math

import polars as pl

from kgweld.graph.model import LINK
from kgweld.schema.agreement import measure_agreement
from kgweld.schema.candidates import candidate_pairs
from kgweld.schema.cells import Cells
from kgweld.schema.elements import with_sides
from kgweld.schema.reasons import property_reason
from kgweld.schema.result import BELIEVED, proposals
from kgweld.schema.units import NO_CONVERSION, with_conversions
from kgweld.schema.words import likeness, numbered_apart

_log = logging.getLogger("kgweld")

# Kind of value -> its family, and the agreement beyond chance that a mapping needs when the names are
# unrelated and when they are the same. Two coding systems often overlap, and two descriptions seldom do.
_KINDS = {
    "code": ("code", 0.83, 0.5),
    "boolean": ("boolean", 0.8, 0.4),
    "url": ("text", 0.6, 0.2),
    "name": ("text", 0.55, 0.2),
    "people": ("text", 0.5, 0.15),
    "text": ("text", 0.45, 0.08),
    "number": ("number", 0.6, 0.1),
    "duration": ("number", 0.6, 0.1),
    "latitude": ("number", 0.6, 0.2),
    "longitude": ("number", 0.6, 0.2),
    "point": ("point", 0.5, 0.0),
    "date": ("date", 0.6, 0.15),
    "time": ("time", 0.7, 0.15),
    LINK: (LINK, 0.55, 0.2),
}
_ALIKE_NAMES = 0.8
# A column without a name cannot speak against a mapping as an unrelated name does.
_NAMELESS_SUPPORT = 0.4
# Related quantities are often near, but only one quantity is often the same to three digits.
_FEWEST_HITS, _HITS_SUPPORT = 6, 0.6
# Alike names count as this many rows, of this agreement, before any value is seen.
_NAME_ROWS, _NAME_AGREEMENT = 2.0, 0.8
# The share of rows in which one column is the larger, from which they are two quantities: a start and an end.
_ONE_SIDED = 0.85
# So are two that differ by one amount in this share of rows and for this many values, however named.
_MOSTLY_SHIFTED, _FEWEST_SHIFTED = 0.8, 10
# Equal names are enough for numbers that differ by less than this, or values that are equal this often.
_SAME_MAGNITUDE, _NEARLY_ALWAYS, _NAME_ALONE = 0.3, 0.9, 0.6
# Shared words without equal values need more: an airport is often named after its city.
_WORDS_ONLY = 0.08
# A column called `name` does not say of what, so any other that names each record may be the same.
_NAMING = r"(?:^| )(?:name|title|label)$"
# From this share of rows in which its words are some of another's, a column is a part of that one.
_MOSTLY_PART = 0.7
# Names that share a word and differ in another may be two roles of one thing, which often coincide.
_SIBLING_NAMES, _SIBLING_NEED = 0.4, 0.8
# How far the needed agreement varies between jobs, where it is one half.
_DOUBT = 0.06
# Numbers this near are in one unit, whatever the names say.
_SAME_UNIT = 0.02
# Typical sizes that are this many times apart speak against a unit that only one name gives, or a conversion.
_OTHER_UNIT, _OTHER_CONVERSION = 2.0, 3.0


def match_properties(cells: Cells, elements: pl.DataFrame) -> pl.DataFrame:
    """A proposal for every pair that was compared, including those that are not believed."""
    pairs = with_conversions(candidate_pairs(cells, elements), elements, _ALIKE_NAMES)
    pairs = measure_agreement(pairs, cells, elements)
    elements = elements.with_columns(
        rivals=pl.col("holds").count().over("source"),
        **{
            name: pl.col("holds").replace_strict(
                {kind: row[place] for kind, row in _KINDS.items()}, default=None
            )
            for place, name in enumerate(("sort", "need", "named_need"))
        },
    )
    known = "label", "words", "holds", "is_key", "is_distinct", "source_name", "rivals", "unit", "typical"
    pairs = with_sides(pairs, elements, *known, "sort", "need", "named_need")
    apart = numbered_apart(pl.col("left_words"), pl.col("right_words"))
    judged = (
        pairs.with_columns(
            names=likeness(pairs["left_words"], pairs["right_words"]) * ~(pl.col("inverse") | apart),
            apart=apart,
            link=pl.col("left_holds") == LINK,
            comparable=pl.col("left_sort") == pl.col("right_sort"),
        )
        .pipe(_with_best_measure)
        .pipe(_with_level)
        .pipe(_with_confidence)
    )
    shifted = _are_shifted()
    _warn_of_shifts(judged.filter(shifted, "named", pl.col("confidence") >= BELIEVED))
    return proposals(
        judged.with_columns(reason=property_reason(), confidence=pl.col("confidence") * ~shifted)
    )


def _are_shifted() -> pl.Expr:
    """As the year of a film and that of its award are. As one property, they would conflict in every row."""
    return ((pl.col("shifted") >= _MOSTLY_SHIFTED) & (pl.col("shifts") >= _FEWEST_SHIFTED)).fill_null(False)


def _warn_of_shifts(pairs: pl.DataFrame) -> None:
    for pair in pairs.iter_rows(named=True):
        sides = ("left", "right") if pair["shift"] > 0 else ("right", "left")
        more, less = (f'"{pair[f"{side}_label"]}" of {pair[f"{side}_source_name"]}' for side in sides)
        step = {"date": "days later", "time": "seconds later"}.get(pair["left_holds"], "more")
        _log.warning(
            f"{more} is {abs(pair['shift']):g} {step} than {less} for {pair['shifted']:.0%} of matched "
            "records, so they stay two properties. To make them one, map them in kgweld.toml."
        )


def _both(column: str, values: list[object]) -> pl.Expr:
    return pl.col(f"left_{column}").is_in(values) & pl.col(f"right_{column}").is_in(values)


def _kappa(agree: str, chance: str) -> pl.Expr:
    """Agreement beyond chance, from 0 to 1."""
    return ((pl.col(agree) - pl.col(chance)) / (1 - pl.col(chance) + 1e-6)).clip(0, 1)


def _with_best_measure(pairs: pl.DataFrame) -> pl.DataFrame:
    """Take nearness instead of equality where the columns are quantities and it shows more."""
    alike, scaled, gap = pl.col("names") >= _ALIKE_NAMES, pl.col("factor") != 1, pl.col("gap")
    quantities = pl.col("comparable") & (2 * pl.col("numbers") > pl.col("rows")) & ~_both("holds", ["code"])
    # An odd factor may be an exchange rate, but as well a tax: the names must say that it is one quantity.
    convertible = _both("holds", ["number", "duration"]) & (pl.col("usual_factor") | alike)
    two_sided = (pl.col("bias") < _ONE_SIDED) | alike | (gap < 1e-4)
    by_nearness = (
        quantities
        & ~pl.col("apart")
        & pl.when(scaled).then(convertible).otherwise(two_sided)
        & (_kappa("near", "near_by_chance") > _kappa("agree", "chance"))
    ).fill_null(False)
    same_magnitude = (
        quantities & _both("sort", ["number"]) & (gap < _SAME_MAGNITUDE) & (~scaled | by_nearness)
    )
    near = pl.col("by_nearness")
    return pairs.with_columns(
        by_nearness=by_nearness, same_magnitude=same_magnitude.fill_null(False)
    ).with_columns(
        agree=pl.when(near).then("near").when("link").then("worse_way").otherwise("agree"),
        # One row can only be compared with itself.
        chance=pl.when(pl.col("rows") == 1).then(0.5).when(near).then("near_by_chance").otherwise("chance"),
        scale=pl.when(near | (pl.col("stated") != NO_CONVERSION) & (pl.col("stated") != 1))
        .then(pl.coalesce("factor", "stated"))
        .otherwise(1.0),
    )


def _may_mix_units() -> pl.Expr:
    """Whether the names' units leave a doubt that the values do not settle: `price_kg` is a price per kg."""
    ratio, stated = pl.col("left_typical") / pl.col("right_typical"), pl.col("stated")
    before, after = ratio.log().abs(), (ratio / pl.col("scale")).log().abs()
    one_unit = pl.col("left_unit").is_null() != pl.col("right_unit").is_null()
    doubts = (
        stated == NO_CONVERSION,
        stated.is_not_null() & after.is_finite() & (after > before) & (after > math.log(_OTHER_CONVERSION)),
        one_unit & ~pl.col("by_nearness") & after.is_finite() & (after > math.log(_OTHER_UNIT)),
    )
    settled = (pl.col("gap") < _SAME_UNIT).fill_null(False)
    return pl.any_horizontal(doubts).fill_null(False) & ~settled


def _with_level(pairs: pl.DataFrame) -> pl.DataFrame:
    """`level` is the agreement beyond chance, drawn toward what the names suggest while rows are few."""
    rows, names = pl.col("rows"), pl.col("names")
    # A key called `id` says nothing about another key called `id`.
    local = _both("is_key", [True]) & ~_both("holds", ["name"])
    # With no values to check, `lat` may pass for `latitude`, but not `count` for `country`.
    checked = (names == 1) | (rows > 0) | _both("sort", ["number"])
    named = (names >= _ALIKE_NAMES) & checked & ~local & (pl.col("comparable") | (pl.col("equal") > 0))
    # A relation that the other has for few of its subjects is at best a special case of it.
    kappa = _kappa("agree", "chance") * pl.when("link").then(pl.col("coverage").sqrt()).otherwise(1)
    informative = rows * (1 - pl.col("chance"))
    name_rows = pl.when(named).then(_NAME_ROWS * names).otherwise(0)
    level = (informative * kappa + name_rows * _NAME_AGREEMENT) / (informative + name_rows + 0.25)
    return pairs.with_columns(named=named, informative=informative, level=level)


def _odds_of_close_enough() -> pl.Expr:
    nameless = pl.col("left_words").is_null() | pl.col("right_words").is_null()
    naming = pl.any_horizontal(pl.col("left_words", "right_words").str.contains(_NAMING))
    both_name = naming & _both("is_distinct", [True]) & _both("holds", ["name", "people"])
    support = pl.max_horizontal(
        pl.col("names") ** 2, ((nameless & ~pl.col("link")) | both_name) * _NAMELESS_SUPPORT
    )
    expected = pl.col("hits_by_chance")
    hits = pl.max_horizontal(_FEWEST_HITS, 2 * expected, expected + 3 * (expected + 1).sqrt())
    copied = pl.col("by_nearness") & _both("holds", ["number"]) & (pl.col("hits") >= hits)
    support = pl.max_horizontal(support, copied * _HITS_SUPPORT)
    most, least = (pl.mean_horizontal(f"left_{need}", f"right_{need}") for need in ("need", "named_need"))
    wordy = _both("sort", ["text"]) & (pl.col("equal") < 0.1 * pl.col("agree"))
    need = (most + _WORDS_ONLY * wordy) * (1 - support) + least * support
    need = pl.when(_are_siblings()).then(pl.max_horizontal(need, _SIBLING_NEED)).otherwise(need)
    error = (_DOUBT**2 * 4 * need * (1 - need) + 0.04 / (pl.col("informative") + 1)).sqrt()
    return (pl.col("level") - need) / error


def _are_siblings() -> pl.Expr:
    """As `billing city` and `shipping city` are."""
    ours, theirs = (pl.col(f"{side}_words").str.split(" ") for side in ("left", "right"))
    return (
        pl.col("names").is_between(_SIBLING_NAMES, _ALIKE_NAMES, closed="left")
        & (ours.list.set_difference(theirs).list.len() > 0)
        & (theirs.list.set_difference(ours).list.len() > 0)
        & ~pl.col("link")
        & ~pl.col("by_nearness")
    )


def _odds_of_no_accident() -> pl.Expr:
    """The log-likelihood ratio against chance, less the price of having tried every rival."""
    rows, names = pl.col("rows"), pl.col("names")
    chance = ((pl.col("chance") * rows + 0.5) / (rows + 1)).clip(0.001, 0.999)
    seen = pl.max_horizontal("agree", chance).clip(0.001, 0.9999)
    surprise = rows * (seen * (seen / chance).log() + (1 - seen) * ((1 - seen) / (1 - chance)).log())
    price = pl.max_horizontal("left_rivals", "right_rivals").log() + 3
    return surprise + pl.when("named").then(3 * names - 1.5).otherwise((names - 1) * price)


def _is_one_of_several_parts() -> pl.Expr:
    """A first name is not the full name. That shows when its source holds another part too."""
    found = []
    for part, whole in (("left", "right"), ("right", "left")):
        is_part = pl.col(f"{part}_part").fill_null(0) >= _MOSTLY_PART
        found.append(is_part & (is_part.sum().over(whole, f"{part}_source_name") > 1))
    return pl.any_horizontal(found) & (pl.col("names") < 1)


def _with_confidence(pairs: pl.DataFrame) -> pl.DataFrame:
    """A mapping must be both no accident and close enough; its confidence is the lesser of the two."""
    by_values = 1 / (1 + (-pl.min_horizontal(_odds_of_close_enough(), _odds_of_no_accident())).exp())
    by_values = by_values * ~_is_one_of_several_parts()
    # Two ratings of a film may share only their name and range; two near-constants agree mostly by chance.
    fitting = pl.col("same_magnitude") | (pl.col("equal") >= _NEARLY_ALWAYS)
    by_name = (pl.col("named") & (pl.col("names") == 1) & fitting) * _NAME_ALONE
    tie_breaks = 0.04 * pl.col("equal") + 0.02 * pl.col("verbatim") - 0.05 * pl.col("inverse")
    return pairs.with_columns(
        confidence=(pl.max_horizontal(by_values, by_name) * ~_may_mix_units()).clip(0, 0.999).round(3),
        strength=(pl.col("level") + 0.15 * pl.col("names") + 0.1 * pl.col("coverage") + tie_breaks).round(6),
        basis=pl.when(pl.col("rows") > 0).then(pl.lit("values")).otherwise(pl.lit("names")),
    )
