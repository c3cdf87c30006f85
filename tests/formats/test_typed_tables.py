"""Workbooks, Parquet, frames and graphs in memory."""

import datetime
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
import rdflib
import xlsxwriter

from kgweld.errors import InputError, UsageError
from kgweld.formats import LINE, ReadOptions, read_table

DAY = datetime.date(2020, 1, 2)
COLUMNS = {
    "id": [1, 2],
    "code": ["004", "NA"],
    "day": [DAY, None],
    "size": [0.1234567890123, None],
    "n": [7, None],
}
FACTS = {
    *[("1", "id", "1"), ("1", "code", "004"), ("1", "day", "2020-01-02"), ("1", "size", "0.1234567890123")],
    *[("1", "n", "7"), ("2", "id", "2"), ("2", "code", "NA")],
}


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_sheet_under_a_title(read, tmp_path):
    rows = [["Suppliers"], [], list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
    result = read(workbook(tmp_path / "t.xlsx", {"Empty": [], "Data": rows, "Notes": [["Read me"]]}))
    assert result.facts == FACTS
    assert result.lines[("2", "code", "NA")] == 5


def test_sheets_are_like_the_files_of_a_folder(read, tmp_path):
    sheets = {"A": [["id", "name"], ["x", "Ada"]], "B": [["id", "town"], ["x", "Leeds"], ["y", "York"]]}
    path = workbook(tmp_path / "t.xlsx", sheets)
    assert read(path).ids == ["x", "y"]
    assert [file.path for file in read(path).files] == [f"{path}#A", f"{path}#B"]
    assert read(path, options=ReadOptions(sheet="A")).ids == ["x"]
    with pytest.raises(InputError, match="one of: A, B"):
        read(path, options=ReadOptions(sheet="C"))


def test_parquet_and_frames(read, tmp_path):
    frame = pl.DataFrame(COLUMNS)
    frame.write_parquet(tmp_path / "t.parquet")
    for source in (
        tmp_path / "t.parquet",
        frame,
        frame.lazy(),
        pd.DataFrame(COLUMNS),
        frame.to_pandas().set_index("id"),
    ):
        assert read(source).facts == FACTS
        assert read_table(source)["code", LINE].rows() == [("004", 1), ("NA", 2)]


def test_nested_columns(read):
    columns = {"id": [1], "geo": [{"town": "Lima"}], "tags": [["a", "b"]]}
    for frame in (pl.DataFrame(columns), pd.DataFrame(columns)):
        assert read(frame).facts == {
            ("1", "id", "1"),
            ("1", "geo.town", "Lima"),
            ("1", "tags", "a"),
            ("1", "tags", "b"),
        }


def test_a_pandas_column_of_mixed_types(read):
    assert {fact[2] for fact in read(pd.DataFrame({"id": [1, "x", 2.5]})).facts} == {"1", "x", "2.5"}


def test_rdflib_graphs(read):
    text = '<http://e/a> <http://e/p> "x  .\\ny"@en .'
    for graph in (
        rdflib.Graph().parse(data=text, format="nt"),
        rdflib.Dataset().parse(data=text, format="nt"),
    ):
        assert read(graph).facts == {("http://e/a", "http://e/p", "x  .\ny")}


@pytest.mark.parametrize("source", [pl.DataFrame(), pl.DataFrame(schema=["id"]), rdflib.Graph()])
def test_an_empty_object_is_an_error(read, source):
    with pytest.raises(InputError, match="no records"):
        read(source)


def test_other_objects_and_broken_files_are_refused(read):
    with pytest.raises(UsageError, match="not a source"):
        read(42)
    for name, content in (
        ("t.xlsx", b"PK\x03\x04 broken"),
        ("t.parquet", b"PAR1 broken"),
        ("t.csv", bytes(range(256))),
    ):
        with pytest.raises(InputError, match=name):
            read(name, content)


def test_reading_imports_neither_pandas_nor_rdflib(write, tmp_path):
    paths = [str(write("a.csv", "id\n1\n")), str(workbook(tmp_path / "b.xlsx", {"A": [["id"], [1]]}))]
    code = f"import sys, kgweld.formats as f; f.read_sources({paths}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "rdflib"} & set(loaded.split())
