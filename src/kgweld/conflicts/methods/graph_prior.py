"""The default method, with what the rest of the graph says of each disputed value.

The values that the sources agree on form a graph. A prior judges the disputed ones by it, a part at a time
and with that part left out, so that no claim supports itself. Its evidence then multiplies the odds.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from kgweld.conflicts.ballots.ballot import Estimate, Prior
from kgweld.conflicts.claims.tally import Tally, shared
from kgweld.conflicts.methods.weld import estimate

__all__ = ["estimate", "with_prior"]

TRUSTED, PARTS = 0.75, 4
# No evidence could save a value less likely than this. Of the rest, those in most doubt are judged.
HOPELESS, MOST_JUDGED = 1e-3, 20_000
# The prior counts in full, unless an attribute's better sources show that it should count less, or more.
WEIGHTS, WEIGHT_SPREAD = np.arange(0, 1.51, 0.125), 0.4
# In log-odds: a smaller lead over a rival is not worth a remark.
TELLING = 0.5


def with_prior(found: Estimate, tally: Tally, values: pl.DataFrame, prior: Prior) -> Estimate:
    """The estimate with the prior's `evidence` weighed in, and as a further column."""
    values = _as_facts(tally, values).join(found.values, on="value", how="left", maintain_order="left")
    judged = _judged(values, prior)
    if judged.is_empty():
        return replace(found, values=found.values.with_columns(evidence=0.0))
    judged = judged.with_columns(evidence=pl.col("evidence") * _weights(judged))
    # A value that was not worth judging gains on none that was.
    items = values.select("value", "item").join(judged.select("value", "evidence"), on="value", how="left")
    evidence = pl.coalesce("evidence", pl.col("evidence").min().over("item"), 0.0)
    items = items.with_columns(evidence.round(3))
    deciding = _tilted(found.values, items)
    return replace(
        found,
        values=deciding.select("value", "probability", "evidence"),
        calibrated=None
        if found.calibrated is None
        else _not_overtaking(_tilted(found.calibrated, items), deciding),
        remarks=_remarks(judged),
    )


def _as_facts(tally: Tally, values: pl.DataFrame) -> pl.DataFrame:
    """Add `head`, `relation` and `tail`. A value that is an entity's id is a link to it."""
    links = {"target": "target"} if "target" in tally.claims.columns else {}
    facts = tally.read(values, head="entity", text="value", key="key", **links)
    head, text = pl.col("head").cast(pl.String), pl.col("text").str.strip_chars()
    target = pl.col("target").cast(pl.String) if links else pl.when(text.is_in(head.implode())).then(text)
    # A value goes by its first spelling, so that the order of the claims changes nothing.
    spellings = tally.claims.group_by("key").agg(spelled=pl.col("value").str.strip_chars().min())
    return facts.join(spellings, on="key", how="left", maintain_order="left").with_columns(
        head,
        relation=tally.attributes.gather(values["attribute"]),
        tail=pl.coalesce(target.min().over("key"), pl.format('"{}"', pl.coalesce("spelled", "key"))),
    )


def _judged(values: pl.DataFrame, prior: Prior) -> pl.DataFrame:
    """The values that are in the running, with `evidence` and `reason`."""
    chance, fact = pl.col("probability"), ["head", "relation", "tail"]
    trusted = values.filter(pl.coalesce("known", chance >= TRUSTED, ~pl.col("outdated")))
    running = values.filter(chance > HOPELESS, pl.col("known").is_null()).filter(shared("item"))
    certainty = (chance.max() / chance.sum()).over("item").round(6)
    running = running.sort(certainty, "item", "value").head(MOST_JUDGED).filter(shared("item"))
    # All of an entity's values of an attribute are left out together, in whatever language.
    running = running.with_columns(part=pl.struct("head", "relation").rank("dense") % PARTS)
    parts = [
        part.hstack(prior(trusted.join(part, on=fact[:2], how="anti")[fact], part[fact]))
        for part in running.sort("part", "item", "value").partition_by("part")
    ]
    return pl.concat(parts) if parts else running


def _weights(judged: pl.DataFrame) -> pl.Series:
    """Each row's attribute's weight: the one under which the prior best foresees the sources' verdicts."""
    tried = judged.select("attribute", "item", "probability", "evidence").join(
        pl.DataFrame({"weight": WEIGHTS}), how="cross"
    )
    odds = (pl.col("weight") * pl.col("evidence")).exp()
    items = tried.group_by("attribute", "weight", "item").agg(
        fit=(pl.col("probability").dot(odds) / odds.sum()).log()
    )
    fits = items.group_by("attribute", "weight").agg(pl.col("fit").sum())
    merit = pl.col("fit") - ((pl.col("weight") - 1) / WEIGHT_SPREAD) ** 2 / 2
    best = fits.sort(merit.round(6), "weight").unique("attribute", keep="last")
    return judged["attribute"].replace_strict(best["attribute"], best["weight"])


def _tilted(chances: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """An item's values keep the probability that they have together."""
    chance = pl.col("probability")
    odds = chance * pl.col("evidence").exp()
    tilted = (odds * (chance.sum() / odds.sum()).over("item")).fill_nan(0)
    return chances.join(items, on="value").sort("value").with_columns(probability=tilted)


def _not_overtaking(reported: pl.DataFrame, deciding: pl.DataFrame) -> pl.DataFrame:
    """No value is reported as likelier than the one that wins."""
    merit = deciding.select("value", merit=pl.col("probability").round(6))
    most = pl.col("probability").filter(pl.col("merit") == pl.col("merit").max()).min().over("item")
    return reported.join(merit, on="value").select(
        "value", probability=pl.min_horizontal("probability", most)
    )


def _remarks(judged: pl.DataFrame) -> pl.DataFrame:
    evidence = pl.col("evidence")
    best, worst = evidence.max().over("item"), evidence.min().over("item")
    backed = pl.concat_str(
        pl.lit("The graph favours it."),
        pl.when(evidence > 0).then("reason"),
        separator=" ",
        ignore_nulls=True,
    )
    remark = (
        pl.when(evidence == best, best - worst > TELLING)
        .then(backed)
        .when(best - evidence > TELLING)
        .then(pl.lit("The graph favours another value."))
    )
    return judged.select("value", remark=remark).drop_nulls()
