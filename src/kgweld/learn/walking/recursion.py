"""Probabilistic recursive reasoning (Wen et al. 2019), for any game.

`joint` has Q(s, a, b): a row for each own action a, and a column for each response b of the others.
"""

from torch import Tensor

from kgweld.learn.layers.segments import sums


def anticipated(joint: Tensor) -> Tensor:
    """Q(s, a) = log Σ_b exp Q(s, a, b).

    That is the value of a, entropy included, if the others respond by ρ(b | s, a) ∝ exp Q(s, a, b).
    """
    return joint.logsumexp(-1)


def actor_losses(log_chances: Tensor, values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each of `count` states, Σ_a π(a) (log π(a) − Q(s, a)): its gradient is the soft policy's."""
    return sums(log_chances.exp() * (log_chances - values.detach()), owners, count)
