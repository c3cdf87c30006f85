"""What exports read of a run, whether it lies in a folder or only in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kgweld.errors import InputError, require_among
from kgweld.formats.files import File
from kgweld.formats.rdf.ntriples import split_canonical
from kgweld.formats.writers.spreadsheet import as_written
from kgweld.graph.vocabulary import SAME_AS
from kgweld.run.folder import layout
from kgweld.run.folder.files import RunFiles

if TYPE_CHECKING:
    from kgweld.run.results.tables import Tables

ASSERTED = "asserted"
# Each kind of fact but the asserted is in the file KIND.nt, if the run has any.
GRAPHS = (ASSERTED, "inferred", "extracted")
BLOCK_BYTES = 16 << 20
TRIPLES = pl.Schema(dict.fromkeys("spo", pl.String))
IS_IDENTITY = pl.col("p") == f"<{SAME_AS}>"

_FILES = {
    "entities": layout.ENTITIES,
    "clusters": layout.CLUSTERS,
    "facts": layout.FACTS,
    "conflicts": layout.CONFLICTS,
    "contradictions": layout.CONTRADICTIONS,
    "pairs": layout.PAIRS,
}
_STORED = _FILES | {"evidence": layout.EVIDENCE, "changes": layout.CHANGES, "redirects": layout.REDIRECTS}


class Finished(ABC):
    """`manifest` has at least `entity_namespace`, `inputs` and `counts`, as in run.json."""

    manifest: Mapping[str, Any]

    @abstractmethod
    def table(self, name: str) -> pl.LazyFrame | None:
        """One of the run's tables, with no cell escaped, or None if it has none of that name."""

    @abstractmethod
    def graphs(self) -> list[str]:
        """The kinds of fact that the run has."""

    @abstractmethod
    def triples(self, graph: str = ASSERTED) -> Iterator[pl.DataFrame]:
        """Batches of `s`, `p` and `o` as N-Triples spells them, in the order of their file."""

    def identities(self, graph: str = ASSERTED) -> pl.DataFrame:
        """The triples of owl:sameAs."""
        # Text that is cut from a batch keeps all of it in memory. A copy does not.
        found = (batch.filter(IS_IDENTITY).select(pl.all() + "") for batch in self._holding(SAME_AS, graph))
        return pl.concat([TRIPLES.to_frame(), *found])

    def _holding(self, text: str, graph: str) -> Iterator[pl.DataFrame]:
        """At least the triples that hold this text."""
        return self.triples(graph)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A block that sees one whole run, or fails."""
        yield

    def require(self, graph: str) -> None:
        require_among(graph, GRAPHS, "graph")
        if graph not in self.graphs():
            raise InputError(f"this run has no {graph} facts.", remedy=f"It has: {', '.join(self.graphs())}.")

    def __getitem__(self, name: str) -> pl.LazyFrame:
        table = self.table(name)
        assert table is not None, "every run has it"
        return table

    @property
    def namespace(self) -> str:
        """The start of every entity's IRI."""
        return str(self.manifest["entity_namespace"])

    @property
    def base(self) -> str:
        return self.namespace.removesuffix("entity/")

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self["clusters"].collect()

    @cached_property
    def names(self) -> pl.DataFrame:
        """`entity` and `known_as`, in order of id."""
        return self["entities"].select("entity", "known_as").sort("entity").collect()


class Stored(Finished):
    """A run in its folder."""

    def __init__(self, folder: Path) -> None:
        self._run = RunFiles(folder)
        self.folder, self.manifest = folder, self._run.manifest

    def table(self, name: str) -> pl.LazyFrame | None:
        if _STORED.get(name) not in self.manifest["files"]:
            return None
        table = self._run.scan(self._intact(_STORED[name]))
        if _STORED[name].endswith(".parquet"):
            return table
        if name != "clusters":
            headers = pl.select(as_written(pl.lit(pl.Series(table.collect_schema().names())))).to_series()
            table = table.select(as_written(pl.nth(i)).alias(header) for i, header in enumerate(headers))
        return table if name == "entities" else table.with_columns(pl.col("^probability$").cast(pl.Float64))

    def graphs(self) -> list[str]:
        return [graph for graph in GRAPHS if _file_of(graph) in self.manifest["files"]]

    def triples(self, graph: str = ASSERTED) -> Iterator[pl.DataFrame]:
        return self._holding("", graph)

    def _holding(self, text: str, graph: str) -> Iterator[pl.DataFrame]:
        files = self._run.files(self._intact(_file_of(graph)))
        for block in (block for file in files for block in File(file).blocks(BLOCK_BYTES, whole_lines=True)):
            if text.encode() not in block:
                continue
            lines = pl.read_lines(block, name="text", row_index_name="line")
            yield split_canonical(lines, quads=False).select(s="subject", p="predicate", o="object")

    @contextmanager
    def reading(self) -> Iterator[None]:
        self._refuse_replaced()
        try:
            yield
        finally:
            self._refuse_replaced()

    def _refuse_replaced(self) -> None:
        if layout.read_manifest(self.folder) != self.manifest:
            raise InputError(
                "another run has taken this one's place.", file=self.folder, remedy="Open the folder again."
            )

    def _intact(self, name: str) -> str:
        """An export reads all of a file, so it can afford to hash it."""
        self._run.require_whole(name, however_large=True)
        return name


class InMemory(Finished):
    """A run that need not have been written."""

    def __init__(self, tables: "Tables") -> None:
        from kgweld.run.results.triples import entity_namespace

        self._tables, self._run = tables, tables.run
        self._made: dict[str, pl.DataFrame] = {}
        self.manifest = {
            "entity_namespace": entity_namespace(self._run.settings.base_iri),
            "inputs": [
                {"source": source.name, "path": file.path, "sha256": file.sha256}
                for source in self._run.graph.sources
                for file in source.files
            ]
            + (self._run.extracted.inputs if self._run.extracted else []),
            "counts": tables.counts,
        }

    def table(self, name: str) -> pl.LazyFrame | None:
        if name not in self._made and name in _FILES:
            self._made[name] = self._make(name)
        return self._made[name].lazy() if name in self._made else None

    def _make(self, name: str) -> pl.DataFrame:
        match name:
            case "entities":
                return pl.concat(self._tables.golden())
            case "facts":
                return self._tables.facts().collect()
        table: pl.DataFrame = getattr(self._tables, name)
        return table

    def graphs(self) -> list[str]:
        return [ASSERTED, *(graph for graph in GRAPHS if getattr(self._run, graph, None) is not None)]

    def triples(self, graph: str = ASSERTED) -> Iterator[pl.DataFrame]:
        from kgweld.run.results.triples import fused_triples

        if graph == ASSERTED:
            batches = fused_triples(self._tables.merged, self._run.settings.base_iri)
        else:
            found = getattr(self._run, graph)
            batches = iter([found if isinstance(found, pl.DataFrame) else found.triples])
        return (batch.select(s=pl.nth(0), p=pl.nth(1), o=pl.nth(2)) for batch in batches if batch.height)


def _file_of(graph: str) -> str:
    return layout.GRAPH if graph == ASSERTED else f"{graph}.nt"
