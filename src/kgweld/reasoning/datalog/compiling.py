"""Turn rules as they are written into rules as they are run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgweld.graph.vocabulary import DIFFERENT_FROM, OWL, RDF, RDFS, SAME_AS, TYPE
from kgweld.reasoning.datalog.rules import (
    ALIKE,
    EQUAL,
    FALSE,
    ORDERINGS,
    SPELLS,
    TRIPLE,
    UNLIKE,
    Atom,
    Rule,
    Stratum,
    Term,
    is_variable,
    variables_of,
)
from kgweld.reasoning.facts import literals
from kgweld.reasoning.facts.terms import Terms
from kgweld.reasoning.materialisation.transitivity import is_transitivity

_SCHEMA_PREDICATES = (
    f"<{OWL}",
    *(f"<{RDFS}{name}>" for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(f"<{RDF}{name}>" for name in ("first", "rest")),
)
_SCHEMA_CLASS = re.compile(rf"<(?:{OWL}|{RDFS}|{RDF})\w*(?:Property|Class|Datatype|All\w+)>")
_SAME_AS = f"<{SAME_AS}>"
_INHERITS, _CLOSES_HIERARCHY = "cax-sco", "scm-sco"


def compile_rules(rules: Sequence[Rule], terms: Terms, *, unique_names: bool) -> list[Rule]:
    """With `unique_names`, a rule that would make two things one finds a contradiction instead."""
    plain = [part for rule in _gathered(rules) for part in _equating(_unified(rule), unique_names)]
    plain = [_ordered(_by_value(_with_own_head(rule, index))) for index, rule in enumerate(plain)]
    data = _data_relations(plain)
    split = [part for index, rule in enumerate(plain) for part in _schema_first(rule, index, data)]
    constants = sorted({str(term) for rule in split for term in rule.constants})
    codes: dict[Term, Term] = dict(zip(constants, terms.constants(constants), strict=True))
    is_closed = any(rule.name == _CLOSES_HIERARCHY and not rule.place for rule in rules)
    return [replace(rule.substituted(codes), stratum=_stratum(rule, is_closed)) for rule in split]


def _stratum(rule: Rule, is_hierarchy_closed: bool) -> Stratum:
    if rule.is_constraint:
        return Stratum.CONSTRAINTS
    if rule.place and any(each.relation in ("!=", UNLIKE) for each in rule.conditions):
        return Stratum.DISTINCT
    if rule.schema == len(rule.body):
        return Stratum.SCHEMA_PATHS if is_transitivity(rule) else Stratum.SCHEMA
    if rule.name == _INHERITS and not rule.place and is_hierarchy_closed:
        return Stratum.INHERITANCE
    return Stratum.PATHS if is_transitivity(rule) else Stratum.DATA


def _gathered(rules: Sequence[Rule]) -> Iterator[Rule]:
    """Facts of a relation that rules also derive go to a table of their own, which one rule copies."""
    derived = {TRIPLE, *(rule.head.relation for rule in rules if rule.body)}
    tables: dict[tuple[object, ...], str] = {}
    for rule in rules:
        if rule.body or rule.head.relation not in derived:
            yield rule
            continue
        key = (rule.head.relation, rule.place[0] if rule.place else rule.name)
        if key not in tables:
            tables[key] = f"given {len(tables)}"
            every = tuple(f"?{position}" for position in range(len(rule.head.terms)))
            copy = Rule(
                Atom(rule.head.relation, every), (Atom(tables[key], every),), (), rule.name, rule.reason
            )
            yield (
                replace(copy, name=rule.place[0], reason="it is a fact among the rules")
                if rule.place
                else copy
            )
        yield replace(rule, head=replace(rule.head, relation=tables[key]))


def _unified(rule: Rule) -> Rule:
    """`?a = ?b` in a body says that the two are one variable."""
    for condition in rule.conditions:
        if condition.relation == EQUAL and condition.variables:
            other, variable = sorted(condition.terms, key=is_variable)
            rest = tuple(each for each in rule.conditions if each != condition)
            return _unified(replace(rule, conditions=rest).substituted({variable: other}))
    return rule


def _equating(rule: Rule, unique_names: bool) -> Iterator[Rule]:
    if rule.head.relation != EQUAL:
        yield rule
        return
    left, right = pair = rule.head.terms
    same, false = Atom(TRIPLE, (left, _SAME_AS, right)), Atom(FALSE, ())

    def case(head: Atom, kinds: tuple[str, str], *more: Atom) -> Rule:
        tests = (Atom(kind, (term,)) for kind, term in zip(kinds, pair, strict=True))
        return replace(rule, head=head, conditions=(*rule.conditions, *tests, *more))

    if unique_names:
        yield case(false, ("node", "node"), Atom("!=", pair))
    else:
        # The profiles' rules treat both alike, so with each in a pattern of its own one may be the least.
        holders = [atom for atom in rule.body if right in atom.terms]
        is_free = rule.place is None and len(holders) == 1 and left not in holders[0].terms
        yield replace(case(same, ("node", "node"), Atom("!=", pair)), least=str(right) if is_free else None)
        yield case(same, ("node", "literal"))
    known = (Atom(literals.KNOWN, (term,)) for term in pair)
    yield replace(case(false, ("literal", "literal"), Atom(UNLIKE, pair)), body=(*rule.body, *known))


def _with_own_head(rule: Rule, index: int) -> Rule:
    """Each kind of contradiction is a relation, of all that its rule matched."""
    if rule.head.relation != FALSE:
        return rule
    stored = variables_of(atom for atom in rule.body if atom.relation not in literals.RELATIONS)
    return replace(rule, head=Atom(f"{FALSE} {index}", tuple(stored) or (_SAME_AS,)))


def _by_value(rule: Rule) -> Rule:
    """Let a literal, and a variable that may hold one, have any spelling of its value in each pattern."""
    nodes = {term for atom in rule.body if atom.relation == TRIPLE for term in atom.terms[:2]}

    def is_value(term: Term) -> bool:
        return term not in nodes if rule.place else str(term).startswith("?value")

    body, links, seen = list[Atom](), list[Atom](), Counter[str]()
    for atom in rule.body:
        again: dict[Term, Term] = {}
        if atom.relation not in literals.RELATIONS:
            again = {v: f"{v}'{seen[v]}" for v in atom.variables if seen[v] and is_value(v)}
            seen.update(atom.variables)
            again |= {term: f"?{len(body)}'{term}" for term in atom.terms if str(term).startswith('"')}
        body.append(atom.substituted(again))
        links += [Atom(ALIKE if is_variable(pair[0]) else SPELLS, pair) for pair in again.items()]
    conditions = [
        replace(each, relation=UNLIKE) if each.relation == "!=" and all(map(is_value, each.terms)) else each
        for each in rule.conditions
    ]
    head = rule.head
    if rule.is_constraint:
        head = replace(head, terms=(*head.terms, *(link.terms[1] for link in links)))
    return replace(rule, head=head, body=tuple(body), conditions=(*conditions, *links))


def _ordered(rule: Rule) -> Rule:
    """`?a < ?b` compares the numbers that the two stand for."""
    body, conditions = list(rule.body), []
    for index, condition in enumerate(rule.conditions):
        if condition.relation in ORDERINGS:
            numbers = (f"?{index}'left", f"?{index}'right")
            pairs = zip(condition.terms, numbers, strict=True)
            body += [Atom(literals.ORDER, (term, f"?{index}'scale", number)) for term, number in pairs]
            conditions.append(Atom(condition.relation, numbers))
        else:
            conditions.append(condition)
    return replace(rule, body=tuple(body), conditions=tuple(conditions))


def _is_schema(atom: Atom, data: set[str]) -> bool:
    if atom.relation != TRIPLE:
        return atom.relation not in data
    predicate, object_ = map(str, atom.terms[1:])
    return is_schema_class(object_) if predicate == f"<{TYPE}>" else is_schema_predicate(predicate)


def is_schema_class(term: str) -> bool:
    return bool(_SCHEMA_CLASS.fullmatch(term))


def is_schema_predicate(term: str) -> bool:
    return term.startswith(_SCHEMA_PREDICATES) and term not in (_SAME_AS, f"<{DIFFERENT_FROM}>")


def _data_relations(rules: Sequence[Rule]) -> set[str]:
    """The helper relations that depend on more than the schema."""
    data = set(literals.RELATIONS)
    bodies = defaultdict[str, list[Atom]](list)
    for rule in rules:
        bodies[rule.head.relation] += rule.body
    while (
        more := {name for name, body in bodies.items() if not all(_is_schema(a, data) for a in body)} - data
    ):
        data |= more
    return data


def _schema_first(rule: Rule, index: int, data: set[str]) -> Iterator[Rule]:
    """Keep the matches of a rule's schema patterns in a relation of their own: RETE's beta memory."""
    schema = tuple(atom for atom in rule.body if _is_schema(atom, data))
    rest = tuple(atom for atom in rule.body if atom not in schema)
    variables = variables_of(schema)
    settled = tuple(c for c in rule.conditions if c.variables and set(c.variables) <= set(variables))
    # The patterns of a user's rule may be unconnected without its other patterns.
    if rule.place or not rest or not variables or len(schema) + len(settled) < 2:
        yield replace(rule, body=(*schema, *rest), schema=len(schema))
        return
    memory = Atom(f"matches {index}", tuple(variables))
    yield Rule(memory, schema, settled, rule.name, schema=len(schema))
    conditions = tuple(each for each in rule.conditions if each not in settled)
    yield replace(rule, body=(memory, *rest), conditions=conditions, schema=1)
