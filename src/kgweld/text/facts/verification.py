"""Which extracted facts are admitted. Each that is not gets the check that it failed, and a reason."""

from collections.abc import Callable
from enum import StrEnum

import polars as pl

from kgweld.conflicts import Policy, Status, resolve_claims
from kgweld.text.facts.agreement import stated
from kgweld.text.facts.claims import FACT
from kgweld.text.facts.constraints import FAULTS, Constraints
from kgweld.text.facts.relations import Relations
from kgweld.text.knowledge import Knowledge, Sort

KNOWN, ACCEPTED, REJECTED = "known", "accepted", "rejected"
# Takes `head`, `relation` and `tail` of trusted facts. What it gives takes candidates, and gives each its
# `evidence` in log-odds and a `reason`.
Prior = Callable[[pl.DataFrame], Callable[[pl.DataFrame], pl.DataFrame]]

# Facts less likely than this are not even listed.
_LEAST_LISTED = 0.1
# The extractor has already weighed the types of a fact's ends, which is much of what the prior knows.
_PRIOR_WEIGHT = 0.7
_MOST_WITNESSES = 20
_DIGITS = 4
_ITEM = ["subject_term", "predicate"]
_KINDS = {
    Sort.THING: "link",
    Sort.STRING: "name",
    Sort.DATE: "date",
    Sort.NUMBER: "number",
    Sort.YEAR: "date",
}


class Check(StrEnum):
    WORDING = "wording"
    PRIOR = "prior"
    ONTOLOGY = "ontology"
    CONFLICT = "conflict"


def verify(
    facts: pl.DataFrame, claims: pl.LazyFrame, relations: Relations, prior: Prior, threshold: float
) -> pl.DataFrame:
    """Add `probability`, `status`, `check` and `reason` to distinct facts that have a `confidence`."""
    knowledge = relations.knowledge
    curated = knowledge.facts.filter("curated")
    facts = (
        facts.filter(pl.col("confidence") >= min(_LEAST_LISTED, threshold)).sort(FACT).with_row_index("fact")
    )
    known = stated(facts, curated).rename({"row": "fact"}).join(facts, on=["fact", "relation"], how="semi")
    facts = facts.with_columns(
        pl.col("confidence").round(_DIGITS), is_known=pl.col("fact").is_in(known["fact"].implode())
    )
    facts = _with_prior(facts, curated, prior, threshold)
    standing, constraints = facts.filter(~pl.col("is_known")), Constraints(knowledge)
    checks: list[tuple[Check, Callable[[pl.DataFrame], pl.DataFrame]]] = [
        (Check.WORDING, lambda left: _unsure(left, threshold)),
        (
            Check.PRIOR,
            lambda left: _implausible(left, threshold),
        ),
        (Check.ONTOLOGY, lambda left: _foreign(left, relations)),
        (Check.ONTOLOGY, constraints.misfits),
        (Check.CONFLICT, lambda left: _overruled(_of_single(left, relations), knowledge)),
        (Check.CONFLICT, lambda left: _outvoted(_of_single(left, relations), claims)),
        (Check.ONTOLOGY, constraints.contradictions),
    ]
    faults = []
    for check, find in checks:
        faults.append(
            find(standing).cast(FAULTS).unique("fact", keep="first").with_columns(check=pl.lit(check.value))
        )
        standing = standing.join(faults[-1], on="fact", how="anti")
    status = pl.when("is_known").then(pl.lit(KNOWN)).when(pl.col("check").is_null()).then(pl.lit(ACCEPTED))
    judged = facts.join(pl.concat(faults), on="fact", how="left", maintain_order="left")
    return judged.with_columns(status=status.otherwise(pl.lit(REJECTED))).drop("is_known", "doubt")


def _with_prior(facts: pl.DataFrame, curated: pl.DataFrame, prior: Prior, threshold: float) -> pl.DataFrame:
    def triples(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(head="subject", relation="relation", tail="object").cast(pl.String)

    asked = facts.filter(~pl.col("is_known"), pl.col("confidence") >= threshold).drop_nulls(
        ["subject", "relation", "object"]
    )
    trusted = curated.drop_nulls("object")
    judged = pl.DataFrame(schema={"fact": pl.UInt32, "evidence": pl.Float64, "doubt": pl.String})
    if asked.height and trusted.height:
        judged = prior(triples(trusted))(triples(asked)).select(
            "evidence", fact=asked["fact"], doubt="reason"
        )
    facts = facts.join(judged, on="fact", how="left", maintain_order="left")
    confidence = pl.col("confidence")
    # That a fact is plausible does not show that a text states it, so the prior can only cast doubt.
    odds = confidence * (_PRIOR_WEIGHT * pl.col("evidence").fill_null(0).clip(upper_bound=0)).exp()
    return facts.with_columns(probability=(odds / (odds + 1 - confidence)).round(_DIGITS)).drop("evidence")


def _unsure(facts: pl.DataFrame, threshold: float) -> pl.DataFrame:
    unsure = facts.filter(pl.col("confidence") < threshold)
    return unsure.select("fact", reason=pl.lit("The texts do not say this clearly enough."))


def _implausible(facts: pl.DataFrame, threshold: float) -> pl.DataFrame:
    reason = pl.col("doubt").fill_null("The texts are not clear enough for a fact that the graph doubts.")
    return facts.filter(pl.col("probability") < threshold).select("fact", reason=reason)


def _foreign(facts: pl.DataFrame, relations: Relations) -> pl.DataFrame:
    """Another extractor may give a relation that the graph lacks, or a value that it cannot take."""
    takes = pl.Series(relations.takes.ravel()).gather(facts["sort"] * relations.count + facts["relation"])
    unknown = pl.format('The graph has no relation "{}".', "predicate_name")
    unfit = pl.format('"{}" is not the kind of value that "{}" takes.', "object_name", "predicate_name")
    foreign = facts.filter(~takes.fill_null(False))
    return foreign.select("fact", reason=pl.when(pl.col("relation").is_null()).then(unknown).otherwise(unfit))


def _of_single(facts: pl.DataFrame, relations: Relations) -> pl.DataFrame:
    return facts.filter(relations.single[facts["relation"].to_numpy()])


def _overruled(facts: pl.DataFrame, knowledge: Knowledge) -> pl.DataFrame:
    """A curated value stands, however many texts give another."""
    curated = knowledge.facts.filter("curated").join(facts, on=["subject", "relation"], how="semi")
    values = curated.select(
        "subject",
        "relation",
        value=curated["text"].fill_null(knowledge.nodes["name"].gather(curated["object"])),
    )
    rivals = facts.join(values, on=["subject", "relation"]).sort("value")
    return rivals.select(
        "fact", reason=pl.format('The graph says {}, and "{}" takes one value.', "value", "predicate_name")
    )


def _outvoted(facts: pl.DataFrame, claims: pl.LazyFrame) -> pl.DataFrame:
    """Where texts give rival values, each sentence votes for the likeliest one in it.

    A document says too little to earn trust of its own, but a sentence that is copied votes once.
    """
    rivals = facts.filter(pl.len().over(_ITEM) > 1)
    if rivals.is_empty():
        return FAULTS.to_frame()
    said = claims.select(*FACT, witness="sentence").join(rivals.lazy().select(*FACT, "fact"), on=FACT)
    backers = (
        said.group_by("fact")
        .agg(pl.col("witness").unique().bottom_k(_MOST_WITNESSES))
        .explode("witness")
        .collect()
    )
    votes = rivals.join(backers, on="fact").sort(
        "probability", "fact", "witness", descending=[True, False, False]
    )
    votes = votes.unique([*_ITEM, "witness"], keep="first", maintain_order=True)
    is_link = pl.col("sort") == Sort.THING
    ballots = votes.select(
        pl.when(sort=Sort.NUMBER).then("number"),
        source="witness",
        entity="subject_term",
        attribute="predicate",
        value="object_term",
        key=pl.when(is_link).then("object_term").otherwise("key"),
        kind=pl.col("sort").replace_strict(_KINDS),
    )
    policies = dict.fromkeys(rivals["predicate"].unique(), Policy(many_valued=False))
    won = votes.filter(
        resolve_claims(ballots, method="vote", policies=policies).claims["status"] == Status.ACCEPTED.value
    )
    winners = won.unique(_ITEM, keep="first").select(*_ITEM, winner="object_name")
    lost = rivals.join(won, on="fact", how="anti").join(winners, on=_ITEM, how="left")
    beaten = pl.format(
        'The texts give more support to {}, and "{}" takes one value.', "winner", "predicate_name"
    )
    return lost.select(
        "fact",
        reason=beaten.fill_null(pl.format('The texts disagree, and "{}" takes one value.', "predicate_name")),
    )
