"""`diff`: what changed between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.spreadsheet import as_written, write_spreadsheet
from kgweld.report.wording import counted, shortened
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import CHANGES, ENTITIES, FACTS
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.folder.previous import Previous
from kgweld.run.identity import changes
from kgweld.run.identity.succession import overlaps
from kgweld.run.identity.tracing import trace_between
from kgweld.run.results.golden import SEPARATOR

MOST_OF_A_KIND, MOST_PROPERTIES, LONGEST_TEXT = 5, 4, 60


@dataclass(frozen=True)
class Diff(Shown):
    """What differs. Entities go by their new ids, and removed ones by their old.

    entities: `entity`, `name`, `change`, `was`, `records_added`, `records_removed`, `properties`.
    records: `source`, `id`, `change` (added, removed or moved), and the `old` and `new` entity.
    values: `entity`, `property`, `value` and `change` (added or removed), for entities that both runs have.
    The last two need both runs, since a run folder keeps nothing of what its sources no longer say.
    """

    entities: pl.DataFrame = field(repr=False)
    records: pl.DataFrame | None = field(repr=False)
    values: pl.DataFrame | None = field(repr=False)
    output: Path | None = None

    _shown = ("entities", "values", "records")

    def summary(self) -> str:
        """What the command prints."""
        told = changes.tell(self.entities)
        lines = [f"{told[0].upper()}{told[1:]}."]
        for (kind,), rows in self.entities.group_by("change", maintain_order=True):
            lines.append(f"\n{kind.capitalize()}")
            for row in rows.head(MOST_OF_A_KIND).iter_rows(named=True):
                lines += self._entity_lines(**row)
            if rows.height > MOST_OF_A_KIND:
                lines.append(f"  and {rows.height - MOST_OF_A_KIND:,} more")
        return "\n".join([*lines, *([f"\nWrote {self.output}."] if self.output else [])])

    def _entity_lines(
        self,
        entity: str,
        name: str | None,
        change: str,
        was: str | None,
        records_added: int,
        records_removed: int,
        properties: str | None,
    ) -> Iterator[str]:
        remarks = [
            was and f"from {was.replace(SEPARATOR, ', ')}",
            records_added and f"{counted(records_added, 'record')} added",
            records_removed and f"{counted(records_removed, 'record')} removed",
            self.values is None and properties and f"other values of {_short(properties)}",
        ]
        said = "; ".join(remark for remark in remarks if isinstance(remark, str))
        yield f"  {entity}" + (f" ({_short(name)})" if name else "") + (f": {said}" if said else "")
        if self.values is not None:
            by_property = self.values.filter(entity=entity).partition_by("property")
            for values in by_property[:MOST_PROPERTIES]:
                old, new = (
                    _short(SEPARATOR.join(values.filter(change=side)["value"])) or "nothing"
                    for side in (changes.REMOVED, changes.ADDED)
                )
                yield f"    {_short(values['property'][0])}: {old} → {new}"


def diff(old: PathLike, new: PathLike | None = None, output: PathLike | None = None) -> Diff:
    """Compare two run folders, or tell what the last rerun changed in one.

    Entities are paired by the records that they share, so the two runs need not have the same ids.
    Records are followed as in a rerun, also where rows were numbered anew or a source was renamed.

    Args:
        output: where to write all changed entities as CSV.
    """
    runs = [RunFolder(Path(folder)) for folder in (old, new) if folder is not None]
    if output is not None:
        check_output(output, [run.folder / name for run in runs for name in run.manifest["files"]])
    entities, records, values = _between(*runs) if new is not None else (_last_changes(runs[0]), None, None)
    if output is not None:
        with replacing(output) as path:
            write_spreadsheet([entities], path)
    return Diff(entities, records, values, None if output is None else Path(output))


def _last_changes(run: RunFolder) -> pl.DataFrame:
    if CHANGES not in run.manifest["files"]:
        raise InputError(
            "this is the first run in its folder, so it changed nothing.",
            file=run.folder,
            remedy="Give a second run to compare it with.",
        )
    return run.read(CHANGES, lambda table: table.select(as_written(pl.all())).cast(changes.SCHEMA))


def _between(old: RunFolder, new: RunFolder) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    records = trace_between(Previous(old.folder), new)
    shared = overlaps(records["old"], records["new"])
    found = changes.compare(records, shared, *(run.read(FACTS, changes.said).lazy() for run in (old, new)))
    old_names, names = (
        run.read(ENTITIES, lambda table: table.select("entity", name=as_written(pl.col("known_as"))))
        for run in (old, new)
    )
    gone = pl.col("change") == changes.REMOVED
    entities = pl.concat(
        [
            changes.with_names(found.entities.filter(~gone), names),
            changes.with_names(found.entities.filter(gone), old_names),
        ]
    ).sort(pl.col("change").cast(pl.Enum(changes.KINDS)), "entity")
    change = (
        pl.when(pl.col("old").is_null())
        .then(pl.lit(changes.ADDED))
        .when(pl.col("new").is_null())
        .then(pl.lit(changes.REMOVED))
        .otherwise(pl.lit("moved"))
    )
    moved = records.join(shared.filter("keeps"), on=["old", "new"], how="anti", maintain_order="left")
    values = found.values.join(names, left_on="value", right_on="entity", how="left", maintain_order="left")
    value = pl.when("link").then(pl.coalesce("name", "value")).otherwise("value")
    return (
        entities,
        moved.select("source", "id", change.alias("change"), "old", "new"),
        values.select("entity", "property", value.alias("value"), "change"),
    )


def _short(text: str) -> str:
    return shortened(" ".join(text.split()), LONGEST_TEXT)
