"""The relational logic is written once, so a second back end must give the same answers."""

import polars as pl
import pytest

from kgweld.conflicts import resolve_claims
from kgweld.conflicts.catalogue import METHODS
from kgweld.conflicts.claims.typed import type_claims


def by_length(_, candidates):
    """A prior runs on no engine, so any will do."""
    return candidates.select(evidence=pl.col("tail").str.len_chars() / 10, reason=pl.lit(""))


@pytest.mark.parametrize("method", METHODS)
def test_duckdb_agrees_with_polars(planted, duck, method):
    task = planted(60)
    chance = task.chance
    for n in range(4):
        task.say(f"s{n}", {e: chance.choice(["ant", "ant", "bee"]) for e in task.truth}, "label")
        task.say(f"s{n}", {e: str(round(chance.gauss(50, 1), n % 2 or None)) for e in task.truth}, "size")
        task.observe(f"s{n}", 0.7)
    places = {e: f"{chance.uniform(0, 80):.6f}" for e in task.truth}
    for source in ("copy", "copy2", "copy3"):
        task.copy(source, "s0", 0.9)
        task.say(source, places, "lat")
    claims, _ = type_claims(task.claims)
    local, other = (
        resolve_claims(claims, method=method, engine=engine, prior=by_length) for engine in (None, duck)
    )
    assert other.claims["status"].equals(local.claims["status"])
    assert (other.claims["probability"] - local.claims["probability"]).abs().max() < 1e-6
    assert other.copying.drop("dependence").equals(local.copying.drop("dependence"))
    assert len(local.copying) >= (method in ("weld", "graph-prior"))
