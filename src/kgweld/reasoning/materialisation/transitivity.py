"""A rule that makes properties transitive, run as a search for shortest paths.

Joining a relation with itself finds each pair once for every point between the two: a chain of n costs n³.
Here paths grow by a *stride*, the pairs at one exact distance, which doubles while those stay few.
"""

from collections.abc import Iterator, Sequence

import narwhals as nw

from kgweld.engines import Table, union
from kgweld.reasoning.datalog.rules import TRIPLE, Atom, Rule, is_variable
from kgweld.reasoning.facts.store import Chunk, chunk_of, column, columns
from kgweld.reasoning.materialisation.joining import Joiner, TooManyError, facts_of
from kgweld.reasoning.materialisation.patterns import Source
from kgweld.reasoning.materialisation.reach import fewest_pairs

# The stride doubles unless that gives it more pairs than this many times the edges.
MAX_STRIDE_GROWTH = 2
# Paths of more steps than this may be too many to make. Most graphs have none, and are spared the check.
LONG_PATH = 8
_KEY, _LENGTH = columns(3), nw.col(column(3))
_FIRST, _SECOND = Atom(TRIPLE, ("?x", "?p", "?y", "?n")), Atom(TRIPLE, ("?y", "?p", "?z"))
_BOTH = Atom(TRIPLE, ("?x", "?p", "?z", "?n"))


def is_transitivity(rule: Rule) -> bool:
    if rule.head.relation != TRIPLE or rule.conditions or len(rule.body) < 2:
        return False
    start, predicate, end = rule.head.terms
    *schema, first, second = rule.body
    middle = second.terms[0] if first.terms[0] == start else first.terms[0]
    ends = {start, middle, end}
    return (
        {first, second} == {Atom(TRIPLE, (start, predicate, middle)), Atom(TRIPLE, (middle, predicate, end))}
        and len(set(filter(is_variable, ends - {predicate}))) == len(ends) == 3
        and len(schema) <= rule.schema
        and [atom.variables for atom in schema] == ([[predicate]] if is_variable(predicate) else [])
    )


def paths(joiner: Joiner, closed: Sequence[Chunk], new: Sequence[Chunk]) -> Iterator[Table]:
    """The triples that new edges add to closed ones, in rounds. Each joins two triples of earlier rounds."""
    # A path is new edges, each with perhaps a closed one behind it, and perhaps a closed one before them all.
    edges = list(new)
    if longer := _joined(joiner, new, closed):
        yield longer.table
        edges.append(longer)
    table = joiner.engine.distinct(union([chunk.rows().select(_KEY) for chunk in edges]))
    first = chunk_of(joiner.engine, table.with_columns(nw.lit(1, nw.Int32).alias(column(3))))
    if first is None:
        return
    found = [first]
    for chunk in _shortest(joiner, first):
        yield chunk.table.select(_KEY)
        found.append(chunk)
    if longer := _joined(joiner, closed, found):
        yield longer.table


def _shortest(joiner: Joiner, edges: Chunk) -> Iterator[Chunk]:
    """A pair at a distance beyond those reached is a pair among the last reached, and one stride."""
    engine, known, stride = joiner.engine, [edges], edges
    length = reached = 1
    # Each chunk of `known`, with the greatest distance in it.
    distances = [1]
    while True:
        last = [
            chunk for chunk, distance in zip(known, distances, strict=True) if distance > reached - length
        ]
        matches = joiner.matches([Source(_FIRST, last), Source(_SECOND, [stride])], (), _BOTH.variables)
        if matches is None:
            return
        pairs = facts_of(_BOTH, matches.table)
        unseen = engine.distinct(pairs.select(_KEY), union([chunk.table.select(_KEY) for chunk in known]))
        if length == 1:
            table = unseen.with_columns(nw.lit(reached + 1, nw.Int32).alias(column(3)))
        else:
            table = pairs.join(unseen, on=_KEY, how="semi").group_by(_KEY).agg(_LENGTH.min())
            table = table.with_columns(_LENGTH + nw.lit(length, nw.Int32))
        if (new := chunk_of(engine, table)) is None:
            return
        yield new
        if reached <= LONG_PATH < reached + length:
            _check_size(joiner, edges)
        reached += length
        known.append(new)
        distances.append(reached)
        if reached == 2 * length:
            double = chunk_of(engine, new.table.filter(nw.col(column(3)) == reached))
            if double is None:
                return
            if double.size <= MAX_STRIDE_GROWTH * edges.size:
                stride, length = double, reached


def _check_size(joiner: Joiner, edges: Chunk) -> None:
    """Some of the edges give a lower bound too."""
    engine, could_pass = joiner.engine, edges.size**2 > joiner.limit
    some = edges.table.select(_KEY).head(min(edges.size, engine.sample_rows))
    if could_pass and fewest_pairs(engine.collect(some)) > joiner.limit:
        raise TooManyError


def _joined(joiner: Joiner, first: Sequence[Chunk], second: Sequence[Chunk]) -> Chunk | None:
    if not first or not second:
        return None
    sources = [Source(Atom(TRIPLE, _FIRST.terms[:3]), first), Source(_SECOND, second)]
    head = Atom(TRIPLE, _BOTH.terms[:3])
    matches = joiner.matches(sorted(sources, key=lambda source: source.size), (), head.variables)
    return matches and chunk_of(joiner.engine, facts_of(head, matches.table))
