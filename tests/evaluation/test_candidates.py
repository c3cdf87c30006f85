"""Hits@k and MRR among the test entities."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import kgweld

SIZE, SEEDS, PAIRED = 30, 5, 20


def links(numbers):
    return pl.DataFrame({"left": [f"x:a{n}" for n in numbers], "right": [f"x:b{n}" for n in numbers]})


def listed(table, own, other):
    rows, columns = np.nonzero(table)
    return pl.DataFrame(
        {
            "source": own,
            "id": [f"x:{own}{row}" for row in rows],
            "candidate_source": other,
            "candidate_id": [f"x:{other}{column}" for column in columns],
            "rank": rankdata(-table, "min", axis=1)[rows, columns],
        }
    )


def test_seeds_and_unpaired_records_are_no_candidates_and_ties_share_their_ranks():
    # Few levels make ties, and a pair at 0 is not listed.
    table = np.random.default_rng(0).integers(0, 6, (SIZE, SIZE)) * (1 + np.eye(SIZE, dtype=int))
    records = [(f"{side}{n}", side, f"x:{side}{n}") for side in "ab" for n in range(SIZE)]
    clusters = pl.DataFrame(records, ["entity", "source", "id"], orient="row")
    ranks = pl.concat([listed(table, "a", "b"), listed(table.T, "b", "a")])
    score = kgweld.evaluate(clusters, links(range(PAIRED)), seeds=links(range(SEEDS)), ranks=ranks)
    test = table[SEEDS:PAIRED, SEEDS:PAIRED]
    assert not test.diagonal().all()
    for prefix, values in ("", test), ("reverse_", test.T):
        places = rankdata(-values, axis=1).diagonal()
        assert score[f"{prefix}mrr"] == pytest.approx((1 / places).mean(), abs=1e-4)
        for count in 1, 3, 10:
            assert score[f"{prefix}hits@{count}"] == pytest.approx((places <= count).mean(), abs=1e-4)

    with pytest.raises(kgweld.InputError, match="the same run"):
        kgweld.evaluate(clusters.head(SIZE + 10), links(range(PAIRED)), ranks=ranks)


@pytest.mark.parametrize(("method", "file"), [("weld", "ranks.csv"), ("tags", "ranks.parquet")])
def test_the_ranks_that_align_writes_are_scored(method, file, tmp_path):
    names = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Edsger Dijkstra", "Donald Knuth", "Alan Kay"]
    sources = {side: pl.DataFrame({"id": [f"{side}{n}" for n in range(6)], "name": names}) for side in "ab"}
    result = kgweld.align(sources, method=method, ranks=tmp_path / file)
    right = links(range(6)).select(pl.all().str.strip_prefix("x:"))
    assert kgweld.evaluate(result, right, ranks=tmp_path / file)["hits@1"] == 1
    wrong = right.with_columns(pl.col("right").reverse())
    assert kgweld.evaluate(result, wrong, ranks=result.ranks)["hits@1"] == 0
