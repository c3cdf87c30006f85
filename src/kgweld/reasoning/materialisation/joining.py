"""The one join behind deriving, retracting and proving: all the ways in which a body matches."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw

from kgweld.engines import Engine, Table, union
from kgweld.reasoning.datalog.rules import ALIKE, SPELLS, UNLIKE, Atom, Term, is_variable, variables_of
from kgweld.reasoning.facts.literals import TWIN, Literals
from kgweld.reasoning.facts.store import Chunk, chunk_of, column, merged
from kgweld.reasoning.materialisation.patterns import Source, name_of

# A join of this many times the limit on facts is not begun.
MAX_MATCHES_PER_FACT = 100
# Below this many rows, any order of joins is quicker than finding the best.
PLANNED_ROWS = 5_000
_TESTS: dict[str, Callable[..., Any]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "!=": operator.ne, UNLIKE: operator.ne},
    **{"literal": lambda term: term < 0, "node": lambda term: term >= 0},
}


class TooManyError(Exception):
    """A body has more matches than the limit allows."""


def expression(term: Term) -> nw.Expr:
    return nw.col(name_of(term)) if is_variable(term) else nw.lit(term, nw.Int32)


def facts_of(atom: Atom, matches: Table) -> Table:
    """The facts that an atom is under each match."""
    named = [expression(term).alias(column(position)) for position, term in enumerate(atom.terms)]
    return matches.with_columns(named).select(column(position) for position in range(len(named)))


@dataclass(frozen=True)
class _Partial:
    """The matches of the patterns joined so far."""

    table: Table
    size: int
    bound: frozenset[str]
    conditions: tuple[Atom, ...]


@dataclass(frozen=True)
class Joiner:
    engine: Engine
    literals: Literals
    limit: int

    def matches(
        self,
        sources: Sequence[Source],
        conditions: Sequence[Atom],
        keep: Iterable[str],
        least: str | None = None,
    ) -> Chunk | None:
        """A column for each variable to keep; rows may repeat. The most selective source comes first."""
        keep = set(keep)
        first, *rest = sources
        conditions = [each for each in conditions if each.relation != SPELLS]  # The sources have seen to it.
        table = self._least(first, first.bindings(), least)
        partial = self._tested(_Partial(table, first.size, frozenset(first.variables), tuple(conditions)))
        if not rest:
            return chunk_of(self.engine, self._projected(partial, keep).table)
        while True:
            source = min(rest, key=lambda each: self._growth(partial, each)) if rest[1:] else rest[0]
            rest = [each for each in rest if each is not source]
            found = self._join(partial, source, keep | {v for each in rest for v in each.variables}, least)
            if found is None:
                return None
            if not rest:
                return Chunk(self.engine, found.table, found.size)
            if len(found.bound) < len(partial.bound.union(source.variables)) and found.size > PLANNED_ROWS:
                table = self.engine.distinct(found.table)
                found = replace(found, table=table, size=self.engine.count(table))
            partial = found

    def _growth(self, partial: _Partial, source: Source) -> tuple[bool, float]:
        """How many rows a source is likely to make of each that is there. A cross product comes last."""
        shared = [variable for variable in source.atom.variables if variable in partial.bound]
        if len(shared) == len(source.atom.variables):
            return False, 0
        if partial.size * source.size < PLANNED_ROWS:
            return not shared, source.size
        return not shared, source.size / math.prod(source.spread(variable) for variable in shared)

    def _join(self, left: _Partial, source: Source, needed: set[str], least: str | None) -> _Partial | None:
        shared = [variable for variable in source.variables if variable in left.bound]
        on = [name_of(variable) for variable in shared]
        right, size = self._narrowed(source, left, shared)
        right = self._least(source, right, least)
        is_check = bool(shared) and len(shared) == len(source.variables)

        def joined(table: Table) -> _Partial:
            table = table.join(right, on=on) if on else table.join(right, how="cross")
            whole = _Partial(table, 0, left.bound.union(source.variables), left.conditions)
            return self._projected(self._tested(whole), needed)

        whole = joined(left.table)
        rows = left.size * size
        if is_check:
            rows = left.size
        elif rows > self.engine.join_rows and on:
            rows = self._count(left.table, right, on)
        if rows <= max(self.engine.join_rows, left.size + size):
            found = chunk_of(self.engine, whole.table)
        else:
            found = self._in_parts(left, lambda table: joined(table).table, rows)
        return replace(whole, table=found.table, size=found.size) if found else None

    def _narrowed(self, source: Source, left: _Partial, shared: list[str]) -> tuple[Table, int]:
        """Look a few keys up in a large source, which spares a pass over it."""
        if not shared or not any(chunk.pays_index(left.size) for chunk in source.chunks):
            return source.bindings(), source.size
        variable = max(shared, key=source.spread) if shared[1:] else shared[0]
        name = source.column(variable)
        keys = self.engine.materialise(left.table.select(nw.col(name_of(variable)).alias(name)))
        parts = [
            c.among(name, keys, left.size) if c.pays_index(left.size) else c.rows() for c in source.chunks
        ]
        table = self.engine.materialise(source.bindings(parts))
        return table, self.engine.count(table)

    def _count(self, left: Table, right: Table, on: list[str]) -> int:
        """The size of a join, without making it."""
        ours, theirs = (
            table.group_by(on).agg(nw.len().cast(nw.Int64).alias(name))
            for table, name in ((left, "ours"), (right, "theirs"))
        )
        total = ours.join(theirs, on=on).select((nw.col("ours") * nw.col("theirs")).sum())
        return int(self.engine.collect(total).item() or 0)

    def _in_parts(self, left: _Partial, join: Callable[[Table], Table], rows: int) -> Chunk | None:
        if rows > self.limit * MAX_MATCHES_PER_FACT:
            raise TooManyError
        count = -(-rows // self.engine.join_rows)
        part = nw.sum_horizontal(nw.col(name_of(v)).cast(nw.Int64).abs() for v in left.bound) % count
        found: list[Chunk] = []
        for number in range(count):
            found += filter(None, [self._distinct([join(left.table.filter(part == number))])])
            if sum(chunk.size for chunk in found) > self.limit + self.engine.join_rows:
                found = [*filter(None, [self._distinct([chunk.table for chunk in found])])]
                if found[0].size > self.limit:
                    raise TooManyError
        return merged(found)

    def _distinct(self, tables: list[Table]) -> Chunk | None:
        return chunk_of(self.engine, self.engine.distinct(union(tables)))

    def _least(self, source: Source, table: Table, least: str | None) -> Table:
        if least is None or least not in source.variables:
            return table
        others = [name_of(variable) for variable in source.variables if variable != least]
        return table.filter(nw.col(name_of(least)) >= 0).group_by(others).agg(nw.col(name_of(least)).min())

    def _tested(self, partial: _Partial) -> _Partial:
        """Apply each condition whose variables are there."""
        for condition in partial.conditions:
            missing = [variable for variable in condition.variables if variable not in partial.bound]
            if len(missing) != (condition.relation == ALIKE):
                continue
            table = (
                self._spelled(partial.table, condition, *missing)
                if missing
                else self._kept(partial.table, condition)
            )
            rest = tuple(each for each in partial.conditions if each != condition)
            return self._tested(_Partial(table, partial.size, partial.bound.union(missing), rest))
        return partial

    def _kept(self, table: Table, condition: Atom) -> Table:
        terms = [expression(term) for term in condition.terms]
        if not condition.variables:
            table = table.with_columns(constant=terms[0])
            terms[0] = nw.col("constant")
        table = table.filter(_TESTS[condition.relation](*terms))
        if condition.relation == UNLIKE and (twins := self._twins("one", "other")) is not None:
            pairs = table.with_columns(one=terms[0], other=terms[1])
            return pairs.join(twins, on=["one", "other"], how="anti").drop("one", "other")
        return table

    def _spelled(self, table: Table, link: Atom, variable: str) -> Table:
        """Give a variable each spelling of the value that its partner has."""
        new, (old,) = name_of(variable), (name_of(other) for other in link.variables if other != variable)
        same, twins = table.with_columns(nw.col(old).alias(new)), self._twins(old, new)
        return same if twins is None else union([same, table.join(twins, on=old)])

    def _twins(self, *names: str) -> Table | None:
        tables = [chunk.table for chunk in self.literals.chunks(TWIN)]
        return union(tables).rename({column(0): names[0], column(1): names[1]}) if tables else None

    def _projected(self, partial: _Partial, needed: set[str]) -> _Partial:
        kept = partial.bound & needed.union(variables_of(partial.conditions))
        if not kept:
            return replace(
                partial, table=partial.table.head(1).with_columns(any=nw.lit(0)).select("any"), bound=kept
            )
        return replace(partial, table=partial.table.select(sorted(map(name_of, kept))), bound=kept)
