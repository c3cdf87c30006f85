"""Each embedding method solves a task that was planted for it, and fails it without its mechanism."""

import random
from functools import partial

import polars as pl
import pytest
import torch

import kgweld
from kgweld.errors import InputError, UsageError
from kgweld.learn.aligners.joint import Joint
from kgweld.learn.aligners.rsn4ea import RSN4EA, BiasedWalks
from kgweld.run.config.aligners import ALIGNERS
from kgweld.sparse.arrays import Pairs

NEURAL = [name for name, entry in ALIGNERS.items() if entry.neural]
RELATIONS = ["knows", "owns", "supplies", "follows", "beside"]
QUICK = {"dimensions": 32, "epochs": 6}


class Planted:
    """Two graphs of nodes e0, e1, ..., which share no IRI. Equal numbers mean one thing."""

    def __init__(self, folder):
        self.lines = {folder / "a.nt": [], folder / "b.nt": []}
        self.seeds = None

    def link(self, edges, sides=(0, 1)):
        for side, (path, lines) in enumerate(self.lines.items()):
            space = f"http://{path.stem}.example/"
            lines += [
                f"<{space}e{s}> <{space}{RELATIONS[p]}> <{space}e{o}> ." for s, p, o in edges if side in sides
            ]
        return self

    def tell(self, nodes, values):
        """`values(node, side)` gives a value for each property."""
        for side, (path, lines) in enumerate(self.lines.items()):
            space = f"http://{path.stem}.example/"
            for node in nodes:
                lines += [f'<{space}e{node}> <{space}{p}> "{v}" .' for p, v in values(node, side).items()]
        return self

    def seed(self, nodes):
        ends = {"left": "a", "right": "b"}
        self.seeds = pl.DataFrame(
            {end: [f"http://{s}.example/e{n}" for n in nodes] for end, s in ends.items()}
        )
        return self

    def sources(self):
        for path, lines in self.lines.items():
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return list(self.lines)

    def align(self, method, **settings):
        return kgweld.align(self.sources(), seeds=self.seeds, method=method, settings=settings, ranks=True)

    def hits(self, method, among=None, **settings):
        """Hits@1 of the nodes that are no seeds."""
        best = self.align(method, **QUICK | settings).ranks.filter(source="a").unique("id", keep="first")
        own, found = (best[name].str.extract(r"(\d+)$").cast(int) for name in ("id", "candidate_id"))
        return (own == found).filter(own.is_in(list(among or own))).mean()


@pytest.fixture
def planted(tmp_path):
    return Planted(tmp_path)


def test_mtranse_joins_its_two_spaces_in_each_variant(world, planted):
    planted.link(world.edges(60)).seed(range(36))
    for variant in range(1, 6):
        assert planted.hits("mtranse", variant=variant) > 0.8
    assert planted.hits("mtranse", tie=0) < 0.2


def test_iptranse_joins_its_two_spaces_in_each_way(world, planted):
    planted.link(world.edges(60)).seed(range(36))
    for joining in "translation", "linear":
        assert planted.hits("iptranse", joining=joining, rounds=0) > 0.8


def test_iptranse_gets_further_by_learning_from_its_finds(world, planted):
    planted.link(world.edges(200, 2)).seed(range(40))
    iterated = planted.hits("iptranse", epochs=4, rounds=3, round_epochs=2)
    assert iterated > planted.hits("iptranse", epochs=10, rounds=0) + 0.08


@pytest.mark.parametrize(
    ("method", "without"), [("jape", {"attributes": 0}), ("gcn-align", {"structure": 1})]
)
def test_attributes_tell_apart_what_structure_cannot(world, planted, method, without):
    # Each hub has four leaves, which differ only in the attributes they have. The graphs name these apart.
    hubs, leaves = range(30), range(30, 150)
    planted.link(world.edges(30)).link([(leaf, 4, (leaf - 30) // 4) for leaf in leaves])
    planted.tell(range(150), lambda n, side: {"label": f"{'xy'[side]} {world.word()}"})
    # A slash in a name, as in "price/kg", makes no path of it.
    planted.tell(leaves, lambda n, side: {f"q{side}{n % 4}%2F{k}": world.word() for k in range(2)})
    planted.seed([*hubs, *leaves[:40]])
    assert planted.hits(method, dimensions=128) > 0.8
    assert planted.hits(method, dimensions=128, **without) < 0.5


def test_rsn4ea_needs_its_skipping(world, planted):
    planted.link(world.edges(100)).seed(range(40))
    assert planted.hits("rsn4ea", epochs=4) > 0.8
    assert planted.hits("rsn4ea", epochs=4, skipping=False) < 0.5


def test_walks_lean_away_from_where_they_were_and_into_the_other_graph():
    # A walk comes from 0 to the seed 1. From there 2 is next to 0, 3 is not, and 4 is in the other graph.
    left, right = torch.tensor([[0, 0, 1], [1, 0, 2], [0, 0, 2], [1, 0, 3]]), torch.tensor([[1, 0, 4]])
    joint = Joint([], [left.numpy(), right.numpy()], 5, 1, Pairs.none())

    def shares(**biases):
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            walks = BiasedWalks(joint, RSN4EA(hops=2, **biases)).starting_with(left[[0] * 4000])[0]
        return (walks[:, 2].bincount() / 4000).tolist()

    assert shares(depth=0.5, crossing=0.5) == pytest.approx([0.25, 0, 0.25, 0.25, 0.25], abs=0.03)
    assert min(shares(crossing=0.5)[3:]) > 0.4
    assert shares(depth=0.5)[4] > 0.55


def test_relation_context_leaves_out_relations_that_the_other_graph_does_not_echo(world, planted):
    planted.link(world.edges(100)).seed(range(50))
    for side in range(2):
        planted.link([(s, 4, o) for s, _, o in world.edges(100, 8)], [side])
    assert planted.hits("relation-context", epochs=3, least_echo=1) > 0.8
    assert planted.hits("relation-context", epochs=3, least_echo=0) < 0.5


def test_attre_reads_through_typos_and_carries_that_to_nodes_without_values(world, planted):
    named, names = range(70), [f"{world.word()} {world.word()}" for _ in range(70)]
    planted.link(world.edges(100)).tell(named, lambda n, side: {"label": world.typo(names[n])})
    hits = partial(planted.hits, "attre", dimensions=128)
    assert hits(range(70, 100), epochs=30) > 0.7
    assert hits(range(70, 100), structure=0) < 0.2
    assert hits(named, structure=0, composition="none") < 0.3
    for composition, least in ("ngram", 0.9), ("sum", 0.5), ("lstm", 0.5):
        assert hits(named, structure=0, composition=composition) > least


def test_kdcoe_learns_to_read_descriptions_in_two_languages(world, planted):
    # The words have nothing in common, and only the first half of the nodes have edges that agree.
    words = [(world.word(), world.word()) for _ in range(25)]
    texts = [world.random.sample(words, 6) for _ in range(160)]
    planted.link(world.edges(100)).seed(range(35))
    planted.tell(range(160), lambda n, side: {"comment": " ".join(word[side] for word in texts[n])})
    hits = partial(planted.hits, "kdcoe", range(100, 160))
    assert hits(rounds=1, round_epochs=12) > hits(rounds=0, epochs=18) + 0.1
    assert hits(training="joint") > 0.4
    assert hits(text=0, rounds=0) < 0.2


def test_seea_starts_from_values_and_learns_on_from_its_finds(world, planted):
    names = [f"{world.word()} {world.word()}" for _ in range(40)]
    planted.link(world.edges(200, 2)).tell(range(40), lambda n, side: {"label": names[n]})
    iterated = planted.hits("seea", rounds=3, round_epochs=2, tie=2)
    assert iterated > planted.hits("seea", epochs=12, rounds=0) + 0.05 > 0.5


@pytest.mark.parametrize("method", ["attre", "seea"])
def test_tables_that_share_nothing_stay_apart(world, method):
    firms = world.firms(120)
    sources = {"a": world.table(firms, range(60)), "b": world.table(firms, range(60, 120))}
    clusters = kgweld.align(sources, method=method, settings=QUICK).clusters
    assert clusters["probability"].count() <= 2


@pytest.mark.parametrize("method", NEURAL)
def test_the_smallest_job_runs_and_the_order_of_lines_is_nothing_to_it(planted, method):
    planted.link([(0, 0, 1), (1, 1, 2)]).seed([0])
    planted.tell(range(2), lambda n, side: {"comment": f"a few words on thing {'xy'[n] * 3}"})
    first = planted.align(method, epochs=1, dimensions=8)
    for lines in planted.lines.values():
        random.Random(0).shuffle(lines)
    assert len(first.clusters) == 6
    assert planted.align(method, epochs=1, dimensions=8).ranks.equals(first.ranks)


def test_a_run_is_fused_by_embeddings(world, planted, tmp_path):
    planted.link(world.edges(40)).seed(range(15))
    run = kgweld.fuse(planted.sources(), tmp_path / "out", seeds=planted.seeds, method="gcn-align")
    numbers = run.clusters.group_by("entity").agg(pl.col("id").str.extract(r"(\d+)$"))["id"]
    assert numbers.list.n_unique().max() == 1
    assert (numbers.list.len() == 2).sum() > 25


def test_seea_finds_nothing_where_no_value_is_shared():
    sources = {
        name: pl.DataFrame({"id": [1, 2], "name": list(words)})
        for name, words in [("a", ["Oslo", "Rome"]), ("b", ["Lima", "Bern"])]
    }
    assert kgweld.align(sources, method="seea").clusters["entity"].n_unique() == 4


def test_what_a_method_lacks_is_told_before_it_starts(world, planted):
    planted.link(world.edges(10))
    for method, lack in [("mtranse", "known pairs"), ("attre", "literal values"), ("seea", "literal values")]:
        with pytest.raises(InputError, match=lack):
            planted.align(method)
    with pytest.raises(InputError, match="descriptions"):
        planted.seed(range(3)).align("kdcoe")
    with pytest.raises(UsageError, match="from 1 to 5"):
        planted.align("mtranse", variant=6)
