"""`partition`: cut a graph into even parts, with few edges between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.report.wording import counted
from kgweld.run.config.reading import gather_settings
from kgweld.run.distributed.linking.nodes import node_graph
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.stages.entities import named_records, write_clusters
from kgweld.run.stages.linking import Sources, read_graph
from kgweld.sparse.partitioning import edge_cut, message_cluster_parts


@dataclass(frozen=True)
class Partitioned(Shown):
    """The part of each record. A node is a record, or the records of several sources that have one IRI.

    records: `source`, `id` and `part`, which counts from 0. sizes: the nodes of each part.
    edges: the pairs of nodes that some statement links. edge_cut: those that lie in two parts.
    """

    _shown = ("records",)

    records: pl.DataFrame = field(repr=False)
    sizes: tuple[int, ...]
    edges: int
    edge_cut: int
    output: Path | None

    @property
    def balance(self) -> float:
        """The size of the largest part over that of the average: 1 at best."""
        return max(self.sizes) * len(self.sizes) / sum(self.sizes)

    def summary(self) -> str:
        nodes, parts = counted(sum(self.sizes), "node"), counted(len(self.sizes), "part")
        lines = [
            f"{nodes} in {parts} of {min(self.sizes):,} to {max(self.sizes):,}.",
            f"Cut: {self.edge_cut:,} of {counted(self.edges, 'edge')}.",
        ]
        return "\n".join([*lines, *([f"Wrote {self.output}."] if self.output else [])])


def partition(
    sources: Sources | Iterator[SourceLike] | SourceLike,
    parts: int,
    output: PathLike | None = None,
    *,
    config: PathLike | None = None,
    skip_bad_rows: bool | None = None,
) -> Partitioned:
    """Cut the records into even parts that keep linked records together, by message clusters (MCS).

    Args:
        sources: any sources, as for `align`. Literals and classes are not nodes.
        parts: how many parts to make.
        output: where to write each record's part as CSV. Without it nothing is written.
        config: a kgweld.toml that says how to read the sources.
        skip_bad_rows: set malformed rows aside instead of stopping.
    """
    if isinstance(parts, bool) or not isinstance(parts, int | np.integer) or parts < 1:
        raise UsageError(f"parts must be a whole number from 1, and is {parts!r}.")
    given: Any = list(sources) if isinstance(sources, Iterator) else sources
    settings = gather_settings(config, skip_bad_rows=skip_bad_rows)
    if output is not None:
        check_output(output, given, config)
    graph = read_graph(given, settings)
    node, edges = node_graph(graph)
    if parts > edges.shape[0]:
        raise UsageError(f"{counted(edges.shape[0], 'node')} cannot fill {counted(parts, 'part')}.")
    labels = message_cluster_parts(edges, int(parts))
    records = named_records(graph).with_columns(part=pl.Series(labels[node], dtype=pl.Int32))
    if output is not None:
        with replacing(output) as path:
            write_clusters(records, path)
    sizes, written = np.bincount(labels, minlength=parts), None if output is None else Path(output)
    return Partitioned(
        records, tuple(sizes.tolist()), edges.nnz // 2, round(edge_cut(edges, labels)), written
    )
