"""The relational logic is written once, so a second back end must give the same answers."""

import itertools

import narwhals as nw
import pytest

from kgweld.conflicts import resolve_claims
from kgweld.conflicts.catalogue import METHODS
from kgweld.conflicts.claims import type_claims

duckdb = pytest.importorskip("duckdb")


class DuckEngine:
    def __init__(self):
        self.connection, self.names = (
            duckdb.connect(config={"threads": 1}),
            (f"t{n}" for n in itertools.count()),
        )

    def load(self, frame):
        return self.materialise(nw.from_native(self.connection.from_arrow(frame.to_arrow())))

    def materialise(self, table):
        name = next(self.names)
        table.to_native().create(name)
        return nw.from_native(self.connection.table(name))

    def collect(self, table):
        return table.to_native().pl()


@pytest.mark.parametrize("method", METHODS)
def test_duckdb_agrees_with_polars(planted, method):
    task = planted(60)
    chance = task.chance
    for n in range(4):
        task.say(f"s{n}", {e: chance.choice(["ant", "ant", "bee"]) for e in task.truth}, "label")
        task.say(f"s{n}", {e: str(round(chance.gauss(50, 1), n % 2 or None)) for e in task.truth}, "size")
        task.observe(f"s{n}", 0.7)
    task.copy("copy", "s0")
    claims, _ = type_claims(task.claims)
    local, duck = (resolve_claims(claims, method=method, engine=engine) for engine in (None, DuckEngine()))
    assert duck.claims["status"].equals(local.claims["status"])
    assert (duck.claims["probability"] - local.claims["probability"]).abs().max() < 1e-6
    assert duck.copying.drop("dependence").equals(local.copying.drop("dependence"))
    assert len(local.copying) >= (method == "weld")
