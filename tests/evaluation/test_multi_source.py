import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app
from kgweld.errors import InputError, UsageError
from kgweld.evaluation.classes import score_classes


def test_a_source_with_few_labels_borrows_from_the_source_that_is_like_it():
    """Two large sources part their classes in opposite ways, and the small one goes with the first."""
    random = np.random.default_rng(0)
    sources = np.repeat(["like", "unlike", "small"], [100, 100, 312])
    vectors = random.normal(size=(len(sources), 12))
    is_high = (vectors.sum(1) > 0) ^ (sources == "unlike")
    table = pl.DataFrame({"class": is_high, "source": sources}).cast(pl.String)
    table = table.with_columns(row=pl.int_range(pl.len()), entity=pl.int_range(pl.len()))
    labels, gold = table[:-300], table[-300:]
    coupled = score_classes(vectors, labels, gold)["accuracy"]
    assert coupled > 0.85
    assert score_classes(vectors, labels, gold, coupling=0)["accuracy"] < coupled - 0.08


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    facts = [(f"e{at}", relation, f"{relation}{at % 2}") for at in range(40) for relation in ("is", "has")]
    folder, settings = tmp_path_factory.mktemp("sources") / "model", {"dimensions": 8, "epochs": 10}
    return kgweld.train({"train": pl.DataFrame(facts, orient="row")}, folder, settings=settings).output


def test_the_command_learns_each_sources_own_meaning_of_a_class(model, tmp_path):
    rows = [f"{'north' if at < 20 else 'south'};e{at};{'ab'[(at + at // 20) % 2]}" for at in range(40)]
    (tmp_path / "labels.csv").write_text("\n".join(["Source;Entity;Class", *rows]))
    (tmp_path / "links.tsv").write_text("e0\tis\tis0\n")

    def figures(*options):
        done = CliRunner().invoke(app, ["evaluate", *map(str, [model, "--json", *options])])
        return json.loads(done.stdout)

    labels = "--labels", tmp_path / "labels.csv"
    assert figures(*labels, "--classifier", "multi-source")["sources"] == {"north": 1, "south": 1}
    assert figures(*labels)["accuracy"] < 0.7
    assert figures("--auc", "--gold", tmp_path / "links.tsv")["auc"] > 0.9


def test_it_says_what_it_lacks(model):
    labels = pl.DataFrame({"entity": ["e0", "e1"], "class": ["a", "b"]})
    with pytest.raises(InputError, match="each entity's source"):
        kgweld.evaluate(model, labels=labels, classifier="multi-source")
    with pytest.raises(UsageError, match="logistic, multi-source"):
        kgweld.evaluate(model, labels=labels, classifier="forest")
    many = pl.DataFrame(
        [("e0", "a", f"s{at}") for at in range(201)], ["entity", "class", "source"], orient="row"
    )
    with pytest.raises(InputError, match="201 sources"):
        kgweld.evaluate(model, labels=many, classifier="multi-source")
