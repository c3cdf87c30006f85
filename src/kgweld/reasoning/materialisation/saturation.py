"""Apply the rules until nothing more follows: semi-naive, with the schema closed first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kgweld.engines import Table
from kgweld.reasoning.datalog.rules import TRIPLE, Rule, Stratum
from kgweld.reasoning.facts.literals import RELATIONS
from kgweld.reasoning.facts.store import Chunk
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.joining import TooManyError, facts_of
from kgweld.reasoning.materialisation.patterns import Patterns, Source
from kgweld.reasoning.materialisation.transitivity import paths


def saturate(state: Fixpoint) -> None:
    while (stratum := _next_stratum(state)) is not None:
        seen, start = state.cursors[stratum], state.step
        rules = [rule for rule in state.rules if rule.stratum == stratum]
        if stratum in (Stratum.SCHEMA_PATHS, Stratum.PATHS):
            for rule in rules:
                _close_paths(state, rule, seen)
            state.cursors[stratum] = state.step
        else:
            _round(state, rules, seen)
            state.cursors[stratum] = state.step if stratum == Stratum.INHERITANCE else start
        state.merge(start + 1)
        state.live.compact(list(state.cursors.values()))
    state.retired.compact()


def _next_stratum(state: Fixpoint) -> Stratum | None:
    newest = max((chunk.born for chunks in state.live.relations.values() for chunk in chunks), default=-1)
    return next((stratum for stratum in Stratum if state.cursors[stratum] < newest), None)


def _round(state: Fixpoint, rules: list[Rule], seen: int) -> None:
    facts = defaultdict[str, list[Table]](list)
    for rule in rules:
        for matches in _new_matches(state, rule, seen):
            facts[rule.head.relation].append(facts_of(rule.head, matches.table))
            state.output[rule] += matches.size
    if facts:
        state.derive(facts)


def _sources(state: Fixpoint, rule: Rule, seen: int) -> list[Source]:
    """The sources of a rule's patterns, or none unless each has facts and one has new facts."""
    patterns = Patterns(rule, [state.live], state.literals)
    fresh = [[chunk for chunk in patterns.stored(atom) if chunk.born > seen] for atom in rule.body]
    if any(fresh) and patterns.is_possible() and any(map(patterns.filtered, rule.body, fresh)):
        return patterns.sources() or []
    return []


def _split(source: Source, seen: int) -> tuple[Source, Source]:
    """The old facts and the new."""
    return (
        replace(source, chunks=[chunk for chunk in source.chunks if chunk.born <= seen]),
        replace(source, chunks=[chunk for chunk in source.chunks if chunk.born > seen]),
    )


def _new_matches(state: Fixpoint, rule: Rule, seen: int) -> Iterator[Chunk]:
    """The matches that use a fact born after `seen`, each once: by the first pattern that has one."""
    sources = _sources(state, rule, seen)
    for index, source in enumerate(sources):
        if source.atom.relation in RELATIONS:
            continue
        old, new = _split(source, seen)
        if new.chunks:
            ordered = [new, *sources[:index], *sources[index + 1 :]]
            if index < rule.schema < len(sources):
                # The data is already filtered by the schema, and is the better start.
                ordered.sort(key=lambda each: each is not sources[rule.schema])
            if matches := state.match(rule, ordered):
                yield matches
        if not old.chunks:
            return
        sources[index] = old


def _close_paths(state: Fixpoint, rule: Rule, seen: int) -> None:
    if not (sources := _sources(state, rule, seen)):
        return
    # An edge is new if it is, or if its property has only now become transitive.
    each_edge = replace(rule, head=rule.body[-1], body=(*rule.body[:-2], rule.body[-1]))
    new = [
        Chunk(state.engine, state.engine.materialise(facts_of(each_edge.head, matches.table)), matches.size)
        for matches in _new_matches(
            state, replace(each_edge, schema=min(rule.schema, len(rule.body) - 1)), seen
        )
    ]
    try:
        for table in paths(state.joiner, _split(sources[-1], seen)[0].chunks, new) if new else ():
            size = state.live.size
            state.derive({TRIPLE: [table]}, culprit=rule)
            state.output[rule] += state.live.size - size
    except TooManyError:
        raise state.too_large(rule) from None
