import polars as pl
import pytest

from kgweld.alignment.distributed.judging import Judge
from kgweld.alignment.distributed.sizing import Plan


@pytest.mark.parametrize(("parts", "joined"), [(2, [0, 1, 2, 3]), (4, [0, 2, 3]), (1000, [0, 3])])
def test_a_new_match_needs_more_evidence_the_more_parts_there_are(parts, joined):
    verdicts = pl.DataFrame({"left": range(4), "right": range(4, 8), "probability": [0.6, 0.7, 0.85, 0.9999]})
    verdicts = verdicts.with_columns(joined=True, firm=pl.col("probability") > 0.99)
    judge = Judge(None, None, 1, Plan(parts, 1, 1), min_probability=0.5)
    found = judge._discounted(verdicts, doubts=verdicts.head(1).select("left", "right"))
    assert sorted(found.filter("joined")["left"]) == joined
    assert found.filter(left=0)["probability"].item() == 0.6
    assert found.filter("firm")["left"].to_list() == [3]
