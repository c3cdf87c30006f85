"""Triples in pyoxigraph's store, with answers spelled as the sources spell them.

The store keeps numbers, dates and truth values by value, so it would answer `7` for `"007"^^xsd:int`.
"""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl
import pyoxigraph as ox

from kgweld.graph import Kind
from kgweld.graph.vocabulary import XSD
from kgweld.run.query.sparql import Query

if TYPE_CHECKING:
    from kgweld.reasoning.facts.terms import Terms

_BATCH = 200_000
# On disk each batch becomes a layer of files, and every read looks into every layer.
_DISK_BATCH = 1_000_000
_TSV, _NQUADS = ox.QueryResultsFormat.TSV, ox.RdfFormat.N_QUADS
_TRIPLES, _SPELLINGS = "triples", "spellings.parquet"


class Store:
    """Triples to be asked about."""

    def __init__(self, store: ox.Store, spellings: pl.DataFrame) -> None:
        self._store, self._spellings = store, spellings

    @classmethod
    def of(cls, terms: "Terms", triples: pl.DataFrame) -> Self:
        """In memory. `triples` has `subject`, `predicate`, `object` and `graph`, as ids of `terms`."""
        store, frame = ox.Store(), terms.frame
        # The default graph holds everything once. A union of the graphs would repeat what two of them say.
        for part in triples.drop("graph"), triples.drop_nulls("graph"):
            for batch in part.unique().sort(pl.all(), descending=True).iter_slices(_BATCH):
                line = pl.concat_str(*map(terms.spell, batch), pl.lit("."), separator=" ")
                _load(store, pl.select(line).to_series())
        typed = ((frame["kind"] == Kind.LITERAL) & frame["datatype"].str.starts_with(XSD)).arg_true()
        return cls(store, _spellings(terms.spell(typed.cast(pl.Int32))))

    @classmethod
    def open(cls, folder: Path) -> Self:
        """What `write_store` wrote. Any number of processes may read it at once."""
        with (folder / _SPELLINGS).open("rb") as file:
            return cls(ox.Store.read_only(str(folder / _TRIPLES)), pl.read_parquet(file))

    def answer(
        self, query: Query, prefixes: Mapping[str, str], megabytes: float = float("inf")
    ) -> bool | pl.DataFrame | pl.Series:
        """A truth value; a column of terms for each variable, as SPARQL's TSV spells them; or N-Triples."""
        text = _Bounded(query, megabytes)
        try:
            found = self._store.query(query.text, prefixes=dict(prefixes), **_dataset(query))
            if isinstance(found, ox.QueryBoolean):
                return bool(found)
            if isinstance(found, ox.QueryTriples):
                found.serialize(text, ox.RdfFormat.N_TRIPLES)
                return self._respelled_triples(text.getvalue())
            rows = _columns(found, text)
        except (RuntimeError, SyntaxError, ValueError) as error:
            raise query.failed(error) from None
        stated = [name for name in rows.columns if not query.computes(name)]
        return rows.with_columns(pl.col(stated).replace(self._spellings["short"], self._spellings["written"]))

    def _respelled_triples(self, text: bytes) -> pl.Series:
        lines = pl.read_lines(text).to_series().unique().sort()
        parts = lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.unnest()
        value = pl.nth(2).replace(self._spellings["long"], self._spellings["written"])
        return parts.select(pl.concat_str(pl.nth(0, 1), value, pl.lit("."), separator=" ")).to_series()


def write_store(folder: Path, files: Mapping[Path, str | None]) -> None:
    """Load N-Triples that kgweld wrote, each file into the graph of that name, or else the default graph."""
    store, typed = ox.Store(folder / _TRIPLES), [pl.Series(dtype=pl.String)]
    for file, graph in files.items():
        for batch in pl.scan_lines(file, glob=False).collect_batches(chunk_size=_DISK_BATCH):
            lines = batch.to_series()
            _load(store, lines if graph is None else lines.str.strip_suffix(".") + f"<{graph}> .")
            marked = lines.filter(lines.str.contains(f'"^^<{XSD}', literal=True) & lines.str.ends_with("> ."))
            typed.append(marked.str.strip_suffix(" .").str.splitn(" ", 3).struct[2].unique())
    store.flush()
    with (folder / _SPELLINGS).open("wb") as output:
        _spellings(pl.concat(typed).unique()).write_parquet(output)


class _Bounded(io.BytesIO):
    """Stops a query as soon as its answer is too large."""

    def __init__(self, query: Query, megabytes: float) -> None:
        self.query, self.megabytes = query, megabytes

    def write(self, part: Any) -> int:
        if self.tell() + len(part) > self.megabytes * 1e6:
            raise self.query.error(f"has an answer of more than {self.megabytes:g} MB.", "Add a LIMIT.")
        return super().write(part)


def _dataset(query: Query) -> dict[str, Any]:
    if not (query.default_graphs or query.named_graphs):
        return {}
    return {
        "default_graph": list(map(ox.NamedNode, query.default_graphs)),
        "named_graphs": list(map(ox.NamedNode, query.named_graphs)),
    }


def _load(store: ox.Store, lines: pl.Series) -> None:
    blank = lines.str.contains("_:", literal=True)
    store.bulk_load(lines.filter(~blank).str.join("\n").item(), _NQUADS, lenient=True)
    # Loading would give blank nodes new labels, and other ones in each batch.
    store.bulk_extend(ox.parse(lines.filter(blank).str.join("\n").item(), _NQUADS, lenient=True))


def _spellings(literals: pl.Series) -> pl.DataFrame:
    """The `short` and `long` form in the store of each value that was `written` in one way only."""
    written = literals.alias("written").to_frame().with_row_index("number")
    probe = ox.Store()
    lines = written.select(pl.format("<n:{}> <n:is> {} .", "number", "written")).to_series()
    probe.load(lines.str.join("\n").item(), _NQUADS, lenient=True)
    found = probe.query(
        "SELECT ?s ?short (STR(?short) AS ?text) (DATATYPE(?short) AS ?type) { ?s ?p ?short }"
    )
    assert isinstance(found, ox.QuerySolutions)
    kept = _columns(found, io.BytesIO()).select(
        "short",
        long=pl.format("{}^^{}", "text", "type"),
        number=pl.col("s").str.strip_chars("<n:>").cast(pl.UInt32),
    )
    return kept.join(written, on="number").filter(
        pl.col("short").is_unique(), pl.col("long") != pl.col("written")
    )


def _columns(solutions: ox.QuerySolutions, text: io.BytesIO) -> pl.DataFrame:
    names = [variable.value for variable in solutions.variables]
    solutions.serialize(text, _TSV)
    lines = pl.read_lines(text.getvalue()).to_series().slice(1)
    if not names:
        return pl.DataFrame(height=len(lines))
    cells = lines.str.split_exact("\t", len(names)).struct.unnest()
    return pl.DataFrame(
        [cells.to_series(place).replace("", None).alias(name) for place, name in enumerate(names)]
    )
