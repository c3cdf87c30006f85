"""Seeded fuzzing: a damaged file of any kind is read, or refused with a message."""

import os
import random
import re
import shutil
from pathlib import Path

import networkx as nx
import polars as pl
import pytest
import rdflib

ROUNDS = int(os.environ.get("KGWELD_FUZZ", 4))
WORDS = [b"", b"null", b"true", b"-1", b"0", b"1e999", b"nan", b"9" * 30, b"\\ud800"]
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'#,.:;<>?@[\\]^_{|}&=-()/%*+!\xff\xc3"),
    *(*WORDS, b'""', b"[]", b"{}", b"_:"),
    "é\u2028\ufeff".encode(),
]
MOUNTAINS = "examples/mountains/atlas.ttl examples/mountains/guidebook.json examples/mountains/survey.csv"
HUTS = "examples/huts/club.ttl examples/huts/tourism.ttl"
# The file to damage, and a command that reads it as {}.
JOBS = {
    "examples/mountains/survey.csv": "fuse {} examples/mountains/guidebook.json -o out",
    "examples/mountains/guidebook.json": "fuse {} -o out",
    "examples/rivers/ontology.ttl": "fuse {} examples/rivers/atlas.ttl --infer -o out",
    "examples/huts/club.ttl": "match {} examples/huts/tourism.ttl -o out/m.rdf",
    "examples/lakes.csv": "resolve {} -o out/truths.csv",
    "examples/answers/lakes.csv": "resolve examples/lakes.csv --known {} -o out/truths.csv",
    "examples/answers/mountains.csv": "evaluate peaks/clusters.csv --gold {}",
    "examples/zoo/rules.dl": "reason examples/zoo/zoo.ttl --rules {} --profile none -o out/closure.nt",
    "examples/expedition.csv": "reason {} --profile allen -o out/relations.csv",
    "examples/climbs.md": "annotate examples/mountains/atlas.ttl {} -o out/found.jsonl",
    "peaks/kgweld.toml": f"fuse {MOUNTAINS} --config {{}} -o out",
    "peaks/graph.nt": "reason {} --profile rdfs -o out/closure.nt",
    "zoo.rdf": "query {} ASK{{?s?p?o}}",
    "zoo.jsonld": "query {} ASK{{?s?p?o}}",
    "survey.xml": "align {} -o out/clusters.csv",
    "survey.jsonl": "align {} -o out/clusters.csv",
    "survey.xlsx": "query {} ASK{{?s?p?o}}",
    "survey.parquet": "query {} ASK{{?s?p?o}}",
    "club.graphml": "align {} -o out/clusters.csv",
    "huts.sssom.tsv": "evaluate {} --gold huts.rdf",
    "huts.rdf": "evaluate huts.sssom.tsv --gold {}",
    "seeds.csv": "align a.csv b.csv --seeds {} -o out/clusters.csv",
    "names.rq": "query examples/rivers/atlas.ttl {} --method gpsense",
    "sheet.csv": "decide peaks --from {}",
    "run/decisions.jsonl": "fuse a.csv b.csv -o run",
    "run/run.json": "fuse a.csv b.csv -o run",
    "peaks/run.json": "explain peaks K2",
    "peaks/clusters.csv": "explain peaks K2",
}


@pytest.fixture(scope="module")
def samples(prepared, command, tmp_path_factory):
    folder = shutil.copytree(prepared, tmp_path_factory.mktemp("samples") / "all")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        jobs = f"fuse {MOUNTAINS} -o peaks", "review peaks -o sheet.csv"
        for job in (*jobs, *(f"match {HUTS} -o huts.{suffix}" for suffix in ("rdf", "sssom.tsv"))):
            assert command(*job.split()).exit_code == 0
    zoo = rdflib.Graph().parse(folder / "examples/zoo/zoo.ttl")
    zoo.serialize(folder / "zoo.rdf", "xml")
    zoo.serialize(folder / "zoo.jsonld", "json-ld", auto_compact=True)
    survey = pl.read_csv(folder / "examples/mountains/survey.csv").head(6)
    survey.write_ndjson(folder / "survey.jsonl")
    survey.write_excel(folder / "survey.xlsx")
    survey.write_parquet(folder / "survey.parquet")
    rows = "".join(
        f'<peak id="{row[0]}"><name>{row[1]}</name><n>{row[2]}</n></peak>\n' for row in survey.rows()
    )
    (folder / "survey.xml").write_text(f"<peaks>\n{rows}</peaks>")
    nx.write_graphml(nx.karate_club_graph().subgraph(range(6)), folder / "club.graphml")
    (folder / "seeds.csv").write_text("left_source,left_id,right_source,right_id\na,A1,b,B1\na,A2,b,B2\n")
    (folder / "names.rq").write_text(
        'SELECT DISTINCT ?x { ?x rdfs:label "Elbe" ; a ?kind . ?y ?p ?x } LIMIT 5'
    )
    return folder


def damaged(content, chance):
    parts = re.findall(rb"\w+|\W", content)
    if chance.random() < 0.6:  # Other words in the same syntax get further than the parser.
        words = [place for place, part in enumerate(parts) if part.isalnum() or b"_" in part]
        for place in chance.choices(words, k=chance.choice([1, 1, 3])):
            parts[place] = chance.choice([parts[chance.choice(words)], chance.choice(WORDS)])
        return b"".join(parts)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(parts) + 1)
        end = start + chance.choice([0, 1, 1, 1, 3, 30, len(parts)])
        elsewhere = chance.randrange(len(parts) + 1)
        copied = parts[elsewhere : elsewhere + chance.choice([1, 1, 20])]
        parts[start:end] = chance.choice([[chance.choice(PIECES)], copied, []])
    return b"".join(parts)


@pytest.mark.parametrize("name", JOBS)
def test_a_damaged_file_never_ends_in_a_traceback(samples, command, tmp_path, monkeypatch, name):
    for seed in range(-1, ROUNDS):
        monkeypatch.chdir(shutil.copytree(samples, tmp_path / str(seed)))
        if seed >= 0:
            Path(name).write_bytes(damaged(Path(name).read_bytes(), random.Random(seed)))
        result = command(*JOBS[name].format(name).split())
        assert result.exit_code == 0 or (seed >= 0 and "error" in result.stderr.lower()), result.stderr
        shutil.rmtree(Path.cwd())


@pytest.mark.parametrize(("name", "old"), [("clusters.csv", "atlas/k2"), ("run.json", "min_probability")])
def test_a_run_that_was_edited_is_refused(samples, command, tmp_path, name, old):
    file = shutil.copytree(samples / "peaks", tmp_path / "peaks") / name
    file.write_text(file.read_text().replace(old, old.upper()))
    result = command("explain", file.parent, "K2")
    assert result.exit_code == 1 and name in result.stderr and "was changed" in result.stderr
