"""What work in parts needs from a back end, beyond what relational logic does."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal, TypeAlias
from weakref import finalize

import narwhals as nw
import polars as pl

from kgweld.engines.engine import Engine, Table
from kgweld.engines.plans import Plan, Stored, as_plan, as_table
from kgweld.engines.storage import Storage

# The column that says which part a row is in: an Int32 from 0.
PART = "part"
# The keys that are sampled for each range.
SAMPLE_PER_RANGE = 64
SAMPLE_ROWS = 300_000
# A table of more bytes is not small, however few its rows.
SMALL_BYTES = 8 << 20

Types: TypeAlias = Mapping[str, Any]
# Takes a part's number and its rows of each table, without PART, and gives a frame for each output.
Task: TypeAlias = Callable[..., Sequence[pl.DataFrame]]
BatchTask: TypeAlias = Callable[[pl.DataFrame], pl.DataFrame]
Maker: TypeAlias = Callable[[int], Iterable[Sequence[pl.DataFrame]]]
# Stretches of files. `block` rises through a file.
BLOCKS = pl.Schema({"file": pl.Int32, "block": pl.Int64, "data": pl.Binary})


class PartEngine(Engine):
    """Holds tables of any size, and runs functions of Polars frames on their parts.

    Tables may hold text, binary, Enum and list columns too. A table's files go when its last reference does.
    A task may run in another process, and twice: it must hold no engine or table, and change nothing.

    memory: the bytes that a task may take. part_rows: the rows of a part, for a task that only sorts or
    joins them. small_rows: a table of no more rows stays in this process. slots: the tasks that run at once.
    """

    name: str

    def __init__(
        self, storage: Storage, scratch: str, *, memory: int, part_rows: int, small_rows: int, slots: int
    ) -> None:
        self.storage, self.scratch = storage, scratch
        self.memory, self.part_rows, self.small_rows, self.slots = memory, part_rows, small_rows, slots
        self.sample_rows = min(part_rows, SAMPLE_ROWS)
        self._numbers = count()
        self._unused: list[str] = []

    def load(self, frame: pl.DataFrame) -> Table:
        return as_table(Plan.of(frame))

    def materialise(self, table: Table) -> Table:
        plan = as_plan(table)
        if isinstance(plan.origin, pl.DataFrame | Stored):
            return table
        rows = self._if_small(plan)
        return self._store(plan) if rows is None else self.load(rows)

    def collect(self, table: Table) -> pl.DataFrame:
        plan = as_plan(self.materialise(table))
        return plan.origin.clone() if isinstance(plan.origin, pl.DataFrame) else self._fetch(plan)

    def count(self, table: Table) -> int:
        return as_plan(self.materialise(table)).rows

    def parts_for(self, rows: int) -> int:
        """How many parts to cut this many rows into."""
        return max(-(-rows // self.part_rows), self.slots if rows > self.small_rows else 1)

    def each_part(self, task: Task, tables: Sequence[Table], outputs: Sequence[Types]) -> list[Table]:
        """Run a task on each PART that any of the tables has. Its rows come in no order."""
        schemas = [pl.Schema(types) for types in outputs]

        def typed(part: int, *frames: pl.DataFrame) -> list[pl.DataFrame]:
            return [fitted(*pair) for pair in zip(task(part, *frames), schemas, strict=True)]

        return self._each_part(typed, [_with_parts(table) for table in tables], schemas)

    def each_batch(self, task: BatchTask, table: Table, output: Types) -> Table:
        """Run a task on all the rows, in whatever batches they lie in. Nothing is shuffled."""
        schema = pl.Schema(output)
        return self._each_batch(lambda rows: fitted(task(rows), schema), as_plan(table), schema)

    def each_task(self, task: Maker, count: int, outputs: Sequence[Types]) -> list[Table]:
        """Run `count` tasks that read nothing of the engine's. Each takes its number, and yields rows."""
        schemas = [pl.Schema(types) for types in outputs]

        def typed(number: int) -> Iterator[list[pl.DataFrame]]:
            for frames in task(number):
                yield [fitted(*pair) for pair in zip(frames, schemas, strict=True)]

        return self._each_task(typed, count, schemas)

    def read_remote(self, paths: Sequence[str], unit: Literal["lines", "rows", "file"]) -> Table:
        """Files that are not `storage.local`, as BLOCKS: of lines, of Parquet rows in Arrow, or whole."""
        raise NotImplementedError

    def repartition(self, table: Table, key: str, parts: int) -> Table:
        """Add PART, so that rows that agree in an integer column are in one part, in any table."""
        # Ids often come in strides, which a plain remainder would gather in a few parts.
        mixed = nw.col(key).cast(nw.Int64).abs() % 2_147_483_647 * 48_271 % 2_147_483_647 // 16
        return table.with_columns((mixed % parts).cast(nw.Int32).alias(PART))

    def ranges(self, table: Table, by: Sequence[str]) -> Table:
        """Add PART, so that the parts are stretches of the order by these columns, nulls first."""
        table = self.materialise(table)
        rows, types = self.count(table), as_plan(table).types
        if (parts := self.parts_for(rows)) == 1:
            return table.with_columns(nw.lit(0, nw.Int32).alias(PART))
        keys, stride = list(by), max(1, rows // (parts * SAMPLE_PER_RANGE))
        # By its key alone, a common key would be drawn always or never; by its place, short batches alike.
        lot = pl.struct(*keys, pl.int_range(pl.len()).alias("place in batch")).hash()
        sample = self.each_batch(
            lambda batch: batch.filter(lot % stride == 0),
            table.select(keys),
            {name: types[name] for name in keys},
        )
        bounds = bounds_of(self.collect(sample), parts)
        return self.each_batch(
            lambda batch: batch.with_columns(range_of(batch, bounds)), table, {**types, PART: pl.Int32}
        )

    def assign_ids(self, table: Table, by: Sequence[str], name: str) -> Table:
        """Add an Int32 column that numbers the rows from 0, in their order by some unique columns."""
        table = self.ranges(table, by)
        sizes = self.collect(table.group_by(PART).agg(rows=nw.len())).sort(PART)
        starts = dict(sizes.select(PART, pl.col("rows").cum_sum() - pl.col("rows")).iter_rows())

        def numbered(part: int, rows: pl.DataFrame) -> list[pl.DataFrame]:
            return [rows.sort(by).with_columns((pl.int_range(pl.len()) + starts[part]).alias(name))]

        return self.each_part(numbered, [table], [{**types_of(table.drop(PART)), name: pl.Int32}])[0]

    def write_text(
        self, task: Callable[..., bytes], tables: Sequence[Table], folder: str, suffix: str
    ) -> None:
        """Write a file `part-00000.suffix` for each PART: the UTF-8 lines that a task makes of its rows."""
        self._write_text(task, [_with_parts(table) for table in tables], folder, suffix)

    @abstractmethod
    def write_parquet(self, table: Table, folder: str, order: Sequence[str] = ()) -> None:
        """Write a file `part-00000.parquet` for each PART, without that column. Enums become text."""

    @abstractmethod
    def read_parquet(self, path: str) -> Table:
        """A Parquet file, or a folder of them."""

    @abstractmethod
    def _store(self, plan: Plan) -> Table: ...

    @abstractmethod
    def _fetch(self, plan: Plan) -> pl.DataFrame: ...

    @abstractmethod
    def _each_part(self, task: Task, plans: list[Plan], outputs: list[pl.Schema]) -> list[Table]: ...

    @abstractmethod
    def _each_task(self, task: Maker, count: int, outputs: list[pl.Schema]) -> list[Table]: ...

    @abstractmethod
    def _each_batch(self, task: BatchTask, plan: Plan, output: pl.Schema) -> Table: ...

    @abstractmethod
    def _write_text(
        self, task: Callable[..., bytes], plans: list[Plan], folder: str, suffix: str
    ) -> None: ...

    def _if_small(self, plan: Plan) -> pl.DataFrame | None:
        """The result of a query on small tables, unless that is large."""
        if not plan.is_small:
            return None
        rows: pl.DataFrame = plan.twin.head(self.small_rows + 1).to_native().collect(engine="streaming")
        return rows if rows.height <= self.small_rows and rows.estimated_size() <= SMALL_BYTES else None

    def _new_folder(self) -> str:
        while self._unused:
            with suppress(OSError):  # The whole scratch folder goes at the end.
                self.storage.remove(self._unused.pop())
        return f"{self.scratch}/{next(self._numbers)}"

    def _stored(self, folder: str, types: pl.Schema, rows: int, *, is_ours: bool = True) -> Plan:
        plan = Plan(nw.from_native(pl.LazyFrame(schema=types)), Stored(folder), rows, is_small=False)
        if is_ours:
            # The collector may run in the middle of a call to the JVM, so this only takes note.
            finalize(plan, self._unused.append, folder)
        return plan


def types_of(table: Table) -> pl.Schema:
    """The Polars types of a table that a `PartEngine` holds."""
    return as_plan(table).types


def fitted(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return frame.select(schema.names()).cast(schema)


def bounds_of(sample: pl.DataFrame, parts: int) -> pl.DataFrame:
    """The keys that cut an order into about equal ranges."""
    stride = max(1, -(-sample.height // parts))
    return sample.sort(sample.columns).gather_every(stride, stride).unique(maintain_order=True)


def range_of(rows: pl.DataFrame, bounds: pl.DataFrame) -> pl.Series:
    """PART: how many of the bounds each row has reached."""
    ours, theirs = (frame.select(bounds.columns).to_struct() for frame in (rows, bounds))
    return theirs.search_sorted(ours, "right").cast(pl.Int32).alias(PART)


def _with_parts(table: Table) -> Plan:
    return as_plan(table.with_columns(nw.col(PART).cast(nw.Int32)))
