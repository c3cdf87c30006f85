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
