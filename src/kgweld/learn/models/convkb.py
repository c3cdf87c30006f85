"""ConvKB (Nguyen et al. 2018)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset, Scores
from kgweld.learn.job import Job
from kgweld.learn.layers.rectified import rectified_sums
from kgweld.learn.models.pairwise import Contest, Pairwise
from kgweld.learn.models.transe import TransE
from kgweld.learn.predictor import Predictor
from kgweld.learn.training.negatives import Rivals
from kgweld.learn.training.sizing import budgeted, sized
from kgweld.learn.training.stages import Descent, Stage

# The filter responses of candidates that ranking holds at once.
MOST_RESPONSES = 1 << 19
START_SHARE = 0.1
# Up to so many entities, each has many facts to fit, and more filters cost little.
FEW_ENTITIES = 1000
# The dense layer has further to go than an encoder's weights, which share its rate.
DENSE_GAIN = 4.0
# TransE's, and then the other patterns of signs. Further kernels start at random.
FIRST_KERNELS = (1.0, 1.0, -1.0), (1.0, -1.0, -1.0), (1.0, 1.0, 1.0), (1.0, -1.0, 1.0)


@dataclass(frozen=True)
class Settings(Descent):
    """epochs: those of the last stage. TransE runs first, for `start` times as many.
    tuning_rate: takes the place of `rate` after TransE.
    decoder_dropout, decoder_decay: the share of responses that training blanks, and the dense layer's decay.
    """

    dimensions: int = 64
    epochs: int = 10
    batch: int = 1024
    negatives: int = 256
    rate: float = 0.3
    penalty: float = 0.005
    filters: int = 2
    start: float = 0.5
    tuning_rate: float = 0.2
    decoder_dropout: float = 0.0
    decoder_decay: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "filters", "start")
        check(self, "decoder_dropout", self.decoder_dropout < 1, "under 1")


class Decoder(nn.Module):
    """1×3 filters slide over the columns [h, r, t], and a dense layer sums their rectified responses.

    The dense layer starts at zero. A response is a query's part plus a candidate's, and each is found once.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        kernels = torch.cat([torch.tensor(FIRST_KERNELS), torch.randn(settings.filters, 3)])
        self.kernels = nn.Parameter(kernels.T[:, : settings.filters, None].contiguous())
        self.biases = nn.Parameter(torch.zeros(settings.filters, 1))
        self.dense = nn.Parameter(torch.zeros(settings.filters * settings.dimensions))
        self.dropout = nn.Dropout(settings.decoder_dropout)

    def forward(
        self, heads: Tensor, relations: Tensor, candidates: Tensor, own: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        """The scores of each query with every candidate, and then with its row in each of `own`."""
        dense = self.dropout(self.dense) * DENSE_GAIN
        by_head, by_relation, by_tail = nn.functional.normalize(self.kernels, dim=0)
        asked = self.biases.addcmul(heads[:, None], by_head)
        asked = asked.addcmul(relations[:, None], by_relation).flatten(1)

        def offered(tails: Tensor) -> Tensor:
            return (tails[:, None] * by_tail).flatten(1)

        parts = candidates.split(max(1, MOST_RESPONSES // len(dense)))
        crossed = torch.cat([rectified_sums(asked, offered(part), dense) for part in parts], 1)
        return [crossed, *((asked + offered(tails)).relu_() @ dense for tails in own)]


class ConvKB(Pairwise):
    """Trains TransE, and then the `Decoder` together with TransE's vectors.

    Ours: TransE's distance stays in the score, as a filter fixed at [1, 1, −1] and squared, so the decoder
    starts where TransE ended. The loss is a softmax over rivals, where the paper's is logistic.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.decoder = Decoder(settings)
        self._decodes, self._is_new = True, True

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        settings = Settings(groups=budgeted(Descent(), data, Job()).groups)
        if data.entity_count <= FEW_ENTITIES:
            settings = replace(settings, filters=8, epochs=30, network_rate=5e-3, decoder_decay=0.01)
        return sized(settings, data)

    def inherit(self, earlier: Predictor) -> None:
        """TransE would undo what was learned, so the earlier stages then train under the whole model."""
        super().inherit(earlier)
        self._is_new = False

    def stages(self) -> Iterator[Stage]:
        self._decodes = not self._is_new
        earlier = 0.0
        for stage in self.earlier_stages():
            earlier += stage.share
            yield stage
            self.zero_grad()
        self._decodes = True
        yield self.stage("ConvKB", self, 1, self.settings.tuning_rate, 1 - earlier)

    def earlier_stages(self) -> Iterator[Stage]:
        """Those before the decoder's."""
        tables = nn.ModuleDict({"entities": self.entities, "relations": self.relations})
        name, rate = ("TransE", self.settings.rate) if self._is_new else ("Adapt", self.settings.tuning_rate)
        yield self.stage(name, tables, self.settings.start, rate, START_SHARE)

    def stage(self, name: str, module: nn.Module, length: float, rate: float, share: float) -> Stage:
        settings = replace(self.settings, epochs=max(1, round(length * self.settings.epochs)), rate=rate)
        groups = self.negatives.groups(self.data.examples)
        return Stage(name, module, self.loss, self.data.examples, settings, self.scores, share, groups=groups)

    def loss(self, batch: Tensor) -> Tensor:
        loss = super().loss(batch)
        return loss + decay([self.decoder.dense], self.settings.decoder_decay) if self._decodes else loss

    def softmax_terms(
        self, batch: Tensor, anchors: Tensor, answers: Tensor, rivals: Rivals, others: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        terms = Pairwise.softmax_terms if self._decodes else TransE.softmax_terms
        return terms(self, batch, anchors, answers, rivals, others)

    def as_head(self, vectors: Tensor, relations: Tensor) -> Tensor:
        """The first column of a triple, from what `lookup` gives."""
        return vectors

    def as_tail(self, vectors: Tensor) -> Tensor:
        """An encoder may put more after an entity's vector."""
        return vectors[:, : self.settings.dimensions]

    def embeddings(self) -> Scores:
        return super().embeddings()[:, : self.settings.dimensions].copy()

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return super().query(self.as_head(anchors, relations), relations)

    def candidate(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        return super().candidate(self.as_tail(entities))

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        return super().regulariser(self.as_head(anchors, relations), relations, self.as_tail(answers))

    def contest(self, anchors: Tensor, relations: Tensor, answers: Tensor, others: Tensor) -> Contest:
        heads, moves = self.as_head(anchors, relations), self.relations(relations)
        queries, (tails, biases) = heads + moves, self.candidate(others)
        drawn, itself, true = self.decoder(
            heads, moves, tails, [self.as_tail(anchors), self.as_tail(answers)]
        )
        drawn = torch.addmm(drawn + biases, queries, tails.T)
        return Contest(drawn, itself + self.paired(queries, anchors), true + self.paired(queries, answers))

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scores = super().forward(anchors, relations)
        if self._decodes:
            heads = self.as_head(self._ranked[anchors], relations)
            scores += self.decoder(heads, self.relations(relations), self.as_tail(self._ranked))[0]
        return scores


def decay(weights: Iterable[Tensor], weight: float) -> Tensor | float:
    """The loss whose gradient is a weight decay."""
    return weight and weight / 2 * sum(own.square().sum() for own in weights)
