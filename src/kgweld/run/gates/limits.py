"""The limits that a user may set on a run."""

from dataclasses import dataclass

from kgweld.errors import UsageError


@dataclass(frozen=True)
class Gates:
    """What is None is not checked.

    min_precision: the run's own estimate of the share of its matches that are right.
    max_unresolved: conflicts between values that the evidence could not settle.
    max_contradictions: contradictions with the ontology, whether or not they were settled.
    max_change: the share of entities that differ from the last run's.
    shapes: a file of SHACL shapes that the fused graph must conform to.
    """

    min_precision: float | None = None
    max_unresolved: int | None = None
    max_contradictions: int | None = None
    max_change: float | None = None
    shapes: str | None = None

    def __post_init__(self) -> None:
        for name in "min_precision", "max_change":
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise UsageError(f"{name} is a share from 0 to 1, such as 0.05 for 5%, not {share}.")
        for name in "max_unresolved", "max_contradictions":
            if (count := getattr(self, name)) is not None and count < 0:
                raise UsageError(f"{name} is a count, and cannot be {count}.")
