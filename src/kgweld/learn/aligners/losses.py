"""The softmaxes that stand in for the papers' margins against one rival."""

import torch
from torch import Tensor, nn

from kgweld.learn.aligners.embedder import Predicting
from kgweld.learn.aligners.joint import LEFT, RIGHT, Joint
from kgweld.learn.training.negatives import EXCLUDED, Negatives, Rivals


def pull_loss(queries: Tensor, answers: Tensor) -> Tensor:
    return nn.functional.mse_loss(queries, answers, reduction="sum") / len(queries)


def _sampled_loss(queries: Tensor, answers: Tensor, table: nn.Module, rivals: Rivals, pull: float) -> Tensor:
    """Each query is to lie at its answer, a row of `table`, and nearer to that than to the rivals."""
    own, others = table(torch.cat([answers, rivals.entities])).split([len(answers), len(rivals.entities)])
    drawn = rivals.log_partition(queries, others, -others.square().sum(1) / 2, apart=answers[:, None])
    true = torch.linalg.vecdot(queries - own / 2, own)
    return nn.functional.softplus(drawn - true).mean() + pull * pull_loss(queries, own)


class SideNegatives(nn.Module):
    """An answer's rivals are of its own side: its twin on the other is no wrong answer."""

    sides: Tensor

    def __init__(self, joint: Joint, method: Predicting) -> None:
        super().__init__()
        self.pull = method.pull
        self.draws = nn.ModuleList(Negatives(joint.dataset(side), method.negatives) for side in range(2))
        self.register_buffer("sides", torch.tensor(joint.sides), persistent=False)

    def loss(self, queries: Tensor, answers: Tensor, table: nn.Module) -> Tensor:
        """An answer that both sides have takes the rivals of either."""
        sides = self.sides[answers]
        is_right = torch.where(sides == LEFT + RIGHT, torch.randint_like(sides, 2) == 1, sides == RIGHT)
        total = queries.new_zeros(())
        for draw, own in zip(self.draws, (~is_right, is_right), strict=True):
            if len(rows := own.nonzero().squeeze(1)):
                rivals = draw(torch.zeros_like(rows))
                total = total + len(rows) * _sampled_loss(
                    queries.index_select(0, rows), answers[rows], table, rivals, self.pull
                )
        return total / max(1, len(answers))


def pairing_loss(scores: Tensor, *names: Tensor) -> Tensor:
    """Each row is to pick the column of its own number, and each column that row.

    Rows that agree in any of the `names` are no rivals of each other.
    """
    for own in names:
        scores = scores + (own[:, None] == own).fill_diagonal_(False) * EXCLUDED
    return ((scores.logsumexp(0) + scores.logsumexp(1)) / 2 - scores.diagonal()).mean()


def cosine_loss(left: Tensor, right: Tensor) -> Tensor:
    """Vectors shorter than 1 are not stretched: their steep gradients would use up Adagrad's steps."""
    left, right = (nn.functional.normalize(own, eps=1.0) for own in (left, right))
    return 1 - torch.linalg.vecdot(left, right).mean()
