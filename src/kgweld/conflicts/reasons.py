"""Each conflict's class, and a sentence for each of its values."""

import polars as pl

from kgweld.conflicts.claims.tally import KNOWN, Tally, shared, starts
from kgweld.conflicts.result import Status
from kgweld.conflicts.sources.trust import with_accuracy
from kgweld.conflicts.verdicts import both_ways
from kgweld.graph.model import LINK

KINDS = pl.Enum(["real", "outdated", "rounding", "format"])
_QUOTED_CHARACTERS = 60
_RULES = {
    "prefer": "the policy prefers its source",
    "newest": "the policy takes the newest value",
    "longest": "the policy takes the longest value",
    "median": "the policy takes the median",
}


def list_conflicts(
    tally: Tally,
    values: pl.DataFrame,
    relations: pl.DataFrame,
    attributes: pl.DataFrame,
    trust: pl.DataFrame,
    copying: pl.DataFrame | None,
    remarks: pl.DataFrame | None,
) -> pl.DataFrame:
    """`Resolution.conflicts`."""
    disputed = values.drop_nulls("winner").filter(~pl.col("truth").all().over("item"))
    columns = ["item", "row", "status", "probability", "sources", "kind", "reason", "truth"]
    disputes = _disputes(tally, _with_backers(tally, disputed, trust, copying), relations, attributes)
    if remarks is not None:
        remarked = pl.concat_str("reason", "remark", separator=" ", ignore_nulls=True)
        disputes = disputes.join(remarks, on="value", how="left").with_columns(remarked)
    spellings = _spellings(tally, values, disputed["item"], attributes)
    rows = pl.concat([disputes.select(columns), spellings.select(columns)])
    rows = tally.read(rows, entity="entity", attribute="attribute", value="value")
    return rows.sort("kind", "item", ~pl.col("truth"), -pl.col("probability"), "value").select(
        "entity", "attribute", "value", pl.col("status").cast(pl.String), "probability", "sources",
        pl.col("kind").cast(pl.String), "reason",
    )  # fmt: skip


def _source_names(tally: Tally, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(sources=tally.sources.replace(KNOWN, "(known)").gather(rows["source"]))


def _with_backers(
    tally: Tally, values: pl.DataFrame, trust: pl.DataFrame, copying: pl.DataFrame | None
) -> pl.DataFrame:
    """Add each value's `sources`, their number, their mean `accuracy`, and whether some are `copies`."""
    votes = tally.votes(tally.rows.filter(pl.col("value").is_in(values["value"].implode())))
    votes = _source_names(tally, with_accuracy(votes, trust))
    backers = votes.group_by("value").agg(
        pl.col("sources").str.join(", "), pl.col("accuracy").mean(), votes=pl.len()
    )
    copied = values["value"].clear()
    if copying is not None:
        closest = copying.sort("dependence", "other").unique(["source", "attribute"], keep="last")
        pairs = votes.join(closest, on=["source", "attribute"]).select("value", source="other")
        copied = pairs.join(votes, on=["value", "source"], how="semi")["value"]
    return values.join(backers, on="value").with_columns(copies=pl.col("value").is_in(copied.implode()))


def _disputes(
    tally: Tally, values: pl.DataFrame, relations: pl.DataFrame, attributes: pl.DataFrame
) -> pl.DataFrame:
    values = tally.read(values, text="value").with_columns(
        rule=attributes["rule"].gather(values["attribute"])
    )
    values = values.join(both_ways(relations).rename({"other": "winner"}), on=["value", "winner"], how="left")
    allies = (pl.col("votes") * pl.col("follows").fill_null(False)).sum().over("item")
    values = values.with_columns(
        allies=pl.when(pl.col("value") == pl.col("winner")).then(allies).otherwise(0)
    )
    values = values.with_columns(backing=_backing(), quoted=_quoted(pl.col("text")))
    winners = values.select(
        pl.col("value", "quoted", "backing", "known", "favoured", "votes").name.prefix("winner_")
    )
    values = values.join(winners, left_on="winner", right_on="winner_value")
    kind = (
        pl.when("truth")
        .then(None)
        .when(pl.col("relation").is_not_null())
        .then(
            pl.when(pl.col("relation").is_in(["rounding", "close"]))
            .then(pl.lit("rounding"))
            .otherwise(pl.lit("format"))
        )
        .when(pl.col("status") == Status.SUPERSEDED.value)
        .then(pl.lit("outdated"))
        .otherwise(pl.lit("real"))
    )
    values = values.with_columns(
        kind=kind.cast(KINDS).min().over("item"),
        against=(pl.col("votes") * (~pl.col("truth") & pl.col("relation").is_null())).sum().over("item"),
    )
    won, lost = values.filter("truth"), values.filter(~pl.col("truth"))
    return pl.concat([won.with_columns(reason=_why_it_won()), lost.with_columns(reason=_why_it_lost())])


def _quoted(text: pl.Expr) -> pl.Expr:
    text = text.str.strip_chars()
    short = (
        pl.when(text.str.len_chars() > _QUOTED_CHARACTERS)
        .then(text.str.head(_QUOTED_CHARACTERS) + "…")
        .otherwise(text)
    )
    return '"' + short + '"'


def _backing() -> pl.Expr:
    """Such as `3 sources (91% accurate, some copying each other)`."""
    who = pl.when(pl.col("votes") == 1).then("sources").otherwise(pl.format("{} sources", "votes"))
    copies = pl.when("copies").then(pl.lit(", some of them copies")).otherwise(pl.lit(""))
    percent = (pl.col("accuracy") * 100).round().clip(1, 99).cast(pl.Int32)
    allies = (
        pl.when(pl.col("allies") > 0)
        .then(pl.format(" and {} more in agreement", "allies"))
        .otherwise(pl.lit(""))
    )
    return pl.format("{} ({}% accurate{}){}", who, percent, copies, allies)


def _why_it_won() -> pl.Expr:
    against = pl.col("against")
    return (
        pl.when("known")
        .then(pl.lit("Given as a known truth."))
        .when(pl.col("status") == Status.UNRESOLVED.value)
        .then(pl.format("The best guess, from {}: the evidence does not decide.", "backing"))
        .when("favoured")
        .then(pl.format("Chosen because {}.", _rule()))
        .when("listed")
        .then(pl.format("Listed in one record together with {}.", "winner_quoted"))
        .when(pl.col("kind") == "outdated")
        .then(pl.format("The newest value, from {}.", "backing"))
        .when(against == 0)
        .then(pl.format("From {}, and no source contradicts it.", "backing"))
        .otherwise(
            pl.format("From {}, which outweighs the {} against it.", "backing", _count(against, "claim"))
        )
    )


def _why_it_lost() -> pl.Expr:
    relation, winner = pl.col("relation"), "winner_quoted"
    return (
        pl.when("winner_known", relation.is_null())
        .then(pl.format("The known truth is {}.", winner))
        .when(pl.col("winner_favoured") & ~pl.col("favoured"))
        .then(pl.format("{} was chosen because {}.", winner, _rule()))
        .when(pl.col("status") == Status.SUPERSEDED.value)
        .then(pl.format("Replaced by the newer {}, from {}.", winner, "winner_backing"))
        .when(relation == "rounding", "vaguer")
        .then(pl.format("A less precise form of {}.", winner))
        .when(relation == "part", "vaguer")
        .then(pl.format("Only part of {}.", winner))
        .when(relation == "short", "vaguer")
        .then(pl.format("A shorter form of {}.", winner))
        .when(relation == "alias")
        .then(pl.format("Another name for {}.", winner))
        .when(relation == "close")
        .then(pl.format("Agrees with {} as closely as the two were measured.", winner))
        .when(relation.is_not_null())
        .then(pl.format("Agrees with {}, but its further detail comes only from {}.", winner, "backing"))
        .when(pl.col("status") == Status.UNRESOLVED.value)
        .then(pl.format("From {}, and about as likely as {}, from {}.", "backing", winner, "winner_backing"))
        .otherwise(pl.format("From {}, and outweighed by {}, from {}.", "backing", winner, "winner_backing"))
    )


def _rule() -> pl.Expr:
    return pl.col("rule").replace_strict(_RULES, default=None, return_dtype=pl.String)


def _count(number: pl.Expr, noun: str) -> pl.Expr:
    return pl.when(number == 1).then(pl.lit(noun)).otherwise(pl.format(f"{{}} {noun}s", number))


def _spellings(
    tally: Tally, values: pl.DataFrame, disputed: pl.Series, attributes: pl.DataFrame
) -> pl.DataFrame:
    """The undisputed values that were written in several ways, a row for each way."""
    rows = tally.rows.filter(shared("value"), (attributes["kind"] != LINK).gather(tally.rows["attribute"]))
    rows = tally.read(rows.filter(~pl.col("item").is_in(disputed.implode())), text="value")
    rows = rows.with_columns(pl.col("text").str.strip_chars())
    varied = rows.filter(starts("text") & ~starts("value"))["value"]
    rows = _source_names(tally, rows.filter(pl.col("value").is_in(varied.implode())))
    rows = rows.unique(["value", "text", "source"], maintain_order=True)
    ways = rows.group_by("item", "value", "text").agg(pl.col("row").first(), pl.col("sources").str.join(", "))
    verdicts = tally.read(values.select("row", "status", "probability")[ways["value"]], chosen="value").drop(
        "row"
    )
    truth = pl.col("text") == pl.col("chosen").str.strip_chars()
    return ways.hstack(verdicts).with_columns(
        truth=truth,
        kind=pl.lit("format", KINDS),
        reason=pl.when(truth)
        .then(pl.lit("The sources agree, and this spelling was kept."))
        .otherwise(pl.format("Another spelling of {}.", _quoted(pl.col("chosen")))),
    )
