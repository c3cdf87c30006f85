import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError, UsageError
from kgweld.formats.mappings.files import read_mappings


@pytest.fixture
def tables(tmp_path):
    rng = np.random.default_rng(3)
    names = ["".join(rng.choice(list("bcdfglmnprstaeiou"), 9)).title() for _ in range(60)]
    sales = rng.integers(1, 5000, 60) * 10**6
    pl.DataFrame({"firm": names, "sales": sales, "motto": names[::-1]}).write_csv(tmp_path / "z.csv")
    pl.DataFrame({"col1": names, "col2": sales / 1e9}).reverse().write_csv(tmp_path / "a.csv")
    return tmp_path / "z.csv", tmp_path / "a.csv"


def test_tables_are_aligned_first_and_keep_their_order(tables, tmp_path):
    result = kgweld.match(*tables, tmp_path / "out.sssom.tsv")
    assert result.matched_entities == 60
    assert result.mappings["left_label", "right_label", "scale"].rows() == [
        ("firm", "col1", 1),
        ("sales", "col2", 1e9),
    ]
    assert read_mappings(tmp_path / "out.sssom.tsv")["left"].equals(result.mappings["left"])
    assert kgweld.evaluate(result.mappings, tmp_path / "out.sssom.tsv")["f1"] == 1


def test_seeds_may_name_columns(tables):
    seeds = pl.DataFrame({"left_source": ["z"], "left_id": "motto", "right_source": "a", "right_id": "col1"})
    result = kgweld.match(*tables, seeds=seeds).mappings
    assert result.filter(right_label="col1")["left_label", "basis"].rows() == [("motto", "given")]
    with pytest.raises(InputError, match='"moto" is not'):
        kgweld.match(*tables, seeds=seeds.with_columns(left_id=pl.lit("moto")))


def test_bad_arguments_are_refused(tables, tmp_path):
    with pytest.raises(UsageError, match="weld"):
        kgweld.match(*tables, method="magic")
    with pytest.raises(UsageError, match="sssom"):
        kgweld.match(*tables, tmp_path / "out.txt")
    source = tables[0].rename(tmp_path / "z.tsv")
    with pytest.raises(InputError, match="replace an input"):
        kgweld.match(source, tables[1], source)


def test_anatomy_scores_as_the_independent_scorer_says(data, tmp_path):
    case, output = data / "ontology" / "anatomy", tmp_path / "out.rdf"
    assert kgweld.match(case / "mouse.owl.xz", case / "human.owl.xz", output).matched_entities is None
    command = [sys.executable, data.parent / "tools" / "score", "mappings", case / "reference.rdf", output]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = kgweld.evaluate(output, case / "reference.rdf")
    assert {name: ours[name] for name in theirs} == theirs
    assert ours["f1"] >= 0.9
