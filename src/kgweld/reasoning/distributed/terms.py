"""The dictionary of a held graph, of which this process sees only the terms that it asks for."""

from collections.abc import Mapping

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import TERMS, HeldGraph
from kgweld.graph import Kind
from kgweld.reasoning.facts.intake import relabelled
from kgweld.reasoning.facts.showing import POSITIONS
from kgweld.reasoning.facts.store import columns
from kgweld.reasoning.facts.terms import Terms, spellings

_KIND = nw.col("kind")
_MINTED = [int(kind) for kind in (Kind.ROW, Kind.COLUMN, Kind.EDGE)]


class HeldTerms(Terms):
    """`frame` has only the terms that rules added. `scopes` are as for `relabelled`."""

    def __init__(self, graph: HeldGraph, scopes: Mapping[str, str]) -> None:
        super().__init__()
        self._graph, self._engine, self.scopes = graph, graph.engine, scopes
        kinds = graph.terms.group_by("kind").agg(first=nw.col("term").min(), size=nw.len())
        # The ids follow the order of the kinds.
        self._kinds = self._engine.collect(kinds)
        self._held = int(self._kinds["size"].sum())
        self._seen = TERMS.to_frame()

    def __len__(self) -> int:
        return self._held + self.frame.height

    @property
    def table(self) -> Table:
        return union([self._graph.terms.select(TERMS.names()), self._engine.load(self._added())])

    def span(self, kind: Kind) -> range:
        """The ids of the graph's terms of a kind."""
        first, size = next(self._kinds.filter(kind=kind).select("first", "size").iter_rows(), (0, 0))
        return range(first, first + size)

    def number(self, terms: pl.DataFrame) -> pl.Series:
        namesakes = self._graph.terms.filter(nw.col("text").is_in(terms["text"].to_list()))
        known = self._engine.collect(namesakes).sort("term")
        self._seen = pl.concat([self._seen, known.select(TERMS.names())])
        ids = known["term"].gather(Terms(known).find(terms))
        added = Terms(self.frame)
        ids.scatter(ids.is_null().arg_true(), added.number(terms.filter(ids.is_null())) + self._held)
        self.frame = added.frame
        return ids

    def encode(self, ids: pl.Series) -> pl.Series:
        is_literal = self._rows(ids)["kind"] == Kind.LITERAL
        return (-1 - ids).zip_with(is_literal, ids).alias(ids.name)

    def spell(self, ids: pl.Series) -> pl.Series:
        return spellings(relabelled(self._rows(ids), self.scopes), ids)

    def statements(self) -> Table:
        """The graph's statements as triples of codes, with `source`, `file` and `line`."""
        table, literals = self._graph.statements, self.span(Kind.LITERAL)
        if (aliases := self._aliases()) is not None:
            for name in POSITIONS:
                table = table.join(aliases.rename({"term": name}), on=name, how="left")
                table = table.with_columns(nw.coalesce("first", name).alias(name)).drop("first")

        def code(term: nw.Expr) -> nw.Expr:
            is_literal = (term >= literals.start) & (term < literals.stop)
            return nw.when(is_literal).then(term * -1 - 1).otherwise(term).cast(nw.Int32)

        codes = {key: code(nw.col(name)) for key, name in zip(columns(3), POSITIONS, strict=True)}
        return table.select("source", "file", "line", **codes)

    def _aliases(self) -> Table | None:
        """Each `term` that kgweld made for a table and that is an IRI of an earlier id too, the `first`."""
        if not self._kinds["kind"].is_in(_MINTED).any():
            return None
        iris = self._graph.terms.filter(_KIND.is_in([int(Kind.IRI), *_MINTED])).select("term", "text")
        firsts = iris.with_columns(first=nw.col("term").min().over("text"))
        aliases = self._engine.materialise(firsts.filter(nw.col("term") != nw.col("first")).drop("text"))
        return aliases if self._engine.count(aliases) else None

    def _added(self) -> pl.DataFrame:
        ids = pl.int_range(self._held, len(self), dtype=pl.Int32, eager=True)
        return self.frame.with_columns(term=ids).select(TERMS.names())

    def _rows(self, ids: pl.Series) -> pl.DataFrame:
        wanted = ids.to_frame("term")
        missing = wanted.filter(pl.col("term") < self._held).join(self._seen, on="term", how="anti").unique()
        if missing.height:
            found = self._graph.terms.join(self._engine.load(missing), on="term", how="semi")
            self._seen = pl.concat([self._seen, self._engine.collect(found).select(TERMS.names())])
        known = pl.concat([self._seen, self._added()]).unique("term")
        return wanted.join(known, on="term", how="left", maintain_order="left")
