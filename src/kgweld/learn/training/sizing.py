"""Settings that suit a graph's size and a time limit. No clock is read, so they are the same everywhere."""

import math
from dataclasses import replace
from typing import TypeVar

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.stepping import find_device

Settings = TypeVar("Settings", bound=Descent)

# A smaller graph gets smaller batches, to have this many steps in an epoch.
EPOCH_STEPS, SMALLEST_BATCH = 64, 128
# The scores that one validation may compute, and its cost beside the training between two.
MOST_VALIDATION_SCORES, FEWEST_VALIDATION_TRIPLES, VALIDATION_SHARE = 200_000_000, 250, 0.1
FEWEST_ROUND_STEPS = 200

# Dimensions and negatives, in the order in which they pay.
SIZES = (64, 256), (128, 512), (256, 512), (256, 1024), (512, 1024)
USUAL_SECONDS, FEWEST_EPOCHS, MOST_EPOCHS = 120, 12, 200
PATIENT_EPOCHS = 8
MOST_GROUPS, GROUP_EXAMPLES, GROUP_RELATIONS = 8, 20_000, 8
# Training holds an entity table four times: live, averaged, best, and once more while they change places.
TABLE_CELLS, GPU_TABLE_CELLS = 1 << 27, 1 << 28
MOST_GPU_RIVALS, GPU_WIDENING = 1 << 17, 4
# Ranks are counted on the CPU, which costs about as much as an epoch on a GPU.
GPU_BATCH, GPU_VALIDATION, GPU_ROUND_EPOCHS = 4096, 6000, 12.0


def sized(settings: Settings, data: Dataset) -> Settings:
    """Fit the batch, the validation sample and the epochs between validations to the graph."""
    examples, entities = len(data.examples), data.entity_count
    batch = min(settings.batch, max(SMALLEST_BATCH, 2 ** round(math.log2(examples / EPOCH_STEPS))))
    affordable = max(FEWEST_VALIDATION_TRIPLES, MOST_VALIDATION_SCORES // (2 * entities))
    validation = min(settings.validation, affordable)
    # A score costs one product in ranking, and three in training.
    ranking = 2 * min(validation, len(data.valid)) * entities
    epoch = 3 * examples * min(settings.negatives or entities, entities)
    every = max(ranking / epoch / VALIDATION_SHARE, FEWEST_ROUND_STEPS / math.ceil(examples / batch))
    return replace(settings, batch=batch, validation=validation, every=float(f"{every:.2g}"))


def budgeted(settings: Settings, data: Dataset, job: Job) -> Settings:
    """For models that score by one product: the largest size that the time limit can train well.

    `settings.dimensions` is the most that the model gains from on a CPU.
    """
    if find_device(job.device) == "cuda":
        negatives = 0 if data.entity_count <= MOST_GPU_RIVALS else MOST_GPU_RIVALS // 4
        width = min(GPU_WIDENING * settings.dimensions, _widest(data, GPU_TABLE_CELLS))
        settings = replace(settings, dimensions=width, negatives=negatives, epochs=MOST_EPOCHS)
        fitted = sized(replace(settings, batch=GPU_BATCH, validation=GPU_VALIDATION), data)
        return replace(fitted, every=max(fitted.every, GPU_ROUND_EPOCHS))
    seconds, widest = job.seconds or USUAL_SECONDS, min(settings.dimensions, _widest(data, TABLE_CELLS))
    sizes = [(min(width, widest), min(negatives, data.entity_count)) for width, negatives in SIZES]
    fitting = [size for size in sizes if FEWEST_EPOCHS * _epoch_seconds(data, *size) <= seconds]
    width, negatives = (fitting or sizes[:1])[-1]
    epochs = round(seconds / _epoch_seconds(data, width, negatives))
    # With few rivals left to chance, or few batches to each group, groups only make the steps lopsided.
    groups = min(MOST_GROUPS, data.entity_count // negatives // 2, len(data.examples) // GROUP_EXAMPLES)
    groups = max(1, min(groups, data.relation_count // GROUP_RELATIONS))
    epochs = min(max(epochs, FEWEST_EPOCHS), MOST_EPOCHS)
    fitted = sized(
        replace(settings, dimensions=width, negatives=negatives, groups=groups, batch=1024, epochs=epochs),
        data,
    )
    # Late gains are smaller than the noise between two validations, so it waits some epochs for them.
    return replace(fitted, patience=max(fitted.patience, round(PATIENT_EPOCHS / fitted.every)))


def cubic_penalty(data: Dataset) -> float:
    """The weight of N3: the more entities there are, and the fewer facts each has, the more it takes."""
    by_size, by_sparsity = 0.0004 * math.sqrt(data.entity_count), 0.4 / float(data.degrees.mean())
    return round(min(0.1, max(0.01, by_size, by_sparsity)), 3)


def _widest(data: Dataset, cells: int) -> int:
    """As far as `cells` allow, and as there are entities to tell apart."""
    return max(SIZES[0][0], 2 ** int(math.log2(min(cells / data.entity_count, 4 * data.entity_count))))


def _epoch_seconds(data: Dataset, width: int, negatives: int) -> float:
    """About what two cores take."""
    return len(data.examples) * (6.5 + width * (0.025 + negatives / 20_000)) / 1e6
