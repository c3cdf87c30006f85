"""Take triples back by deleting and rederiving: remove all that they helped to derive, then restore what
still follows in another way."""

from collections import defaultdict
from dataclasses import replace

import narwhals as nw

from kgweld.engines import Table, union
from kgweld.reasoning.datalog.rules import TRIPLE, UNLIKE
from kgweld.reasoning.facts.store import STEP, Chunk, Store, chunk_of, columns, merged
from kgweld.reasoning.materialisation.equality import ROOT, renamed, target, targets
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.joining import facts_of
from kgweld.reasoning.materialisation.patterns import Patterns, Source

# Closing again is quicker than deleting from fewer facts than this, or than deleting more than this share.
MIN_FACTS, MAX_DELETED_SHARE = 100_000, 0.1
_IS_ASSERTED = nw.col(STEP) == 0
_TRIPLE = columns(3)


def retract(state: Fixpoint, triples: Chunk) -> None:
    """Retract those of the triples that are asserted. `state` must be saturated, and must be again after."""
    engine, forest = state.engine, state.equalities.forest
    rows = merged([found for store in (state.live, state.retired) if (found := _asserted(store, triples))])
    if rows is None:
        return
    start = targets(renamed(rows.table, _TRIPLE, forest.table), _TRIPLE).unique() if forest else rows.table
    doomed = _overdelete(state, start)
    if doomed is None:
        restart(state, without=rows)
        return
    kept: list[Table] = []
    for relation, chunks in doomed.relations.items():
        facts = merged(chunks)
        assert facts is not None
        for gone in filter(None, [state.live.remove(relation, facts), _unretire(state, relation, facts)]):
            if relation == TRIPLE:
                kept.append(gone.table.filter(_IS_ASSERTED).select(_TRIPLE))
    again = chunk_of(engine, union(kept).join(rows.table, on=_TRIPLE, how="anti"))
    state.derive(_rederived(state, doomed))
    state.merge(state.step)
    if again:
        state.state(again)


def restart(state: Fixpoint, without: Chunk | None = None) -> None:
    """Forget all that was inferred."""
    asserted = union(state.asserted())
    left = chunk_of(
        state.engine, asserted.join(without.table, on=_TRIPLE, how="anti") if without else asserted
    )
    state.clear()
    if left:
        state.state(left)


def _asserted(store: Store, triples: Chunk) -> Chunk | None:
    found = store.find(TRIPLE, triples)
    return found and chunk_of(store.engine, found.table.filter(_IS_ASSERTED).select(_TRIPLE))


def _overdelete(state: Fixpoint, start: Table) -> Store | None:
    """All that may rest on some triples. None if that is too much, or a merge, which cannot be undone."""
    doomed = Store(state.engine)
    first = doomed.add(TRIPLE, start, step=0, born=0)
    fresh = {TRIPLE: first} if first else {}
    most = state.live.size * MAX_DELETED_SHARE if state.live.size >= MIN_FACTS else 0
    while fresh:
        if doomed.size > most or (TRIPLE in fresh and _holds_equality(state, fresh[TRIPLE])):
            return None
        heads, fresh = _consequences(state, fresh), {}
        for relation, tables in heads.items():
            candidates = chunk_of(state.engine, union(tables).unique())
            if found := candidates and state.live.find(relation, candidates):
                # An asserted fact stands by itself, unless a merge has made it stand for others too.
                table = found.table if state.equalities.forest else found.table.filter(~_IS_ASSERTED)
                if new := doomed.add(relation, table.select(found.key), step=0, born=0):
                    fresh[relation] = new
    return doomed


def _holds_equality(state: Fixpoint, triples: Chunk) -> bool:
    forest = state.equalities.forest
    links = triples.where("c1", frozenset([state.same_as])) if forest and state.same_as is not None else None
    if forest is None or links is None:
        return False
    own = links.table.filter(nw.col("c0") == nw.col("c2"))
    return bool(chunk_of(state.engine, own.join(forest.table, left_on="c0", right_on=ROOT, how="semi")))


def _consequences(state: Fixpoint, facts: dict[str, Chunk]) -> dict[str, list[Table]]:
    heads = defaultdict[str, list[Table]](list)
    for rule in state.rules:
        patterns = Patterns(rule, [state.live], state.literals)
        if not any(atom.relation in facts for atom in rule.body) or not patterns.is_possible():
            continue
        hits = [patterns.filtered(a, [facts[a.relation]] if a.relation in facts else []) for a in rule.body]
        if not any(hits) or not (sources := patterns.sources()):
            continue
        if state.equalities.forest:  # What differed when the rule applied may have been merged since.
            rule = replace(
                rule, conditions=tuple(c for c in rule.conditions if c.relation not in ("!=", UNLIKE))
            )
        for index, chunks in enumerate(hits):
            ordered = [Source(rule.body[index], chunks), *sources[:index], *sources[index + 1 :]]
            if chunks and (matches := state.match(replace(rule, least=None), ordered)):
                heads[rule.head.relation].append(facts_of(rule.head, matches.table))
    return heads


def _unretire(state: Fixpoint, relation: str, facts: Chunk) -> Chunk | None:
    """Remove the retired facts that have become these."""
    forest, chunks = state.equalities.forest, state.retired[relation]
    if not forest or not chunks:
        return None
    table = renamed(union([chunk.rows().select(facts.key) for chunk in chunks]), facts.key, forest.table)
    table = table.join(facts.table, left_on=list(map(target, facts.key)), right_on=facts.key, how="semi")
    found = chunk_of(state.engine, table.select(facts.key))
    return found and state.retired.remove(relation, found)


def _rederived(state: Fixpoint, doomed: Store) -> dict[str, list[Table]]:
    """The deleted facts that one rule derives from what is left."""
    facts = defaultdict[str, list[Table]](list)
    for rule in state.rules:
        patterns = Patterns(rule, [state.live], state.literals)
        if not doomed[rule.head.relation] or not patterns.is_possible():
            continue
        goals = patterns.filtered(rule.head, doomed[rule.head.relation])
        sources = patterns.sources() if goals else None
        if sources and (
            matches := state.match(replace(rule, least=None), [Source(rule.head, goals), *sources])
        ):
            facts[rule.head.relation].append(facts_of(rule.head, matches.table))
    return facts
