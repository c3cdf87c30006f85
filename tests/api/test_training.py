import gzip
import json

import polars as pl
import pytest
import torch
from typer.testing import CliRunner

import kgweld
from kgweld import InputError, UsageError, extras
from kgweld.api.training import open_model
from kgweld.cli.verbs import app
from kgweld.run.learning.resuming import Checkpoints

QUICK = {"settings": {"dimensions": 8, "epochs": 2}, "device": "cpu"}
FACTS = [
    (f"{n:03}", relation, f"{(n + step) % 150:03}")
    for n in range(150)
    for relation, step in (("next", 1), ("skip", 2))
]


def lines(facts, separator="\t"):
    return "".join(separator.join(fact) + "\n" for fact in facts)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for name, facts in {
        "train": FACTS[::2] + FACTS[41::2],
        "valid": FACTS[1:21:2],
        "test": FACTS[21:41:2],
    }.items():
        (tmp_path / "data" / f"{name}.tsv").write_text(lines(facts))
    return tmp_path / "data"


def facts_of(model):
    return set(model.trained.known.rows())


def test_the_command_trains_and_evaluates(folder):
    run = CliRunner().invoke
    trained = run(app, ["train", "data", "-o", "m", "--model", "transe", "--seed", "3", "--set", "epochs=2"])
    assert "Trained transe for 2 epochs on 280 facts about 150 entities" in trained.stdout
    figures = json.loads(run(app, ["evaluate", "m", "--json"]).stdout)
    assert 0 <= figures["hits@1"] <= figures["hits@3"] <= figures["hits@10"] <= 1
    assert figures["hits@1"] < figures["mrr"]
    assert figures["triples"] == 10
    assert (
        json.loads(run(app, ["evaluate", "m", "--gold", "data/train.tsv", "--json"]).stdout)["triples"] == 280
    )


def test_another_test_file_changes_only_the_held_out_facts(folder):
    first = kgweld.train(folder, "a", **QUICK).output
    (folder / "test.tsv").write_text(lines([("new", "odd", "001"), ("007", "next", "003")]))
    second = kgweld.train(folder, "b", **QUICK).output
    changed = {f.name for f in first.glob("[!.]*") if f.read_bytes() != (second / f.name).read_bytes()}
    assert changed == {"held-out.json", "model.json"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.txt", lines(FACTS, " ").encode()),
        ("TRAIN.TSV", b"\xef\xbb\xbf" + lines(FACTS).replace("\n", "\r\n").encode()),
        ("train.txt.gz", gzip.compress(lines(FACTS).encode())),
        ("train.csv", lines([("Subject", "Predicate", "Object"), *FACTS], ",").encode()),
        ("train.tsv", lines([("head", "tail", "relation"), *((h, t, r) for h, r, t in FACTS)]).encode()),
    ],
    ids=["spaces", "windows", "compressed", "header", "header-in-another-order"],
)
def test_split_files_are_read_as_people_save_them(name, content, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d" / name).write_bytes(content)
    assert facts_of(kgweld.train("d", **QUICK)) == set(FACTS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.tsv", lines((h, t, r) for h, r, t in FACTS), "second column looks like the tails"),
        ("train.tsv", lines(FACTS) + "a\t\tb\n", "line 301: a cell is empty"),
        ("train.tsv", lines((*fact, "1") for fact in FACTS), "has 4 columns"),
        ("train.txt", lines(FACTS), "both train.tsv and train.txt"),
    ],
    ids=["order", "empty", "columns", "two"],
)
def test_a_doubtful_split_file_is_refused(name, content, message, folder):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        kgweld.train(folder, **QUICK)


def test_a_table_teaches_its_categories_and_gives_its_names():
    table = pl.DataFrame(
        {
            "id": ["1", "2", "3", "4"],
            "name": ["Otter", "Heron", "Stoat", "Crane"],
            "class": ["1", "bird", "1", "bird"],
            "grams": ["9000", "1500", "250", "5000"],
        }
    )
    trained = kgweld.train(table, **QUICK).trained
    assert set(trained.known.rows()) == {
        ("1", "class", '"1"'),
        ("2", "class", '"bird"'),
        ("3", "class", '"1"'),
        ("4", "class", '"bird"'),
    }
    assert {("2", "Heron"), ('"bird"', "bird")} <= set(trained.names.rows())


def test_a_run_teaches_its_fused_links_and_may_hold_the_model(tmp_path):
    (tmp_path / "g.ttl").write_text(
        "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ':a :flowsInto :b ; rdfs:label "Aare" . :flowsInto rdfs:domain :River .\n'
        ':River a rdfs:Class . :b rdfs:label "Rhein"@de, "Rhine"@en .'
    )
    kgweld.fuse(["g.ttl"], "run")
    kgweld.train("run", "run/model", **QUICK)
    trained = open_model("run/model")
    shown = dict(trained.names.reverse().rows())
    assert [tuple(map(shown.get, fact)) for fact in trained.known.rows()] == [("Aare", "flowsInto", "Rhine")]
    assert "http://example.org/a" in trained.names["name"]
    with pytest.raises(UsageError, match="no test split"):
        kgweld.evaluate("run/model")


def test_a_source_with_nothing_to_learn_is_refused():
    with pytest.raises(InputError, match="no links between things"):
        kgweld.train(pl.DataFrame({"id": ["1", "2"], "name": ["Otter", "Heron"]}), "m")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "transx"}, "Use one of: complex"),
        ({"settings": {"epoch": 3}}, "It has: dimensions, epochs"),
        ({"settings": {"epochs": "many"}}, "a whole number"),
        ({"settings": {"rate": "nan"}}, "a number, 0 or more"),
        ({"settings": {"dimensions": 7}}, "even"),
        ({"settings": {"dimensions": 10**10}}, "memory"),
        ({"preset": "paper"}, "no preset"),
        ({"time_limit": 0}, "above 0"),
        ({"device": "tpu"}, "auto, cpu, cuda"),
    ],
)
def test_bad_options_name_the_rule(options, message, folder):
    with pytest.raises(UsageError, match=message):
        kgweld.train(folder, **options)


def test_without_the_extra_the_error_says_what_to_install(folder, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"\[learn\]"):
        kgweld.train(folder)


def test_a_time_limit_leaves_a_usable_model_that_resumes_to_the_end(folder, ticking):
    options = {"settings": {"dimensions": 8, "epochs": 30}, "device": "cpu"}
    cut = kgweld.train(folder, "m", time_limit=60, **options)
    assert "--resume" in cut.summary()
    assert kgweld.evaluate("m")["triples"] == 10
    with pytest.raises(UsageError, match="of complex with seed 0"):
        kgweld.train(folder, "m", resume=True, seed=1)
    assert kgweld.train(folder, "m", resume=True).trained.outcome.epochs == 30 > cut.trained.outcome.epochs
    with pytest.raises(InputError, match="no unfinished training"):
        kgweld.train(folder, "m", resume=True)


def test_checkpoints_of_another_graph_are_not_taken_up(folder, ticking):
    kgweld.train(folder, "m", time_limit=10, **QUICK)
    (folder / "train.tsv").write_text(lines(FACTS[::2]))
    with pytest.raises(UsageError, match="has changed"):
        kgweld.train(folder, "m", resume=True)


def test_an_earlier_model_may_not_have_learned_the_test_split(folder):
    earlier = kgweld.train({"train": folder / "test.tsv"}, **QUICK)
    with pytest.raises(UsageError, match="learned 10 of the test triples"):
        kgweld.train(folder, start=earlier)


def test_names_of_split_files_last_into_a_later_model(folder):
    earlier = kgweld.train(folder, names=pl.DataFrame({"id": ["007"], "name": ["Otter"]}), **QUICK)
    assert kgweld.train(folder, start=earlier, device="cpu").trained.names.rows() == [("007", "Otter")]


def test_a_folder_of_other_files_or_in_use_is_refused(folder, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        kgweld.train(folder, folder, **QUICK)
    with Checkpoints(tmp_path / "m").claimed(), pytest.raises(InputError, match="being trained"):
        kgweld.train(folder, "m", **QUICK)


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "triples.safetensors", "terms.json", "held-out.json"]
)
def test_a_damaged_model_is_named(name, folder):
    file = kgweld.train(folder, "m", **QUICK).output / name
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="missing or was changed"):
        kgweld.evaluate("m")


def test_a_newer_format_is_refused(folder):
    file = kgweld.train(folder, "m", **QUICK).output / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="has format 2"):
        kgweld.evaluate("m")
