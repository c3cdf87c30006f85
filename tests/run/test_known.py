import polars as pl
import pytest

import kgweld


def test_a_row_of_the_conflicts_given_as_known_wins(demo, example, tmp_path):
    lost = demo.conflicts.filter(name="Makalu", kind="real", status="rejected")
    lost.write_csv(tmp_path / "known.csv")
    conflicts = kgweld.fuse(example, known=tmp_path / "known.csv").conflicts
    assert conflicts.filter(name="Makalu", kind="real", status="accepted")["value"].to_list() == ["8845 m"]


def test_a_known_value_that_no_source_gives_is_refused_with_its_line(demo, example, tmp_path):
    demo.conflicts.head(1).with_columns(value=pl.lit("1 m")).write_csv(tmp_path / "known.csv")
    with pytest.raises(kgweld.InputError, match=r'known.csv, line 2: no source gives "1 m"'):
        kgweld.fuse(example, known=tmp_path / "known.csv")
