import importlib
from pathlib import Path

import pytest

import kgweld


@pytest.mark.parametrize("case", ["countries", "airports"])
def test_a_real_job_avoids_its_traps(data, case, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    judge, sources = getattr(importlib.import_module("fusion"), case), data / "fuse" / case
    kgweld.fuse(sorted(sources.iterdir()), tmp_path)
    figures = list(judge(sources, tmp_path))
    assert figures
    assert [figure for figure in figures if not figure.met] == []


def test_a_real_job_is_the_same_with_its_own_config_and_its_sources_reversed(data, tmp_path):
    sources = sorted((data / "fuse" / "countries").iterdir())
    first = kgweld.fuse(sources, tmp_path / "first").output
    second = kgweld.fuse(sources[::-1], tmp_path / "second", config=first / "kgweld.toml").output
    for name in "graph.nt", "entities.csv", "schema.sssom.tsv", "kgweld.toml":
        assert (first / name).read_bytes() == (second / name).read_bytes()
