import random

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.alignment import align_records
from kgweld.alignment.records import content
from kgweld.formats import read_sources
from kgweld.values import type_values

OWL = "http://www.w3.org/2002/07/owl#"


def seeds(nodes):
    return pl.DataFrame(
        {end: [f"http://{s}.example/e{n}" for n in nodes] for end, s in (("left", "a"), ("right", "b"))}
    )


def test_matches_grow_from_seeds_along_inverted_edges(world, aligned, tmp_path):
    edges = world.edges(400)
    inverted = [(o, p, s) for s, p, o in edges]
    sources = [world.graph(tmp_path / "a.nt", edges), world.graph(tmp_path / "b.nt", inverted)]
    outcome = aligned(sources, seeds=seeds(range(40)))
    assert outcome.precision > 0.98
    assert outcome.recall > 0.95


def test_of_too_many_paths_each_source_keeps_the_most_varied(world, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MOST_PATHS", 2)
    flags = " ".join(f'<x:/flag{number}> "true" ;' for number in range(30))
    for name in "ab":
        lines = (f'<x:{name}{n}> <x:/{name}> [ {flags} <x:/street> "{world.word()}" ] .' for n in range(9))
        (tmp_path / f"{name}.ttl").write_text("\n".join(lines))
    graph = read_sources([tmp_path / "a.ttl", tmp_path / "b.ttl"])
    paths = {name for name in content.gather_content(graph, type_values(graph), ()).names if "/" in name}
    assert len(paths) == 4
    assert paths > {"a/street", "b/street"}


def test_bare_graphs_without_seeds_are_not_guessed_at(world, aligned, tmp_path):
    edges = world.edges(100)
    assert not aligned([world.graph(tmp_path / name, edges) for name in ("a.nt", "b.nt")]).joined


def test_words_of_another_language_are_learned(world, aligned, tmp_path):
    """Half the nodes have no edges, and names that share no letter with their partners'."""
    words = [world.word() for _ in range(60)]
    script = {word: chr(0x4E00 + 7 * number) + chr(0x6000 + number) for number, word in enumerate(words)}
    names = [world.random.sample(words, 3) for _ in range(1000)]
    left = {node: " ".join(name) for node, name in enumerate(names)}
    right = {
        node: left[node] if node < 60 else "".join(map(script.get, name)) for node, name in enumerate(names)
    }
    edges = world.edges(500)
    outcome = aligned(
        [world.graph(tmp_path / "a.nt", edges, left), world.graph(tmp_path / "b.nt", edges, right)]
    )
    assert outcome.precision > 0.95
    assert outcome.recall > 0.9


def test_graphs_that_share_nothing_stay_apart(world, aligned, tmp_path):
    words = [world.word() for _ in range(300)]
    labels = [{node: " ".join(world.random.sample(words, 3)) for node in range(500)} for _ in "ab"]
    sources = [
        world.graph(tmp_path / f"{name}.nt", world.edges(500), own)
        for name, own in zip("ab", labels, strict=True)
    ]
    assert len(aligned(sources).joined) <= 2


def test_a_table_is_matched_with_a_graph_whose_literals_sit_behind_blank_nodes(world, aligned, tmp_path):
    firms = world.firms(80)
    graph = tmp_path / "g.ttl"
    statements = (
        f':e{n} :at [ :street "{f["street"]}" ; :in [ :town "{f["town"]}" ] ] .' for n, f in enumerate(firms)
    )
    graph.write_text(
        "@prefix : <http://g.example/> .\n"
        + "\n".join(f"{s} :e{n} :since {firms[n]['founded']} ." for n, s in enumerate(statements))
    )
    outcome = aligned({"g": graph, "t": world.table(firms, range(80)).drop("name")})
    assert sum(outcome.together(f"http://g.example/e{n}", f"r{n}") for n in range(80)) >= 78


def test_an_iri_that_reads_as_a_name_is_evidence(world, aligned, tmp_path):
    firms = world.firms(30)
    iris = [f"http://g.example/{firm['name'].replace(' ', '_')}" for firm in firms]
    graph = tmp_path / "g.nt"
    graph.write_text("".join(f"<{iri}> <http://g.example/owns> <{iris[0]}> .\n" for iri in iris))
    outcome = aligned({"g": graph, "t": world.table(firms, range(30), typos=0).select("id", "name")})
    assert all(outcome.together(iri, f"r{n}") for n, iri in enumerate(iris))


@pytest.fixture
def stated(world, tmp_path):
    """Two graphs with equal labels, and one more statement in the first."""

    def sources(*statements):
        labels = {node: f"{world.word()} {world.word()}" for node in range(20)}
        paths = [world.graph(tmp_path / name, [], labels) for name in ("a.nt", "b.nt")]
        with paths[0].open("a") as file:
            file.writelines(f"<http://{s}> <{OWL}{p}> <http://{o}> .\n" for s, p, o in statements)
        return paths

    return sources


def test_same_as_joins_and_different_from_parts(stated, aligned):
    outcome = aligned(
        stated(("a.example/e1", "sameAs", "b.example/e2"), ("a.example/e3", "differentFrom", "b.example/e3"))
    )
    assert outcome.together("http://a.example/e1", "http://b.example/e2")
    assert not outcome.together("http://a.example/e3", "http://b.example/e3")
    assert outcome.together("http://a.example/e4", "http://b.example/e4")


def test_links_that_contradict_a_ban_are_refused(stated):
    sources = stated(("a.example/e1", "differentFrom", "b.example/e1"))
    with pytest.raises(kgweld.InputError, match="stated to be different"):
        kgweld.align(sources, seeds=seeds([1]))


def test_an_encoder_settles_names_that_share_no_text(world, tmp_path):
    left = {node: f"{world.word()} {world.word()}" for node in range(120)}
    right = {node: name if node < 100 else f"{world.word()} {world.word()}" for node, name in left.items()}
    meaning = {name: node for labels in (left, right) for node, name in labels.items()}
    graph = read_sources(
        [world.graph(tmp_path / "a.nt", [], left), world.graph(tmp_path / "b.nt", [], right)]
    )

    def encoder(texts):
        return np.eye(120, dtype=np.float32)[[meaning[text] for text in texts]]

    def entities(**options):
        return align_records(graph, type_values(graph), **options).clusters["entity"].n_unique()

    assert (entities(), entities(encoder=encoder)) == (140, 120)


def test_the_open_neighbours_of_seeds_are_not_paired_where_few_have_partners(world, aligned, tmp_path):
    """A hub has at most one leaf by each relation, and most leaves are in one graph only."""
    sources = []
    for name, start in ("a", 10_000), ("b", 20_000):
        edges = [(hub, 0, (hub + step) % 200) for hub in range(200) for step in (1, 7)]
        for hub in range(200):
            for relation in range(1, 9):
                leaf = 200 + 8 * hub + relation
                if leaf % 15 == 0:
                    edges.append((hub, relation, leaf))
                elif world.random.random() < 0.3:
                    edges.append((hub, relation, start + leaf))
        sources.append(world.graph(tmp_path / f"{name}.nt", edges, kept=1))
    known = [*range(200), *range(210, 1800, 30)]
    outcome = aligned(sources, seeds=seeds(known))
    assert outcome.precision > 0.9


def catalogue(path, names):
    """Devices of one vocabulary, each with a dozen or so blank controls, named from one short list."""
    lines = ["@prefix v: <http://vocabulary.example/> ."]
    for number, name in names.items():
        own = random.Random(number)
        knobs = own.sample(range(60), own.randint(11, 16))
        controls = " , ".join(
            f'[ v:name "{KNOBS[knob]}" ; v:place {place} ; v:most {own.choice([1, 10, 100])} ;'
            f" v:unit v:unit{knob % 7} ]"
            for place, knob in enumerate(knobs)
        )
        lines.append(
            f'<http://{path.stem}.example/{number}> v:name "{name}" ; v:licence v:licence{number % 3} ;'
            f" v:control {controls} ."
        )
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


KNOBS = [
    f"{a} {b}"
    for a in ("Left", "Right", "Upper", "Lower", "Main", "Spare")
    for b in ("gain", "attack", "release", "delay", "depth", "rate", "width", "level", "drive", "tone")
]


@pytest.mark.parametrize("shared", [0, 15])
def test_a_vocabulary_in_common_does_not_make_devices_or_their_parts_one(world, aligned, tmp_path, shared):
    names = [f"{world.word()} {world.word()}" for _ in range(80)]
    ranges = {"a": range(40 + shared), "b": range(40, 80)}
    paths = [catalogue(tmp_path / f"{s}.ttl", {n: names[n] for n in r}) for s, r in ranges.items()]
    clusters = aligned(paths).clusters.filter(pl.len().over("entity") > 1)
    devices = clusters.filter(pl.col("id").str.contains(r"^http://[ab]\."))
    numbers = devices.group_by("entity").agg(pl.col("id").str.extract(r"(\d+)$").cast(int))["id"]
    assert sorted(numbers.to_list()) == [[n, n] for n in range(40, 40 + shared)]
    assert clusters.filter(pl.col("id").str.starts_with("_:")).height <= 2 * 16 * shared
