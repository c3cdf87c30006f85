import numpy as np
import polars as pl
import pytest

from kgweld.learn.catalogue import restated
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.job import Job
from kgweld.learn.splitting import split


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Tiny products gain nothing from threads, and lose much when tests run side by side."""
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def towns():
    """People live in towns, and take the country and language of their town. Neighbours know each other."""
    random = np.random.default_rng(0)
    facts = [(f"town{town}", "in", f"country{town % 6}") for town in range(12)]
    for person in range(120):
        town = person % 12
        facts += [
            (f"person{person}", "lives_in", f"town{town}"),
            (f"person{person}", "citizen_of", f"country{town % 6}"),
            (f"person{person}", "speaks", f"language{town % 6}"),
            *(
                (f"person{person}", "knows", f"person{town + 12 * n}")
                for n in random.choice(10, 3, replace=False)
            ),
        ]
    return pl.DataFrame(facts, TRIPLE, orient="row")


@pytest.fixture(scope="session")
def town_data(towns):
    splits = split(towns)
    return Dataset.of(splits.train, splits.valid)


@pytest.fixture(scope="session")
def build():
    """An unfitted model with its default settings, and the changes given."""

    def built(name, data, job=None, **changes):
        return restated(name, data, changes, job or Job())

    return built
