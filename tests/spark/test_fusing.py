import shutil
from pathlib import Path

from polars.testing import assert_frame_equal

import kgweld

EXAMPLE = sorted((Path(__file__).parents[2] / "examples" / "mountains").iterdir())


def test_a_run_on_the_cluster_takes_over_from_a_local_one_and_changes_nothing(spark_engine, remote, tmp_path):
    run, (atlas, guidebook, survey) = tmp_path / "run", EXAMPLE
    (huts := tmp_path / "huts.nt").write_text('<urn:hut> <urn:site> _:a .\n_:a <urn:beds> "12" .\n')
    local = kgweld.fuse([*EXAMPLE, huts], run)
    facts, conflicts, entities = local.facts, local.conflicts, local.entities
    shutil.copy(survey, remote)
    spark_engine.small_rows = 10_000
    fused = kgweld.fuse(
        [atlas, guidebook, "viewfs://tests/remote/survey.csv", huts], run, engine=spark_engine, parts=2
    )
    assert sorted(part.name for part in (run / "graph.nt").iterdir()) == ["part-00000.nt", "part-00001.nt"]
    assert any("_:e" in part.read_text() for part in (run / "graph.nt").iterdir())
    assert "no entity changed" in fused.summary()
    facts = (table.drop("graph_line", "file") for table in (fused.facts, facts))
    for tables in facts, (fused.conflicts, conflicts), (fused.entities, entities):
        assert_frame_equal(*tables, check_row_order=False, abs_tol=2e-6)
    assert "rejected" in kgweld.explain(run, "Matterhorn").summary()
