import json
import os
import subprocess
import sys

import polars as pl
import pytest

import kgweld


@pytest.mark.skipif(not os.environ.get("KGWELD_SLOW"), reason="runs with KGWELD_SLOW=1")
@pytest.mark.parametrize("name", ["dbpedia-freebase", "musicbrainz"])
def test_four_parts_on_the_cluster_match_as_well_as_one_process(spark_engine, data, tmp_path, name):
    case = data / "align" / name
    sources = sorted((case / "sources").iterdir())

    def f1(result):
        result.clusters.write_csv(tmp_path / "scored.csv")
        command = [sys.executable, data.parent / "tools" / "score", "links", case, tmp_path / "scored.csv"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["f1"]

    spark_engine.small_rows = 10_000
    spread = kgweld.align(sources, tmp_path / "clusters.csv", engine=spark_engine, parts=4)
    whole = kgweld.align(sources)
    assert spread.parts[0] == 4
    assert f1(spread) == pytest.approx(f1(whole), abs=0.01)
    assert pl.read_csv(tmp_path / "clusters.csv" / "part-*.csv").height == whole.clusters.height
