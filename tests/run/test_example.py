import hashlib
import json

import polars as pl
import pyoxigraph
import pytest
import rdflib
from polars.testing import assert_frame_equal

import kgweld

ATLAS = rdflib.Namespace("https://example.org/atlas/")


def test_the_folder_has_every_file_and_the_manifest_vouches_for_them(demo, example):
    manifest = json.loads((demo.output / "run.json").read_text())
    names = "graph.nt entities.csv clusters.csv facts.parquet conflicts.csv schema.sssom.tsv report.html"
    assert set(manifest["files"]) == {
        *names.split(),
        "kgweld.toml",
        "state.zip",
        "pairs.parquet",
        "evidence.parquet",
        "review.parquet",
    }
    for name, digest in manifest["files"].items():
        assert hashlib.sha256((demo.output / name).read_bytes()).hexdigest() == digest
    assert {file["sha256"] for file in manifest["inputs"]} == {
        hashlib.sha256(path.read_bytes()).hexdigest() for path in example
    }
    assert manifest["counts"]["entities"] == 23
    assert set(manifest["timings"]) == {"read", "values", "align", "schema", "merge", "resolve", "write"}


@pytest.mark.parametrize(
    ("mountain", "predicate", "truth"),
    [
        ("matterhorn", "elevation", 4478),
        ("makalu", "elevation", 8485),
        ("nanga-parbat", "range", "Himalaya"),
        ("k2", "firstAscent", "1954-07-31"),
    ],
)
def test_the_planted_errors_are_outvoted(demo, mountain, predicate, truth):
    graph = rdflib.Graph().parse(demo.output / "graph.nt")
    entity = graph.value(predicate=rdflib.OWL.sameAs, object=ATLAS[mountain])
    (value,) = graph.objects(entity, ATLAS[predicate])
    assert (round(value.toPython()) if isinstance(truth, int) else str(value)) == truth


def test_the_graph_holds_the_chosen_facts_and_the_originals_once_each(demo):
    triples = list(pyoxigraph.parse(path=demo.output / "graph.nt"))
    assert len(triples) == len(set(triples)) == demo.facts["chosen"].sum() + demo.clusters.height
    assert set(demo.facts.filter("chosen")["status"]) <= {"accepted", "unresolved"}


def test_the_frames_are_the_files(demo):
    assert_frame_equal(demo.clusters, pl.read_csv(demo.output / "clusters.csv", schema=demo.clusters.schema))
    assert_frame_equal(demo.entities, pl.read_csv(demo.output / "entities.csv", infer_schema=False))
    assert_frame_equal(
        demo.conflicts, pl.read_csv(demo.output / "conflicts.csv", schema=demo.conflicts.schema)
    )
    assert_frame_equal(demo.facts, pl.read_parquet(demo.output / "facts.parquet"))
    header = ",".join(demo.conflicts.columns)
    assert header == "entity,name,property,value,status,probability,sources,kind,reason"


def test_a_converted_value_sits_beside_its_original(demo):
    fact = demo.facts.filter(source_value="19551").row(0, named=True)
    assert (fact["value"], fact["source_property"], fact["line"]) == ("5959", "Height (ft)", 21)


def test_align_agrees_with_fuse(demo, example, tmp_path):
    kgweld.align(example, tmp_path / "clusters.csv")
    assert (tmp_path / "clusters.csv").read_bytes() == (demo.output / "clusters.csv").read_bytes()
    alone = demo.clusters.filter(~pl.col("entity").is_duplicated())
    assert alone.height == alone["probability"].null_count() == demo.clusters["probability"].null_count() == 2


def test_ids_outlast_a_new_row(demo, example, write):
    survey = example[2].read_text() + "23,Ben Nevis,Grampians,4413,56.797,-5.004,17/08/1771\n"
    again = kgweld.align([*example[:2], write("survey.csv", survey)])
    assert set(again.clusters.select("entity", "id").rows()) > set(
        demo.clusters.select("entity", "id").rows()
    )


def test_explain_traces_each_value_to_its_line(demo):
    explanation = kgweld.explain(demo.output, "makalu")
    assert explanation.joined is None
    assert set(explanation.records["source"]) == {"atlas", "guidebook", "survey"}
    assert 'survey: survey.csv, line 16, Height (ft) = "27838"' in explanation.summary()
    assert "8845  [rejected" in explanation.summary()


def test_explain_gives_the_evidence_of_a_match(demo):
    explanation = kgweld.explain(demo.output, str(ATLAS.denali), "survey:21")
    pair = {"left_id": str(ATLAS.denali), "right_id": "21"}
    weights = explanation.evidence.filter(**pair)
    assert explanation.joined
    assert weights["weight"].sum() == pytest.approx(explanation.pairs.filter(**pair)["score"][0], abs=1e-3)
    assert weights.sort("weight")["evidence"][-1] in explanation.summary()


def test_explain_names_the_partner_that_won(demo):
    explanation = kgweld.explain(
        demo.output, str(ATLAS["gasherbrum-i"]), "https://example.org/kgweld/survey/10"
    )
    assert explanation.joined is False
    assert "gasherbrum-i and survey:9" in explanation.summary().partition("Joined instead")[2]


def test_explain_asks_which_when_an_id_is_ambiguous(write, tmp_path):
    kgweld.fuse(
        [write("a.csv", "id,name\n1,Otter\n2,Heron\n"), write("b.csv", "id,tool\n1,Chisel\n2,Awl\n")],
        tmp_path / "run",
    )
    with pytest.raises(kgweld.InputError, match=r"a:1 \(Otter\), b:1 \(Chisel\)"):
        kgweld.explain(tmp_path / "run", "1")
    with pytest.raises(kgweld.InputError, match='is called "3"'):
        kgweld.explain(tmp_path / "run", "3")
    with pytest.raises(kgweld.InputError, match="not a run folder"):
        kgweld.explain(tmp_path, "1")
