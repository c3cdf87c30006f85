"""The facts that a rule's pattern could match: all that is irrelevant to it is filtered out first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import narwhals as nw

from kgweld.engines import Table, union
from kgweld.reasoning.datalog.rules import SPELLS, Atom, Rule, Term, is_variable
from kgweld.reasoning.facts import literals
from kgweld.reasoning.facts.literals import Literals
from kgweld.reasoning.facts.store import STEP, Chunk, Store, column


def name_of(variable: Term) -> str:
    """A variable's column. Back ends differ in the letters that they allow and tell apart."""
    return "v" + str(variable).encode().hex()


@dataclass(frozen=True)
class Source:
    """A pattern with the chunks that pass its constants. `step` is a variable for the facts' steps."""

    atom: Atom
    chunks: Sequence[Chunk]
    step: str | None = None

    @property
    def size(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    @property
    def variables(self) -> list[str]:
        return [*self.atom.variables, self.step] if self.step else self.atom.variables

    def column(self, variable: str) -> str:
        return STEP if variable == self.step else column(self.atom.terms.index(variable))

    def spread(self, variable: str) -> int:
        return max(chunk.spread(self.column(variable)) for chunk in self.chunks)

    def bindings(self, parts: Sequence[Table] | None = None) -> Table:
        """A column for each variable, from these parts of the chunks or else from all."""
        table = union(parts or [chunk.rows() for chunk in self.chunks])
        for position, term in enumerate(self.atom.terms):
            if is_variable(term) and self.column(str(term)) != column(position):
                table = table.filter(nw.col(column(position)) == nw.col(self.column(str(term))))
        if not self.variables:
            return table.select(nw.col(column(0)).alias("ground")).head(1)
        return table.select(
            nw.col(self.column(variable)).alias(name_of(variable)) for variable in self.variables
        )


class Patterns:
    """Filters chunks for the patterns of one rule, by its constants and by what the schema mentions."""

    def __init__(self, rule: Rule, stores: Sequence[Store], known: Literals) -> None:
        self._rule, self._stores, self._literals = rule, stores, known
        self._schema: list[Source] = []
        # The variables that stand for any spelling of a literal.
        self._constants = {
            each.terms[1]: int(each.terms[0]) for each in rule.conditions if each.relation == SPELLS
        }

    def is_possible(self) -> bool:
        """Whether the schema has anything for the rule. Most rules end here, without a query."""
        for atom in self._rule.body[: self._rule.schema]:
            if not (chunks := self.filtered(atom, self.stored(atom))):
                return False
            self._schema.append(Source(atom, chunks))
        return True

    def stored(self, atom: Atom) -> list[Chunk]:
        return [chunk for store in self._stores for chunk in store[atom.relation]]

    def sources(self) -> list[Source] | None:
        """A source for each pattern of the body, unless one has nothing to match."""
        found = dict(enumerate(self._schema))
        rest = list(enumerate(self._rule.body))[len(found) :]
        # What is known of literals comes last, as it is worked out on demand.
        for index, atom in sorted(rest, key=lambda pair: pair[1].relation in literals.RELATIONS):
            is_literal = atom.relation in literals.RELATIONS
            chunks = self.filtered(
                atom, self._literals.chunks(atom.relation) if is_literal else self.stored(atom)
            )
            if not chunks:
                return None
            found[index] = Source(atom, chunks)
        return [found[index] for index in sorted(found)]

    def filtered(self, atom: Atom, chunks: Iterable[Chunk]) -> list[Chunk]:
        kept = list(chunks)
        mentioned = [] if atom in self._rule.body[: self._rule.schema] else self._schema
        # A triple's predicate is the most selective, then its object.
        for position in (*range(1, len(atom.terms)), 0):
            term = atom.terms[position]
            if not kept:
                break
            if isinstance(term, int):
                allowed: frozenset[int] | None = frozenset([term])
            elif term in self._constants:
                allowed = self._literals.spellings(self._constants[term])
            else:
                allowed = _listed(term, mentioned)
            if allowed is not None:
                kept = [part for chunk in kept if (part := chunk.where(column(position), allowed))]
        for test in self._rule.conditions:
            if test.relation == "literal" and test.terms[0] in atom.variables:
                name = column(atom.terms.index(test.terms[0]))
                kept = [part for chunk in kept if (part := chunk.signed(name, negative=True))]
        return kept


def _listed(variable: str, schema: Sequence[Source]) -> frozenset[int] | None:
    for source in schema:
        if variable in source.variables:
            parts = [chunk.values(source.column(variable)) for chunk in source.chunks]
            known = [part for part in parts if part is not None]
            if len(known) == len(parts):
                return known[0].union(*known[1:]) if known[1:] else known[0]
    return None
