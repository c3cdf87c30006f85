"""What follows from a graph under RDFS, OWL 2 RL and users' rules; what contradicts; and why."""

from kgweld.reasoning.closure import Closure, close
from kgweld.reasoning.datalog.parsing import read_rules
from kgweld.reasoning.explanation.proofs import Proof
from kgweld.reasoning.profiles import PROFILES, has_axioms

__all__ = ["PROFILES", "Closure", "Proof", "close", "has_axioms", "read_rules"]
