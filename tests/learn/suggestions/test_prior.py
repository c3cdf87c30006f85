import subprocess
import sys

import polars as pl

from kgweld.learn.dataset import TRIPLE
from kgweld.learn.prior import GraphPrior


def test_it_tells_missing_facts_from_wrong_ones_and_a_trusted_error_does_not_clear_itself(world):
    wrong = world.missing.with_columns(pl.col("tail").shift(1, fill_value="country2"))
    judged = GraphPrior(world.stated).judge(pl.concat([world.missing, wrong, world.errors]))
    assert judged["evidence"][:25].min() > 0.5
    assert judged["evidence"][25:].max() < -1
    assert judged["reason"][3].startswith("Because lives_in(person3, town3)")


def test_it_says_nothing_where_the_graph_cannot(world):
    strange = [
        ("nobody", "citizen_of", "country1"),
        ("person1", "owns", "dish1"),
        ("person1", "citizen_of", "Atlantis"),
    ]
    candidates = pl.DataFrame(strange, TRIPLE, orient="row")
    judged = GraphPrior(world.stated).judge(candidates)
    assert judged[:2].rows() == [(0, None), (0, None)]
    assert judged["evidence"][2] < -1
    assert GraphPrior(world.stated[:0]).judge(candidates)["evidence"].to_list() == [0, 0, 0]
    assert GraphPrior(world.stated).judge(candidates[:0]).is_empty()


def test_it_needs_no_torch():
    code = "import sys, kgweld.learn.prior; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
