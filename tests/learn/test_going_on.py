"""`resume`, `start`, `members` and `time_limit` together."""

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError, UsageError
from kgweld.learn.splitting import split

SMALL = {"dimensions": 16, "epochs": 3}
NO_TIME = 1e-6


def same_weights(first, second):
    np.testing.assert_equal(first.trained.predictor.state(), second.trained.predictor.state())


@pytest.fixture(scope="module")
def model(towns):
    return kgweld.train({"train": towns}, settings=SMALL, device="cpu")


def test_resuming_remembers_the_start_even_where_it_was_replaced(towns, tmp_path):
    grown = {"train": pl.concat([towns, towns.with_columns(pl.col("head") + "b").head(100)])}
    first = kgweld.train({"train": towns}, tmp_path, settings=SMALL, device="cpu")
    whole = kgweld.train(grown, start=first, device="cpu")
    assert whole.trained.valid.height >= first.trained.valid.height
    assert (
        "--resume"
        in kgweld.train(grown, tmp_path, start=tmp_path, time_limit=NO_TIME, device="cpu").summary()
    )
    same_weights(kgweld.train(grown, tmp_path, resume=True, device="cpu"), whole)


def test_an_ensemble_s_members_top_up_as_briefly_as_they_would_alone(towns):
    data = {"train": towns}
    long = kgweld.train(data, settings=SMALL | {"epochs": 7}, device="cpu")
    blend = kgweld.train(data, members=[long], device="cpu")
    for settings, epochs in ({}, 5), ({"epochs": 6}, 6):
        grown = kgweld.train(data, start=blend, settings=settings, device="cpu")
        assert [member.settings.epochs for member in grown.trained.predictor.members] == [epochs]


def test_resuming_blends_the_members_that_were_given(model, towns, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("kgweld.learn.models.ensemble.blend", lambda *_: 1 / 0)
        kgweld.train({"train": towns}, tmp_path, members=[model, model], device="cpu")
    resumed = kgweld.train({"train": towns}, tmp_path, resume=True, device="cpu")
    same_weights(resumed, kgweld.train({"train": towns}, members=[model, model], device="cpu"))


def test_a_refused_command_leaves_the_checkpoints(model, towns, tmp_path):
    data = {"train": towns}
    kgweld.train(data, tmp_path, settings=SMALL, time_limit=NO_TIME, device="cpu")
    with pytest.raises(UsageError, match="another shape"):
        kgweld.train(data, tmp_path, start=model, settings={"dimensions": 32})
    with pytest.raises(UsageError, match="other facts"):
        kgweld.train({"train": towns[1:]}, tmp_path, members=[model])
    same_weights(kgweld.train(data, tmp_path, resume=True, device="cpu"), model)


@pytest.mark.parametrize("role", ["valid", "test"])
def test_a_start_that_has_learned_held_out_facts_is_refused(role, model, towns):
    learned = model.trained.data.named(model.trained.data.train)
    with pytest.raises(UsageError, match=f"learned 5 of the {role}"):
        kgweld.train({"train": learned[5:], role: learned[:5]}, start=model)


def test_gold_that_was_trained_on_is_pointed_out(model):
    trained = model.trained
    assert (
        "5 of them are training"
        in kgweld.evaluate(model, trained.data.named(trained.data.train[:5])).lines[-1]
    )
    assert "training facts" not in kgweld.evaluate(model, trained.valid).lines[-1]


def test_splits_in_another_format_are_not_read_as_one_graph(towns, tmp_path):
    for name in ("train", "test"):
        lines = ("<x:{}> <x:{}> <x:{}> .\n".format(*row) for row in getattr(split(towns), name).rows())
        (tmp_path / f"{name}.nt").write_text("".join(lines))
    with pytest.raises(InputError, match="looks like the test split"):
        kgweld.train(tmp_path)
