import random

import polars as pl
import pytest

from kgweld.api.resolving import resolve


class Planted:
    """Claims about entities whose true value is known."""

    def __init__(self, entities=200, false_values=8):
        self.chance, self.rows, self.said = random.Random(0), [], {}
        self.truth = {f"e{n}": self.word() for n in range(entities)}
        self.wrong = {entity: [self.word() for _ in range(false_values)] for entity in self.truth}

    def word(self):
        return "".join(self.chance.choices("bcdfghjklmpqrstvwxz", k=9))

    def say(self, source, values, attribute="a"):
        self.said[source] = values
        self.rows += [(source, entity, attribute, value) for entity, value in values.items()]

    def observe(self, source, accuracy, attribute="a"):
        chance = self.chance
        values = {
            e: true if chance.random() < accuracy else chance.choice(self.wrong[e])
            for e, true in self.truth.items()
        }
        self.say(source, values, attribute)

    def copy(self, source, original, fidelity=1.0):
        said = self.said[original].items()
        self.say(source, {e: value if self.chance.random() < fidelity else self.word() for e, value in said})

    @property
    def claims(self):
        return pl.DataFrame(self.rows, schema=["source", "entity", "attribute", "value"], orient="row")

    def right(self, truths):
        return truths["value"] == truths["entity"].replace_strict(self.truth)

    def accuracy(self, **settings):
        return self.right(resolve(self.claims, **settings).truths).mean()


@pytest.fixture
def planted():
    return Planted


@pytest.fixture
def settle():
    """Resolve claims written as `source entity value [time]`, with `_` for a space."""

    def settle(*claims, **settings):
        rows = [
            dict(zip(["source", "entity", "value", "time"], claim.split(), strict=False)) for claim in claims
        ]
        table = pl.DataFrame(rows).with_columns(
            pl.col("value").str.replace_all("_", " "), attribute=pl.lit("a")
        )
        return resolve(table, **settings)

    return settle
