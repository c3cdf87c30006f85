"""Which values stand for election, and the ballot that a method is given."""

import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot
from kgweld.conflicts.claims.ageing import find_outdated
from kgweld.conflicts.claims.cardinality import AMOUNTS, ANGLES
from kgweld.conflicts.claims.tally import KNOWN, Tally, shared, starts
from kgweld.conflicts.estimation.learned import Lessons
from kgweld.conflicts.estimation.plausibility import count_decades, plausibility
from kgweld.values.coordinates import fine_digits


def list_values(tally: Tally, attributes: pl.DataFrame, lessons: Lessons) -> pl.DataFrame:
    """A row for each value: `value`, `item`, `attribute`, `row`, `many`, `known` and `outdated`."""
    values = tally.rows.filter(starts("value")).select("value", "item", "attribute", "row", "source")
    many = attributes["many_valued"].gather(values["attribute"])
    values = values.with_columns(many=many, known=pl.lit(None, pl.Boolean), outdated=False)
    if KNOWN in tally.sources:
        told = pl.col("source") == 0
        denied = told.any().over("item") & ~pl.col("many")
        values = values.with_columns(known=pl.when(told).then(True).when(denied).then(False))
    if "time" in tally.rows.columns:
        replaced = find_outdated(tally.rows.filter(~many.gather(tally.rows["value"])), attributes, lessons)
        outdated = pl.col("value").is_in(replaced.implode()) & ~pl.col("known").fill_null(False)
        # Sources that each went back on the other's value leave nothing newer to believe.
        values = values.with_columns(outdated=outdated & ~outdated.all().over("item"))
    return values.drop("source")


def draw_ballot(
    tally: Tally, values: pl.DataFrame, relations: pl.DataFrame, attributes: pl.DataFrame, lessons: Lessons
) -> Ballot:
    """Leave out what needs no weighing: many-valued items, outdated values, and items with one vote."""
    standing = ~(values["many"] | values["outdated"])
    votes = _votes(tally, standing, values["known"])
    running = tally.read(values[votes.filter(starts("value"))["value"]], key="key", number="number")
    amount = attributes["kind"].is_in(AMOUNTS).gather(running["attribute"])
    angle = attributes["kind"].is_in(ANGLES).gather(running["attribute"])
    amounts = running.select("attribute", pl.when(amount).then("number"))
    running = running.select(
        "value",
        "item",
        "attribute",
        label=pl.col("key").hash(seed=0).reinterpret(signed=True),
        known=pl.col("known").cast(pl.Float64),
        prior=plausibility(amounts, lessons.settle("decades", count_decades(amounts), "attribute")),
        digits=fine_digits(pl.when(angle).then("number")),
    )
    relations = relations.filter(standing.gather(relations["value"]), standing.gather(relations["other"]))
    near = relations.filter(pl.col("relation") == "near")
    near = near.select("value", "other", "closeness", attribute=values["attribute"].gather(near["value"]))
    return Ballot(votes, running, _vaguer_forms(relations), near, tally.rows.group_by("source").len("claims"))


def _votes(tally: Tally, standing: pl.Series, known: pl.Series) -> pl.DataFrame:
    votes = tally.votes().select("item", "attribute", "value", "source")
    votes = votes.filter(standing.gather(votes["value"])).filter(shared("item"))
    source = pl.col("source")
    if KNOWN in tally.sources:
        votes = votes.filter(source != 0)
    voice = pl.col("item").cast(pl.Int64) * len(tally.sources) + source
    votes = votes.with_columns(share=1 / pl.len().over(voice))
    # The shares of an item add up to its number of sources.
    checked = (pl.col("share").sum().over("item") > 1.5) | known.gather(votes["value"]).is_not_null()
    return votes.with_columns(checked=pl.col("share") * checked)


def _vaguer_forms(relations: pl.DataFrame) -> pl.DataFrame:
    """Of a name and its short form, or of two close readings, neither is better: each supports the other.

    But `Pound` gains nothing from `Guernsey pound` and `British pound`, which contradict each other.
    """
    relation = pl.col("relation")
    relations = relations.filter(relation != "near")
    mutual = (relation == "close") | ((relation == "short") & (pl.len().over("value", "relation") == 1))
    turned = relations.filter(mutual).with_columns(value="other", other="value")
    return pl.concat([relations, turned]).select(
        "value", "other", omits=(relation == "part").cast(pl.Float64)
    )
