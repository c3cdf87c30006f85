"""Text as a source of `fuse`."""

import json
import sqlite3
import tomllib
from contextlib import closing

import polars as pl
import pyoxigraph
import pytest

import kgweld
from kgweld.run.config.job import Job
from kgweld.run.config.settings import Settings
from kgweld.run.documents.sources import set_texts_aside

BASE = "https://example.org/kgweld"
PEAKS = ["Arvola", "Brennik", "Corvatsch", "Dornkogel", "Eskarra", "Fjellhorn"]
HEIGHTS = [2310, 1874, 3451, 2766, 1203, 2989]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    rows = [
        f"{n},{peak},{height if n < 5 else ''}"
        for n, (peak, height) in enumerate(zip(PEAKS, HEIGHTS, strict=True))
    ]
    (folder / "survey.csv").write_text("\n".join(["id,name,height", *rows]))
    said = [f"{peak} rises to {height} metres." for peak, height in zip(PEAKS, HEIGHTS, strict=True)]
    said += ["Arvola rises to 2500 metres <at dawn>.", "Mount Quill rises to 3010 metres."]
    (folder / "guide.txt").write_text("\n\n".join(said))
    (folder / "given.csv").write_text(
        "subject,predicate,object,sentence\nMount Quill,colour,grey,It is grey.\n"
    )
    (folder / "given.toml").write_text(f"[text]\ntriples = '{folder / 'given.csv'}'\n")
    return kgweld.fuse(
        [folder / "survey.csv", folder / "guide.txt"], folder / "run", config=folder / "given.toml"
    )


def test_facts_from_text_have_their_own_graph_and_overrule_nothing(run):
    extracted = {
        (t.predicate.value.split("/")[-1], t.object.value)
        for t in pyoxigraph.parse(path=run.output / "extracted.nt")
    }
    assert extracted == {("height", "2989"), ("height", "3010"), ("rdf-schema#label", "Mount Quill")}
    graph = (run.output / "graph.nt").read_text()
    assert '"2310"' in graph and not any(f'"{number}"' in graph for number in (2500, 2989))
    assert set(run.clusters["source"]) == {"survey"}
    assert run.extracted.equals(pl.read_parquet(run.output / "extracted.parquet"))
    assert run.extracted.filter(status="rejected").select("object", "check").rows() == [
        ("2500", "conflict"),
        (f"{BASE}/new/grey", "ontology"),
    ]
    assert [file["source"] for file in json.loads((run.output / "run.json").read_text())["inputs"]] == [
        "survey",
        "guide",
    ]


def test_explain_and_the_report_give_the_document_and_the_sentence(run):
    told = kgweld.explain(run.output, "Arvola").summary()
    assert 'guide: guide.txt, "Arvola rises to 2500 metres <at dawn>."' in told
    assert "Why: The graph says 2310" in told
    assert "height, 3010 metres  [accepted" in kgweld.explain(run.output, "Mount Quill").summary()
    page = (run.output / "report.html").read_text().replace("<wbr>", "")
    assert "Fjellhorn rises to 2989 metres." in page and "&lt;at dawn&gt;" in page


def test_annotate_takes_a_run_folder(run):
    mentions = kgweld.annotate(run.output, pl.DataFrame({"text": ["We climbed Brennik."]})).mentions
    (entity,) = run.entities.filter(known_as="Brennik")["entity"]
    assert mentions["entity"].to_list() == [f"{BASE}/entity/{entity}"]


@pytest.mark.parametrize(
    ("name", "content", "is_text"),
    [
        ("a.txt", "Arvola, a peak, is high.\nBrennik, too, is high.\n", True),
        ("a.txt", "Notes, 1999\n\nThe peak rises to 2,310 metres and\nis hard to climb.\n", True),
        ("a.txt", "阿尔沃拉是一座山，很高。\n", True),
        ("a.txt", "Arvola is high.  It is hard to climb.\nBrennik is low.  It is easy to climb.\n", True),
        ("a.md", "# Peaks\n", True),
        ("a.jsonl", '{"id": 1, "text": "Arvola is a high peak."}\n', True),
        ("a.txt", "id,name,note\n1,Arvola,It is a high peak.\n2,Brennik,It is a low one.\n", False),
        ("a.txt", "name, note\nArvola, It is a high peak.\nBrennik, It is a low one.\n", False),
        (
            "a.txt",
            "id  name     note\n1   Arvola   It is a high peak.\n2   Brennik  It is a low one.\n",
            False,
        ),
        ("a.txt", "1, Arvola, It is a high peak.\n2, Brennik, It is a low one.\n", False),
        ("a.txt", '"Arvola", "It is a high peak."\n"Brennik", "It is a low one."\n', False),
        (
            "a.txt",
            "Peaks\nname of peak; note\nArvola; It is a high peak.\nBrennik; It is a low one.\n",
            False,
        ),
        ("a.txt", "1\tIt is a high peak.\n2\tIt is a low one.\n", False),
        ("a.txt", "Arvola near Brennik\nBrennik near Eskarra\n", False),
        ("a.txt", '<urn:a> <urn:note> "It is a high peak." .\n', False),
        ("a.txt", "Acme Mining Inc.\nQuillon Foods Ltd.\n", False),
        ("a.jsonl", '{"id": 1, "text": "Arvola is a high peak.", "height": 2310}\n', False),
        ("a.jsonl", '{"id": 1, "text": "Arvola"}\n{"id": 2, "text": "Brennik"}\n', False),
    ],
)
def test_only_prose_is_taken_as_text(tmp_path, name, content, is_text):
    (tmp_path / name).write_text(content, encoding="utf-8")
    *_, texts = set_texts_aside([pl.DataFrame({"name": PEAKS}), tmp_path / name], Settings())
    assert (texts is not None) == is_text


def test_without_other_sources_lines_are_records_and_prose_is_refused(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 1, "text": "Arvola is a high peak."}\n')
    (tmp_path / "a.md").write_text("Arvola is a high peak.")
    assert set_texts_aside([tmp_path / "a.jsonl"], Settings())[-1] is None
    with pytest.raises(kgweld.InputError, match="no graph or table to link it to"):
        kgweld.fuse([tmp_path / "a.md"])
    assert set_texts_aside([tmp_path / "a.jsonl", f"page={tmp_path / 'a.md'}"], Settings())[-1].sources == [
        "page"
    ]


def test_a_folder_is_text_only_if_it_holds_no_data(tmp_path):
    def is_text():
        return set_texts_aside([pl.DataFrame({"name": PEAKS}), tmp_path], Settings())[-1] is not None

    for name in ("README.md", "LICENSE"):
        (tmp_path / name).write_text("These are the peaks that we know.")
    assert not is_text()
    (tmp_path / "notes.md").write_text("Arvola is a high peak.")
    assert is_text()
    with closing(sqlite3.connect(tmp_path / "peaks.db")) as database:
        database.execute("create table peaks (name text)")
    assert not is_text()


def test_the_runs_config_keeps_how_texts_are_read(tmp_path):
    sources = [pl.DataFrame({"name": PEAKS}), tmp_path / "notes.csv"]
    sources[1].write_text("id~text\nn1~We climbed Brennik, at last.\n")
    config = tmp_path / "given.toml"
    config.write_text('[sources.notes]\nformat = "text"\ndelimiter = "~"\n')
    written = kgweld.fuse(sources, tmp_path / "first", config=config).output / "kgweld.toml"
    assert tomllib.loads(written.read_text())["sources"]["notes"] == {"format": "text", "delimiter": "~"}
    again = kgweld.fuse(sources, tmp_path / "second", config=written).output
    assert pl.read_parquet(again / "mentions.parquet").select("document", "text").rows() == [
        ("n1", "Brennik")
    ]

    config.write_text('[sources.notes]\nformat = "text"\nfiles = { "notes.csv" = { header = 1 } }\n')
    with pytest.raises(kgweld.InputError, match="is text, so it takes no"):
        kgweld.fuse(sources, config=config)


def test_a_rerun_from_another_folder_finds_the_examples(tmp_path):
    (tmp_path / "examples.csv").touch()
    (tmp_path / "given.toml").write_text('[text]\nexamples = "examples.csv"\n')
    job = Job([], None, None, tmp_path / "given.toml", {}, str(tmp_path))
    assert job.settings().text.examples == str(tmp_path / "examples.csv")
