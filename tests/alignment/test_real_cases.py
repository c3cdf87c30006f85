"""Floors a little under the benchmark's figures, on public data, judged by the independent scorer."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest

import kgweld

FLOORS = {
    "dbp15k-zh-en": 0.93,
    "dbpedia-freebase": 0.97,
    "openea-d-w-structure": 0.79,
    "spimbench": 0.99,
    "dblp-acm": 0.99,
    "abt-buy": 0.955,
    "musicbrainz": 0.99,
    "febrl-duplicates": 0.995,
}


@pytest.mark.parametrize(("name", "floor"), FLOORS.items())
def test_quality_holds(data, tmp_path, name, floor):
    case, output = data / "align" / name, tmp_path / "clusters.csv"
    seeds = case / "seeds.csv"
    kgweld.align(sorted((case / "sources").iterdir()), output, seeds=seeds if seeds.exists() else None)
    command = [sys.executable, data.parent / "tools" / "score", "links", case, output]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert scores["f1"] >= floor
    assert scores.get("calibration_error", 0) <= 0.05


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs a way to limit a process to one core")
@pytest.mark.parametrize("name", ["abt-buy", "spimbench"])
def test_one_thread_decides_as_several_do(data, tmp_path, name):
    sources = sorted((data / "align" / name / "sources").iterdir())
    subprocess.run(
        [sys.executable, "-m", "kgweld", "align", *sources, "-o", tmp_path / "one.csv"],
        check=True,
        capture_output=True,
        preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}),
    )
    kgweld.align(sources[::-1], tmp_path / "several.csv")
    one, several = (
        pl.read_csv(tmp_path / file, schema_overrides={"id": pl.String})
        for file in ("one.csv", "several.csv")
    )
    assert one.drop("probability").equals(several.drop("probability"))
    assert (one["probability"] - several["probability"]).abs().max() <= 1e-6
