"""A graph with all that follows from it."""

from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from kgweld.engines import Engine, LocalEngine
from kgweld.errors import UsageError
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.reasoning.datalog.compiling import compile_rules
from kgweld.reasoning.datalog.rules import TRIPLE, Rule, Stratum
from kgweld.reasoning.explanation.contradictions import Contradictions
from kgweld.reasoning.explanation.derivations import Derivations
from kgweld.reasoning.explanation.proofs import Proof, proofs_of
from kgweld.reasoning.facts.literals import Literals
from kgweld.reasoning.facts.places import Places
from kgweld.reasoning.facts.showing import POSITIONS, Vocabulary, shown
from kgweld.reasoning.facts.store import Chunk, chunk_of, columns
from kgweld.reasoning.facts.terms import Terms
from kgweld.reasoning.materialisation.equality import ROOT, TERM
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.retraction import restart, retract
from kgweld.reasoning.materialisation.saturation import saturate
from kgweld.reasoning.profiles import profile_rules


class Closure:
    """Triples are frames of `subject`, `predicate` and `object`, whose values are ids of `terms`.

    `add` and `retract` only take note. The work is done by `settle`, which every question calls first.
    """

    def __init__(
        self,
        terms: Terms,
        *,
        profile: str = "owl-rl",
        rules: Sequence[Rule] = (),
        axioms: bool = False,
        skip_rules: Collection[str] = (),
        unique_names: bool = False,
        limit: int | None = None,
        engine: Engine | None = None,
    ) -> None:
        """With `unique_names`, a rule that would make two things one finds a contradiction instead."""
        self.terms, self._axioms, self._engine = terms, axioms, engine or LocalEngine("in-memory")
        self._state = unclosed(
            terms,
            Literals(terms, self._engine),
            self._engine,
            profile=profile,
            rules=rules,
            axioms=axioms,
            skip_rules=skip_rules,
            unique_names=unique_names,
            limit=limit,
        )
        self._vocabulary = Vocabulary(terms)
        self._places = Places()
        # Each waiting update: whether it adds, and its triples as codes.
        self._waiting: list[tuple[bool, pl.DataFrame]] = []
        self._is_closed = False
        self._contradictions: Contradictions | None = None
        # The last question for facts, and its answer.
        self._last: tuple[object, pl.DataFrame] | None = None

    def add(self, triples: pl.DataFrame, paths: Sequence[str] = ()) -> None:
        """Assert triples. With `paths`, their `file` is a place in it, and they have a `line`."""
        codes = self._encoded(triples)
        self._waiting.append((True, codes.hstack(self._places.of(triples, paths))))

    def retract(self, triples: pl.DataFrame) -> None:
        """Take back asserted triples. Any other triple is passed over."""
        self._waiting.append((False, self._encoded(triples)))

    def settle(self) -> None:
        """Work the waiting updates in. If that fails, the additions among them are dropped."""
        if self._is_closed and not self._waiting:
            return
        added, removed = _net(self._waiting)
        self._waiting, state = [(False, removed)], self._state.copy()
        with step("Reasoning"):
            if self._is_closed and (gone := self._chunk(removed)):
                retract(state, gone)
            if new := self._chunk(added.select(columns(3))):
                state.state(new)
            saturate(state)
            # Whether `!=` held depends on when a merge came, so only a fresh start gives the one result.
            tells_apart = any(rule.stratum == Stratum.DISTINCT for rule in state.rules)
            if self._is_closed and state.equalities.forest and tells_apart:
                restart(state)
                saturate(state)
        self._places.update(added, removed)
        self._state, self._waiting, self._is_closed = state, [], True
        self._contradictions = self._last = None

    def facts(self, pattern: Sequence[int | None] = (None, None, None)) -> pl.DataFrame:
        """The triples and whether each is `inferred`, in no order. `pattern` fixes some positions."""
        self.settle()
        codes = [None if term is None else self.terms.encode(pl.Series([term]))[0] for term in pattern]
        if self._last is None or self._last[0] != codes:
            self._last = codes, shown(self._state, self._vocabulary, codes, axioms=self._axioms)
        return self._last[1]

    def merged(self) -> pl.DataFrame:
        """`term` and `representative`, for each term that was merged into another."""
        self.settle()
        forest = self._state.equalities.forest
        if forest is None:
            return pl.DataFrame(schema={"term": pl.Int32, "representative": pl.Int32})
        return self._engine.collect(forest.table).select(TERM, representative=ROOT).sort(TERM)

    @property
    def contradictions(self) -> Contradictions:
        self.settle()
        if self._contradictions is None:
            self._contradictions = Contradictions(self._state, self._vocabulary, self.locate)
        return self._contradictions

    def supports(self, facts: pl.DataFrame) -> pl.DataFrame:
        """`fact`, a row of `facts`; each asserted triple of one proof of it; whether that is an `axiom`."""
        return self._vocabulary.leaves(*self._derived(facts))

    def prove(self, subject: int, predicate: int, object_: int) -> Proof | None:
        """Why a triple holds, or None if it does not follow."""
        fact = pl.DataFrame([(subject, predicate, object_)], dict.fromkeys(POSITIONS, pl.Int32), orient="row")
        derivations, nodes = self._derived(fact)
        return next(proofs_of(derivations, nodes.drop_nulls(), self.terms, self.locate), None)

    def locate(self, triples: pl.DataFrame) -> pl.DataFrame:
        return self._places.locate(triples)

    def _derived(self, facts: pl.DataFrame) -> tuple[Derivations, pl.Series]:
        self.settle()
        derivations = Derivations(self._state)
        return derivations, derivations.nodes(TRIPLE, self._encoded(facts))

    def _encoded(self, triples: pl.DataFrame) -> pl.DataFrame:
        codes = (self.terms.encode(triples[name]) for name in POSITIONS)
        return pl.DataFrame(dict(zip(columns(3), codes, strict=True)))

    def _chunk(self, frame: pl.DataFrame) -> Chunk | None:
        return chunk_of(self._engine, self._engine.load(frame))


def unclosed(
    terms: Terms,
    literals: Literals,
    engine: Engine,
    *,
    profile: str = "owl-rl",
    rules: Sequence[Rule] = (),
    axioms: bool = False,
    skip_rules: Collection[str] = (),
    unique_names: bool = False,
    limit: int | None = None,
) -> Fixpoint:
    """The compiled rules, before any triple is asserted."""
    if limit is not None and limit < 1:
        raise UsageError(f"The limit must be a positive number of facts, and is {limit}.")
    written = [*profile_rules(profile, axioms=axioms, without=skip_rules), *rules]
    compiled = compile_rules(written, terms, unique_names=unique_names)
    return Fixpoint(compiled, literals, terms, engine, limit, merges=profile == "owl-rl")


def _net(updates: list[tuple[bool, pl.DataFrame]]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What to add and what to retract first, to the same effect as the updates in their order."""
    key = columns(3)
    added, removed = [Places.SCHEMA.to_frame()], [Places.SCHEMA.to_frame().select(key)]
    for adds, triples in updates:
        if adds:
            added.append(triples)
        else:
            added = [pl.concat(added).join(triples, on=key, how="anti")]
            removed.append(triples)
    return pl.concat(added), pl.concat(removed).unique()


def close(graph: Graph, triples: pl.DataFrame | None = None, **options: Any) -> Closure:
    """Close a graph's statements, or other triples over its terms. The options are those of `Closure`."""
    closure = Closure(Terms(graph.terms), **options)
    closure.add(*with_paths(graph, graph.statements if triples is None else triples))
    closure.settle()
    return closure


def with_paths(graph: Graph, triples: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Number the files of all sources as one list, if the triples say where they come from."""
    if not {"source", "file", "line"} <= set(triples.columns):
        return triples, []
    counts = pl.Series([0, *(len(source.files) for source in graph.sources)], dtype=pl.Int32)
    paths = [file.path for source in graph.sources for file in source.files]
    return triples.with_columns(file=counts.cum_sum().gather(triples["source"]) + triples["file"]), paths
