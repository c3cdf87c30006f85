"""owl:sameAs by rewriting: things that are the same get one representative, the least, in every fact.

A fact that was rewritten is *retired*: kept for proofs, with what it became (t0, t1...) and when (`until`).
"""

from dataclasses import dataclass, replace

import narwhals as nw

from kgweld.engines import Engine, Table, union
from kgweld.reasoning.facts.store import STEP, Chunk, Store, chunk_of, merged

TERM, ROOT, PARENT, UNTIL = "term", "root", "parent", "until"


def target(name: str) -> str:
    """The column that holds what a retired fact's column became."""
    return "t" + name[1:]


def renamed(table: Table, names: list[str], roots: Table) -> Table:
    """Beside each of these columns, its representative."""
    for name in names:
        own = roots.select(nw.col(TERM).alias(name), nw.col(ROOT).alias(target(name)))
        table = table.join(own, on=name, how="left")
    return table.with_columns(nw.coalesce(target(name), name).alias(target(name)) for name in names)


def targets(table: Table, names: list[str]) -> Table:
    return table.select(nw.col(target(name)).alias(name) for name in names)


@dataclass(frozen=True)
class Equalities:
    """A forest. Each merged term hangs from its `parent` by the owl:sameAs fact in c0, c1 and c2."""

    engine: Engine
    forest: Chunk | None = None

    def joined(self, links: Table) -> "tuple[Equalities, Chunk | None]":
        """Hang each term of these owl:sameAs facts from its least partner. Also returns the new trees.

        One pass may leave a group in several trees. Its rewritten links then join them in the next.
        """
        subject, object_ = nw.col("c0"), nw.col("c2")
        links = (
            links.drop(STEP)
            .filter(subject != object_, subject >= 0, object_ >= 0)
            .with_columns(
                nw.max_horizontal(subject, object_).alias(TERM),
                nw.min_horizontal(subject, object_).alias(PARENT),
            )
        )
        if not (pending := chunk_of(self.engine, links)):
            return self, None
        links = pending.table
        for name in (PARENT, "c0"):  # Of two facts that link a pair, either will do.
            links = links.join(links.group_by(TERM).agg(nw.col(name).min()), on=[TERM, name], how="semi")
        trees = self.engine.materialise(links.with_columns(nw.col(PARENT).alias(ROOT)))
        while self.engine.count(
            self.engine.materialise(trees.join(trees, left_on=ROOT, right_on=TERM, how="semi"))
        ):
            trees = self.engine.materialise(_lifted(trees, trees))
        old = [_lifted(self.forest.table, trees)] if self.forest else []
        return replace(self, forest=chunk_of(self.engine, union([*old, trees]))), chunk_of(self.engine, trees)


def _lifted(forest: Table, trees: Table) -> Table:
    """Replace each root that is itself merged by its own root."""
    higher = trees.select(nw.col(TERM).alias(ROOT), nw.col(ROOT).alias("higher"))
    lifted = forest.join(higher, on=ROOT, how="left")
    return lifted.with_columns(nw.coalesce("higher", ROOT).alias(ROOT)).drop("higher")


def stale(chunks: list[Chunk], trees: Chunk) -> Chunk | None:
    """The facts that mention a merged term."""
    parts = [
        chunk.among(name, trees.table.select(nw.col(TERM).alias(name)), trees.size)
        for chunk in chunks
        for name in chunk.key
        if _may_meet(chunk, name, trees)
    ]
    return chunk_of(trees.engine, union(parts).unique()) if parts else None


def _may_meet(chunk: Chunk, name: str, trees: Chunk) -> bool:
    if name != "c1":  # Only a triple's predicates are few enough for this to pay.
        return True
    mine, merged_terms = chunk.values(name), trees.values(TERM)
    return mine is None or merged_terms is None or not mine.isdisjoint(merged_terms)


def rewrite(
    live: Store, retired: Store, relation: str, facts: Chunk, roots: Chunk, step: int
) -> Chunk | None:
    """Replace stale facts by what they become, and return those of these that are new."""
    live.remove(relation, facts)
    table = renamed(facts.table, facts.key, roots.table).with_columns(nw.lit(step, nw.Int32).alias(UNTIL))
    table = table.select(*facts.key, STEP, *map(target, facts.key), UNTIL)
    old = merged([Chunk(live.engine, table, facts.size)])
    assert old is not None
    retired.append(relation, old)
    return live.add(relation, targets(old.table, facts.key), step=step, born=step)
