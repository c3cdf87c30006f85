import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kgweld.engines import PART
from kgweld.errors import InputError

RANDOM = np.random.default_rng(0)
ROWS = pl.DataFrame({"a": RANDOM.integers(0, 900, 600), "b": RANDOM.integers(0, 9, 600)}).with_columns(
    text=pl.when(pl.col("b") > 0).then(pl.format("é{}", "a"))
)


def test_tasks_take_and_give_frames_of_any_type(spark_engine):
    rows = ROWS.with_columns(
        kind=pl.lit("y", pl.Enum(["x", "y"])),
        list=pl.concat_list("a", "b"),
        hash=pl.col("a").hash(),
        data=pl.col("text").cast(pl.Binary),
    )
    parts = spark_engine.repartition(spark_engine.load(rows), "a", 3)
    few = spark_engine.load(pl.DataFrame({PART: [1, 7], "word": ["one", "seven"]}))

    def task(part, own, words):
        return [own, pl.DataFrame({"part": part, "word": words["word"].first(), "process": os.getpid()})]

    outputs = [rows.schema, {"part": pl.Int32, "word": pl.String, "process": pl.Int64}]
    same, seen = map(spark_engine.collect, spark_engine.each_part(task, [parts, few], outputs))
    assert_frame_equal(same.sort("a", "b"), rows.sort("a", "b"))
    assert dict(seen["part", "word"].iter_rows()) == {0: None, 1: "one", 2: None, 7: "seven"}
    assert os.getpid() not in seen["process"]


def test_parquet_is_written_by_parts_and_read_again(spark_engine, remote):
    table = spark_engine.load(ROWS.with_columns((pl.col("a") // 450).alias(PART)))
    spark_engine.write_parquet(table, "viewfs://tests/remote/rows", order=["a"])
    files = sorted((remote / "rows").glob("part-*"))
    assert [file.name for file in files] == ["part-00000.parquet", "part-00001.parquet"]
    assert pl.read_parquet(files)["a"].is_sorted()
    found = spark_engine.collect(spark_engine.read_parquet("viewfs://tests/remote/rows"))
    assert_frame_equal(found, ROWS, check_row_order=False)


def test_bad_input_in_a_task_is_the_same_error_at_home(spark_engine):
    def task(number):
        raise InputError("is bad.", file="a.csv", line=number + 7, remedy="Mend it.")

    with pytest.raises(InputError, match=r"a\.csv, line 7: is bad"):
        spark_engine.each_task(task, 2, [{"a": pl.Int32}])


def test_a_common_key_is_shared_among_tasks(spark_engine, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import spark_usage as usage

    def rows(task):
        row = pl.int_range(task * 5000, (task + 1) * 5000, eager=True)
        hub = pl.DataFrame({"key": row * (row % 10 == 0), "other": row.hash() // 2})
        yield [hub, pl.DataFrame({"key": row.gather_every(10), "name": 1})]

    spark_engine.part_rows = 4000
    types = [dict.fromkeys(["key", name], pl.Int64) for name in ("other", "name")]
    hub, names = spark_engine.each_task(rows, 8, types)
    first = usage.next_stage(spark_engine.session)
    assert spark_engine.count(hub.join(names, on="key")) == 40_000
    stages = usage.stages(spark_engine.session, first)
    # Nine rows in ten have one key.
    assert stages["rows"].sum() >= 40_000
    assert stages["most_rows"].max() < 15_000


def test_an_executor_that_does_not_share_the_scratch_folder_is_an_error(spark_engine):
    """Such an executor finds nothing of what the driver wrote there."""
    spark_engine.storage.remove(spark_engine.scratch)
    with pytest.raises(InputError, match="an executor does not share this folder"):
        spark_engine.each_task(lambda _: [[ROWS]], 1, [ROWS.schema])


def test_remote_parquet_keeps_each_file_s_columns_and_types(spark_engine, remote):
    noon = pl.datetime(2020, 1, 1, 12, time_zone="Europe/Paris")
    first = ROWS.with_columns(noon.alias("a.b"), fine=noon.dt.cast_time_unit("ns"), span=noon - noon)
    frames, paths = [first, ROWS], [f"viewfs://tests/remote/[{n}] .parquet" for n in range(2)]
    for frame, path in zip(frames, paths, strict=True):
        frame.write_parquet(remote / path.rpartition("/")[2])
    blocks = spark_engine.collect(spark_engine.read_remote(paths, "rows")).sort("file")
    for data, frame in zip(blocks["data"], frames, strict=True):
        assert_frame_equal(pl.read_ipc_stream(data), frame)
