"""The axioms under which a class or a property could never be used. They are at fault, and not the facts.

Two domains that were meant as alternatives are the usual case: they would overrule every use of the property.
"""

from dataclasses import dataclass

import polars as pl

from kgweld.graph.vocabulary import RDFS, TYPE
from kgweld.reasoning import Closure
from kgweld.reasoning.facts.showing import Vocabulary
from kgweld.reasoning.facts.store import columns
from kgweld.run.ontology.premises import TRIPLE, Premises

MOST_ROUNDS = 10
_DISJOINTNESS = ("cax-dw", "cax-adc", "cls-com")
_PROBE = "kgweld:probe:"


@dataclass(frozen=True)
class Incoherence:
    """`axioms` are the triples that are not to be applied, and `cases` are as `Check.cases` gives them."""

    axioms: pl.DataFrame
    cases: pl.DataFrame


def incoherence(premises: Premises, closure: Closure) -> Incoherence:
    """Try each class and property on things of which nothing else is known, if `closure` gives cause."""
    aside, cases = [premises.triples[TRIPLE].clear()], list[pl.DataFrame]()
    if _clashes(closure).height:
        codes = premises.triples.rename(dict(zip(TRIPLE, columns(3), strict=True)))
        is_axiom = codes.select(Vocabulary(premises.terms).is_axiom()).to_series()
        axioms, trial = premises.triples.filter(is_axiom), Closure(premises.terms, unique_names=True)
        trial.add(pl.concat([axioms[TRIPLE], _probes(premises, premises.triples.filter(~is_axiom))]))
        for _ in range(MOST_ROUNDS):
            if (clashes := _clashes(trial)).is_empty():
                break
            used = trial.contradictions.supports().join(clashes, on="contradiction").join(axioms, on=TRIPLE)
            if (blamed := axioms.join(_placing(premises, used), on=TRIPLE[:2], how="semi")).is_empty():
                break
            cases.append(used.with_columns(round=len(cases)))
            aside.append(blamed[TRIPLE])
            trial.retract(blamed)
    return Incoherence(pl.concat(aside), _as_cases(pl.concat(cases)) if cases else pl.DataFrame())


def _clashes(closure: Closure) -> pl.DataFrame:
    return closure.contradictions.table.filter(pl.col("rule").is_in(_DISJOINTNESS))


def _probes(premises: Premises, facts: pl.DataFrame) -> pl.DataFrame:
    """A fact about new things for each class and each property that is in use."""
    is_type = pl.col("predicate") == premises.terms.iri(TYPE)
    uses = facts.select("predicate", object=pl.when(is_type).then("object")).unique().sort(pl.all())
    things = premises.terms.parse([f"<{_PROBE}{number}>" for number in range(2 * uses.height)])
    return uses.select(
        subject=things.head(uses.height),
        predicate="predicate",
        object=pl.col("object").fill_null(things.tail(uses.height)),
    )


def _placing(premises: Premises, used: pl.DataFrame) -> pl.DataFrame:
    """The domains and ranges of each proof or, if it has none, its superclasses."""
    domain, range_, above = (premises.terms.iri(RDFS + name) for name in ("domain", "range", "subClassOf"))
    of_property = pl.col("predicate").is_in([domain, range_])
    return used.filter(
        of_property | (~of_property.any().over("contradiction") & (pl.col("predicate") == above))
    )


def _as_cases(used: pl.DataFrame) -> pl.DataFrame:
    return used.sort("round", "contradiction", "fact").select(
        pl.struct("round", "contradiction").rle_id().alias("contradiction"),
        "rule",
        pl.col("problem").str.replace(rf"<{_PROBE}\d+>", "whatever these axioms describe"),
        "fact",
        axiom=pl.lit(True),
    )
