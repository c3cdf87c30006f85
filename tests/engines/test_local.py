"""The local engine's own ways must agree with the plain ones that every engine has."""

import numpy as np
import polars as pl
import pytest

from kgweld.engines import Engine, LocalEngine


@pytest.mark.parametrize(("width", "span"), [(1, 5), (3, 5), (3, 5_000_000), (12, 5_000_000)])
def test_distinct_and_index(width, span):
    chance, engine = np.random.default_rng(width), LocalEngine()
    values = chance.integers(-span, span, (200, width), dtype=np.int32)
    rows, known = (engine.load(pl.DataFrame(values[chance.integers(200, size=size)])) for size in (300, 60))
    keys = known.select("column_0")
    for own, plain in (
        (engine.distinct(rows, known), Engine.distinct(engine, rows, known)),
        (engine.index(rows, "column_0")(keys), Engine.index(engine, rows, "column_0")(keys)),
    ):
        assert engine.collect(own).sort("*").equals(engine.collect(plain).sort("*"))
