"""The profiles: files of rules, which lie beside this one."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

import polars as pl

from kgweld.errors import UsageError, require_among
from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SAME_AS, TYPE
from kgweld.reasoning.datalog.parsing import parse_rules
from kgweld.reasoning.datalog.rules import TRIPLE, Atom, Rule, is_variable
from kgweld.reasoning.facts.datatypes import DATATYPES

PROFILES = ("owl-rl", "rdfs", "none")
# What the rules look for, but which implies nothing about the data unless an axiom comes with it.
_INERT = {
    *(TYPE, SAME_AS, RDF + "first", RDF + "rest", RDFS + "Datatype"),
    *(OWL + name for name in ("Class", "ObjectProperty", "DatatypeProperty", "onProperty")),
}


def profile_rules(profile: str, *, axioms: bool, without: Collection[str] = ()) -> list[Rule]:
    """A profile's rules. With `axioms`, also those for what is true of every graph."""
    require_among(profile, PROFILES, "profile")
    names = ["shared", profile, *(["shared-axioms", f"{profile}-axioms"] if axioms else [])]
    rules = [] if profile == "none" else [rule for name in names for rule in _read(name)]
    known = sorted({rule.name for rule in rules})
    if unknown := sorted(set(without) - set(known)):
        raise UsageError(
            f'The profile {profile} has no rule "{unknown[0]}". It has: {", ".join(known) or "none"}.'
        )
    datatypes = [Rule(Atom("datatype", (f"<{iri}>", f'"{iri}"'))) for iri in DATATYPES]
    return [*(rule for rule in rules if rule.name not in without), *datatypes]


@cache
def _read(name: str) -> list[Rule]:
    return parse_rules(files(__name__).joinpath(f"{name}.dl").read_text("utf-8"))


def has_axioms(graph: Graph) -> bool:
    """Whether the graph has a statement of RDFS or OWL from which a fact or a contradiction could follow."""
    patterns = [atom for rule in profile_rules("owl-rl", axioms=False) for atom in rule.body]
    keywords = {
        str(atom.terms[2 if atom.terms[1] == f"<{TYPE}>" else 1])
        for atom in patterns
        if atom.relation == TRIPLE
    }
    iris = {keyword[1:-1] for keyword in keywords if not is_variable(keyword)} - _INERT
    used = ((graph.terms["kind"] == Kind.IRI) & graph.terms["text"].is_in(iris)).arg_true().to_list()
    stated = pl.col("predicate").is_in(used) | pl.col("object").is_in(used)
    return bool(used) and graph.statements.select(stated.any()).item()
