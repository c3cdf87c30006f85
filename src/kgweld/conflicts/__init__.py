"""Which of the values that sources give is true, how sure that is, and why."""

from kgweld.conflicts.policy import Policy
from kgweld.conflicts.resolution import resolve_claims
from kgweld.conflicts.result import Resolution, Status

__all__ = ["Policy", "Resolution", "Status", "resolve_claims"]
