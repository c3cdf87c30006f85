"""Whatever reads a run folder, on one whose tables are folders of parts."""

import httpx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld import InputError
from kgweld.run.learning.facts import source_facts


def test_a_folder_of_parts_is_explained_queried_and_compared(scattered, whole):
    ours, theirs = (kgweld.explain(run.output, "crm:c3").summary() for run in (scattered, whole))
    assert ours.partition("Values of")[2] == theirs.partition("Values of")[2]
    assert "1850  [rejected" in ours and "Why they were joined" in ours
    sparql = "SELECT ?p (COUNT(DISTINCT ?o) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY ?p"
    assert_frame_equal(*(kgweld.query(run.output, sparql).rows for run in (scattered, whole)))
    assert kgweld.diff(whole.output, scattered.output).entities.is_empty()


@pytest.mark.parametrize("name", ["graph.nq", "graph.graphml", "links.sssom.tsv"])
def test_a_folder_of_parts_is_exported(scattered, whole, tmp_path, name):
    def exported(run):
        text = kgweld.export(run.output, tmp_path / name).output.read_text()
        return sorted(text.splitlines())

    assert exported(scattered) == exported(whole) and len(exported(whole)) > 100


def test_a_folder_of_parts_is_served_and_searched(scattered, whole):
    def answers(run):
        paths = "/api/run", "/api/entities/crm:c3", "/api/conflicts", "/api/mappings", f"/api/search?q={name}"
        with (
            kgweld.serve(run.output, 0, wait=False) as server,
            httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client,
        ):
            found = [client.get(path).raise_for_status().json() for path in paths]
        return [found[0]["properties"], found[1]["properties"], *found[2:]]

    entity, name = whole.entities.select("entity", "known_as").row(0)
    assert answers(scattered) == answers(whole)
    assert kgweld.open_run(scattered.output).lookup(name)["entity"][0] == entity


def test_a_folder_of_parts_is_reviewed_scored_and_learned_from(scattered, whole):
    ours, theirs = (kgweld.review(run.output).sheet for run in (scattered, whole))
    assert ours.height == theirs.height > 0
    gold = pl.DataFrame({"left": ["http://hr.example/p3"], "right": ["http://web.example/p3"]})
    assert kgweld.evaluate(scattered.output, gold, partial=True).as_dict()["recall"] == 1
    for tables in zip(source_facts(scattered.output), source_facts(whole.output), strict=True):
        assert_frame_equal(*tables, check_row_order=False)


def test_a_missing_part_is_an_error_and_a_hidden_file_is_none(editable):
    (editable.folder / "parts" / "graph.nt" / ".DS_Store").write_text("")
    assert kgweld.export(editable.folder / "parts", editable.folder / "graph.ttl").output.is_file()
    (editable.folder / "parts" / "graph.nt" / "part-00001.nt").unlink()
    with pytest.raises(InputError, match="changed"):
        kgweld.export(editable.folder / "parts", editable.folder / "graph.ttl")
    with pytest.raises(InputError, match="part-00001"):
        kgweld.query(editable.folder / "parts", "ASK { ?s ?p ?o }")
