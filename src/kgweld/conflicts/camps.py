"""Two camps of sources that keep contradicting each other. One of them is wrong together, as copies are.

The votes fit either camp's being right. But copying is easier than being right: a camp of copies keeps
close to one member, the original, which is hardly ever alone in what it says.
"""

import narwhals as nw

from kgweld.conflicts.copying import PAIR, believed
from kgweld.conflicts.reliability import VOICE
from kgweld.conflicts.scoring import ramp
from kgweld.engines import Table

LEAST_MEMBERS = 3
# Sources less alike than this met on a value by chance.
_LEAST_LIKENESS = 0.45
# The closer camp's steadiest member strays this many times less than the other's.
_LEAD = 2
# The share of contests in which two copies side together: that of two 81% and two 88% faithful ones.
_FAITHFUL = (0.65, 0.77)


def find_camps(pairs: Table, votes: Table, likeness: Table) -> Table:
    """The dependence of the sources that keep meeting in the closer camp."""
    allies = pairs.filter(nw.col("value") == nw.col("other_value")).join(_rival_groups(votes), on="value")
    camps = allies.join(likeness, on=PAIR).group_by("item", "value", "straying").agg(nw.col("here").mean())
    camps = camps.filter(nw.col("here") >= _LEAST_LIKENESS).filter(nw.len().over("item") > 1)
    closer = nw.col("straying") * _LEAD < nw.col("straying").max().over("item")
    contests = pairs.join(camps, on="item", how="semi").join(
        camps.select("value", closer=closer), on="value", how="left"
    )
    together = nw.col("closer").fill_null(False) & (nw.col("value") == nw.col("other_value"))
    contests = contests.with_columns(together=together.cast(nw.Float64))
    records = contests.group_by(PAIR).agg(nw.col("together").mean(), telling=nw.col("together").sum())
    return believed(records, ramp(nw.col("together"), *_FAITHFUL))


def _rival_groups(votes: Table) -> Table:
    """The well-backed values that have such a rival, and how often their steadiest voter is `straying`."""
    votes = votes.with_columns(voters=nw.len().over("value"))
    votes = votes.with_columns(alone=(nw.col("voters") == 1).cast(nw.Float64))
    votes = votes.with_columns(straying=(nw.col("alone").sum().over(VOICE) + 1) / (nw.len().over(VOICE) + 1))
    groups = votes.filter(nw.col("voters") >= LEAST_MEMBERS).group_by("item", "value")
    return groups.agg(nw.col("straying").min()).filter(nw.len().over("item") > 1).drop("item")
