"""Close a held graph by the same rules and joins as any other, and spell the result a part at a time."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from kgweld.engines import PART, Table, union
from kgweld.engines.held import HeldGraph
from kgweld.engines.parted import types_of
from kgweld.graph import Kind
from kgweld.progress import step
from kgweld.reasoning.closure import unclosed
from kgweld.reasoning.datalog.rules import Rule
from kgweld.reasoning.distributed.literals import HeldLiterals
from kgweld.reasoning.distributed.terms import HeldTerms
from kgweld.reasoning.explanation.contradictions import Contradictions, distinct, gist
from kgweld.reasoning.facts.intake import relabelled
from kgweld.reasoning.facts.showing import POSITIONS, Vocabulary, decoded, held_facts
from kgweld.reasoning.facts.store import chunk_of, columns
from kgweld.reasoning.facts.terms import spellings
from kgweld.reasoning.materialisation.saturation import saturate

# Of each rule's contradictions, so many are listed and proved. All are counted.
MOST_PROVED = 1000
_KEY = columns(3)
_FACTS = {**dict.fromkeys(POSITIONS, pl.Int32), "inferred": pl.Boolean}


class HeldClosure:
    """The options are those of `Closure`, and `scopes` is as for `relabelled`."""

    def __init__(self, graph: HeldGraph, scopes: Mapping[str, str], **options: Any) -> None:
        self._graph, self._engine, self._axioms = graph, graph.engine, bool(options.get("axioms"))
        self.terms = terms = HeldTerms(graph, scopes)
        self._state = unclosed(terms, HeldLiterals(terms, self._engine), self._engine, **options)
        self._vocabulary, self._statements = Vocabulary(terms), terms.statements()
        with step("Reasoning"):
            if triples := chunk_of(self._engine, self._statements.select(_KEY)):
                self._state.state(triples)
            saturate(self._state)

    @cached_property
    def facts(self) -> Table:
        """As `Closure.facts`."""
        blanks = self.terms.span(Kind.BLANK)
        is_blank = pl.col("c1").is_between(blanks.start, blanks.stop, closed="left")
        is_shown = self._vocabulary.is_shown(is_blank, axioms=self._axioms)
        return self._engine.each_batch(
            lambda rows: rows.filter(is_shown).select(*decoded(), "inferred"), held_facts(self._state), _FACTS
        )

    def spelled(
        self, facts: Table
    ) -> tuple[Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame], list[Table]]:
        """Two tables with PART, in the order of the facts' ids, and what spells a part's facts from them."""
        facts, scopes = self._engine.ranges(facts, POSITIONS), self.terms.scopes
        used = union([facts.select(PART, term=nw.col(name)) for name in POSITIONS]).unique()

        def spell(own: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
            own, terms = own.sort(POSITIONS), terms.sort("term")
            texts = spellings(relabelled(terms, scopes), terms["term"])
            return own.with_columns(
                texts.gather(terms["term"].search_sorted(own[name])).alias(name) for name in POSITIONS
            )

        return spell, [facts, used.join(self.terms.table, on="term")]

    @cached_property
    def contradictions(self) -> Contradictions:
        return Contradictions(self._state, self._vocabulary, self._locate, self._first_contradictions)

    def _first_contradictions(self, rule: Rule, matches: Table) -> tuple[pl.DataFrame, int]:
        engine, matches = self._engine, self._engine.materialise(matches)
        if (count := engine.count(matches)) <= engine.small_rows:
            found = distinct(rule, engine.collect(matches))
            return found.head(MOST_PROVED), found.height

        def first(_: int, own: pl.DataFrame) -> list[pl.DataFrame]:
            own = distinct(rule, own.drop("hash"))
            return [own.head(MOST_PROVED), own.select(count=pl.len())]

        types = types_of(matches)
        hashed = engine.each_batch(
            lambda rows: rows.with_columns(hash=gist(rule).hash(seed=0) // 2),
            matches,
            {**types, "hash": pl.Int64},
        )
        parts = engine.repartition(hashed, "hash", engine.parts_for(count))
        found, counts = map(engine.collect, engine.each_part(first, [parts], [types, {"count": pl.Int64}]))
        return found.sort(pl.all()).head(MOST_PROVED), int(counts["count"].sum())

    def _locate(self, triples: pl.DataFrame) -> pl.DataFrame:
        """As `Places.locate`."""
        sources = enumerate(self._graph.sources)
        paths = pl.DataFrame(
            [(s, f, file.path) for s, source in sources for f, file in enumerate(source.files)],
            {"source": pl.Int32, "file": pl.Int32, "path": pl.String},
            orient="row",
        )
        found = self._engine.collect(self._statements.join(self._engine.load(triples), on=_KEY))
        return found.join(paths, on=["source", "file"]).unique().sort("path", "line")
