"""Polars within a limit on memory: tables lie in a scratch folder, and are worked on a part at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines.engine import Table
from kgweld.engines.parted import PART, BatchTask, PartEngine, Task
from kgweld.engines.plans import Plan, Step, Stored, as_plan, as_table
from kgweld.engines.spools import Heap, Spool
from kgweld.engines.storage import LocalStorage, part_file

# What Python and the libraries take before any data is read.
BASE_BYTES = 250 << 20
# A row with some text, and the copies that sorting and joining make of it.
ROW_BYTES = 1000
MIN_PART_ROWS = 20_000
_BUCKET = "bucket of rows"


class SpillingEngine(PartEngine):
    """`scratch` is an empty folder. `part_rows` and `small_rows` follow from `memory` unless given."""

    name = "local"

    def __init__(
        self, scratch: str | Path, memory: int, *, part_rows: int | None = None, small_rows: int | None = None
    ) -> None:
        rows = part_rows or max(MIN_PART_ROWS, (memory - BASE_BYTES) // ROW_BYTES)
        small = rows // 10 if small_rows is None else small_rows
        super().__init__(
            LocalStorage(), str(scratch), memory=memory, part_rows=rows, small_rows=small, slots=1
        )

    def read_parquet(self, path: str) -> Table:
        scan = _scan(path)
        rows = scan.select(pl.len()).collect().item()
        return as_table(self._stored(path, scan.collect_schema(), rows, is_ours=False))

    def write_parquet(self, table: Table, folder: str, order: Sequence[str] = ()) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for part, (rows,) in self._parts([as_plan(table)]):
            rows = rows.with_columns(pl.selectors.enum().cast(pl.String))
            (rows.sort(order) if order else rows).write_parquet(part_file(folder, part, ".parquet"))

    def _write_text(self, task: Callable[..., bytes], plans: list[Plan], folder: str, suffix: str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for part, frames in self._parts(plans):
            if text := task(part, *frames):
                self.storage.write(part_file(folder, part, suffix), text)

    def _store(self, plan: Plan) -> Table:
        return self._gathered(self._batches(plan), plan.types)

    def _fetch(self, plan: Plan) -> pl.DataFrame:
        return self._query(plan, []).collect()

    def _each_batch(self, task: BatchTask, plan: Plan, output: pl.Schema) -> Table:
        return self._gathered(map(task, self._batches(plan)), output)

    def _each_part(self, task: Task, plans: list[Plan], outputs: list[pl.Schema]) -> list[Table]:
        return self._heaped((task(part, *frames) for part, frames in self._parts(plans)), outputs)

    def _gathered(self, batches: Iterable[pl.DataFrame], types: pl.Schema) -> Table:
        return self._heaped(([batch] for batch in batches), [types])[0]

    def _heaped(self, results: Iterable[Sequence[pl.DataFrame]], outputs: list[pl.Schema]) -> list[Table]:
        heaps = [Heap(self._new_folder(), types, self.small_rows) for types in outputs]
        for frames in results:
            for heap, rows in zip(heaps, frames, strict=True):
                heap.add(rows)
        return [
            as_table(self._stored(heap.folder, heap.types, heap.rows))
            if (small := heap.close()) is None
            else self.load(small)
            for heap in heaps
        ]

    def _parts(self, plans: Sequence[Plan]) -> Iterator[tuple[int, list[pl.DataFrame]]]:
        return self._grouped([(self._batches(plan), plan.types) for plan in plans], PART)

    def _grouped(
        self, tables: Sequence[tuple[Iterable[pl.DataFrame], pl.Schema]], by: str
    ) -> Iterator[tuple[int, list[pl.DataFrame]]]:
        with ExitStack() as stack:
            spools = [stack.enter_context(closing(Spool(*table, by, self.scratch))) for table in tables]
            for part in sorted({part for spool in spools for part in spool.places}):
                yield part, [spool.rows(part) for spool in spools]

    def _batches(self, plan: Plan) -> Iterator[pl.DataFrame]:
        step = plan.origin
        if isinstance(step, pl.DataFrame):
            yield from step.iter_slices(self.part_rows)
        elif isinstance(step, Stored):
            for file in _files(step.folder):
                yield from pl.scan_parquet(file, glob=False).collect_batches(chunk_size=self.part_rows)
        elif step.keys and plan.rows > self.part_rows:
            yield from self._in_buckets(step)
        else:
            held: list[Table] = []
            yield from self._query(plan, held).collect_batches(chunk_size=self.part_rows // 2 + 1)

    def _query(self, plan: Plan, held: list[Table]) -> pl.LazyFrame:
        """Large joins and groupings are made now, and kept in `held` for as long as the query needs them."""
        step = plan.origin
        if isinstance(step, pl.DataFrame):
            return step.lazy()
        if isinstance(step, Stored):
            return _scan(step.folder)
        if step.keys and plan.rows > self.part_rows:
            held.append(self._store(plan))
            return self._query(as_plan(held[-1]), held)
        return _applied(step, [self._query(each, held) for each in step.inputs])

    def _in_buckets(self, step: Step) -> Iterator[pl.DataFrame]:
        """Join or group, a share of the keys at a time. A small side meets each batch of the other."""
        inputs = list(step.inputs)
        if step.name == "join":
            inputs = [as_plan(self.materialise(as_table(each))) for each in inputs]
            sides = (0,) if step.how in ("left", "semi", "anti") else () if step.how == "full" else (0, 1)
            for side in sides:
                if inputs[1 - side].rows <= self.part_rows or (step.how == "cross" and side):
                    whole = self.collect(as_table(inputs[1 - side])).lazy()
                    for batch in self._batches(inputs[side]):
                        yield _applied(step, [batch.lazy(), whole][:: -1 if side else 1]).collect()
                    return
        count = self.parts_for(sum(each.rows for each in inputs))
        tables = [
            (self._bucketed(each, keys, count), pl.Schema({**each.types, _BUCKET: pl.UInt64}))
            for each, keys in zip(inputs, step.keys, strict=True)
        ]
        for _, frames in self._grouped(tables, _BUCKET):
            yield _applied(step, [frame.lazy() for frame in frames]).collect()

    def _bucketed(self, plan: Plan, keys: list[str], count: int) -> Iterator[pl.DataFrame]:
        # Equal keys must hash alike, whatever the width of each side's integers.
        wide = [pl.col(key).cast(pl.Int64) if plan.types[key].is_signed_integer() else key for key in keys]
        for batch in self._batches(plan):
            yield batch.with_columns((pl.struct(wide).hash() % count).alias(_BUCKET))


def _applied(step: Step, frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    query: pl.LazyFrame = step.call(*map(nw.from_native, frames)).to_native()
    return query


def _files(path: str) -> list[str]:
    return sorted(map(str, Path(path).glob("*.parquet"))) if Path(path).is_dir() else [path]


def _scan(path: str) -> pl.LazyFrame:
    return pl.scan_parquet(_files(path), glob=False)
