"""Polars within a limit on memory: tables lie in a scratch folder, and are worked on a part at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines.engine import Table
from kgweld.engines.parted import PART, BatchTask, Maker, PartEngine, Task
from kgweld.engines.plans import Plan, Step, Stored, as_plan, as_table
from kgweld.engines.sizes import rows_for
from kgweld.engines.spools import Heap, Spool
from kgweld.engines.storage import LocalStorage, part_file

_BUCKET = "bucket of rows"
# A row of a few integers takes far less than is allowed for one with text.
_JOINED_PER_ROW = 10


class SpillingEngine(PartEngine):
    """`scratch` is an empty folder. `part_rows` and `small_rows` follow from `memory` unless given."""

    name = "local"

    def __init__(
        self, scratch: str | Path, memory: int, *, part_rows: int | None = None, small_rows: int | None = None
    ) -> None:
        rows = part_rows or rows_for(memory)
        small = rows // 10 if small_rows is None else small_rows
        super().__init__(
            LocalStorage(), str(scratch), memory=memory, part_rows=rows, small_rows=small, slots=1
        )
        self.join_rows = rows * _JOINED_PER_ROW

    def read_parquet(self, path: str) -> Table:
        scan = _scan(path)
        return as_table(self._stored(path, scan.collect_schema(), _rows(scan), is_ours=False))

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
        return _whole(plan).collect()

    def _each_batch(self, task: BatchTask, plan: Plan, output: pl.Schema) -> Table:
        return self._gathered(map(task, self._batches(plan)), output)

    def _each_part(self, task: Task, plans: list[Plan], outputs: list[pl.Schema]) -> list[Table]:
        return self._heaped((task(part, *frames) for part, frames in self._parts(plans)), outputs)

    def _each_task(self, task: Maker, count: int, outputs: list[pl.Schema]) -> list[Table]:
        return self._heaped((frames for number in range(count) for frames in task(number)), outputs)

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
        for piece in self._pieces(plan):
            yield from piece.collect(engine="streaming").iter_slices(self.part_rows)

    def _pieces(self, plan: Plan) -> Iterator[pl.LazyFrame]:
        """Queries that each fit the memory, and together give a table. Run each before taking the next."""
        step = plan.origin
        if isinstance(step, pl.DataFrame):
            yield from (rows.lazy() for rows in step.iter_slices(self.part_rows))
        elif isinstance(step, Stored):
            for scan in map(_scan, _files(step.folder)):
                yield from (scan.slice(at, self.part_rows) for at in range(0, _rows(scan), self.part_rows))
        elif step.name == "union":
            for each in step.inputs:
                yield from self._pieces(each)
        elif step.is_by_row:
            yield from (_applied(step, [piece]) for piece in self._pieces(step.inputs[0]))
        elif step.name == "join":
            yield from self._joined(step)
        else:
            source = as_plan(self.materialise(as_table(step.inputs[0])))
            if source.rows > self.part_rows and step.keys and not self._has_few_groups(step, source):
                yield from self._in_buckets(step, [source])
            else:
                yield _applied(step, [_whole(source)])

    def _has_few_groups(self, step: Step, source: Plan) -> bool:
        """Polars streams such a grouping, whereas a bucket would have to hold all of a common key."""
        groups = _whole(source).select(pl.struct(step.keys[0]).hash().approx_n_unique())
        return step.name in ("agg", "distinct") and groups.collect().item() <= self.part_rows

    def _joined(self, step: Step) -> Iterator[pl.LazyFrame]:
        """A small side meets each piece of the other, so that a common key does no harm."""
        inputs = list(step.inputs)
        for small in {"inner": (1, 0), "cross": (1, 0), "full": ()}.get(step.how, (1,)):
            inputs[small] = as_plan(self.materialise(as_table(inputs[small])))
            if inputs[small].rows <= self.part_rows or (step.how == "cross" and not small):
                whole = _whole(inputs[small]).collect().lazy()
                for piece in self._pieces(inputs[1 - small]):
                    yield _applied(step, [piece, whole] if small else [whole, piece])
                return
        yield from self._in_buckets(step, inputs)

    def _in_buckets(self, step: Step, inputs: Sequence[Plan]) -> Iterator[pl.LazyFrame]:
        """Join or group, a share of the keys at a time."""
        count = self.parts_for(sum(each.rows for each in inputs))
        tables = [
            (self._bucketed(each, keys, count), pl.Schema({**each.types, _BUCKET: pl.UInt64()}))
            for each, keys in zip(inputs, step.keys, strict=True)
        ]
        for _, frames in self._grouped(tables, _BUCKET):
            yield _applied(step, [frame.lazy() for frame in frames])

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


def _rows(scan: pl.LazyFrame) -> int:
    return int(scan.select(pl.len()).collect().item())


def _whole(plan: Plan) -> pl.LazyFrame:
    """A materialised table."""
    return _scan(plan.origin.folder) if isinstance(plan.origin, Stored) else plan.twin.to_native()
