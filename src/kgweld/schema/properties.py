"""Judge pairs of properties by their values and names."""

from collections.abc import Callable

import polars as pl

from kgweld.schema.agreement import measure_agreement
from kgweld.schema.candidates import candidate_pairs
from kgweld.schema.cells import LINK, Cells
from kgweld.schema.elements import with_sides
from kgweld.schema.result import proposals
from kgweld.schema.words import likeness

# Kind of value -> its family, and the agreement beyond chance that a mapping needs when the names are
# unrelated and when they are the same. Two coding systems often overlap, and two descriptions seldom do.
_KINDS = {
    "code": ("code", 0.8, 0.5),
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
# Equal names count as this many rows, of this agreement, before any value is seen.
_NAME_ROWS, _NAME_AGREEMENT = 2.0, 0.8
_NAME_ALONE = 0.8
_ONE_SIDED = 0.85
_SAME_MAGNITUDE = 0.3


def match_properties(cells: Cells, elements: pl.DataFrame) -> pl.DataFrame:
    """A proposal for every pair that was compared, including those that are not believed."""
    pairs = measure_agreement(candidate_pairs(cells, elements), cells, elements)
    pairs = with_sides(pairs, elements, "words", "holds", "is_key", "source", "term")
    fields = elements.filter(pl.col("holds").is_not_null()).group_by("source").len()
    sizes = [pl.col(f"{side}_source").replace_strict(*fields, default=1) for side in ("left", "right")]
    judged = (
        pairs.with_columns(
            names=likeness(pairs["left_words"], pairs["right_words"]) * ~pl.col("inverse"),
            rivals=pl.max_horizontal(sizes),
            link=pl.col("left_holds") == LINK,
            comparable=_both(0, pl.Expr.eq),
        )
        .pipe(_with_best_measure)
        .pipe(_with_confidence)
    )
    return proposals(judged.with_columns(reason=_reason()))


def _both(part: int, combine: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> pl.Expr:
    table = {kind: row[part] for kind, row in _KINDS.items()}
    left, right = (pl.col(f"{side}_holds").replace_strict(table) for side in ("left", "right"))
    return combine(left, right)


def _kappa(agree: str, chance: str) -> pl.Expr:
    """Agreement beyond chance, from 0 to 1."""
    return ((pl.col(agree) - pl.col(chance)) / (1 - pl.col(chance) + 1e-6)).clip(0, 1)


def _with_best_measure(pairs: pl.DataFrame) -> pl.DataFrame:
    """Take nearness instead of equality where the columns are quantities and it shows more."""
    alike = pl.col("names") >= _ALIKE_NAMES
    scaled = pl.col("factor") != 1
    quantities = (
        pl.col("comparable") & (2 * pl.col("numbers") > pl.col("rows")) & (pl.col("left_holds") != "code")
    )
    scalable = pl.col("left_holds").is_in(["number", "duration"]) & (pl.col("usual_factor") | alike)
    by_nearness = (
        quantities
        & pl.when(scaled)
        .then(scalable)
        .otherwise((pl.col("bias") < _ONE_SIDED) | alike | (pl.col("gap") < 1e-4))
        & (_kappa("near", "near_by_chance") > _kappa("agree", "chance"))
    ).fill_null(False)
    near = pl.col("by_nearness")
    return pairs.with_columns(
        by_nearness=by_nearness,
        same_magnitude=(quantities & (pl.col("gap") < _SAME_MAGNITUDE) & (~scaled | by_nearness)).fill_null(
            False
        ),
    ).with_columns(
        agree=pl.when(near).then("near").when("link").then("worse_way").otherwise("agree"),
        # One row can only be compared with itself.
        chance=pl.when(pl.col("rows") == 1).then(0.5).when(near).then("near_by_chance").otherwise("chance"),
        scale=pl.when(near).then("factor").otherwise(1.0),
    )


def _with_confidence(pairs: pl.DataFrame) -> pl.DataFrame:
    """A mapping must be both no accident and close enough; its confidence is the lesser of the two."""
    rows, names, agree = pl.col("rows"), pl.col("names"), pl.col("agree")
    # A relation that the other has for few of its subjects is at best a special case of it.
    kappa = _kappa("agree", "chance") * pl.when("link").then(pl.col("coverage") ** 0.25).otherwise(1)
    informative = rows * (1 - pl.col("chance"))
    # A key called `id` says nothing about another key called `id`.
    local = pl.col("left_is_key") & pl.col("right_is_key") & (pl.col("left_holds") != "name")
    named = (names >= _ALIKE_NAMES) & pl.col("comparable") & ~local
    name_rows = pl.when(named).then(_NAME_ROWS * names).otherwise(0)
    level = (informative * kappa + name_rows * _NAME_AGREEMENT) / (informative + name_rows + 0.25)
    unnamed_need, named_need = (_both(part, lambda left, right: (left + right) / 2) for part in (1, 2))
    need = unnamed_need + (named_need - unnamed_need) * names**2
    close_enough = (level - need) / (0.06**2 + 0.04 / (informative + 1)).sqrt()

    chance = ((pl.col("chance") * rows + 0.5) / (rows + 1)).clip(0.001, 0.999)
    seen = pl.max_horizontal(agree, chance).clip(0.001, 0.9999)
    surprise = rows * (seen * (seen / chance).log() + (1 - seen) * ((1 - seen) / (1 - chance)).log())
    prior = pl.when(named).then(3 * names - 1.5).otherwise((names - 1) * (pl.col("rivals").log() + 3))
    odds = pl.min_horizontal(close_enough, prior + surprise)
    by_values = 1 / (1 + (-odds).exp())
    by_name = pl.when(named & (names == 1) & pl.col("same_magnitude")).then(0.6).otherwise(0)
    closeness = 0.04 * pl.col("equal") + 0.02 * pl.col("verbatim")
    return pairs.with_columns(
        confidence=pl.max_horizontal(by_values, by_name).clip(0, 0.999).round(3),
        strength=(level + 0.15 * names + 0.1 * pl.col("coverage") + closeness).round(6),
        basis=pl.when(rows > 0).then(pl.lit("values")).otherwise(pl.lit("names")),
    )


def _percent(column: str) -> pl.Expr:
    return pl.format("{}%", (100 * pl.col(column)).round().cast(pl.Int64))


def _reason() -> pl.Expr:
    rows, names = pl.col("rows"), pl.col("names")
    among = pl.format(
        "{} matched {}", rows, pl.when(rows == 1).then(pl.lit("record")).otherwise(pl.lit("records"))
    )
    factor = pl.col("scale").round_sig_figs(6).cast(pl.String).str.strip_suffix(".0")
    scaled = pl.when(pl.col("scale") != 1).then(pl.format(" once the second is multiplied by {}", factor))
    reversed_ = pl.when("inverse").then(pl.lit(", one read backwards,"))
    gap = (100 * pl.col("gap")).round_sig_figs(2).round(2).cast(pl.String).str.strip_suffix(".0")
    typical = pl.when((pl.col("gap") >= 0.0001) & pl.col("left_holds").is_in(["number", "duration"])).then(
        pl.format(", typically {}% apart", gap)
    )
    values = (
        pl.when(rows == 0)
        .then(pl.lit("No matched record has both, but they hold the same kind of value"))
        .when("link")
        .then(
            pl.format(
                "The links{} lead to the same entities for {} of {}",
                reversed_.fill_null(""),
                _percent("agree"),
                among,
            )
        )
        .when("by_nearness")
        .then(
            pl.format(
                "The values are close for {} of {}{}{}",
                _percent("agree"),
                among,
                scaled.fill_null(""),
                typical.fill_null(""),
            )
        )
        .when(pl.col("agree") - pl.col("equal") > 0.1)
        .then(
            pl.format(
                "The values of {} share {} of their words and are equal for {}",
                among,
                _percent("agree"),
                _percent("equal"),
            )
        )
        .otherwise(pl.format("The values are equal for {} of {}", _percent("equal"), among))
    )
    chance = pl.when((rows > 1) & (pl.col("chance") >= 0.05)).then(
        pl.format(" ({} by chance)", _percent("chance"))
    )
    naming = (
        pl.when(names == 1)
        .then(pl.lit(", and the names are the same"))
        .when(names >= 0.5)
        .then(pl.lit(", and the names are alike"))
    )
    return pl.concat_str(values, chance, naming, pl.lit("."), ignore_nulls=True)
