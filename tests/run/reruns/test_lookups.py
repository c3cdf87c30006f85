import pandas as pd
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError, UsageError


@pytest.fixture(scope="module")
def run(first_run):
    return kgweld.open_run(first_run)


def answers(run, records):
    sure = run.lookup_many(records).filter(pl.col("probability") > 0.5)
    return dict(sure["record", "name"].rows())


def test_mistyped_records_are_found_and_strangers_are_not(run, people):
    records = [{**person, "name": person["name"][1:], "friends": None} for person in people[380:420]]
    frame = pl.DataFrame(records).drop("friends")
    expected = {place: person["name"] for place, person in enumerate(people[380:400])}
    assert answers(run, frame) == answers(run, pd.DataFrame(frame.to_dicts())) == expected
    assert (
        run.lookup_many(frame).group_by("record").agg(pl.sum("probability"))["probability"].max() <= 1.00001
    )


def test_a_name_alone_is_enough(run, people):
    name = people[3]["name"]
    assert answers(run, [name.upper(), {"known_as": name}, "Nobody At All", "", {}]) == {0: name, 1: name}
    assert run.lookup_many([]).columns == ["record", *run.lookup(name).columns]
    with pytest.raises(InputError, match='Did you mean "street"'):
        run.lookup({"stret": "High Road"})


def test_a_column_of_names_may_have_gaps_but_one_record_is_no_list(run, people):
    name = people[3]["name"]
    for column in pl.Series([None, " ", name]), pd.Series([None, " ", name]):
        assert run.lookup_many(column, limit=1)["record", "name"].rows() == [(2, name)]
    for record in name, {"name": name}:
        with pytest.raises(UsageError, match="use lookup"):
            run.lookup_many(record)


def test_a_run_without_entities_finds_nothing(write, tmp_path):
    axiom = "<http://x/A> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <http://x/B> .\n"
    kgweld.fuse([write("classes.nt", axiom)], tmp_path / "run")
    assert kgweld.open_run(tmp_path / "run").lookup("Ada").is_empty()


def test_namesakes_are_told_apart_by_values_links_and_classes(write, tmp_path):
    places = write(
        "places.ttl",
        """:paris a :City ; rdfs:label "Paris" ; :in :france ; :founded 52 .
        :texan a :City ; rdfs:label "Paris" ; :in :texas ; :founded 1844 .
        :prince a :Person ; rdfs:label "Paris" .
        :france a :Land ; rdfs:label "France" . :texas a :Land ; rdfs:label "Texas" .""",
    )
    kgweld.fuse([places], tmp_path / "run")
    places.unlink()
    run = kgweld.open_run(tmp_path / "run")

    def best(record, **options):
        entity, _, probability, _ = run.lookup(record, **options).row(0)
        return (
            run.clusters.filter(entity=entity)["id"].item().rpartition("/")[2] if probability > 0.6 else None
        )

    assert best("Paris") is None
    assert best("Paris", classes=["Person"]) == "prince"
    assert best({"label": "Paris", "founded": 1844.0}) == "texan"
    assert best({"label": "Paris", "in": "France"}) == "paris"
    with pytest.raises(InputError, match="no such file"):
        run.rerun()


def test_a_run_of_frames_cannot_be_rerun_from_its_folder(tmp_path):
    kgweld.fuse([pl.DataFrame({"name": ["Otter", "Heron"]})], tmp_path / "run")
    with pytest.raises(InputError, match="in memory"):
        kgweld.open_run(tmp_path / "run").rerun()
