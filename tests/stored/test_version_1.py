"""Folders of format version 1, which every later kgweld must open. Never write them anew."""

import shutil
from pathlib import Path

import polars as pl
import pytest
import rdflib

import kgweld

SAVA, OTHER_SAVA = "eda9ac88829", "e779c9c6d11"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "1", tmp_path / "1")


def test_the_run_opens_with_its_history(stored):
    run = kgweld.open_run(stored / "run")
    assert (run.entities.height, run.clusters.height) == (12, 24)
    assert run.conflicts["name", "value", "status"].rows() == [("Elbe", "Vltava", "rejected")]
    assert run.current(SAVA) == [SAVA, OTHER_SAVA]
    assert "2 entities split" in run.changes.summary()
    assert run.lookup("Danube")["entity"][0] == "e557d1d8d63"


def test_the_run_is_explained_queried_exported_and_reviewed(stored, tmp_path):
    run = stored / "run"
    assert set(kgweld.explain(run, "Rhine").records["source"]) == {"atlas", "gazetteer", "lengths"}
    graph = rdflib.Graph().parse(run / "graph.nt")
    assert kgweld.query([run], "SELECT * { ?s ?p ?o }").rows.height == len(graph)
    kgweld.export(run, tmp_path / "graph.ttl")
    assert set(rdflib.Graph().parse(tmp_path / "graph.ttl")) == set(graph)
    kgweld.review(run, tmp_path / "sheet.csv")
    assert (tmp_path / "sheet.csv").exists()


def test_the_next_run_keeps_its_ids_settings_and_decisions(stored):
    run = stored / "run"
    before = pl.read_csv(run / "clusters.csv")["entity", "source", "id"]
    after = kgweld.fuse(sorted((stored / "sources").iterdir()), run, config=run / "kgweld.toml")
    assert after.clusters["entity", "source", "id"].equals(before)
    assert "Followed 3 decisions" in after.summary()


def test_the_model_answers_as_it_did(stored):
    said = pl.read_csv(stored / "predicted.csv")
    says = kgweld.predict(stored / "model", head="Latvia", relation="region", top=3).facts
    assert says["tail"].equals(said["tail"])
    assert says["probability"].to_list() == pytest.approx(said["probability"].to_list(), abs=1e-3)
    assert kgweld.evaluate(stored / "model").figures["mrr"] == pytest.approx(0.4679, abs=1e-3)
