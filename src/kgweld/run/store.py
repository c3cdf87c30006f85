"""Triples in pyoxigraph's store, with answers spelled as the sources spell them.

The store keeps numbers, dates and truth values by value, so it would answer `7` for `"007"^^xsd:int`.
"""

from collections.abc import Mapping
from functools import cached_property

import polars as pl
import pyoxigraph as ox

from kgweld.graph import Kind
from kgweld.graph.vocabulary import XSD
from kgweld.reasoning.terms import Terms
from kgweld.run.sparql import Query

_BATCH = 200_000
_TSV, _NQUADS = ox.QueryResultsFormat.TSV, ox.RdfFormat.N_QUADS


class Store:
    """`triples` has `subject`, `predicate`, `object` and `graph`, as ids of `terms`."""

    def __init__(self, terms: Terms, triples: pl.DataFrame) -> None:
        self._terms, self._store = terms, ox.Store()
        # The default graph holds everything once. A union of the graphs would repeat what two of them say.
        _load(self._store, terms, triples.drop("graph"))
        _load(self._store, terms, triples.drop_nulls("graph"))

    def answer(self, query: Query, prefixes: Mapping[str, str]) -> bool | pl.DataFrame | pl.Series:
        """A truth value; a column of terms for each variable, as SPARQL's TSV spells them; or N-Triples."""
        try:
            found = self._store.query(query.text, prefixes=dict(prefixes))
            if isinstance(found, ox.QueryBoolean):
                return bool(found)
            if isinstance(found, ox.QueryTriples):
                return self._respelled_triples(found)
            rows = _columns(found)
        except (RuntimeError, SyntaxError) as error:
            raise query.failed(error) from None
        stated = [name for name in rows.columns if not query.computes(name)]
        return rows.with_columns(pl.col(stated).replace(self._spellings["short"], self._spellings["written"]))

    def _respelled_triples(self, found: ox.QueryTriples) -> pl.Series:
        lines = (
            pl.read_lines(found.serialize(format=ox.RdfFormat.N_TRIPLES) or b"").to_series().unique().sort()
        )
        parts = lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.unnest()
        value = pl.nth(2).replace(self._spellings["long"], self._spellings["written"])
        return parts.select(pl.concat_str(pl.nth(0, 1), value, pl.lit("."), separator=" ")).to_series()

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        """The `short` and `long` form in the store of each value that was `written` in one way only."""
        frame = self._terms.frame
        typed = ((frame["kind"] == Kind.LITERAL) & frame["datatype"].str.starts_with(XSD)).arg_true()
        written = self._terms.spell(typed.cast(pl.Int32)).alias("written").to_frame().with_row_index("number")
        probe = ox.Store()
        lines = written.select(pl.format("<n:{}> <n:is> {} .", "number", "written")).to_series()
        probe.load(lines.str.join("\n").item(), _NQUADS, lenient=True)
        found = probe.query(
            "SELECT ?s ?short (STR(?short) AS ?text) (DATATYPE(?short) AS ?type) { ?s ?p ?short }"
        )
        assert isinstance(found, ox.QuerySolutions)
        kept = _columns(found).select(
            "short",
            long=pl.format("{}^^{}", "text", "type"),
            number=pl.col("s").str.strip_chars("<n:>").cast(pl.UInt32),
        )
        return kept.join(written, on="number").filter(
            pl.col("short").is_unique(), pl.col("long") != pl.col("written")
        )


def _load(store: ox.Store, terms: Terms, triples: pl.DataFrame) -> None:
    is_blank = terms.frame["kind"] == Kind.BLANK
    for batch in triples.unique().sort(pl.all(), descending=True).iter_slices(_BATCH):
        lines = pl.select(pl.concat_str(*map(terms.spell, batch), pl.lit(".\n"), separator=" ")).to_series()
        blank = pl.select(pl.any_horizontal(is_blank.gather(column) for column in batch)).to_series()
        store.bulk_load(lines.filter(~blank).str.join("").item(), _NQUADS, lenient=True)
        # Loading would give blank nodes new labels, and other ones in each batch.
        store.bulk_extend(ox.parse(lines.filter(blank).str.join("").item(), _NQUADS, lenient=True))


def _columns(solutions: ox.QuerySolutions) -> pl.DataFrame:
    names = [variable.value for variable in solutions.variables]
    lines = pl.read_lines(solutions.serialize(format=_TSV) or b"").to_series().slice(1)
    cells = lines.str.split_exact("\t", len(names)).struct.unnest()
    return pl.DataFrame(
        [cells.to_series(place).replace("", None).alias(name) for place, name in enumerate(names)]
    )
