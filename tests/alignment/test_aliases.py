"""Graphs drawn from text, which call one thing by several names."""

import polars as pl
import pytest

import kgweld

ONE = [
    ("Dr. Ada Okafor", "Ada Okafor", "Okafor"),
    ("World Health Organization", "WHO"),
    ("Norlund Ltd.", "Norlund"),
    ("solar panels", "Solar Panel", "solar-panel"),
    ("GLUE benchmark", "GLUE"),
    ("Masked Language Model (MLM)", "MLM"),
]
TWO = [
    ("Mr. Ben Castell", "Ms. Ben Castell"),
    ("Mr. Bennet", "Mrs. Bennet"),
    ("Peter William", "Peter Williams"),
    ("Apple Inc.", "apple"),
    ("Robert Hale Jr.", "Robert Hale"),
    ("GPT-2", "GPT-3"),
    ("Cleo Marsh", "Devi Marsh", "Marsh"),
]


def triples(world, names, others=60, more=()):
    """Each name has links of its own, as if from another passage."""
    places = [f"{world.word()} {world.word()}" for _ in range(others)]
    rows = [(name, "mentions", world.random.choice(places)) for name in [*names, *places]]
    rows += [(place, "mentions", name) for name, place in zip(names, places, strict=False)]
    return pl.DataFrame([*rows, *more], ["subject", "predicate", "object"], orient="row")


@pytest.fixture
def drawn(world):
    return triples(world, [name for names in ONE + TWO for name in names])


def test_aliases_are_joined_and_relatives_are_not(drawn, aligned):
    outcome = aligned({"s": drawn})
    groups = outcome.clusters.group_by("entity").agg("id")["id"].to_list()
    assert {frozenset(ids) for ids in groups if len(ids) > 1} == set(map(frozenset, ONE))
    assert outcome.result.precision and outcome.result.recall is None


def test_the_order_of_the_rows_does_not_matter(drawn, aligned):
    assert aligned({"s": drawn}).joined == aligned({"s": drawn.reverse()}).joined


def test_a_link_between_two_names_keeps_them_apart(world, aligned):
    names = [name for names in ONE for name in names]
    outcome = aligned({"s": triples(world, names, more=[("Norlund Ltd.", "owns", "Norlund")])})
    assert not outcome.together("Norlund Ltd.", "Norlund") and outcome.together("GLUE", "GLUE benchmark")


def test_a_curated_graph_keeps_its_like_names(world, aligned):
    assert not aligned(
        {"s": triples(world, ["GLUE benchmark", "GLUE", "Norlund Ltd.", "Norlund"], 400)}
    ).joined


@pytest.mark.parametrize("firms", [[], ["Norlund", "Norlund Ltd.", "Quillon", "Quillon Inc."]])
def test_films_of_like_titles_and_other_years_stay_apart(tmp_path, aligned, firms):
    titles = ["Alien", "Aliens", "Heat", "The Heat", "Jaws", "Up"]
    lines = [
        f':f{n} a :Film ; :name "{title}" ; :year {1980 + n} ; :by :d{n} .' for n, title in enumerate(titles)
    ]
    lines += [f':c{n} a :Firm ; :name "{name}" ; :made :f{n} .' for n, name in enumerate(firms)]
    (tmp_path / "films.ttl").write_text("\n".join(["@prefix : <http://e/> .", *lines]))
    joined = aligned([tmp_path / "films.ttl"]).joined
    assert len(joined) == len(firms) // 2 and not any("/f" in one for pair in joined for one in pair)


def test_the_facts_of_two_aliases_add_up():
    rows = [("Norlund", "makes", "Sails"), ("Norlund Corp.", "makes", "Ropes"), ("Ada", "founded", "Norlund")]
    run = kgweld.fuse({"s": pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")})
    assert run.entities["known_as"].to_list() == ["Ada", "Norlund Corp."]
    assert set(run.facts["status"]) == {"accepted"}


def test_every_name_is_kept_without_a_conflict_and_the_fullest_is_shown(drawn, tmp_path):
    names = pl.concat([drawn["subject"], drawn["object"]]).unique().sort()
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    (folder := tmp_path / "s").mkdir()
    pl.DataFrame({"id": list(ids.values()), "name": names}).write_csv(folder / "nodes.csv")
    edges = drawn.select(source=pl.col("subject").replace(ids), target=pl.col("object").replace(ids))
    edges.write_csv(folder / "edges.csv")
    run = kgweld.fuse([folder])
    assert run.conflicts.filter(kind="real").is_empty()
    shown = run.entities.filter(known_as="World Health Organization")["name"].item()
    assert "WHO" in shown and "World Health Organization" in shown
