import csv
import itertools
import json
import shutil
import subprocess
from urllib.parse import quote

import openpyxl
import pandas as pd
import polars as pl
import pytest
import yaml

import kgweld
from kgweld.formats import read_links
from kgweld.formats.mappings.sssom import as_sssom
from kgweld.formats.writers import workbook
from kgweld.graph.vocabulary import DEFAULT_BASE, XSD
from kgweld.run.export.links import record_links
from kgweld.run.export.tables import TABLES

K2 = "http://x.example/k2"


def test_entities_are_typed_and_exact(odd, export, entity, texts, small_batches):
    for table in pd.read_parquet(export(odd, "entities.parquet")), odd.to_pandas():
        k2, ada = (table.set_index("entity").loc[entity(odd, record)] for record in (K2, "n1"))
        assert {name: k2[name] for name in texts} == texts
        assert (k2["count"], list(k2["tag"]), ada["code"], ada["size: (kg)"]) == (
            7,
            ["a;b", "c"],
            "004",
            12.5,
        )
    assert table["count"].dtype == "Int64"


def test_every_table_is_the_same_from_memory_and_from_the_folder(demo, odd, export):
    for table in TABLES:
        run = odd if table == "edges" else demo
        written = pl.read_parquet(export(run, "table.parquet", table=table))
        assert written.height and written.rows() == run.to_polars(table).rows(), table


def test_triples_say_which_objects_are_literals(odd):
    rows = odd.to_polars("triples")
    assert rows.filter(object="007")["datatype"].to_list() == [XSD + "integer"]
    assert rows.filter(object=K2)["datatype"].to_list() == [None]
    assert "http://x.example/Place" in odd.to_polars("triples", graph="inferred")["object"]


def test_sssom_links_every_two_records_of_an_entity(demo, export):
    path = export(demo, "links.sssom.tsv")
    lines = path.read_text().splitlines()
    header = yaml.safe_load("\n".join(line[1:] for line in lines if line.startswith("#")))
    assert header.keys() >= {"mapping_set_id", "license", "curie_map"}
    rows = list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))

    def expanded(curie):
        prefix, _, rest = curie.partition(":")
        return header["curie_map"][prefix] + rest

    def iri(source, record):
        return record if source == "atlas" else f"{DEFAULT_BASE}/{source}/{quote(record, safe='')}"

    expected = {
        frozenset(pair)
        for _, records in demo.clusters.group_by("entity")
        for pair in itertools.combinations(itertools.starmap(iri, records["source", "id"].rows()), 2)
    }
    assert {frozenset(map(expanded, (r["subject_id"], r["object_id"]))) for r in rows} == expected
    assert all(0 < float(r["confidence"]) <= 1 and expanded(r["mapping_justification"]) for r in rows)
    assert read_links(path).height == len(expected)


def test_the_sssom_toolkit_validates_and_reads_the_links(write, tmp_path):
    """It is run from an environment of its own, as it brings in many packages and a plugin for pytest."""
    if not (command := shutil.which("sssom")):
        pytest.skip("sssom is not on the PATH")
    sources = write("a.ttl", ':k2 rdfs:label "=K2\\t#\\"" .'), write("b.csv", "id,name\nK2 (é)/1,K2\n")
    seeds = write("seeds.csv", "left,right\nhttp://x.example/k2,K2 (é)/1\n")
    path = kgweld.export(kgweld.fuse(sources, seeds=seeds), tmp_path / "links.sssom.tsv").output
    subprocess.run([command, "validate", path], check=True)
    converted = subprocess.run([command, "convert", path, "-O", "json"], check=True, capture_output=True)
    (link,) = json.loads(converted.stdout)["mappings"]
    assert (link["subject_id"], link["object_id"]) == ("a:k2", "b:K2%20%28%C3%A9%29%2F1")
    assert link["mapping_justification"] == "semapv:ManualMappingCuration"


def test_sssom_has_few_prefixes_whatever_the_iris(demo):
    links = pl.concat([record_links(demo._finished).head(1)] * 500)
    text = as_sssom(
        links.with_columns(left=pl.format("http://x.example/{}/it", pl.int_range(500))), DEFAULT_BASE
    )
    assert "\natlas:499/it\t" in text and text.count("\n#") < 20


def test_the_workbook_keeps_text_as_text(odd, demo, export, entity, texts):
    book = openpyxl.load_workbook(export(odd, "results.xlsx"))
    assert book.sheetnames == ["Summary", "Entities", "Conflicts", "Records", "Properties", "Inferred"]
    header, *rows = book["Entities"].values
    by_id = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    k2, ada = by_id[entity(odd, K2)], by_id[entity(odd, "n1")]
    assert k2["formula"] == "'" + texts["formula"]
    assert all(k2[name] == texts[name] for name in ("markup", "closing", "script"))
    assert (ada["code"], ada["size: (kg)"], k2["huge"]) == ("004", 12.5, "12345678901234567890123")
    assert not any(c.data_type == "f" or c.hyperlink for sheet in book for row in sheet.rows for c in row)
    conflicts = pd.read_excel(export(demo, "results.xlsx"), "Conflicts")
    assert conflicts["probability"].to_list() == pytest.approx(demo.conflicts["probability"].to_list())


def test_a_sheet_that_is_too_long_is_continued(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    workbook.write_workbook({"Rows": pl.DataFrame({"=a": ["x", "y", "😀" * 20_000]})}, tmp_path / "long.xlsx")
    first, second = (list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "long.xlsx"))
    assert (first, second) == ([("'=a",), ("x",), ("y",)], [("'=a",), ("😀" * 16_383 + "…",)])
    assert "was cut" in caplog.text


def test_results_show_in_a_notebook_with_text_as_text(odd, demo):
    for run in odd, kgweld.open_run(odd.output):
        page = run._repr_html_()
        assert "<code>.entities</code>" in page and "K2" in page and "</data>" not in page
    assert f"of {demo.clusters.height} rows" in demo._repr_html_()
    claims = pl.DataFrame({"source": ["a"], "entity": "x", "attribute": "<b>", "value": "$5"})
    assert "&lt;b&gt;" in kgweld.resolve(claims)._repr_html_()
