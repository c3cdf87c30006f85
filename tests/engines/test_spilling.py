import gc
from pathlib import Path

import narwhals as nw
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kgweld.engines import PART, LocalEngine, union
from kgweld.engines.choosing import opened
from kgweld.engines.held import HeldGraph, piece_of
from kgweld.engines.sizes import bytes_of
from kgweld.engines.spilling import SpillingEngine
from kgweld.errors import UsageError
from kgweld.formats import read_sources

RANDOM = np.random.default_rng(0)
ROWS = pl.DataFrame({"a": RANDOM.integers(0, 90, 300), "b": RANDOM.integers(0, 9, 300)}).with_columns(
    text=pl.when(pl.col("b") > 0).then(pl.format("é{}", "a"))
)


@pytest.fixture
def engine(tmp_path):
    (tmp_path / "scratch").mkdir()
    return SpillingEngine(tmp_path / "scratch", 1 << 30, part_rows=100, small_rows=10)


def stored(engine, frame):
    return engine.materialise(engine.load(frame).select(frame.columns))


@pytest.mark.parametrize("how", ["inner", "left", "semi", "anti", "full"])
@pytest.mark.parametrize("sizes", [(300, 300), (300, 8), (8, 300)])
def test_queries_in_buckets_give_what_polars_gives(engine, how, sizes):
    def query(engine):
        left, right = (stored(engine, frame) for frame in (ROWS.head(sizes[0]), ROWS.tail(sizes[1])))
        joined = left.join(right.select(nw.col(name) for name in "ab"), on="a", how=how)
        both = union([joined.select("a", "text"), left.select("a", "text").unique()])
        return engine.collect(both.group_by("a", "text").agg(nw.len()))

    assert_frame_equal(query(engine), query(LocalEngine()), check_row_order=False)


def test_ids_follow_the_order_of_the_keys(engine):
    rows = ROWS.unique()
    found = engine.collect(engine.assign_ids(stored(engine, rows), ["text", "a", "b"], "id")).sort("id")
    assert found["id"].to_list() == list(range(rows.height))
    assert_frame_equal(found.drop("id"), rows.sort("text", "a", "b"))


def test_parts_are_written_as_files_and_read_again(engine, tmp_path):
    table = engine.ranges(stored(engine, ROWS), ["a"])
    engine.write_parquet(table, str(tmp_path / "rows"), order=["a"])
    engine.write_text(lambda _, rows: rows.write_csv().encode(), [table], str(tmp_path / "text"), ".csv")
    found = engine.collect(engine.read_parquet(str(tmp_path / "rows")))
    assert found["a"].is_sorted()
    assert len(list((tmp_path / "text").iterdir())) == 3
    for frame in (found, pl.read_csv(tmp_path / "text" / "*.csv")):
        assert_frame_equal(frame, ROWS, check_row_order=False)


def test_files_go_with_the_last_reference(engine):
    table = stored(engine, ROWS)
    (folder,) = Path(engine.scratch).iterdir()
    query = table.filter(nw.col("a") > 3)
    del table
    stored(engine, ROWS)
    assert folder.exists()
    del query
    gc.collect()
    stored(engine, ROWS)
    assert not folder.exists()


def test_pieces_are_graphs_that_add_up_to_the_whole(engine):
    graph = read_sources(sorted((Path(__file__).parents[2] / "examples" / "mountains").iterdir()))
    held = HeldGraph.of(graph, engine)
    assert held.collect().statements.equals(graph.statements)
    assert held.collect().keys == graph.keys

    def spelled(_, *rows):
        piece = piece_of(held.sources, held.keys, *rows)
        own = piece.graph
        assert own.records["id"].equals(graph.records["id"].gather(piece.records))
        return [pl.DataFrame({"text": own.terms["text"][own.statements["object"]]})]

    statements = engine.repartition(held.statements, "subject", 3)
    assert engine.collect(statements)[PART].n_unique() == 3
    (found,) = engine.each_part(spelled, held.piece_tables(statements), [{"text": pl.String}])
    assert sorted(engine.collect(found)["text"]) == sorted(graph.terms["text"][graph.statements["object"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("flink", None, None), "no engine"),
        (("local", "yarn", None), "--engine spark"),
        (("spark", None, "4GB"), "local engine"),
        (("local", None, "lots"), "not an amount"),
        (("local", None, "4"), "not an amount"),
        (("local", None, "10MB"), "too low"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(options, message):
    with pytest.raises(UsageError, match=message), opened(*options):
        pass


def test_sizes():
    assert [bytes_of(size) for size in ("4GB", "4g", "1.5 GiB", 10**9)] == [
        4 * 10**9,
        4 << 30,
        3 << 29,
        10**9,
    ]


@pytest.mark.parametrize(
    "column",
    [
        nw.col("b") - nw.col("b").mean(),
        nw.col("b").sum().over("a") + nw.len().over("a", "b"),
        nw.when(nw.col("b") == nw.col("b").max().over("a")).then(nw.len().over("b")),
    ],
)
def test_a_window_sees_all_its_rows(engine, column):
    found, wanted = (e.collect(stored(e, ROWS).with_columns(found=column)) for e in (engine, LocalEngine()))
    assert_frame_equal(found, wanted, check_row_order=False)
