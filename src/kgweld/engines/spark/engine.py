"""Spark, with every large table kept as Parquet in a scratch folder.

That is the checkpoint of each round: plans stay short, and an executor that dies takes no table with it.
"""

import pickle
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Literal

import narwhals as nw
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from kgweld.engines.engine import Table
from kgweld.engines.parted import BLOCKS, PART, SMALL_BYTES, BatchTask, Maker, PartEngine, Task
from kgweld.engines.plans import Plan, Step, Stored, as_plan, as_table, union
from kgweld.engines.spark import tasks
from kgweld.engines.spark.arrow import TABLE, Bundle, from_arrow, spark_schema, to_arrow
from kgweld.engines.spark.failures import reported
from kgweld.engines.spark.hadoop import HadoopStorage
from kgweld.engines.storage import part_file

# In a plan's memo: its frame in Spark, how to open its files, and how to read them without a job.
_FRAME, _OPEN, _SCAN = "frame", "open", "scan"
# What a row of integers takes in a file or a shuffle, and in the JVM's table for a broadcast join.
_PACKED_ROW_BYTES, _BROADCAST_ROW_BYTES = 16, 100
_LEAST_SPLIT_BYTES = 8 << 20
# A file by which a task tells that it sees the same folder as the driver.
SIGN = "README"
_KEEPS_ROWS = ("select", "with_columns", "rename", "drop")


class SparkEngine(PartEngine):
    """`session` is the engine's own, so its settings touch nobody else's queries."""

    name = "spark"
    storage: HadoopStorage

    def __init__(self, session: Any, scratch: str, **sizes: int) -> None:
        super().__init__(HadoopStorage(session), scratch, **sizes)
        self.session = session
        self.join_rows *= self.slots
        self._size_shuffles(0)

    def materialise(self, table: Table) -> Table:
        """A stored table under other names, or with a further column, is not worth a job."""
        plan = as_plan(table)
        while isinstance(step := plan.origin, Step) and step.is_by_row and step.name in _KEEPS_ROWS:
            plan = step.inputs[0]
        return table if isinstance(step, Stored) else super().materialise(table)

    def read_parquet(self, path: str) -> Table:
        with reported():
            frame = self.session.read.parquet(self._exact(path))
            plan = self._stored(
                path, pl.DataFrame(frame.limit(0).toArrow()).schema, frame.count(), is_ours=False
            )
        plan.memo[_FRAME] = frame
        return as_table(plan)

    def read_remote(self, paths: Sequence[str], unit: Literal["lines", "rows", "file"]) -> Table:
        """Spark would read all Parquet files by the columns of one, so each kind is read apart."""
        kinds: dict[tuple[Any, ...], dict[int, str]] = {}
        for number, path in enumerate(paths):
            types = self.storage.parquet_types(path) if unit == "rows" else {}
            kinds.setdefault(tuple(types.items()), {})[number] = path
        return union([self._blocks(own, unit, pl.Schema(types)) for types, own in kinds.items()])

    def _blocks(self, paths: dict[int, str], unit: str, types: pl.Schema) -> Table:
        reader, exact = self.session.read, [self._exact(path) for path in paths.values()]
        numbers = pl.DataFrame({" file": paths.keys(), " path": map(self.storage.address, paths.values())})
        with reported():
            if unit == "rows":
                frame, columns = reader.parquet(*exact), list(map(_quoted, types))
            elif unit == "lines":
                frame, columns = reader.text(exact, lineSep="\n"), ["CAST(value AS BINARY) AS value"]
            else:
                frame, columns = reader.format("binaryFile").load(exact), ["content"]
            places = "_metadata.file_path AS ` path`", "_metadata.file_block_start AS ` start`"
            # Unlike a shuffle, a broadcast keeps the order of the lines.
            frame = frame.selectExpr(*places, *columns).join(
                sql.broadcast(self._frame(Plan.of(numbers))), " path", "left"
            )
            frame = frame.select(" file", *map(_quoted, frame.columns[1:-1]))
        return self._run(tasks.as_blocks(unit, types), _by_place(frame), [BLOCKS])[0]

    def write_parquet(self, table: Table, folder: str, order: Sequence[str] = ()) -> None:
        plan = as_plan(table.with_columns(nw.col(PART).cast(nw.Int32)))
        rows = self._by_part(self._frame(plan), plan.rows, *map(_quoted, order))
        self._write_files(rows.write.format("parquet").option("compression", "zstd"), folder, ".parquet")

    def _write_text(self, task: Callable[..., bytes], plans: list[Plan], folder: str, suffix: str) -> None:
        lines = Bundle([tasks.LINES])
        failures, sign = self._failures(), f"{folder}/{SIGN}"
        self.storage.write(sign, b"")
        rows = self._mapped(*self._on_parts(tasks.in_pieces(task), plans), lines, failures, sign)
        rows = _own(rows, lines, 0).sortWithinPartitions(PART, "piece").drop("piece")
        self._write_files(rows.write.format("text"), folder, suffix)
        self.storage.remove(sign)
        _raise_first(failures)

    def _write_files(self, writer: Any, folder: str, suffix: str) -> None:
        """Spark names its files as it likes, so each part's is renamed."""
        draft = f"{folder}/draft"
        with reported():
            writer.partitionBy(PART).save(self.storage.qualified(draft))
        for path in self.storage.files(draft):
            if found := re.search(rf"/{PART}=(\d+)/part-[^/]*$", path):
                self.storage.move(path, part_file(folder, int(found[1]), suffix))
        self.storage.remove(draft)

    def _store(self, plan: Plan) -> Table:
        bundle = Bundle([plan.types])
        self._size_shuffles(plan.rows)
        return self._kept(_shared(self._frame(plan), bundle, 0).drop(TABLE), bundle)[0]

    def _fetch(self, plan: Plan) -> pl.DataFrame:
        if _SCAN in plan.memo:
            frame: pl.DataFrame = plan.memo[_SCAN]()
            return frame
        with reported():
            return from_arrow(self._frame(plan).toArrow(), plan.types)

    def _each_part(self, task: Task, plans: list[Plan], outputs: list[pl.Schema]) -> list[Table]:
        return self._run(*self._on_parts(task, plans), outputs)

    def _each_batch(self, task: BatchTask, plan: Plan, output: pl.Schema) -> Table:
        if (rows := self._if_small(plan)) is not None:
            return self.load(task(rows) if rows.height else output.to_frame())
        return self._run(tasks.on_batches(task, plan.types), _by_place(self._frame(plan)), [output])[0]

    def _each_task(self, task: Maker, count: int, outputs: list[pl.Schema]) -> list[Table]:
        return self._run(tasks.on_numbers(task), self.session.range(count, numPartitions=count or 1), outputs)

    def _on_parts(self, task: Task, plans: list[Plan]) -> tuple[tasks.Work, DataFrame]:
        self._size_shuffles(sum(plan.rows for plan in plans))
        bundle = Bundle([as_plan(as_table(plan).drop(PART)).types for plan in plans])
        each = (_shared(self._frame(plan), bundle, n, PART) for n, plan in enumerate(plans))
        rows = self._by_part(reduce(DataFrame.union, each), sum(plan.rows for plan in plans))
        return tasks.on_parts(task, bundle), rows

    def _size_shuffles(self, rows: int) -> None:
        """Spark gathers the partitions that turn out small, and splits those that a common key swells."""
        part = self.part_rows * _PACKED_ROW_BYTES
        for name, size in {
            "shuffle.partitions": 2 * max(self.slots, self.parts_for(rows)),
            "adaptive.advisoryPartitionSizeInBytes": part,
            "adaptive.skewJoin.skewedPartitionThresholdInBytes": part,
            "files.maxPartitionBytes": max(part, _LEAST_SPLIT_BYTES),
            "autoBroadcastJoinThreshold": self.small_rows * _BROADCAST_ROW_BYTES,
        }.items():
            self.session.conf.set(f"spark.sql.{name}", str(size))

    def _by_part(self, frame: DataFrame, rows: int, *order: Any) -> DataFrame:
        """Parts are dealt to the tasks in turn. A hash would give two to one task while another has none."""
        count = self.slots * -(-self.parts_for(rows) // self.slots)
        return frame.repartitionById(count, PART).sortWithinPartitions(PART, *order)

    def _run(self, work: tasks.Work, frame: DataFrame, outputs: list[pl.Schema]) -> list[Table]:
        bundle, failures = Bundle(outputs), self._failures()
        rows = self._mapped(work, frame, bundle, failures, f"{self.scratch}/{SIGN}")
        tables = self._kept(rows if outputs[1:] else rows.drop(TABLE), bundle)
        _raise_first(failures)
        return tables

    def _failures(self) -> Any:
        return self.session.sparkContext.accumulator(None, tasks.FirstFailure())

    def _mapped(
        self, work: tasks.Work, frame: DataFrame, outputs: Bundle, failures: Any, sign: str
    ) -> DataFrame:
        guarded = tasks.guarded(work, outputs, failures, self.storage.local(sign))
        return frame.mapInArrow(guarded, spark_schema(outputs.types))

    def _kept(self, rows: DataFrame, bundle: Bundle) -> list[Table]:
        folder, is_several = self._new_folder(), len(bundle.tables) > 1
        with reported():
            (rows.write.partitionBy(TABLE) if is_several else rows.write).parquet(
                self.storage.qualified(folder)
            )
            return [
                self._opened(f"{folder}/{TABLE}={number}" if is_several else folder, bundle, number)
                for number in range(len(bundle.tables))
            ]

    def _opened(self, folder: str, bundle: Bundle, number: int) -> Table:
        """A table that was just written. If it is small, it comes to the driver and its files go."""
        types, names = bundle.tables[number], bundle.names[number]
        found = self.storage.files(folder) if self.storage.exists(folder) else {}
        files = {path: size for path, size in found.items() if path.endswith(".parquet")}
        if not files:
            return self.load(types.to_frame())
        reader = self.session.read.schema(
            spark_schema(pl.Schema({name: bundle.types[name] for name in names}))
        )
        memo: dict[str, Any] = {_OPEN: lambda: reader.parquet(self._exact(folder)).toDF(*types.names())}
        if self.storage.local(folder):
            # Reading the footers, or a few rows, costs far less than a job.
            scan = pl.scan_parquet(list(files), glob=False)
            rows, memo[_SCAN] = (
                scan.select(pl.len()).collect().item(),
                lambda: bundle.own(scan.collect(), number),
            )
        else:
            rows = memo[_OPEN]().count()
        plan = self._stored(folder, types, rows)
        plan.memo.update(memo)
        is_small = rows <= self.small_rows and sum(files.values()) <= SMALL_BYTES
        return self.load(self._fetch(plan)) if is_small else as_table(plan)

    def _frame(self, plan: Plan) -> DataFrame:
        if _FRAME not in plan.memo:
            if isinstance(plan.origin, Stored):
                frame = plan.memo[_OPEN]()
            elif isinstance(plan.origin, pl.DataFrame):
                frame = self.session.createDataFrame(to_arrow(plan.origin), spark_schema(plan.types))
            elif (rows := self._if_small(plan)) is not None:
                frame = self._frame(Plan.of(rows))
            else:
                frame = self._applied(plan.origin)
            plan.memo[_FRAME] = frame
        found: DataFrame = plan.memo[_FRAME]
        return found

    def _applied(self, step: Step) -> DataFrame:
        frames = [self._frame(each) for each in step.inputs]
        if step.name == "distinct":
            # Narwhals' way is a window, which sends every copy of a row to one task.
            return frames[0].distinct()
        native: DataFrame = step.call(*map(nw.from_native, frames)).to_native()
        return native

    def _exact(self, path: str) -> str:
        """Spark reads a path as a pattern."""
        return re.sub(r"([\\*?\[\]{}])", r"\\\1", self.storage.qualified(path))


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _by_place(frame: DataFrame) -> DataFrame:
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def _shared(frame: DataFrame, bundle: Bundle, number: int, *more: str) -> DataFrame:
    """One table in the columns of a bundle. As text it is one call to the JVM, and not hundreds."""
    quoted = map(_quoted, bundle.tables[number].names())
    own = {TABLE: str(number), **dict(zip(bundle.names[number], quoted, strict=True))}
    fields = spark_schema(bundle.types).fields
    casts = [f"CAST({own.get(f.name, 'NULL')} AS {f.dataType.simpleString()}) AS `{f.name}`" for f in fields]
    return frame.selectExpr(*casts, *more)


def _own(rows: DataFrame, bundle: Bundle, number: int) -> DataFrame:
    return rows.select(bundle.names[number]).toDF(*bundle.tables[number].names())


def _raise_first(failures: Any) -> None:
    if failures.value is not None:
        raise pickle.loads(failures.value[1])
