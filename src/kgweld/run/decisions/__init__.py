"""What people have decided: the log in a run folder, and how a run obeys it."""

from kgweld.run.decisions.consistency import ContradictionError
from kgweld.run.decisions.log import DecisionLog
from kgweld.run.decisions.model import Decision, Decisions, Name

__all__ = ["ContradictionError", "Decision", "DecisionLog", "Decisions", "Name"]
