"""The tables of an update: the last run's, with those of some entities replaced."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from kgweld.conflicts.reasons import KINDS
from kgweld.graph.model import row_number
from kgweld.run.folder.layout import ENTITIES, EVIDENCE, FACTS, GRAPH
from kgweld.run.folder.previous import Previous
from kgweld.run.pipeline import Run
from kgweld.run.results.facts import file_paths, graph_lines
from kgweld.run.results.golden import golden_records
from kgweld.run.results.tables import Tables

BATCH = 50_000


@dataclass(frozen=True)
class Remains:
    """What the last run had, and what of it stays.

    ledger: a row for each of its facts, with the `statement` that it now is, and if it `stays`.
    replaced: whether each entity of the new run was fused again. pairs: those that went, by name.
    """

    previous: Previous
    ledger: pl.DataFrame
    replaced: pl.Series
    conflicts: pl.DataFrame
    pairs: pl.DataFrame
    headers: dict[int, str]


class Spliced(Tables):
    """The `run` has all entities, but only the facts of those that were fused again, which go last."""

    def __init__(self, run: Run, remains: Remains) -> None:
        super().__init__(run)
        self._old, self._previous, self.headers = remains, remains.previous, remains.headers
        self._part = Tables(run)
        self._staying = self.merged.entities.table["id"].filter(~remains.replaced)

    @cached_property
    def ledger(self) -> pl.DataFrame:
        return pl.concat(
            [self._old.ledger.filter("stays").select(self._part.ledger.columns), self._part.ledger]
        )

    @cached_property
    def _fresh_facts(self) -> pl.DataFrame:
        return self._part.facts().collect()

    def facts(self) -> pl.LazyFrame:
        """Lines shift with every change, so the old facts are told theirs again."""
        old = self._old.ledger.select(
            "stays", "statement", graph_line=graph_lines(pl.col("written") & pl.col("stays"))
        )

        def renew(facts: pl.DataFrame) -> pl.DataFrame:
            now = old.gather(facts["row"])
            said = self.graph.statements.select("source", "file", "line").gather(now["statement"])
            facts = facts.with_columns(now["graph_line"], said["line"], file=file_paths(self.graph, said))
            return facts.drop("row").filter(now["stays"])

        fresh = self._fresh_facts.with_columns(pl.col("graph_line") + old["graph_line"].count())
        numbered = self._previous.scan(FACTS).with_row_index("row")
        return pl.concat(
            [
                numbered.map_batches(
                    renew,
                    schema=fresh.schema,
                    streamable=True,
                    projection_pushdown=False,
                    predicate_pushdown=False,
                ),
                fresh.lazy(),
            ]
        )

    def facts_of(self, records: pl.DataFrame) -> pl.DataFrame:
        asked = pl.col("id").is_in(records["id"].implode())
        old = self._previous.scan(FACTS).with_row_index("row").filter(asked).collect()
        old = old.filter(self._old.ledger["stays"].gather(old["row"])).drop("row")
        return pl.concat([old, self._fresh_facts]).join(records, on=["source", "id"], how="semi")

    def facts_to_compare(self, previous: Previous) -> tuple[pl.LazyFrame, pl.LazyFrame]:
        went = ~self._old.ledger["stays"]
        old = previous.scan(FACTS).with_row_index("row").filter(pl.lit(went).gather(pl.col("row")))
        return old, self._fresh_facts.lazy()

    def write_graph(self, path: Path) -> None:
        """The old facts that stay are copied a run of lines at a time. All that follows is the part's."""
        old = np.memmap(self._previous.folder / GRAPH, np.uint8, "r")
        starts = np.concatenate([[0], np.flatnonzero(old == ord("\n")) + 1])
        stays = self._old.ledger.filter("written")["stays"].to_numpy()
        edges = np.flatnonzero(np.diff(stays, prepend=False, append=False))
        self._part.write_graph(path)
        fresh, text = path.read_bytes(), old.data
        with path.open("wb") as file:
            file.writelines(text[start:end] for start, end in starts[edges].reshape(-1, 2).tolist())
            file.write(fresh)

    def golden(self) -> Iterator[pl.DataFrame]:
        """The old rows are escaped already, which escaping them again does not change."""
        order = self.merged.names.arg_sort()
        fresh = pl.concat(
            golden_records(self.merged, self.headers, order.filter(self._old.replaced.gather(order)))
        )
        old = self._previous.read(
            ENTITIES, lambda rows: rows.filter(pl.col("entity").is_in(self._staying.implode()))
        )
        old.columns = fresh.columns
        both = pl.concat([old, fresh])
        wanted = self.merged.entities.table.select(entity="id").gather(order)
        rows = wanted.join(both.select("entity", row=row_number()), on="entity", maintain_order="left")["row"]
        yield from (both.gather(rows.slice(start, BATCH)) for start in range(0, len(rows), BATCH))

    @cached_property
    def conflicts(self) -> pl.DataFrame:
        old = self._old.conflicts.filter(pl.col("entity").is_in(self._staying.implode()))
        both = pl.concat([old, self._part.conflicts], how="vertical_relaxed")
        return both.sort(pl.col("kind").cast(KINDS), "entity", maintain_order=True)

    @cached_property
    def evidence(self) -> pl.DataFrame:
        old, went = self._previous.scan(EVIDENCE).collect(), self._old.pairs
        near = old.with_row_index("row").filter(pl.col("left_id").is_in(went["left_id"].implode()))
        stays = pl.repeat(True, old.height, eager=True).scatter(
            near.join(went, on=went.columns)["row"], False
        )
        return pl.concat([old.filter(stays), self._part.evidence])
