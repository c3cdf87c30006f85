"""Settings that suit a graph's size and a time limit. No clock is read, so they are the same everywhere."""

import math
from dataclasses import replace
from typing import TypeVar

from kgweld.learn.dataset import Dataset
from kgweld.learn.training.stages import Descent

Settings = TypeVar("Settings", bound=Descent)

# A smaller graph gets smaller batches, to have this many steps in an epoch.
EPOCH_STEPS, SMALLEST_BATCH = 64, 128
# The scores that one validation may compute, and its cost beside the training between two.
MOST_VALIDATION_SCORES, FEWEST_VALIDATION_TRIPLES, VALIDATION_SHARE = 200_000_000, 250, 0.1
FEWEST_ROUND_STEPS = 100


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
