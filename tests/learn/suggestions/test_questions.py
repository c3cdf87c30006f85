import itertools

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app
from kgweld.errors import InputError, UsageError
from kgweld.learn.dataset import TRIPLE
from kgweld.learn.suggestions import search

BENDS = {
    "logs": np.log,
    "huge": lambda shares: 1e6 * np.log(shares + 1e-4) - 1e7,
    "tiny": lambda shares: 1e-5 * shares,
    "tied": lambda shares: np.round(shares * 5),
}


def rows(facts):
    return set(facts[TRIPLE].rows())


@pytest.fixture(scope="module")
def suggester(model):
    return kgweld.Suggester(model)


@pytest.mark.parametrize("given", list(itertools.product([False, True], repeat=3)))
def test_any_part_of_a_missing_fact_finds_it_and_no_stated_one(suggester, world, given):
    fact = "person3", "citizen_of", "country3"
    found = suggester.suggest(
        *(term if is_given else None for term, is_given in zip(fact, given, strict=True)), top=40
    )
    assert fact in rows(found)
    assert not rows(found) & rows(world.stated)
    assert found["probability"].is_sorted(descending=True)
    assert found["probability"].is_between(0, 1, "none").all()
    assert not found["reason"].null_count()
    for end, term in itertools.compress(zip(TRIPLE, fact, strict=True), given):
        assert set(found[end]) == {term}


@pytest.mark.parametrize("bend", BENDS)
def test_the_likeliest_facts_are_the_missing_ones_on_any_scale(counter, world, bend):
    found = kgweld.predict(counter(bend=BENDS[bend]), top=world.missing.height).facts
    assert len(rows(found) & rows(world.missing)) >= 0.8 * world.missing.height


def test_a_search_that_cannot_ask_everything_asks_where_the_model_is_sure(model, world, monkeypatch):
    monkeypatch.setattr(search, "affordable", lambda *_: 60)
    found = kgweld.predict(model, top=world.missing.height)
    assert found.searched < 0.2
    assert "open questions" in found.summary()
    assert len(rows(found.facts) & rows(world.missing)) >= 0.8 * world.missing.height


def test_a_long_list_has_no_second_citizenship_and_no_loop(suggester, world):
    found = suggester.suggest(top=3000)
    assert found.height == 3000
    citizens = pl.concat([found[TRIPLE], world.stated]).filter(relation="citizen_of")
    assert not citizens["head"].is_duplicated().any()
    assert not (found["head"] == found["tail"]).any()


def test_the_reason_gives_a_path_of_stated_facts(suggester):
    reason = suggester.suggest("person3", "citizen_of")["reason"][0]
    assert reason.startswith("Because lives_in(person3, town3)")
    assert "citizen_of(X, " in reason


def test_a_rule_that_is_no_better_than_a_guess_is_no_reason(counter):
    facts = [(f"band{n}", "is", "Band") for n in range(120)]
    facts += [(f"band{n}", "plays", f"genre{n % 4}") for n in range(1, 120)]
    model = counter(pl.DataFrame(facts, TRIPLE, orient="row"))
    reasons = kgweld.predict(model, head="band0", relation="plays", top=4).facts["reason"]
    assert not reasons.str.contains("The rule").any()


def test_a_second_answer_is_unlikely_even_when_it_is_asked_for(suggester):
    second = suggester.suggest("person100", "citizen_of", top=1).row(0, named=True)
    assert second["probability"] < 0.05
    assert "person100 has one already" in second["reason"]


def test_a_probability_does_not_depend_on_the_length_of_the_list(suggester):
    short, long = (suggester.suggest("person3", "likes", top=top) for top in (3, 200))
    assert short.equals(long[:3])


def test_what_cannot_be_foreseen_gets_about_its_chance(suggester):
    best = [suggester.suggest(f"person{n}", "likes", top=1)["probability"][0] for n in range(40, 50)]
    assert np.mean(best) < 0.15
    assert suggester.suggest("person3", "citizen_of")["probability"][0] > 0.7


def test_claims_are_told_apart_and_keep_their_order(suggester, world):
    false = world.missing.with_columns(pl.col("tail").shift(1, fill_value="country2"))
    odd = [("nobody", "likes", "dish1"), world.stated.row(0), ("person1", "likes", "person1")]
    asked = pl.concat([world.missing, false, pl.DataFrame(odd, TRIPLE, orient="row")])
    found = suggester.check(asked)
    assert found[TRIPLE].equals(asked)
    chances = found["probability"].to_list()
    assert np.mean(chances[:25]) > 0.7 > 0.4 > np.mean(chances[25:50])
    assert chances[50:52] == [None, 1.0]
    assert chances[52] < 0.1
    assert found["reason"][50] == 'The model has not learned "nobody".'
    assert chances[0] == suggester.suggest(*world.missing.row(0))["probability"][0]


def test_facts_known_to_be_false_are_never_suggested(model, world):
    denied = kgweld.Suggester(model, false=world.missing[:5])
    assert not rows(denied.suggest(top=100)) & rows(world.missing[:5])
    assert denied.suggest(*world.missing.row(0))["probability"].to_list() == [0]


def test_an_entitys_facts_come_from_both_ends(suggester):
    found = suggester.about("country3", 5)
    assert ("person3", "citizen_of", "country3") in rows(found)
    assert suggester.about("nobody").is_empty()


def test_the_other_half_of_a_mutual_link_is_found_though_validation_never_shows_one(counter, world):
    couples = [(f"person{n}", "spouse", f"person{n ^ 1}") for n in range(1, 400)]
    model = counter(pl.concat([world.stated, pl.DataFrame(couples, TRIPLE, orient="row")]))
    assert not model.trained.calibration["knows_linked"]
    right, wrong = (
        kgweld.predict(model, head="person0", relation=relation, tail="person1").facts["probability"][0]
        for relation in ("spouse", "likes")
    )
    assert right > 0.5 > 0.05 > wrong


def test_an_audit_puts_planted_errors_first(suggester, world):
    found = suggester.audit(top=world.errors.height)
    assert len(rows(found) & rows(world.errors)) >= world.errors.height - 1
    assert found["probability"].is_sorted()
    assert "Likelier is citizen_of(" in found["reason"][0]
    assert rows(suggester.audit(head="person25")) == rows(world.stated.filter(head="person25"))
    assert suggester.audit(head="town1", relation="likes").is_empty()


def test_without_validation_the_probabilities_are_called_guesses(counter, world, caplog):
    found = kgweld.predict(counter(world.stated[:150]), head="person3", relation="likes")
    assert "guesses" in caplog.text
    liked = kgweld.predict(counter(world.stated[:150]), relation="likes", top=1000).facts["tail"]
    assert len(liked) and liked.str.starts_with("dish").all()
    assert found.facts["probability"].is_between(0, 1, "none").all()


@pytest.fixture(scope="module")
def named(counter):
    names = {
        "person3": "Zoë Adler",
        "person4": "Sam Lee",
        "person5": "Sam Lee",
        "country3": "=Ruritania",
        "citizen_of": "citizen of",
    }
    return counter(names=pl.DataFrame({"id": names.keys(), "name": names.values()}))


@pytest.mark.parametrize("typed", ["Zoë Adler", " zoe_adler", "person3", "<PERSON3>"])
def test_names_are_taken_as_people_type_them_and_shown_beside_ids(named, typed):
    best = kgweld.predict(named, head=typed, relation="Citizen Of").facts.drop("probability", "reason").row(0)
    assert best == ("Zoë Adler", "citizen of", "=Ruritania", "person3", "citizen_of", "country3")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Sam Lee", "ids: person4, person5"),
        ("Zoe Alder", r"nearest are: Zoë Adler \(person3\)"),
        ("adler", "are: Zoë"),
    ],
)
def test_a_name_that_fits_none_or_several_lists_the_choices(named, typed, message):
    with pytest.raises(InputError, match=message):
        kgweld.predict(named, head=typed)


def test_names_stay_text_in_csv_and_exact_in_parquet(named, model, tmp_path):
    for name in "out.csv", "out.parquet":
        kgweld.predict(named, tmp_path / name, head="person3", relation="citizen_of", top=1)
    assert pl.read_csv(tmp_path / "out.csv")["tail", "tail_id"].row(0) == ("'=Ruritania", "country3")
    assert pl.read_parquet(tmp_path / "out.parquet")["tail"][0] == "=Ruritania"
    assert kgweld.predict(named, facts=tmp_path / "out.csv").facts["tail_id"].to_list() == ["country3"]
    assert kgweld.predict(model, head="person3").text().startswith("head,relation,tail,probability,reason\n")


@pytest.mark.parametrize(
    "options", [{"top": 0}, {"output": "out.json"}, {"facts": "facts.csv", "audit": True}]
)
def test_senseless_options_are_refused(model, options):
    with pytest.raises(UsageError):
        kgweld.predict(model, **options)


def test_embeddings_are_the_same_in_every_format(named, tmp_path):
    for name in "v.parquet", "v.npy", "v.npz":
        kgweld.embeddings(named, tmp_path / name)
    table, packed = pl.read_parquet(tmp_path / "v.parquet"), np.load(tmp_path / "v.npz")
    for vectors in table["vector"].to_numpy(), np.load(tmp_path / "v.npy"), packed["vectors"]:
        np.testing.assert_array_equal(vectors, named.trained.predictor.embeddings())
    for ids in table["id"], packed["ids"], pl.read_csv(tmp_path / "v.ids.csv")["id"]:
        assert list(ids) == named.trained.data.entities.to_list()
    assert table.filter(id="person3")["name"].item() == "Zoë Adler"


def test_the_command_gives_csv_on_stdout_and_all_else_on_stderr(world, tmp_path):
    kgweld.train(
        {"train": world.stated}, tmp_path / "model", model="rules", settings={"samples": 500, "practice": 500}
    )

    def run(*options):
        return CliRunner().invoke(app, ["predict", str(tmp_path / "model"), *map(str, options)])

    answered = run("--head", "person3", "--relation", "citizen_of", "--top", 2)
    assert pl.read_csv(answered.stdout.encode())[TRIPLE].row(0) == ("person3", "citizen_of", "country3")
    assert answered.stderr.startswith("2 facts.")
    assert "Wrote 660 vectors" in run("--embeddings", "-o", tmp_path / "vectors.npz").stdout
    assert [run(*options).exit_code for options in (["--head", "persn3"], ["--embeddings"])] == [1, 2]
