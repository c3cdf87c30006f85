"""Each task writes its share of the run's files into the draft, and a digest of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.alignment.distributed.sizing import give_back_memory
from kgweld.engines import Table
from kgweld.engines.parted import PART, PartEngine, Task
from kgweld.errors import InputError
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.formats.writers.spreadsheet import write_spreadsheet
from kgweld.run.distributed.fusion.digests import Digester
from kgweld.run.distributed.fusion.named import pairs_of
from kgweld.run.distributed.fusion.succession import changes_of, redirects_of
from kgweld.run.distributed.fusion.welding import Welder
from kgweld.run.folder import layout
from kgweld.run.folder.output import replacing
from kgweld.run.folder.partitions import files_of, part_path
from kgweld.run.folder.state import TABLE, State
from kgweld.run.identity import changes
from kgweld.run.pipeline import Run
from kgweld.run.results.golden import golden_records
from kgweld.run.results.tables import Tables
from kgweld.run.results.triples import fused_triples
from kgweld.run.results.writing import Writers, entity_writers, write_parquet
from kgweld.run.stages.entities import write_clusters

# In the draft, until it is published.
SCRATCH = "scratch"
_DONE = {"number": pl.Int32, "rows": pl.Int64}
_RECORDS, _REDIRECTS = (f"{layout.STATE}/{name}{TABLE}" for name in ("records", "redirects"))
_OF_PAIRS, _OF_ENTITIES = f"{SCRATCH}/pairs.zip", f"{SCRATCH}/entities.zip"


class _Own(Tables):
    """The tables of one part, without the entities that it only links to."""

    def __init__(self, run: Run, headers: dict[int, str], *, is_last: bool) -> None:
        super().__init__(run)
        self.headers, self._is_last, self.lines = headers, is_last, 0
        own = self.merged.entities.table.filter("own")["id"]
        self.clusters = self.clusters.filter(pl.col("entity").is_in(own.implode()))

    def write_graph(self, path: Path) -> None:
        triples = fused_triples(self.merged, self.run.settings.base_iri, axioms=self._is_last)
        self.lines = write_ntriples(triples, path)

    def golden(self) -> Iterator[pl.DataFrame]:
        order, is_own = self.merged.names.arg_sort(), self.merged.entities.table["own"]
        return golden_records(self.merged, self.headers, order.filter(is_own.gather(order)))


@dataclass(frozen=True)
class Shares:
    """`draft` is an absolute path. A method that takes a part is a task, and gives the rows it wrote."""

    draft: Path
    parts: int
    digester: Digester

    def write_pairs(self, engine: PartEngine, tables: Sequence[Table]) -> State:
        self._run(engine, self._pairs, tables)
        return self._digest(_OF_PAIRS)

    def write_entities(
        self, engine: PartEngine, tables: Sequence[Table], welder: Welder, asked: pl.DataFrame
    ) -> tuple[State, list[int]]:
        """The tables are `regroup`'s, and any `change_tables`. Also gives each part's lines of the graph."""
        lines = self._run(engine, lambda part, *rows: self._entities(part, rows, welder, asked), tables)
        return self._digest(_OF_ENTITIES), lines

    def write_redirects(self, engine: PartEngine, tables: Sequence[Table]) -> int:
        return sum(self._run(engine, self._redirects, tables))

    def _run(self, engine: PartEngine, write: Callable[..., int], tables: Sequence[Table]) -> list[int]:
        def task(part: int, _: pl.DataFrame, *rows: pl.DataFrame) -> list[pl.DataFrame]:
            give_back_memory()
            return [pl.DataFrame({"number": [part], "rows": [write(part, *rows)]})]

        return engine.collect(each_number(engine, self.parts, task, tables)).sort("number")["rows"].to_list()

    def _digest(self, name: str) -> State:
        return self.digester.combined(map(State.read, files_of(self.draft / name, self.parts)))

    def _write(self, part: int, writers: Writers) -> None:
        """A task may die or run twice, so each file appears whole or not at all."""
        require_draft(self.draft)
        for name, write in writers.items():
            with replacing(part_path(self.draft / name, part)) as path:
                write(path)

    def _pairs(self, part: int, *rows: pl.DataFrame) -> int:
        pairs, evidence = pairs_of(self.digester.sources, *rows)
        writers: Writers = {
            layout.PAIRS: lambda path: write_parquet(pairs, path),
            layout.EVIDENCE: lambda path: write_parquet(evidence, path),
            _OF_PAIRS: self.digester.of_pairs(pairs, evidence).write,
        }
        self._write(part, writers)
        return pairs.height

    def _entities(self, part: int, rows: Sequence[pl.DataFrame], welder: Welder, asked: pl.DataFrame) -> int:
        tables = _Own(welder.weld(part, rows[:3])[0], welder.settled.headers, is_last=part == self.parts - 1)
        records = tables.merged.entities.own(tables.records.with_columns(rows[2]["record"].sort()))
        changed = changes_of(tables, *rows[3:]) if rows[3:] else changes.SCHEMA.to_frame()
        writers = entity_writers(tables) | {
            _RECORDS: lambda path: write_parquet(records, path),
            _OF_ENTITIES: self.digester.of_entities(tables, changed, asked).write,
        }
        if rows[3:]:
            writers[layout.CHANGES] = lambda path: write_spreadsheet([changed], path)
        self._write(part, writers)
        return tables.lines

    def _redirects(self, part: int, *rows: pl.DataFrame) -> int:
        redirects = redirects_of(part, self.parts, *rows)
        writers: Writers = {
            layout.REDIRECTS: lambda path: write_clusters(redirects.drop("record"), path),
            _REDIRECTS: lambda path: write_parquet(redirects, path),
        }
        self._write(part, writers)
        return redirects.height


def each_number(engine: PartEngine, parts: int, task: Task, tables: Sequence[Table] = ()) -> Table:
    """Run a task on every part, even one that no table has."""
    numbers = pl.select(pl.int_range(parts).alias(PART), number=pl.int_range(parts))
    return engine.each_part(task, [engine.load(numbers), *tables], [_DONE])[0]


def require_shared(engine: PartEngine, draft: Path) -> None:
    """Find out before the work, as far as a task for each slot can, that tasks cannot see the folder."""

    def look(part: int, _: pl.DataFrame) -> list[pl.DataFrame]:
        require_draft(draft)
        return [pl.DataFrame({"number": [part], "rows": [0]})]

    each_number(engine, engine.slots, look)


def require_draft(draft: Path) -> None:
    if not (draft / SCRATCH).is_dir():
        raise InputError(
            "an executor cannot see this folder.",
            file=draft.parent.parent,
            remedy="Choose an output that is mounted at the same path on the driver and on every executor.",
        )
