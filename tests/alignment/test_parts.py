"""Alignment in parts, on the engine that spills to disk."""

import lzma

import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.alignment.constraints.certain import components as whole_components
from kgweld.alignment.distributed import cutting, overlap, partners, sizing
from kgweld.alignment.distributed.components import components
from kgweld.cli.verbs import app
from kgweld.engines.spilling import SpillingEngine
from kgweld.run.distributed.linking.linking import link_in_parts
from kgweld.sparse import threads

SIZE = 900


class Watched(SpillingEngine):
    """Notes the most rows that any task was given, and that were ever collected."""

    most_given = most_collected = 0

    def each_part(self, task, tables, outputs):
        def watched(part, *frames):
            self.most_given = max(self.most_given, *map(len, frames))
            return task(part, *frames)

        return super().each_part(watched, tables, outputs)

    def collect(self, table):
        rows = super().collect(table)
        self.most_collected = max(self.most_collected, len(rows))
        return rows


@pytest.fixture
def cramped(tmp_path):
    """Every table is on disk, and is worked on in several pieces."""
    (tmp_path / "scratch").mkdir()
    return Watched(tmp_path / "scratch", 2 << 30, part_rows=2500, small_rows=50)


@pytest.fixture
def tables(world):
    firms = world.firms(SIZE)
    return {"a": world.table(firms, range(700), "a"), "b": world.table(firms, range(150, SIZE), "b")}


def test_a_job_that_fits_its_limit_writes_what_a_whole_run_does(tables, tmp_path):
    whole = kgweld.align(tables, tmp_path / "whole.csv")
    limited = kgweld.align(tables, tmp_path / "limited.csv", memory_limit="2GB")
    assert limited.parts == (1,)
    assert (tmp_path / "limited.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert limited.clusters.equals(whole.clusters)
    assert limited.summary().splitlines()[1:-1] == whole.summary().splitlines()[:-1]
    assert "1,450 rows" in limited._repr_html_()
    with pytest.raises(kgweld.UsageError, match="keeps only its clusters"):
        _ = limited.pairs


def test_tables_in_parts_match_as_well_and_in_any_order(tables, aligned):
    found = aligned(tables, parts=4)
    assert found.result.parts[0] == 4
    assert found.precision > 0.99 and found.recall > 0.98
    assert found.clusters.select("source", "id").n_unique() == len(found.clusters) == 1450
    turned = {name: tables[name].reverse() for name in "ba"}
    assert (
        kgweld.align(turned, parts=4).clusters.drop("probability").equals(found.clusters.drop("probability"))
    )


def test_a_limit_makes_as_many_parts_as_it_needs(tables, aligned, monkeypatch):
    monkeypatch.setattr(sizing, "CHARACTER_BYTES", 2000)
    found = aligned(tables, memory_limit=sizing.LEAST_MEMORY)
    assert found.result.parts[0] > 2 and found.recall > 0.98


def test_sources_that_share_nothing_stay_nearly_all_apart(world, aligned):
    firms = world.firms(1400)
    found = aligned({"a": world.table(firms, range(700)), "b": world.table(firms, range(700, 1400))}, parts=4)
    assert found.result.parts[0] == 4 and len(found.joined) < 0.01 * 700


def test_look_alikes_that_the_cut_brings_together_stay_apart(data):
    """Other papers by the same authors are all that these two share."""
    case = data / "align" / "dblp-acm"
    gold = pl.read_csv(lzma.decompress((case / "gold.csv.xz").read_bytes()), infer_schema=False)
    tables = {}
    for half, end in enumerate(["left", "right"]):
        path = case / "sources" / f"{gold[0, f'{end}_source']}.csv"
        table = pl.read_csv(path, encoding="latin1", infer_schema=False)
        tables[end] = table.filter(~pl.col("id").is_in(gold[f"{end}_id"].gather_every(2, half).implode()))
    assert kgweld.align(tables, parts=4).clusters["probability"].is_not_null().mean() < 0.01


def test_duplicates_in_one_source_are_found(world, aligned):
    firms = world.firms(SIZE)
    table = pl.concat([world.table(firms, range(SIZE), "a"), world.table(firms, range(400), "b")])
    found = aligned({"firms": table}, parts=4)
    assert found.result.parts == (4,)
    assert found.precision > 0.99 and found.recall > 0.95


def test_matches_spread_from_seeds_across_the_cut(world, aligned, tmp_path, cramped):
    edges = world.edges(SIZE, 4)
    sources = [world.graph(tmp_path / f"{name}.nt", edges) for name in "ab"]
    ends = {"left": "a", "right": "b"}.items()
    seeds = pl.DataFrame({end: [f"http://{s}.example/e{n}" for n in range(SIZE // 10)] for end, s in ends})
    found = aligned(sources, seeds=seeds, engine=cramped, parts=4)
    assert len(found.result.parts) > 1
    assert found.precision > 0.97 and found.recall > 0.9


def test_a_hub_and_a_common_value_swell_no_task(world, tmp_path, cramped, monkeypatch):
    """The hub has 3,000 edges in each source, and all its neighbours have one value."""
    monkeypatch.setattr(overlap, "GIANT", 200)
    for module in cutting, partners:
        monkeypatch.setattr(module, "NARROW", 1)
    size = 3000
    labels = {node: f"{world.word()} {world.word()}" for node in range(size)}
    sources = [world.graph(tmp_path / f"{n}.nt", [(node, 0, 0) for node in labels], labels, 1) for n in "ab"]
    for source in sources:
        with source.open("a") as file:
            file.writelines(f'<http://{source.stem}.example/e{n}> <x:kind> "same" .\n' for n in labels)
    cramped.part_rows, cramped.small_rows = 1500, 1000

    def linked(*arguments):
        cramped.most_given = 0  # Reading takes its blocks by bytes.
        return link_in_parts(*arguments)

    monkeypatch.setattr("kgweld.run.distributed.linking.clusters.link_in_parts", linked)
    result = kgweld.align(sources, tmp_path / "clusters.csv", engine=cramped, parts=16)
    pairs = result.clusters.group_by("entity", pl.col("id").str.extract(r"(\d+)$")).len().filter(len=2)
    assert len(pairs) > 0.99 * size and "0" in pairs["id"]
    assert cramped.most_given < size


def test_only_samples_are_collected(tables, tmp_path, cramped, monkeypatch):
    monkeypatch.setattr("kgweld.run.distributed.linking.columns.MOST_OF_COLUMN", 20)
    kgweld.align(tables, tmp_path / "clusters.csv", engine=cramped, parts=4)
    assert 0 < cramped.most_collected < 500


def test_what_is_stated_holds_across_parts(world, aligned, tmp_path):
    labels = {node: f"{world.word()} {world.word()}" for node in range(SIZE)}
    a, b = (world.graph(tmp_path / f"{name}.nt", world.edges(SIZE, 1), labels) for name in "ab")
    one, other, owl = "http://a.example/e", "http://b.example/e", "http://www.w3.org/2002/07/owl#"
    with a.open("a") as file:
        file.write(f"<{one}1> <{owl}sameAs> <{other}700> .\n<{one}2> <{owl}differentFrom> <{other}2> .\n")
    found = aligned([a, b], parts=4, seeds=pl.DataFrame({"left": [f"{one}3"], "right": [f"{other}800"]}))
    assert found.together(f"{one}1", f"{other}700") and found.together(f"{one}3", f"{other}800")
    assert not found.together(f"{one}2", f"{other}2")
    assert found.recall > 0.97


def test_the_rules_of_a_config_hold_across_parts(tables, aligned, tmp_path):
    def marked(table, name, marks):
        return table.with_columns(pl.col("id").replace_strict(marks, default=None).alias(name))

    for name, table in tables.items():
        table = marked(table, "tax", {"a200": "T-one", "b200": "T-two"})
        tables[name] = marked(table, "code", {"a5": "K-five", "b850": "K-five"})
    (config := tmp_path / "kgweld.toml").write_text(
        '[[never_merge]]\nkey = ["tax"]\n[[always_merge]]\nkey = ["code"]\n'
    )
    found = aligned(tables, config=config, parts=4)
    assert found.together("a5", "b850") and found.together("a201", "b201")
    assert not found.together("a200", "b200")


def test_components_in_parts_are_those_of_the_whole(world, cramped):
    links = pl.DataFrame(world.edges(400, 1), ["left", "kind", "right"], orient="row").cast(pl.Int32)
    links = links.filter(pl.col("left") != pl.col("right"), pl.col("kind") > 0)
    cramped.part_rows = 100
    found = cramped.collect(components(cramped, cramped.load(links)))
    assert set(found["record"]) == {*links["left"], *links["right"]}
    assert found["group"].to_list() == whole_components(400, links)[found["record"]].tolist()


def test_a_part_keeps_to_its_threads_in_nested_work():
    with threads.at_most(1):
        assert threads.in_parallel(lambda _: threads._most.get(), range(3)) == [1, 1, 1]
    assert threads._most.get() == threads.THREADS


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--parts", "3"], 0, "Aligned in 3 parts"),
        (["--parts", "0"], 2, "from 1 to"),
        (["--memory-limit", "400MB"], 2, "even the smallest part takes"),
        (["--memory-limit", "lots"], 2, "not an amount of memory"),
        (["--master", "local[2]"], 2, "Add --engine spark"),
        (["--parts", "2", "--hide", "name"], 2, "in one process"),
        (["--parts", "2", "--ranks", "ranks.csv"], 2, "in one process"),
        (["--parts", "2", "--method", "enali"], 2, "in one process"),
    ],
)
def test_the_command(tables, tmp_path, monkeypatch, options, status, message):
    monkeypatch.chdir(tmp_path)
    for name, table in tables.items():
        table.write_csv(f"{name}.csv")
    result = CliRunner().invoke(app, ["align", "a.csv", "b.csv", "-o", "out.csv", *options])
    assert (result.exit_code, (tmp_path / "out.csv").is_file()) == (status, not status)
    assert message in result.output
