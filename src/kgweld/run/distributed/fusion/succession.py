"""Heirs, redirects and changes, from the usual functions run on ranges of ids."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.parted import PART, PartEngine
from kgweld.run.distributed.fusion.pieces import part_at
from kgweld.run.folder.layout import FACTS
from kgweld.run.folder.partitions import place_of, width_of
from kgweld.run.folder.previous import Previous
from kgweld.run.identity import changes
from kgweld.run.identity.succession import overlaps, redirects_after
from kgweld.run.results.tables import Tables

_OVERLAPS = {
    "old": pl.String,
    "place": pl.Int64,
    **dict.fromkeys(("group", "record"), pl.Int32),
    **dict.fromkeys(("heir", "keeps"), pl.Boolean),
}
_FACTS = ("entity", "value", "language", "kind", "property_name", "graph_line")
_SAID = {
    **dict.fromkeys(("entity", "value", "language"), pl.String),
    "link": pl.Boolean,
    "property": pl.String,
}


def find_overlaps(engine: PartEngine, old: Table, groups: Table, parts: int) -> Table:
    """As `overlaps`, between each `old` id, at its `place`, and each new `group`."""
    both = engine.materialise(old.select("record", "place", old="entity").join(groups, on="record"))
    # An heir is found among all the records of an old entity, and a keeper among those that heirs took.
    [shared] = engine.each_part(_overlaps, [both.with_columns(part_at("place", parts))], [_OVERLAPS])
    pair = ["old", "group"]
    taken = both.join(shared.filter(nw.col("heir")).select(pair), on=pair, how="semi")
    [kept] = engine.each_part(_overlaps, [engine.repartition(taken, "group", parts)], [_OVERLAPS])
    shared = shared.drop("keeps").join(kept.select(*pair, "keeps"), on=pair, how="left")
    return engine.materialise(shared.with_columns(nw.col("keeps").fill_null(False)))


def _overlaps(_: int, records: pl.DataFrame) -> list[pl.DataFrame]:
    records = records.sort("record")
    shared = overlaps(records["old"], records["group"]).rename({"new": "group"})
    return [
        shared.with_columns(record=records["record"].gather(shared["record"]), place=place_of(pl.col("old")))
    ]


@dataclass(frozen=True)
class Succession:
    """`old` and `retired` are a `Heritage`'s. `old` and `shared` have the `new` id and its `new_place`."""

    engine: PartEngine
    old: Table
    retired: Table
    shared: Table
    parts: int

    @classmethod
    def of(
        cls, engine: PartEngine, old: Table, retired: Table, shared: Table, placed: Table, parts: int
    ) -> "Succession":
        new = placed.select("record", new="entity", new_place="place")
        old = old.select("number", "record", "place", old="entity").join(new, on="record", how="left")
        return cls(
            engine, engine.materialise(old), retired, engine.materialise(shared.join(new, on="record")), parts
        )

    def redirect_tables(self) -> list[Table]:
        """For `redirects_of`: by old id, its redirects so far, and the records and overlaps they need."""
        home = part_at("place", self.parts)
        earlier = self.retired.with_columns(home)
        lost = self.old.filter(nw.col("record").is_null()).select(home, "number")
        numbers = union([lost, earlier.select(PART, number="record")]).drop_nulls().unique()
        ids = union([self.shared.select(home, "old"), earlier.select(PART, old="new")]).drop_nulls().unique()
        return [earlier, numbers.join(self.old, on="number"), ids.join(self.shared, on="old")]

    def change_tables(self, previous: Previous, placed: Table) -> list[Table]:
        """For `changes_of`: by new id, the records that came or went, the overlaps, and what was said."""
        home, nothing = part_at("new_place", self.parts), nw.lit(None, nw.String)
        # An entity that only came back is new since the last run.
        shared = self.shared.join(self.old.select("new").drop_nulls(), on="new", how="semi")
        heirs = shared.filter(nw.col("heir")).select("old", "new", "new_place")
        came = placed.join(self.old.select("record").drop_nulls(), on="record", how="anti")
        went = (
            self.old.filter(nw.col("record").is_null())
            .select("old", "place")
            .join(heirs, on="old", how="left")
        )
        went = went.with_columns(nw.col("new_place").fill_null(nw.col("place")))
        records = [
            came.select(part_at("place", self.parts), old=nothing, new="entity"),
            went.select(home, "old", new=nothing),
        ]
        tables = [union(records), shared.select(home, "old").unique().join(shared, on="old")]
        if not previous.intact(FACTS):
            return tables
        facts = self.engine.read_parquet(str(previous.folder.absolute() / FACTS)).select(*_FACTS)
        said = self.engine.each_batch(lambda rows: changes.said(rows.lazy()).collect(), facts, _SAID)
        renamed = heirs.filter(nw.col("old") != nw.col("new")).select(
            value="old", link=nw.lit(True), now="new"
        )
        said = said.join(renamed, on=["value", "link"], how="left")
        said = said.with_columns(value=nw.col("now").fill_null(nw.col("value"))).drop("now")
        return [*tables, said.join(heirs.select(home, entity="old"), on="entity")]


def redirects_of(
    part: int, parts: int, earlier: pl.DataFrame, old: pl.DataFrame, shared: pl.DataFrame
) -> pl.DataFrame:
    records = pl.concat(frame.select("record", "new") for frame in (old, shared)).drop_nulls().unique()
    found = redirects_after(
        earlier.select("old", "new", "reason", _row_in(old["number"])),
        old.select(_row_in(records["record"]), entity="old"),
        shared.with_columns(_row_in(records["record"])),
        records["new"],
    )
    found = found.with_columns(record=records["record"].gather(found["record"]))
    return found.filter(place_of(pl.col("old")) // width_of(parts) == part)


def _row_in(numbers: pl.Series) -> pl.Expr:
    rows = pl.int_range(len(numbers), dtype=pl.Int32, eager=True)
    return pl.col("record").replace_strict(numbers, rows, default=None, return_dtype=pl.Int32)


def changes_of(
    tables: Tables, records: pl.DataFrame, shared: pl.DataFrame, said: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The rows of changes.csv for a part's own entities, and for those of its range that were removed."""
    new = changes.said(tables.facts())
    old = new if said is None else said.lazy().select(*_SAID)
    found = changes.compare(records, shared, old, new).entities
    own = pl.col("entity").is_in(tables.merged.entities.table.filter("own")["id"].implode())
    return changes.with_names(found.filter(own | (pl.col("change") == changes.REMOVED)), tables.names)
