import csv

import polars as pl
import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgweld.formats.writers.ntriples import iri, literal, write_ntriples
from kgweld.formats.writers.spreadsheet import write_spreadsheet


@given(st.lists(st.text(), min_size=1))
def test_any_text_comes_back_from_ntriples(tmp_path_factory, texts):
    path, none = tmp_path_factory.getbasetemp() / "any.nt", pl.lit(None, pl.String)
    triples = pl.DataFrame({"text": texts}).select(
        s=iri(pl.lit("http://x.example/a b>")), p=iri(pl.lit("urn:p")), o=literal(pl.col("text"), none, none)
    )
    assert write_ntriples(triples.iter_slices(2), path) == len(texts)
    read = list(pyoxigraph.parse(path=path))
    assert [triple.object.value for triple in read] == texts
    assert read[0].subject.value == "http://x.example/a%20b%3E"


@pytest.mark.parametrize(
    ("text", "escaped"),
    [(text, True) for text in ("=1+1", "+1-787", "-a", "@x", "  =1", "\tx", "\r=1", "＝1", "-1+1")]
    + [(text, False) for text in ("-1.5", "+44", "-1,234.5", "-2e-3", "-5%", "a=b", "004", "^a$")],
)
def test_formulas_are_escaped_and_numbers_are_not(tmp_path, text, escaped):
    frame = pl.DataFrame({text: [text], "number": [-1.5]})
    write_spreadsheet([frame, frame], tmp_path / "sheet.csv")
    with (tmp_path / "sheet.csv").open(encoding="utf-8", newline="") as file:
        written = "'" * escaped + text
        assert list(csv.reader(file)) == [[written, "number"], [written, "-1.5"], [written, "-1.5"]]
