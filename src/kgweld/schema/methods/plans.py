"""What to run: one method with its settings, or several in sequence or in parallel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kgweld.errors import UsageError
from kgweld.schema.methods.catalogue import CATALOGUE, Option

COMBINATIONS = ("weights", "vote")
_MAJORITY = 0.500001


@dataclass(init=False)
class Matcher:
    """A method by name, with the least confidence that it accepts and the options that it has."""

    name: str
    threshold: float
    options: dict[str, Any]

    def __init__(self, name: str, *, threshold: float | None = None, **options: str | int | bool) -> None:
        if not isinstance(name, str) or name not in CATALOGUE:
            raise UsageError(
                f'There is no matching method "{name}". The methods are: {", ".join(CATALOGUE)}.'
            )
        entry = CATALOGUE[name]
        for key, value in options.items():
            if key not in entry.options:
                known = ", ".join(["threshold", *entry.options])
                raise UsageError(f'The method {name} has no setting "{key}". It has: {known}.')
            _check_option(f"{key} of {name}", value, entry.options[key])
        self.name, self.threshold = name, checked_threshold(threshold, entry.threshold)
        if threshold is not None and entry.least_threshold is None:
            raise UsageError(f"The method {name} has no threshold.")
        if self.threshold < (entry.least_threshold or 0):
            raise UsageError(
                f"The method {name} offers no mapping below {entry.least_threshold}. Raise the threshold."
            )
        self.options = {key: option[0] for key, option in entry.options.items()} | options


@dataclass(init=False)
class Sequential:
    """Each step takes the alignment of the one before, and adds to it or drops from it."""

    parts: tuple["Plan", ...]

    def __init__(self, *steps: "Plan | str") -> None:
        self.parts = _plans(steps, "sequence")

    @property
    def threshold(self) -> float:
        return min(part.threshold for part in self.parts)


@dataclass(init=False)
class Parallel:
    """Several matchers judge the same pairs.

    With `combine="weights"`, the confidence is the weighted mean of theirs, and so is the default threshold.
    With `"vote"`, it is the share of the weight that accepts the mapping, which must be a majority by
    default.
    """

    parts: tuple["Plan", ...]
    weights: tuple[float, ...]
    combine: str
    threshold: float

    def __init__(
        self,
        *matchers: "Plan | str",
        weights: Sequence[float] | None = None,
        combine: str = "weights",
        threshold: float | None = None,
    ) -> None:
        _check_option("combine", combine, COMBINATIONS)
        self.parts, self.combine = _plans(matchers, "parallel composition"), combine
        self.weights = _shares([1] * len(matchers) if weights is None else weights, len(matchers))
        mean = sum(weight * part.threshold for weight, part in zip(self.weights, self.parts, strict=True))
        self.threshold = checked_threshold(threshold, _MAJORITY if combine == "vote" else round(mean, 6))


Plan = Matcher | Sequential | Parallel


def as_plan(method: Plan | str) -> Plan:
    return method if isinstance(method, Plan) else Matcher(method)


def matchers_in(plan: Plan, fed: bool = False) -> Iterator[tuple[Matcher, bool]]:
    """Each method, and whether an earlier step will hand it an alignment."""
    if isinstance(plan, Matcher):
        yield plan, fed
    else:
        for place, part in enumerate(plan.parts):
            yield from matchers_in(part, fed or (place > 0 and isinstance(plan, Sequential)))


def title(plan: Plan) -> str:
    """A plan's name in a reason."""
    if isinstance(plan, Matcher):
        return plan.name
    joint = " then " if isinstance(plan, Sequential) else " with "
    return f"({joint.join(map(title, plan.parts))})"


def checked_threshold(given: float | None, default: float) -> float:
    if given is not None and not (_is_number(given) and 0 < given <= 1):
        raise UsageError(f"threshold must be above 0 and at most 1, not {given!r}.")
    return default if given is None else given


def _plans(parts: Sequence[Plan | str], what: str) -> tuple[Plan, ...]:
    if not parts:
        raise UsageError(f"A {what} needs at least one method.")
    return tuple(map(as_plan, parts))


def _shares(weights: Sequence[float], count: int) -> tuple[float, ...]:
    if not (
        isinstance(weights, Sequence)
        and len(weights) == count
        and all(_is_number(weight) and weight > 0 for weight in weights)
    ):
        raise UsageError(f"weights must be {count} numbers above 0, one for each method, not {weights!r}.")
    return tuple(weight / sum(weights) for weight in weights)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _check_option(name: str, value: object, option: Option) -> None:
    limits = option[1]
    allowed = limits if isinstance(limits, range) else option
    if type(value) is not type(option[0]) or value not in allowed:
        if isinstance(limits, range):
            expected = f"a whole number from {limits[0]} to {limits[-1]}"
        else:
            expected = " or ".join(str(choice).lower() for choice in option)
        raise UsageError(f"{name} must be {expected}, not {value!r}.")
