"""What a run in parts takes over from the last run in its folder: its records' ids, and the decisions.

Records are followed by a join. The few that need more, because the log names them or because their own
ids are gone, come to this process, where the usual tracing runs on them.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import HeldGraph, Piece, piece_of
from kgweld.engines.parted import PartEngine, types_of
from kgweld.graph import Graph
from kgweld.run.decisions.log import DecisionLog
from kgweld.run.decisions.model import Name, erased, is_erased, names_frame
from kgweld.run.distributed.fusion.hashing import hash_files
from kgweld.run.distributed.fusion.ids import source_table
from kgweld.run.distributed.fusion.pieces import collect_rows, records_only
from kgweld.run.distributed.fusion.suspects import SAID, Suspects
from kgweld.run.folder.digests import files_under
from kgweld.run.folder.layout import FACTS, STATE
from kgweld.run.folder.partitions import place_of
from kgweld.run.folder.previous import REDIRECT_SCHEMA, Previous
from kgweld.run.folder.state import table_file
from kgweld.run.identity.absence import ABSENT, ABSENT_SCHEMA, Absence
from kgweld.run.identity.tracing import Lineage, trace
from kgweld.run.stages.entities import ROW_HASH

_NAME = ["source", "id"]
_OLD = {"number": pl.Int32, "entity": pl.String, "place": pl.Int64, **dict.fromkeys(_NAME, pl.String)}
_RETIRED = {**REDIRECT_SCHEMA, "place": pl.Int64}


@dataclass(frozen=True)
class Heritage:
    """`focus` has every record that the log names, and `lineage` traces those, if there was a run.

    old: the last run's records: `number`, `entity`, its `place`, and the `record` that each is now, or null.
    retired: the redirects so far, with the `place` of the old id. Their `record` is a `number`.
    returned: `record`, `entity` and `place`, for the ids that come back with their source.
    absent: the records of the sources that are left out.
    """

    focus: Graph
    lineage: Lineage | None = None
    old: Table | None = None
    retired: Table | None = None
    returned: Table | None = None
    absent: Table | None = None


class _Excerpt(Previous):
    """The last run, as if it had only some records. Its tables are too large to be read here."""

    def __init__(self, previous: Previous, records: pl.DataFrame, facts: pl.DataFrame) -> None:
        vars(self).update(vars(previous))
        self.records, self.retired = records.sort("number").drop("record"), REDIRECT_SCHEMA.to_frame()
        self._facts = facts

    def scan(self, name: str, about: Collection[str] | None = None) -> pl.LazyFrame:
        assert name == FACTS
        return self._facts.lazy()


def inherit(graph: HeldGraph, folder: Path, scratch: Path, most: int) -> Heritage:
    """`most` is how many statements this process can hold. Tasks can see `scratch`."""
    engine = graph.engine
    now = graph.records.join(source_table(graph), on="source").select("record", "id", source="name")
    logged = _logged_records(engine, now, _logged_names(folder))
    if (previous := Previous.at(folder)) is None:
        return Heritage(_focus(graph, logged).graph)
    previous.hashes = hash_files(engine, [f for name in (STATE, FACTS) for f in files_under(folder / name)])
    old, retired = _last_ids(engine, previous, scratch)
    old = engine.materialise(old.join(now, on=_NAME, how="left"))
    records = most * engine.count(graph.records) // max(engine.count(graph.statements), 1)
    suspects, facts = Suspects(graph, previous, old, now, records), pl.DataFrame(schema=SAID)
    if not (found := suspects.find()) and not logged:
        nothing = records_only(graph.sources).graph
        lineage = trace(_Excerpt(previous, types_of(old).to_frame(), facts), nothing)
        return Heritage(nothing, lineage, old, retired, *_absence(suspects, retired, scratch))
    # One record of each source that lives on shows that it is not the new name of another.
    staying = old.drop_nulls("record").group_by("source").agg(nw.col("record").min()).select("record")
    focus = _focus(graph, [*logged, staying], found[1] if found else None)
    excerpt = old.join(engine.load(focus.records.to_frame()), on="record", how="semi")
    if found:
        excerpt = union([excerpt, found[0].select(types_of(old).names())]).unique("number")
        facts = engine.collect(suspects.said().join(found[0].select(_NAME), on=_NAME, how="semi"))
    lineage = trace(_Excerpt(previous, engine.collect(excerpt), facts), focus.graph)
    traced = lineage.old.with_columns(record=focus.records.gather(lineage.old["record"]))
    traced_rows = engine.load(traced.select(types_of(old).names()))
    old = union([old.join(traced_rows.select("number"), on="number", how="anti"), traced_rows])
    old = engine.materialise(old)
    return Heritage(
        focus.graph, lineage, old, retired, *_absence(replace(suspects, old=old), retired, scratch)
    )


def _absence(suspects: Suspects, retired: Table, scratch: Path) -> tuple[Table | None, Table]:
    """A `Heritage`'s `returned` and `absent`."""
    graph, previous, engine = suspects.graph, suspects.previous, suspects.graph.engine
    file = table_file(previous.folder.absolute() / STATE, ABSENT, scratch) if previous.intact(STATE) else None
    waiting = engine.read_parquet(str(file)) if file else engine.load(ABSENT_SCHEMA.to_frame())
    absence = Absence(engine, engine.each_batch, waiting, [source.name for source in graph.sources])
    if (returned := absence.returned(retired, suspects.now, lambda: suspects.says(suspects.now))) is not None:
        returned = returned.join(retired.select("place", entity="old"), on="entity")
    absent = absence.after(suspects.old, lambda: suspects.said() if previous.intact(FACTS) else None)
    return returned, engine.materialise(absent)


def _logged_names(folder: Path) -> set[Name]:
    return {name for decision in DecisionLog(folder).read().decisions.values() for name in decision.records()}


def _logged_records(engine: PartEngine, now: Table, names: set[Name]) -> list[Table]:
    """Tables of `record`: those that the log names, and those that were removed and have come back."""
    found = (
        [now.join(engine.load(names_frame(names)), on=_NAME, how="semi").select("record")] if names else []
    )
    if gone := {name for name in names if is_erased(name.id)}:

        def returned(records: pl.DataFrame) -> pl.DataFrame:
            hidden = records.with_columns(pl.col("id").map_elements(erased, pl.String))
            return hidden.join(names_frame(gone), on=_NAME, how="semi")

        theirs = now.filter(nw.col("source").is_in(sorted({name.source for name in gone})))
        found.append(engine.each_batch(returned, theirs, {"record": pl.Int32}))
    return found


def _last_ids(engine: PartEngine, previous: Previous, scratch: Path) -> tuple[Table, Table]:
    """The last run's records and redirects. If its state is lost, they are salvaged here."""
    state = previous.folder.absolute() / STATE

    def table(name: str) -> Table | None:
        file = table_file(state, name, scratch) if previous.intact(STATE) else None
        if file and name == "records" and file.is_file():
            # A run that was made whole numbers its records by their rows.
            numbered = pl.scan_parquet(file, glob=False).with_row_index("record").cast({"record": pl.Int32})
            numbered.sink_parquet(file := file.with_stem("numbered"))
        return engine.read_parquet(str(file)) if file else None

    records, redirects = table("records"), table("redirects")
    if records is None:
        records = engine.load(previous.records.with_row_index("record").cast({"record": pl.Int32}))
        redirects = engine.load(previous.retired)
    elif redirects is None:
        redirects = engine.load(REDIRECT_SCHEMA.to_frame())

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        hashed = pl.col("id").str.contains(ROW_HASH)
        return rows.with_columns(number="record", place=place_of(pl.col("entity")), hashed=hashed)

    return (
        engine.each_batch(placed, records, {**_OLD, "hashed": pl.Boolean}),
        engine.each_batch(lambda rows: rows.with_columns(place=place_of(pl.col("old"))), redirects, _RETIRED),
    )


def _focus(graph: HeldGraph, records: list[Table], said: Table | None = None) -> Piece:
    if not records:
        return records_only(graph.sources)
    members = graph.records.join(union(records), on="record", how="semi")
    said = graph.engine.load(types_of(graph.statements).to_frame()) if said is None else said
    return piece_of(graph.sources, graph.keys, *collect_rows(graph, said, members))
