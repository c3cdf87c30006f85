"""The contradictions of a closure, each counted once."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from kgweld.graph.model import row_number
from kgweld.reasoning.derivations import Derivations
from kgweld.reasoning.fixpoint import Fixpoint
from kgweld.reasoning.literals import RELATIONS
from kgweld.reasoning.patterns import name_of
from kgweld.reasoning.proofs import Proof, proofs_of, reasons
from kgweld.reasoning.rules import Rule, is_variable
from kgweld.reasoning.store import STEP, column, union

if TYPE_CHECKING:
    from kgweld.reasoning.closure import Closure


class Contradictions:
    """In an order that depends only on the input."""

    def __init__(self, closure: "Closure", state: Fixpoint) -> None:
        self._closure, self._state = closure, state
        self._found: list[tuple[Rule, pl.DataFrame]] = []
        for rule in state.rules:
            if rule.is_constraint and (chunks := state.live[rule.head.relation]):
                facts = state.engine.collect(union([chunk.rows() for chunk in chunks])).drop(STEP)
                self._found.append((rule, _distinct(rule, facts)))

    def __len__(self) -> int:
        return sum(facts.height for _, facts in self._found)

    @cached_property
    def table(self) -> pl.DataFrame:
        """`contradiction` (its number), `rule` and `problem`."""
        parts = [pl.DataFrame(schema={"rule": pl.String, "problem": pl.String})]
        for rule, facts in self._found:
            matches = facts.rename(dict(zip(facts.columns, map(name_of, rule.head.terms), strict=True)))
            problems = reasons(rule, matches, self._closure.terms)
            parts.append(pl.select(rule=pl.lit(rule.name), problem=problems))
        return pl.concat(parts).select(row_number().alias("contradiction"), pl.all())

    def supports(self) -> pl.DataFrame:
        """`contradiction`, and each asserted triple of its proof, as `Closure.supports` gives them."""
        derivations, nodes = self._derived
        return self._closure.leaves(derivations, nodes).rename({"fact": "contradiction"})

    def proofs(self) -> Iterator[Proof]:
        return proofs_of(*self._derived, self._closure.terms, self._closure.locate)

    @cached_property
    def _derived(self) -> tuple[Derivations, pl.Series]:
        derivations = Derivations(self._state)
        nodes = [derivations.nodes(rule.head.relation, facts) for rule, facts in self._found]
        return derivations, pl.concat([pl.Series(dtype=pl.Int32), *nodes])


def _distinct(rule: Rule, facts: pl.DataFrame) -> pl.DataFrame:
    """Matches that differ only in their axioms, or in the order of their facts, are one contradiction."""
    atoms = [atom for atom in rule.body[rule.schema :] if atom.relation not in RELATIONS] or rule.body

    def text(term: str | int) -> pl.Expr:
        return pl.col(column(rule.head.terms.index(term))) if is_variable(term) else pl.lit(term)

    matched = pl.concat_list(pl.concat_str(map(text, atom.terms), separator=" ") for atom in atoms)
    return facts.sort(pl.all()).filter(matched.list.sort().list.join(",").is_first_distinct())
