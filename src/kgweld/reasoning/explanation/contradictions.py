"""The contradictions of a closure, each counted once."""

from collections.abc import Callable, Iterator
from functools import cached_property

import polars as pl

from kgweld.engines import Table, union
from kgweld.graph.model import row_number
from kgweld.reasoning.datalog.rules import Rule, is_variable
from kgweld.reasoning.explanation.derivations import Derivations
from kgweld.reasoning.explanation.proofs import Proof, proofs_of, reasons
from kgweld.reasoning.facts.literals import RELATIONS
from kgweld.reasoning.facts.showing import Vocabulary
from kgweld.reasoning.facts.store import STEP, column
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.patterns import name_of

# From a constraint and its matches to the first contradictions among them, and the number of all.
Fetch = Callable[[Rule, Table], tuple[pl.DataFrame, int]]


class Contradictions:
    """In an order that depends only on the input. `locate` is as for `proofs_of`."""

    def __init__(
        self,
        state: Fixpoint,
        vocabulary: Vocabulary,
        locate: Callable[[pl.DataFrame], pl.DataFrame],
        fetch: Fetch | None = None,
    ) -> None:
        self._state, self._vocabulary, self._locate = state, vocabulary, locate
        self._found: list[tuple[Rule, pl.DataFrame]] = []
        self._count = 0
        for rule in state.rules:
            if rule.is_constraint and (chunks := state.live[rule.head.relation]):
                facts, count = (fetch or self._all)(rule, union([c.rows() for c in chunks]).drop(STEP))
                self._found.append((rule, facts))
                self._count += count

    def __len__(self) -> int:
        return self._count

    def _all(self, rule: Rule, matches: Table) -> tuple[pl.DataFrame, int]:
        facts = distinct(rule, self._state.engine.collect(matches))
        return facts, facts.height

    @cached_property
    def table(self) -> pl.DataFrame:
        """`contradiction` (its number), `rule` and `problem`."""
        parts = [pl.DataFrame(schema={"rule": pl.String, "problem": pl.String})]
        for rule, facts in self._found:
            matches = facts.rename(dict(zip(facts.columns, map(name_of, rule.head.terms), strict=True)))
            problems = reasons(rule, matches, self._vocabulary.terms)
            parts.append(pl.select(rule=pl.lit(rule.name), problem=problems))
        return pl.concat(parts).select(row_number().alias("contradiction"), pl.all())

    def supports(self) -> pl.DataFrame:
        """`contradiction`, and each asserted triple of its proof, as `Closure.supports` gives them."""
        derivations, nodes = self._derived
        return self._vocabulary.leaves(derivations, nodes).rename({"fact": "contradiction"})

    def proofs(self) -> Iterator[Proof]:
        return proofs_of(*self._derived, self._vocabulary.terms, self._locate)

    @cached_property
    def _derived(self) -> tuple[Derivations, pl.Series]:
        derivations = Derivations(self._state)
        nodes = [derivations.nodes(rule.head.relation, facts) for rule, facts in self._found]
        return derivations, pl.concat([pl.Series(dtype=pl.Int32), *nodes])


def distinct(rule: Rule, facts: pl.DataFrame) -> pl.DataFrame:
    return facts.sort(pl.all()).filter(gist(rule).is_first_distinct())


def gist(rule: Rule) -> pl.Expr:
    """Matches that differ only in their axioms, or in the order of their facts, are one contradiction."""
    atoms = [atom for atom in rule.body[rule.schema :] if atom.relation not in RELATIONS] or rule.body

    def text(term: str | int) -> pl.Expr:
        return pl.col(column(rule.head.terms.index(term))) if is_variable(term) else pl.lit(term)

    matched = pl.concat_list(pl.concat_str(map(text, atom.terms), separator=" ") for atom in atoms)
    return matched.list.sort().list.join(",")
