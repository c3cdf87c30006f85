"""Copy detection. Honest sources agree on truths; only copies agree on errors too.

Two sources' overlap is the share of their errors, on items that both cover, that they make together.
"""

import narwhals as nw

from kgweld.conflicts.ballots.scoring import ramp
from kgweld.engines import Table

PAIR = ["source", "other", "attribute"]
# Until the truth is known, two good sources look a little like copies. Only near twins are discounted then.
_TWIN_POWER = 2
# Sources that differ on other attributes must be all but identical on this one.
_OVERALL_POWER, _ALONE_POWER = 3, 8
# Later, this much overlap is put down to hard items, and from that much on, two sources are one.
_INNOCENT, _CERTAIN = 0.45, 0.95
# The number of shared errors at which a dependence is half believed.
_HALF_BELIEVED = 3.5
# An attribute's overlap is drawn toward the pair's overlap on all attributes, as by this many errors.
_POOLED_ERRORS = 0.5
_NEGLIGIBLE = 0.02
_MOST_PARTNERS = 24


def pair_up(witnesses: Table) -> Table:
    """`source` < `other`, `attribute`, and the `value` and `other_value` that they give one `item`."""
    others = witnesses.select("item", "block", other="source", other_value="value")
    pairs = witnesses.join(others, on=["item", "block"]).filter(nw.col("source") < nw.col("other"))
    return pairs.select(*PAIR, "item", "value", "other_value")


def find_likeness(pairs: Table, votes: Table) -> Table:
    """How alike two sources vote, `here` on an attribute and `overall`, before any truth is known.

    Twins agree even on split items, where two groups of sources give two values. Every vote there counts as
    a possible error, which favours neither group; so does a lone vote.
    Two good sources against one bad one make no split.
    """
    values = votes.group_by("item", "value").agg(voters=nw.len())
    groups = (nw.col("voters") > 1).cast(nw.Float64).sum().over("item")
    error = ((nw.col("groups") > 1) | (nw.col("voters") == 1)).cast(nw.Float64)
    overlaps = _overlaps(pairs, values.with_columns(groups=groups).select("value", error=error))
    here, overall = (2 * nw.col(share) / (1 + nw.col(share)) for share in ("overlap", "pooled"))
    return overlaps.select(*PAIR, "telling", here=here, overall=overall)


def find_twins(likeness: Table) -> Table:
    """The dependence of sources that are all but identical."""
    here, overall = nw.col("here"), nw.col("overall")
    return believed(
        likeness, nw.max_horizontal(here**_TWIN_POWER * overall**_OVERALL_POWER, here**_ALONE_POWER)
    )


def find_shared_digits(pairs: Table, values: Table) -> Table:
    """The dependence of sources that agree on more digits than two measurements would."""
    digits = values.filter(~nw.col("digits").is_null()).select("value", "digits")
    pairs = pairs.join(digits, on="value").join(
        digits.select(other_value="value", other_digits="digits"), on="other_value"
    )
    pairs = pairs.with_columns(same=(nw.col("digits") == nw.col("other_digits")).cast(nw.Float64))
    records = pairs.group_by(PAIR).agg(nw.col("same").mean(), telling=nw.col("same").sum())
    return believed(records, ramp(nw.col("same"), _INNOCENT, _CERTAIN))


def find_copies(pairs: Table, values: Table) -> Table:
    """The dependence of sources, from values with their chances of being `judged` and `right`."""
    errors = values.select("value", error=(nw.col("judged") - nw.col("right")).clip(lower_bound=0.0))
    return believed(_overlaps(pairs, errors), ramp(nw.col("overlap"), _INNOCENT, _CERTAIN))


def strongest(*estimates: Table) -> Table:
    """The largest estimate for each pair."""
    return nw.concat(estimates).group_by(PAIR).agg(nw.col("dependence").max())


def _overlaps(pairs: Table, errors: Table) -> Table:
    """For each pair: `overlap`, `pooled` over all attributes, and `telling`: the shared errors behind it."""
    pairs = pairs.join(errors, on="value").join(
        errors.select(other_value="value", other_error="error"), on="other_value"
    )
    same = (nw.col("value") == nw.col("other_value")).cast(nw.Float64)
    pairs = pairs.select(
        *PAIR,
        together=nw.col("error") * same,
        either=nw.col("error") + nw.col("other_error") * (1 - same),
    )
    sums = pairs.group_by(PAIR).agg(nw.col("together", "either").sum())
    totals = {f"all_{name}": nw.col(name).sum().over("source", "other") for name in ("together", "either")}
    sums = sums.with_columns(**totals).with_columns(
        pooled=nw.col("all_together") / (nw.col("all_either") + 1e-9)
    )
    elsewhere = (nw.col("all_together") - nw.col("together")) * nw.col("pooled") ** (
        _TWIN_POWER + _OVERALL_POWER
    )
    return sums.select(
        *PAIR,
        overlap=(nw.col("together") + _POOLED_ERRORS * nw.col("pooled"))
        / (nw.col("either") + _POOLED_ERRORS),
        pooled=nw.col("pooled"),
        telling=nw.col("together") + elsewhere,
    )


def believed(overlaps: Table, strength: nw.Expr) -> Table:
    """Each pair's `dependence`: its strength, as far as enough `telling` cases bear it out."""
    # Among thousands of pairs, many share one error by chance.
    telling = (nw.col("telling") - 1).clip(lower_bound=0.0) ** 2
    belief = telling / (telling + (_HALF_BELIEVED - 1) ** 2)
    return overlaps.select(*PAIR, dependence=(strength * belief).round(9)).filter(
        nw.col("dependence") > _NEGLIGIBLE
    )


def discount(votes: Table, dependence: Table) -> Table:
    """Set `count`: a vote's share over 1 + its source's dependence on the others that give the value."""
    turned = dependence.select(source="other", other="source", attribute="attribute", dependence="dependence")
    partners = _closest(nw.concat([dependence.select(*PAIR, "dependence"), turned]))
    present = votes.select("value", other="source")
    company = votes.select("value", "source", "attribute").join(partners, on=["source", "attribute"])
    echoes = (
        company.join(present, on=["value", "other"], how="semi")
        .group_by("value", "source")
        .agg(nw.col("dependence").sum())
    )
    votes = votes.join(echoes, on=["value", "source"], how="left")
    return votes.with_columns(count=nw.col("share") / (1 + nw.col("dependence").fill_null(0.0))).drop(
        "dependence"
    )


def _closest(partners: Table) -> Table:
    """A source's closest partners stand for all of them, so that 1,000 mirrors cost no more than 25."""
    voice = ["source", "attribute"]
    partners = partners.with_columns(
        total=nw.col("dependence").sum().over(voice),
        place=nw.col("dependence").cum_count(reverse=True).over(voice, order_by=["dependence", "other"]),
    ).filter(nw.col("place") <= _MOST_PARTNERS)
    return partners.select(
        *PAIR, dependence=nw.col("dependence") * nw.col("total") / nw.col("dependence").sum().over(voice)
    )
