"""Two camps of sources that keep contradicting each other. One of them is wrong together, as copies are.

The votes fit either camp's being right. But copying is easier than being right: a camp of copies keeps
close to one member, the original, which is hardly ever alone in what it says.
"""

import narwhals as nw

from kgweld.conflicts.ballots.scoring import ramp
from kgweld.conflicts.sources.copying import PAIR, believed
from kgweld.conflicts.sources.reliability import VOICE
from kgweld.engines import Table

LEAST_MEMBERS = 3
# Sources less alike than this met on a value by chance.
_LEAST_LIKENESS = 0.45
# The closer camp's steadiest member strays this many times less than the other's.
_LEAD = 2
# The share of contests in which two copies side together: that of two 81% and two 88% faithful ones.
_FAITHFUL = (0.65, 0.77)
# How often a camp's steadiest member slips, as a share of its usual member: with an original, and without.
_ROOTED, _ROOTLESS = 0.2, 0.25
# Sources that slip less often than this are simply the same.
_LEAST_SLIPS = 1
_MOSTLY = 0.85


def find_camps(pairs: Table, votes: Table, likeness: Table) -> Table:
    """For each pair, the contests in which it sides `together` in the closer camp, or is `cleared`.

    A larger camp whose members all slip at times has no original. It is cleared if its only rival has one.
    """
    allies = pairs.filter(nw.col("value") == nw.col("other_value")).join(_rival_groups(votes), on="value")
    by_value = allies.join(likeness, on=PAIR).group_by("item", "value")
    camps = by_value.agg(nw.col("here", "straying", "steadiest", "usual", "voters").mean())
    camps = camps.filter(nw.col("here") >= _LEAST_LIKENESS).filter(nw.len().over("item") > 1)
    camps = camps.with_columns(contrast=(nw.col("steadiest") + 1) / (nw.col("usual") + 1))
    cleared = (
        (nw.len().over("item") == 2)
        & (nw.col("contrast").min().over("item") < _ROOTED)
        & (nw.col("contrast") > _ROOTLESS)
        & (nw.col("usual") >= _LEAST_SLIPS)
        & (nw.col("voters") == nw.col("voters").max().over("item"))
    )
    closer = nw.col("straying") * _LEAD < nw.col("straying").max().over("item")
    camps = camps.select("item", "value", together=closer & ~cleared, cleared=cleared)
    contests = pairs.join(camps, on="item", how="semi").join(camps.drop("item"), on="value", how="left")
    same = nw.col("value") == nw.col("other_value")
    contests = contests.select(
        *PAIR, (nw.col("together", "cleared").fill_null(False) & same).cast(nw.Float64)
    )
    return contests.group_by(PAIR).agg(nw.col("together", "cleared").mean(), telling=nw.col("together").sum())


def suspects(camps: Table) -> Table:
    """The dependence of the sources that keep meeting in the closer camp."""
    return believed(camps, ramp(nw.col("together"), *_FAITHFUL))


def uncleared(twins: Table, camps: Table) -> Table:
    """Sources that are nearly flawless are near twins too."""
    return twins.join(camps.filter(nw.col("cleared") > _MOSTLY), on=PAIR, how="anti")


def _rival_groups(votes: Table) -> Table:
    """The well-backed values that have such a rival, and how often their `voters` are alone elsewhere.

    The `steadiest` and the `usual` voter have counts; `straying` is the least share.
    """
    votes = votes.with_columns(voters=nw.len().over("value"))
    votes = votes.with_columns(alone=(nw.col("voters") == 1).cast(nw.Float64))
    votes = votes.with_columns(slips=nw.col("alone").sum().over(VOICE))
    votes = votes.with_columns(straying=(nw.col("slips") + 1) / (nw.len().over(VOICE) + 1))
    by_value = votes.filter(nw.col("voters") >= LEAST_MEMBERS).group_by("item", "value")
    groups = by_value.agg(
        nw.col("straying", "voters").min(), steadiest=nw.col("slips").min(), usual=nw.col("slips").mean()
    )
    return groups.filter(nw.len().over("item") > 1).drop("item")
