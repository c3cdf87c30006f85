"""The table `[text]` of a config."""

from dataclasses import dataclass

from kgweld.errors import UsageError


@dataclass(frozen=True)
class TextOptions:
    """`examples` and `triples` are paths. `min_probability` is what a fact needs to be admitted."""

    examples: str | None = None
    triples: str | None = None
    entity_model: str | None = None
    min_probability: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.min_probability <= 1:
            raise UsageError(f"min_probability must be above 0 and at most 1, not {self.min_probability}.")
