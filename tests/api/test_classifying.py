from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import kgweld
from kgweld.api.classifying import evaluate_classes
from kgweld.errors import InputError

IDS = [f"e{number:02}" for number in range(60)]
ROWS = [(entity, f"c{number % 3}") for number, entity in enumerate(IDS)]


def planted(signal):
    """A model whose vectors show an entity's class so clearly."""
    vectors = np.random.default_rng(0).normal(size=(60, 30)) + signal * np.eye(30)[np.arange(60) % 3]
    return SimpleNamespace(
        data=SimpleNamespace(entities=pl.Series("id", IDS)),
        names=pl.DataFrame({"id": IDS[:3], "name": ["Zoë", "Twin", "Twin"]}),
        predictor=SimpleNamespace(embeddings=lambda: vectors.astype(np.float32)),
    )


def frame(rows):
    return pl.DataFrame(rows, ["entity", "class"], orient="row")


def test_classes_are_told_from_a_trained_models_embeddings():
    facts = [(entity, relation, f"{relation} {own}") for entity, own in ROWS for relation in ("is", "has")]
    model = kgweld.train(
        {"train": pl.DataFrame(facts, orient="row")}, settings={"dimensions": 8, "epochs": 20}
    )
    found = kgweld.evaluate(model, frame(ROWS[30:]), labels=frame(ROWS[:30]))
    assert (found.kind, found["accuracy"], found["majority"], found["entities"]) == ("classes", 1, 0.3333, 30)


def test_cross_validation_finds_a_signal_and_none_in_noise():
    assert evaluate_classes(planted(20), frame(ROWS), None)["accuracy"] > 0.95
    assert evaluate_classes(planted(0), frame(ROWS), None)["accuracy"] < 0.5


def test_the_golds_entities_are_never_learned_from():
    found = evaluate_classes(planted(0), frame(ROWS), frame(ROWS[30:]))
    assert found.figures == evaluate_classes(planted(0), frame(ROWS[29::-1]), frame(ROWS[30:])).figures
    assert "Left out 30 of the labels" in found.summary()


def test_unknown_entities_and_classes_count_as_wrong_and_f1_is_scikit_learns():
    gold = [*ROWS[31:], ("e30", "rare"), ("stranger", "c1")]
    found = evaluate_classes(planted(2), frame(ROWS[:30]), frame(gold))
    guesses = dict(gold) | dict(found.errors.select("entity", pl.col("predicted").fill_null("none")).rows())
    expected = f1_score(
        [own for _, own in gold], list(guesses.values()), labels=["c0", "c1", "c2", "rare"], average="macro"
    )
    assert found["macro_f1"] == round(expected, 4)
    assert found.errors.filter(error="unseen")["entity"].to_list() == ["stranger"]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{0},{1}"),
        ("twin,group\n", "{0}, {1}"),
        ("Class,Entity\n", "{1},{0}"),
        ("id\tlabel\tclass\n", "{0}\tsome text\t{1}"),
    ],
)
def test_a_file_is_read_as_people_write_it(tmp_path, header, line):
    rows = [("zoe", "c0"), *ROWS[1:12], ROWS[0]]
    (tmp_path / "labels.csv").write_text(header + "\n".join(line.format(*row) for row in rows))
    found = evaluate_classes(planted(20), tmp_path / "labels.csv", frame(ROWS[30:]))
    assert (found["labelled"], len(found.lines)) == (12, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("e03,a\ne04,b\ne03,b\n", 'line 3: "e03" has another class'),
        ("e03,a\ne04,\ne05,b\n", "line 2: a cell is empty"),
        ("e03,a\nTwin,b\n", 'line 2: "Twin" names 2 entities'),
        ("entity,class\nx03,a\nx04,b\n", 'line 2: "x03" is not among the entities'),
        ("e03,a\ne04,a\n", "fewer than two classes"),
        ("e03,a,b\ne04,a,c\n", "not clear which columns"),
        ("entity,class\n", "holds no entity"),
    ],
)
def test_bad_labels_get_a_clear_error(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        evaluate_classes(planted(1), tmp_path / "labels.csv", None)
