"""From probabilities to statuses."""

import polars as pl

from kgweld.conflicts.ballots.ballot import Estimate
from kgweld.conflicts.claims.cardinality import MEASURED
from kgweld.conflicts.claims.tally import Tally, run_id, shared, starts
from kgweld.conflicts.result import STATUS, Status
from kgweld.conflicts.sources.trust import DIGITS, with_accuracy


def with_agreement(values: pl.DataFrame, found: Estimate, relations: pl.DataFrame) -> pl.DataFrame:
    """Add `exact`, the method's probability, and `agreement`: that this or a value it agrees with is true.

    `probability` is the agreement as it is reported.
    """
    kin = both_ways(relations).filter("follows")
    exact, agreement = _chances(values, found.values, kin)
    reported = agreement if found.calibrated is None else _chances(values, found.calibrated, kin)[1]
    return values.with_columns(exact=exact.round(DIGITS), agreement=agreement, probability=reported)


def _chances(values: pl.DataFrame, found: pl.DataFrame, kin: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    exact = pl.repeat(None, len(values), dtype=pl.Float64, eager=True).scatter(
        found["value"], found["probability"]
    )
    exact = values["known"].cast(pl.Float64).fill_null(exact)
    lent = kin.with_columns(lent=exact.gather(kin["other"])).group_by("value").agg(pl.col("lent").sum())
    return exact, exact.clone().scatter(lent["value"], exact.gather(lent["value"]) + lent["lent"]).clip(0, 1)


def both_ways(relations: pl.DataFrame) -> pl.DataFrame:
    """The relations and their reverses.

    `vaguer`: `value` is the rounded or shorter one. `follows`: it holds if `other` is true, as all do but
    a list with further items.
    """
    turned = relations.select(value="other", other="value", relation="relation", vaguer=False)
    both = pl.concat([relations.with_columns(vaguer=True), turned])
    return both.with_columns(follows=pl.col("vaguer") | (pl.col("relation") != "part"))


def decide(
    tally: Tally,
    values: pl.DataFrame,
    attributes: pl.DataFrame,
    trust: pl.DataFrame,
    favoured: pl.Series,
    relations: pl.DataFrame,
    decisive: float,
) -> pl.DataFrame:
    """Fill `probability`. Add `status` and `truth`; for a dispute, the `winner` and if `listed` with it."""
    values = values.with_columns(
        vouched=_vouched(tally, trust), favoured=pl.col("value").is_in(favoured.implode())
    )
    values = values.with_columns(
        probability=pl.coalesce(
            "probability", pl.when("outdated").then(1 - pl.col("vouched")), "vouched"
        ).round(DIGITS),
        status=pl.lit(Status.ACCEPTED.value, STATUS),
        truth=True,
        winner=pl.lit(None, pl.Int32),
        listed=False,
    )
    contested = shared("item") & (
        ~pl.col("many") | pl.col("item").is_in(values["item"].gather(favoured).implode())
    )
    disputed = _settle(tally, values.filter(contested), attributes, relations, decisive)
    changed = ("status", "truth", "winner", "listed", "probability")
    return values.with_columns(values[name].scatter(disputed["value"], disputed[name]) for name in changed)


def _vouched(tally: Tally, trust: pl.DataFrame) -> pl.Series:
    """For each value, the chance that not all of its sources are wrong. Silence counts for nothing."""
    votes = with_accuracy(tally.votes().select("value", "source", "attribute"), trust)
    vouched = votes.filter(starts("value"))["accuracy"]
    doubts = (
        votes.filter(shared("value")).group_by("value").agg(doubt=(1 - pl.col("accuracy")).log().sum().exp())
    )
    return vouched.scatter(doubts["value"], 1 - doubts["doubt"])


def _settle(
    tally: Tally, values: pl.DataFrame, attributes: pl.DataFrame, relations: pl.DataFrame, decisive: float
) -> pl.DataFrame:
    values = values.with_columns(leads=pl.col("value").is_in(_winners(tally, values).implode()))
    winners = values.filter("leads").select(winner="value", chance="probability", ruled="favoured")
    values = values.drop("winner").hstack(winners[values.select(run_id("item")).to_series()])
    agreeing = both_ways(relations).select("value", "follows", winner="other")
    values = values.join(agreeing, on=["value", "winner"], how="left", maintain_order="left")
    leads, favoured, outdated = pl.col("leads"), pl.col("favoured"), pl.col("outdated")
    standing = ~leads & (favoured == pl.col("ruled")) & pl.col("known").is_null() & ~outdated
    values = values.with_columns(
        listed=standing & pl.col("value").is_in(_listed_with_winner(tally, values, attributes).implode())
    )
    close = pl.col("probability") * decisive > pl.col("chance")
    contradicts = ~pl.col("listed") & pl.col("follows").is_null()
    values = values.with_columns(
        rival=(standing & contradicts & close).fill_null(False),
        truth=leads | pl.col("known").fill_null(False) | pl.col("listed") | (pl.col("many") & favoured),
    )
    holds = pl.col("truth") | pl.col("follows").fill_null(False)
    tied = pl.col("item").is_in(values.filter("rival")["item"].implode())
    return values.with_columns(
        probability=pl.when("listed")
        .then(pl.max_horizontal("probability", "vouched"))
        .when(outdated, "follows")
        .then("chance")
        .otherwise("probability"),
        status=pl.when(pl.col("rival") | (holds & tied))
        .then(pl.lit(Status.UNRESOLVED.value, STATUS))
        .when(holds)
        .then(pl.lit(Status.ACCEPTED.value, STATUS))
        .when(outdated)
        .then(pl.lit(Status.SUPERSEDED.value, STATUS))
        .otherwise(pl.lit(Status.REJECTED.value, STATUS)),
    )


def _winners(tally: Tally, values: pl.DataFrame) -> pl.Series:
    """One value of each item: what the user knows, then what a policy favours, then the likeliest."""
    rank = pl.col("known").fill_null(False) * 8 + pl.col("favoured") * 4 + ~pl.col("outdated") * 2
    values = values.select("item", "value", "row", "vouched", merit=rank + pl.col("exact").fill_null(1))
    best = tally.read(values.filter(pl.col("merit") == pl.col("merit").max().over("item")), key="key")
    tied = best.filter(shared("item")).sort(
        "item",
        pl.col("vouched").round(DIGITS),
        pl.col("key").str.len_bytes(),
        "key",
        descending=[False, True, True, False],
    )
    return pl.concat([best.filter(~shared("item"))["value"], tied.filter(starts("item"))["value"]])


def _listed_with_winner(tally: Tally, values: pl.DataFrame, attributes: pl.DataFrame) -> pl.Series:
    """Most countries have one capital, but a record that lists three is not contradicting itself.

    A second number or date is mostly a rival, so it is kept only where no other record speaks.
    """
    if "record" not in tally.rows.columns:
        return values["value"].clear()
    listable = attributes.select((pl.col("basis") == "learned") & (pl.col("rule") == "evidence"))
    values = values.filter(listable.to_series().gather(values["attribute"]))
    rows = tally.rows.filter(pl.col("value").is_in(values["value"].implode())).drop_nulls("record")
    shared_items = rows.filter(starts("source", "record") & ~starts("item"))["item"]
    measured = attributes["kind"].is_in(MEASURED).gather(rows["attribute"])
    rows = rows.filter(~(measured & pl.col("item").is_in(shared_items.implode())))
    rows = rows.filter(pl.col("record").is_duplicated())
    winning = rows.filter(pl.col("value").is_in(values["winner"].implode()))
    return rows.join(winning, on=["item", "source", "record"], how="semi")["value"]
