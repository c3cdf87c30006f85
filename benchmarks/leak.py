"""What two faults of protocol add to a link predictor's MRR on Kinship.

    KGWELD_DATA=path/to/data python benchmarks/run.py encoders leak

The leak: a sampler that never draws a true triple as a negative, and looks for true triples in all three
splits. Held-out triples are then the only unseen ones that training never pushes down.
The tie rule: ranking the true answer first among equal scores, where the product takes their mean rank.

The product can do neither, so both are put into it from outside here.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from harness import Figure

from kgweld.learn.catalogue import restated
from kgweld.learn.dataset import Dataset, Triples, directed, numbered
from kgweld.learn.job import Job
from kgweld.learn.ranking import Scorer
from kgweld.learn.training.negatives import EXCLUDED, Rivals
from kgweld.run.learning.split_files import read_splits, split_files


@dataclass(frozen=True)
class SparingRivals:
    """Stands in for `Rivals`, with a row of `log_weights` for each query."""

    rivals: Rivals
    log_weights: torch.Tensor

    def __getattr__(self, name: str) -> object:
        return getattr(self.rivals, name)

    def log_partition(self, queries, vectors, biases, apart) -> torch.Tensor:
        logits = queries @ vectors.T + self.log_weights + (0 if biases is None else biases)
        return logits.scatter_add(1, *self.rivals.leaving_out(apart)).logsumexp(1)


def answers(data: Dataset, triples: Triples) -> np.ndarray:
    """Whether each anchor, directed relation and entity make one of the triples."""
    is_true = np.zeros((data.entity_count, 2 * data.relation_count, data.entity_count), bool)
    is_true[tuple(directed(triples, data.relation_count).T)] = True
    return is_true


def trained(name: str, data: Dataset, changes: Mapping[str, object], spared: Triples) -> Scorer:
    """A model for which no `spared` triple is ever a negative."""
    model = restated(name, data, changes, Job())
    is_spared, loss, draw = torch.from_numpy(answers(data, spared)), model.loss, model.negatives.forward

    def sparing_loss(batch: torch.Tensor) -> torch.Tensor:
        rivals = draw(batch[:, 1])
        log_weights = rivals.log_weights + EXCLUDED * is_spared[batch[:, 0], batch[:, 1]][:, rivals.entities]
        model.negatives.forward = lambda _: SparingRivals(rivals, log_weights)
        return loss(batch)

    model.loss = sparing_loss
    model.fit()
    return model.scores


def both_tie_rules(case: str, score: Scorer, examples: Triples, is_true: np.ndarray) -> Iterator[Figure]:
    anchors, relations, wanted = examples.T
    scores, is_rival = score(anchors, relations), ~is_true[anchors, relations]
    bars = scores[np.arange(len(wanted)), wanted, None]
    above, level = ((own & is_rival).sum(1) for own in (scores > bars, scores == bars))
    yield Figure(case, "MRR, ties at their mean", round(np.mean(1 / (1 + above + level / 2)), 4))
    yield Figure(case, "MRR, first among ties", round(np.mean(1 / (1 + above)), 4))


def measure(folder: Path, models: Mapping[str, Mapping[str, object]]) -> Iterator[Figure]:
    splits = read_splits(split_files(folder))
    data = Dataset.of(splits.train, splits.valid)
    test = numbered(splits.test, data.entities, data.relations)
    everything = np.concatenate([data.train, data.valid, test])
    asked = directed(test, data.relation_count), answers(data, everything)
    for name, changes in models.items():
        for spares, spared in {"train": data.train, "all": everything}.items():
            score = trained(name, data, changes, spared)
            yield from both_tie_rules(f"leak: {name} spares {spares}", score, *asked)
    # A network whose ReLUs have died gives many triples one score. This is the limit of that.
    yield from both_tie_rules(
        "leak: constant scores", lambda anchors, _: np.zeros((len(anchors), data.entity_count)), *asked
    )
