"""`align` on an engine that works in parts, from the sources to clusters.csv."""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines import PartEngine
from kgweld.formats import SourceLike
from kgweld.graph import Source
from kgweld.run.config.settings import Settings
from kgweld.run.distributed.fusion.ids import identify_in_parts
from kgweld.run.distributed.fusion.named import clusters_of
from kgweld.run.distributed.fusion.pieces import part_at
from kgweld.run.distributed.fusion.reading import read_in_parts
from kgweld.run.distributed.linking.linking import link_in_parts
from kgweld.run.distributed.publishing import check_target, write_lines, written_files
from kgweld.run.folder.output import PathLike
from kgweld.run.stages.entities import write_exactly
from kgweld.run.stages.linking import Sources

# Naming a record and writing its line take this many times the memory of sorting it.
WEIGHT_OF_WRITING = 2


@dataclass(frozen=True)
class Clustered:
    """`sizes`: the records, the entities, and those of several records. `parts`: their number in each round.

    `clusters` is the table, or the files that it was written to; None if only Spark can read those.
    """

    sources: tuple[Source, ...]
    sizes: tuple[int, int, int]
    precision: float | None
    recall: float | None
    parts: tuple[int, ...]
    clusters: pl.DataFrame | list[Path] | None


def cluster_in_parts(
    engine: PartEngine,
    sources: Sources,
    output: PathLike | None,
    seeds: SourceLike | None,
    settings: Settings,
    parts: int | None,
) -> Clustered:
    """One machine writes one file, as a whole run does. Spark writes a folder with a file for each part."""
    if output is not None:
        check_target(engine, output, sources, seeds, settings.file)
    held = read_in_parts(engine, sources, settings)[0]
    found = link_in_parts(held, seeds, settings, parts)
    placed = identify_in_parts(held, found.clusters)
    records = engine.count(placed)
    others = engine.materialise(placed.filter(nw.col("record") != nw.col("group")).select("group"))
    sizes = records, records - engine.count(others), engine.count(others.unique())
    clusters: pl.DataFrame | list[Path] | None
    if output is None:
        clusters = clusters_of(held.sources, engine.collect(placed))
    else:
        placed = placed.with_columns(part_at("place", engine.parts_for(WEIGHT_OF_WRITING * records)))
        write_lines(engine, partial(_lines, held.sources), [placed], output, ".csv")
        clusters = written_files(engine, output)
    return Clustered(held.sources, sizes, found.precision, found.recall, found.parts, clusters)


def _lines(sources: tuple[Source, ...], _: int, placed: pl.DataFrame) -> bytes:
    write_exactly(clusters_of(sources, placed), text := io.BytesIO())
    return text.getvalue()
