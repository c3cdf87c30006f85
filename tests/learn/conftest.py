import numpy as np
import polars as pl
import pytest

from kgweld.learn.catalogue import restated
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.job import Job
from kgweld.learn.side.statements import WORDING
from kgweld.learn.splitting import split
from kgweld.run.learning.material import read_material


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


@pytest.fixture(scope="session")
def town_side(towns, tmp_path_factory):
    """Every kind of side information for `towns`, read from files. Most of it follows a person's town."""
    from PIL import Image

    folder, splits = tmp_path_factory.mktemp("side"), split(towns)
    crafts = ["weaver", "miner", "potter", "sailor", "brewer", "farmer"]
    places = ["north", "south"]
    for town in range(12):
        Image.new("RGB", (8, 8), (20 * town, 255 - 40 * (town % 6), 90)).save(folder / f"{town}.png")
    things = [
        {
            "id": f"person{person}",
            "name": f"Resident {person}",
            "description": f"a {crafts[person % 6]} from the {places[person % 12 // 6]}",
            "income": 1000 * (person % 12) + person + 0.5,
            "born": f"{1900 + person % 12 * 8}-03-{person % 28 + 1:02}",
            "type": crafts[person % 6].title(),
            "picture": f"{person % 12}.png",
        }
        for person in range(120)
    ]
    things += [
        {
            "id": f"town{town}",
            "description": f"a {crafts[town % 6]} town in the {places[town // 6]}",
            "type": "Town",
        }
        for town in range(12)
    ]
    pl.DataFrame(things).write_csv(folder / "things.csv")
    classes = pl.DataFrame({"id": [craft.title() for craft in crafts], "subClassOf": "Person"})
    row = pl.int_range(pl.len())
    stated = splits.train.with_columns(source=pl.format("atlas{}", row % 2), time=row.shuffle(0))
    parts = {"train": stated, "valid": splits.valid, "test": splits.test}
    return read_material(parts, None, WORDING, [folder / "things.csv", classes]).side
