"""Facts in chunks that never change, so that what is learned of one is kept between rounds and updates.

A relation's columns are c0, c1... and `step`: 0 for an asserted fact, else the round that derived it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeVar

import narwhals as nw

from kgweld.engines import Engine, Table, union

STEP = "step"
# A column with more distinct values than this is not worth filtering by them.
MAX_LISTED = 20_000
# An index pays when a chunk is large, and many times larger than the keys that are looked up in it.
MIN_INDEXED, INDEX_RATIO = 50_000, 30
MAX_CHUNKS = 4
MAX_DEAD_SHARE = 0.2
MAX_MEMOS = 256
_T = TypeVar("_T")


def column(position: int) -> str:
    return f"c{position}"


def columns(size: int) -> list[str]:
    return [column(position) for position in range(size)]


@dataclass(frozen=True, eq=False)
class Chunk:
    """A materialised table that is not empty. Its filtered copies are RETE's alpha memories."""

    engine: Engine
    table: Table
    size: int
    # The round in which it came, which tells the rules that have not seen it.
    born: int = 0
    # The facts that were removed since. They still count in `size`.
    dead: "Chunk | None" = None
    _memos: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> list[str]:
        """The columns that hold the fact."""
        return self._memo("key", lambda: [name for name in self.table.collect_schema() if name[0] == "c"])

    def rows(self) -> Table:
        return self._alive(self.table)

    def spread(self, name: str) -> int:
        """The number of distinct values in a column."""
        return self._distinct(name)[0]

    def values(self, name: str) -> frozenset[int] | None:
        """The distinct values in a column, unless they are too many."""
        return self._distinct(name)[1]

    def where(self, name: str, allowed: frozenset[int]) -> "Chunk | None":
        """The rows that have one of these values in a column."""
        present = self.values(name)
        if present is not None:
            if present <= allowed:
                return self
            if not (allowed := allowed & present):
                return None

        def filtered() -> Chunk | None:
            part = chunk_of(self.engine, self.table.filter(nw.col(name).is_in(list(allowed))))
            if part and present is not None:
                part._memos["distinct", name] = len(allowed), allowed
            return part

        return self._part(("where", name, allowed), filtered)

    def signed(self, name: str, *, negative: bool) -> "Chunk | None":
        """The rows that have a literal in a column, or those that do not."""
        test = nw.col(name) < 0 if negative else nw.col(name) >= 0
        return self._part(("signed", name, negative), lambda: chunk_of(self.engine, self.table.filter(test)))

    def _part(self, key: object, make: Callable[[], "Chunk | None"]) -> "Chunk | None":
        part = self._memo(key, make)
        return part and replace(part, born=self.born, dead=self.dead)

    def pays_index(self, keys: int) -> bool:
        return self.size > max(MIN_INDEXED, keys * INDEX_RATIO)

    def among(self, name: str, keys: Table, count: int) -> Table:
        """The rows whose column is in `keys`, a table of `count` rows and a column of the same name."""
        if not self.pays_index(count):
            return self.rows().join(keys, on=name, how="semi")
        return self._alive(self._memo(("index", name), lambda: self.engine.index(self.table, name))(keys))

    def near(self, facts: "Chunk") -> Table | None:
        """Rows that include all those which this chunk has in common with `facts`."""
        if len(self.key) > 1:
            # Triples differ most by their predicates, and the helper relations by an early column.
            mine, theirs = self.values(self.key[1]), facts.values(self.key[1])
            if mine is not None and theirs is not None and not mine & theirs:
                return None
        if self.pays_index(facts.size):
            name = self.key[0] if len(self.key) == 3 else max(self.key, key=self.spread)
            return self.among(name, facts.table.select(name), facts.size)
        if len(self.key) > 1 and mine and theirs and not mine <= theirs:
            return self.rows().filter(nw.col(self.key[1]).is_in(list(mine & theirs)))
        return self.rows()

    def without(self, facts: "Chunk") -> "tuple[Chunk | None, Chunk | None]":
        """What is left after these facts are removed, and the rows that were."""
        gone = _common(self.near(facts), facts)
        if gone is None:
            return self, None
        dead = merged([self.dead, gone]) if self.dead else gone
        left = replace(self, dead=dead)
        is_due = self.size < MIN_INDEXED or dead is None or dead.size > self.size * MAX_DEAD_SHARE
        return (merged([left]) if is_due else left), gone

    def _alive(self, table: Table) -> Table:
        return table.join(self.dead.table, on=self.key, how="anti") if self.dead else table

    def _distinct(self, name: str) -> tuple[int, frozenset[int] | None]:
        def distinct() -> tuple[int, frozenset[int] | None]:
            if self.size <= MAX_LISTED:
                values = frozenset(self.engine.collect(self.table)[name].to_list())
                return len(values), values
            table = self.engine.materialise(self.table.select(name).unique())
            count = self.engine.count(table)
            return count, frozenset(
                self.engine.collect(table)[name].to_list()
            ) if count <= MAX_LISTED else None

        return self._memo(("distinct", name), distinct)

    def _memo(self, key: object, make: Callable[[], _T]) -> _T:
        if key not in self._memos:
            if len(self._memos) > MAX_MEMOS:  # Each change of the schema asks for other copies.
                self._memos.clear()
            self._memos[key] = make()
        memo: _T = self._memos[key]
        return memo


def chunk_of(engine: Engine, table: Table, born: int = 0) -> Chunk | None:
    table = engine.materialise(table)
    size = engine.count(table)
    return Chunk(engine, table, size, born) if size else None


def _common(rows: Table | None, facts: Chunk) -> Chunk | None:
    return None if rows is None else chunk_of(facts.engine, rows.join(facts.table, on=facts.key, how="semi"))


def merged(chunks: Sequence[Chunk]) -> Chunk | None:
    if not chunks:
        return None
    table = union([chunk.rows() for chunk in chunks])
    return chunk_of(chunks[0].engine, table, max(chunk.born for chunk in chunks))


def compacted(chunks: Iterable[Chunk]) -> list[Chunk]:
    """Merge the small ones of too many chunks. A large one is spared until the others together rival it."""
    ordered = sorted(chunks, key=lambda chunk: chunk.size)
    if len(ordered) <= MAX_CHUNKS:
        return ordered
    count, total = 0, 0
    while count < len(ordered) and ordered[count].size <= max(MIN_INDEXED, total // 2):
        count, total = count + 1, total + ordered[count].size
    if count < 2 and len(ordered) > 4 * MAX_CHUNKS:
        count = len(ordered) // 2
    if count < 2:
        return ordered
    return [*filter(None, [merged(ordered[:count])]), *ordered[count:]]


@dataclass
class Store:
    """Relations by name."""

    engine: Engine
    relations: dict[str, list[Chunk]] = field(default_factory=dict)

    def __getitem__(self, relation: str) -> list[Chunk]:
        return self.relations.get(relation, [])

    @property
    def size(self) -> int:
        chunks = [chunk for chunks in self.relations.values() for chunk in chunks]
        return sum(chunk.size - (chunk.dead.size if chunk.dead else 0) for chunk in chunks)

    def copy(self) -> "Store":
        return Store(self.engine, dict(self.relations))

    def append(self, relation: str, chunk: Chunk) -> None:
        self.relations[relation] = [*self[relation], chunk]

    def add(self, relation: str, facts: Table, *, step: int, born: int) -> Chunk | None:
        """Add those of the facts that are new, and return them."""
        new = chunk_of(self.engine, self.engine.distinct(facts))
        if new and (known := self._near(relation, new)):
            new = chunk_of(self.engine, self.engine.distinct(new.table, known.select(new.key)))
        if new := new and chunk_of(
            self.engine, new.table.with_columns(nw.lit(step, nw.Int32).alias(STEP)), born
        ):
            self.append(relation, new)
        return new

    def find(self, relation: str, facts: Chunk) -> Chunk | None:
        """The stored rows of these facts."""
        return _common(self._near(relation, facts), facts)

    def remove(self, relation: str, facts: Chunk) -> Chunk | None:
        """Remove these facts, and return the rows that they had."""
        parts = [chunk.without(facts) for chunk in self[relation]]
        self.relations[relation] = [left for left, _ in parts if left]
        return merged([gone for _, gone in parts if gone])

    def compact(self, cursors: Sequence[int] = ()) -> None:
        """Merge small chunks that lie on the same side of every cursor."""

        def seen(chunk: Chunk) -> int:
            return sum(chunk.born <= cursor for cursor in cursors)

        for relation, chunks in self.relations.items():
            if len(chunks) > MAX_CHUNKS:
                groups = groupby(sorted(chunks, key=seen), key=seen)
                self.relations[relation] = [chunk for _, group in groups for chunk in compacted(group)]

    def _near(self, relation: str, facts: Chunk) -> Table | None:
        tables = [near for chunk in self[relation] if (near := chunk.near(facts)) is not None]
        return union(tables) if tables else None
