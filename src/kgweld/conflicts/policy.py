"""What a user may decide about one property."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgweld.errors import InputError

RULES = ("evidence", "prefer", "newest", "longest", "median", "union")


@dataclass(frozen=True)
class Policy:
    """How to choose among a property's values. Where a rule does not decide, the evidence does.

    rule: `evidence`; `prefer` the first of `sources` that gives a value; the `newest`, the `longest` or the
        `median` value; or the `union` of all values. Giving `sources` implies `prefer`.
    many_valued: whether an entity can have several values at once. It is learned when left out.
    """

    rule: str = "evidence"
    sources: Sequence[str] = ()
    many_valued: bool | None = None

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"rule cannot be {self.rule!r}.", remedy=f"Use one of {', '.join(RULES)}.")
        if not isinstance(self.sources, list | tuple) or not all(isinstance(s, str) for s in self.sources):
            raise InputError(f"sources cannot be {self.sources!r}.", remedy="Give a list of source names.")
        if not isinstance(self.many_valued, bool | None):
            raise InputError(f"many_valued cannot be {self.many_valued!r}.", remedy="Use true or false.")
        object.__setattr__(self, "sources", tuple(self.sources))
        if self.sources and self.rule == "evidence":
            object.__setattr__(self, "rule", "prefer")
        if bool(self.sources) != (self.rule == "prefer"):
            raise InputError(
                'rule "prefer" and sources go together.', remedy="List the preferred sources, best first."
            )
        if self.many_valued is not None and self.rule not in ("evidence", "prefer"):
            self._check_cardinality()

    def _check_cardinality(self) -> None:
        if self.many_valued != (self.rule == "union"):
            raise InputError(
                f'rule "{self.rule}" contradicts many_valued = {str(self.many_valued).lower()}.',
                remedy="Remove one of them.",
            )

    @property
    def takes_many(self) -> bool | None:
        """What the policy says or implies of the number of values."""
        return self.many_valued if self.rule in ("evidence", "prefer") else self.rule == "union"
