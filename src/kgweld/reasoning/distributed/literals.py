"""What rules can know of literals, worked out where the terms are."""

from collections.abc import Callable
from functools import cached_property

import narwhals as nw
import polars as pl

from kgweld.engines import PartEngine, Table
from kgweld.graph import Kind
from kgweld.reasoning.distributed.terms import HeldTerms
from kgweld.reasoning.facts.datatypes import VALUE, values_of
from kgweld.reasoning.facts.literals import (
    BY_VALUE,
    NUMBERED,
    TWIN,
    Literals,
    as_relation,
    no_values,
    numbered,
    twins,
)
from kgweld.reasoning.facts.store import columns


class HeldLiterals(Literals):
    """The rules have all their constants before any is run, so each relation is made once."""

    _engine: PartEngine
    _terms: HeldTerms

    def _made(self, relation: str, start: int) -> Table:
        engine = self._engine
        if relation in BY_VALUE:
            return self._mapped(BY_VALUE[relation], self._held_values.drop("hash"))
        if relation == NUMBERED:
            iris = self._terms.table.filter(nw.col("kind") == int(Kind.IRI)).rename({"term": "code"})
            return self._mapped(numbered, iris)
        if relation != TWIN:
            return super()._made(relation, start)
        values = self._held_values.drop_nulls("value").select("code", "family", "value", "hash")
        parts = engine.repartition(values, "hash", engine.parts_for(engine.count(self._held_values)))
        pairs = dict.fromkeys(columns(2), pl.Int32)
        return engine.each_part(lambda _, own: [as_relation(twins(own, own))], [parts], [pairs])[0]

    def _mapped(self, make: Callable[[pl.DataFrame], pl.DataFrame], table: Table) -> Table:
        return self._engine.each_batch(
            lambda rows: as_relation(make(rows)), table, as_relation(make(no_values())).schema
        )

    @cached_property
    def _held_values(self) -> Table:
        literals = self._terms.table.filter(nw.col("kind") == int(Kind.LITERAL))
        return self._engine.each_batch(_valued, literals, {**no_values().schema, "hash": pl.Int64})


def _valued(literals: pl.DataFrame) -> pl.DataFrame:
    values = values_of(literals.with_columns(code=-1 - pl.col("term")))
    return values.with_columns(hash=VALUE.hash(seed=0) // 2)
