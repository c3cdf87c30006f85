"""Dempster-Shafer evidence theory.

A source of reliability r gives mass r to its value and 1 - r to the whole frame. For such simple support
functions Dempster's rule has a closed form (Barnett 1981), so no subset is ever listed and the cost is linear
in the claims. Ours: r is the source's learned accuracy, discounted; `probability` is the pignistic one, over
the claimed values and one more.
"""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.conflicts.ballots.scoring import accuracies, with_known
from kgweld.conflicts.methods.vote import vote_shares
from kgweld.engines import Engine, Table

_ROUNDS = 8
# Some mass always stays on the frame, so that sources in flat contradiction can still be combined.
_DISCOUNT = 0.9


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    votes, known = engine.load(ballot.votes), engine.load(ballot.values.select("value", "known"))
    values = with_known(vote_shares(votes).join(known, on="value"))
    for _ in range(_ROUNDS):
        reliable = accuracies(votes, values).select("source", reliability=nw.col("accuracy") * _DISCOUNT)
        values = combine(votes.join(reliable, on="source")).join(known, on="value")
        values = engine.materialise(with_known(values))
    values = with_known(with_known(values, "belief"), "plausibility")
    return Estimate(engine.collect(values.select("value", "probability", "belief", "plausibility")))


def combine(votes: Table) -> Table:
    """Dempster's rule over votes with a `reliability`: `belief`, `plausibility` and `probability`.

    With q the product of 1 - r over a value's sources, its mass is in proportion to 1/q - 1, and the frame's
    to 1.
    """
    weighed = votes.select("item", "value", weight=(1 - nw.col("reliability") * nw.col("share")).log() * -1)
    values = weighed.group_by("item", "value").agg(nw.col("weight").sum())
    values = values.with_columns(top=nw.col("weight").max().over("item"), rivals=nw.len().over("item"))
    values = values.with_columns(frame=(nw.col("top") * -1).exp())
    values = values.with_columns(mass=(nw.col("weight") - nw.col("top")).exp() - nw.col("frame"))
    values = values.with_columns(total=nw.col("mass").sum().over("item") + nw.col("frame"))
    belief, open_ = nw.col("mass") / nw.col("total"), nw.col("frame") / nw.col("total")
    return values.select(
        "value",
        belief=belief,
        plausibility=belief + open_,
        probability=belief + open_ / (nw.col("rivals") + 1),
    )
