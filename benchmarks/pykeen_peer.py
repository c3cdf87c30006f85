"""Time ComplEx of one rank in kgweld and in PyKEEN, in one process: FOLDER cpu|cuda RANK.

Both train by cross entropy against all entities, with reciprocal relations. kgweld is also timed with the
sampled softmax that it uses by default on a CPU. On a CPU only a sample of an epoch is run.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

from kgweld.learn.catalogue import restated
from kgweld.learn.dataset import Dataset, directed
from kgweld.learn.job import Job
from kgweld.learn.ranking import Validation, rank
from kgweld.learn.training.optimiser import Optimiser
from kgweld.learn.training.stepping import WARM_UP_STEPS, stepper
from kgweld.run.learning.split_files import read_splits, split_files

BATCH = 1024
CPU_STEPS, CPU_PEER_QUERIES = 3, 300


class Stopwatch(TrainingCallback):
    """From the first batch to the last, so that PyKEEN's preparations do not count."""

    started = seconds = 0.0

    def pre_batch(self, **_: object) -> None:
        self.started = self.started or time.perf_counter()

    def post_batch(self, *_: object, **__: object) -> None:
        self.seconds = time.perf_counter() - self.started


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def our_training(data: Dataset, job: Job, steps: int, **settings: object) -> float:
    model = restated("complex", data, settings | {"batch": BATCH}, job).train()
    stage = next(model.stages())
    step = stepper(stage, Optimiser(stage), job.device, 1 << 20)
    examples = model.tensor(np.random.default_rng(0).permutation(data.examples))
    batches = examples[: steps * BATCH].view(steps, BATCH, 3)
    for _ in range(WARM_UP_STEPS + 1):
        step(batches[0])
    return steps * BATCH / seconds(lambda: [step(batch) for batch in batches])


def main(folder: Path, device: str, width: int) -> dict[str, tuple[float, float]]:
    splits = read_splits(split_files(folder))
    data, job = Dataset.of(splits.train, splits.valid), Job(device=device)
    steps = CPU_STEPS if device == "cpu" else len(data.examples) // BATCH
    # PyKEEN trains on distinct queries, so it is credited with all the triples that answer those it ran.
    queries = len(np.unique(data.examples[:, :2], axis=0))
    taken = min(queries, steps * BATCH)
    first = np.unique(data.train[:, :2], axis=0, return_index=True)[1][: taken // 2]
    sample = data.train if taken == queries else data.train[first]
    factory = CoreTriplesFactory.create(
        torch.tensor(sample), data.entity_count, data.relation_count, create_inverse_triples=True
    )
    peer = ComplEx(triples_factory=factory, embedding_dim=width, loss="crossentropy", random_seed=0).to(
        device
    )
    loop = LCWATrainingLoop(
        model=peer, triples_factory=factory, optimizer="adagrad", automatic_memory_optimization=False
    )
    ran = len(np.unique(directed(sample, data.relation_count)[:, :2], axis=0))
    watch = Stopwatch()
    loop.train(factory, 1, batch_size=BATCH, use_tqdm=False, pin_memory=False, callbacks=watch)
    theirs = len(data.examples) * ran / queries / watch.seconds
    rates = {"examples/s, all": (our_training(data, job, steps, dimensions=2 * width, negatives=0), theirs)}
    if device == "cpu":
        rates["examples/s, sampled"] = our_training(data, job, 100, dimensions=2 * width), theirs

    ours = restated("complex", data, {"dimensions": 2 * width}, job)
    valid = Validation(data, len(data.valid))
    asked = torch.tensor(data.valid[: CPU_PEER_QUERIES // 2] if device == "cpu" else data.valid)
    known = [torch.tensor(data.train), torch.tensor(data.valid)]
    spent = seconds(
        lambda: RankBasedEvaluator().evaluate(
            peer, asked, 32, use_tqdm=False, additional_filter_triples=known
        )
    )
    own = seconds(lambda: rank(ours.scores, valid.examples, valid.known, data.entity_count))
    return rates | {"queries/s": (len(valid.examples) / own, 2 * len(asked) / spent)}


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))))
