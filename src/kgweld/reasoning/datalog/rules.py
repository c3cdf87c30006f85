"""Rules as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import TypeAlias

# A variable starts with "?". A constant is spelled as in N-Triples until the rule is compiled, then numbered.
Term: TypeAlias = str | int

TRIPLE = "triple"
# The heads that are no plain facts: a contradiction, and two things that must be one.
FALSE, EQUAL = "false", "="
ORDERINGS = ("<", "<=", ">", ">=")
# The conditions that two terms have one value, however it is spelled, and that they do not.
ALIKE, UNLIKE = "alike", "unlike"
# The condition that a variable is some spelling of a given literal.
SPELLS = "spells"


def is_variable(term: Term) -> bool:
    return isinstance(term, str) and term.startswith("?")


@dataclass(frozen=True)
class Atom:
    """A triple pattern, a pattern of a helper relation, or a condition whose relation is its operator."""

    relation: str
    terms: tuple[Term, ...]

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(str(term) for term in self.terms if is_variable(term)))

    def substituted(self, terms: Mapping[Term, Term]) -> "Atom":
        return Atom(self.relation, tuple(terms.get(term, term) for term in self.terms))


def variables_of(atoms: Iterable[Atom]) -> list[str]:
    return list(dict.fromkeys(variable for atom in atoms for variable in atom.variables))


class Stratum(IntEnum):
    """A stratum of rules runs only when those before it have nothing left to do."""

    SCHEMA = 0
    # Transitivity waits for the rules that copy and turn edges, which would else copy and turn all the paths.
    SCHEMA_PATHS = 1
    # Along a closed hierarchy one round reaches every class, so this stratum passes over its own results.
    INHERITANCE = 2
    DATA = 3
    PATHS = 4
    # A user's `!=` must not see two names before it is known that they are the same thing.
    DISTINCT = 5
    CONSTRAINTS = 6


@dataclass(frozen=True)
class Rule:
    """`head` holds wherever all of `body` and `conditions` do. A rule without a body is a fact."""

    head: Atom
    body: tuple[Atom, ...] = ()
    conditions: tuple[Atom, ...] = ()
    name: str = ""
    # Why the head follows or, with the variables filled in, what a contradiction is.
    reason: str = ""
    # The file and line of a user's rule.
    place: tuple[str, int] | None = None
    # A variable of which the least value will do: to make many things one, each need only meet the first.
    least: str | None = None
    # How many of the first atoms of a compiled body match schema, of which there is little.
    schema: int = 0
    stratum: Stratum = Stratum.DATA

    @property
    def is_constraint(self) -> bool:
        return self.head.relation.partition(" ")[0] == FALSE

    @property
    def constants(self) -> set[Term]:
        atoms = (self.head, *self.body, *self.conditions)
        return {term for atom in atoms for term in atom.terms if not is_variable(term)}

    def substituted(self, terms: Mapping[Term, Term]) -> "Rule":
        return replace(
            self,
            head=self.head.substituted(terms),
            body=tuple(atom.substituted(terms) for atom in self.body),
            conditions=tuple(atom.substituted(terms) for atom in self.conditions),
        )
