"""The errors that a user can cause and mend. Anything else that is raised is a bug."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from os import PathLike

# In a URL, whatever stands between the user and the last @; after a query's mark, all the rest.
_PASSWORD = re.compile(r"(?<=\w)(:/+[^:/?\s]*:).*@|((?:[?&;\s]|^)\w*(?i:password|secret)\s*=).*", re.DOTALL)


def without_password(text: str) -> str:
    """What a user typed, fit to be shown. Where a password's end is not clear, more goes with it."""
    return _PASSWORD.sub(lambda found: f"{found[1]}***@" if found[1] else f"{found[2]}***", text)


class KgweldError(Exception):
    """The base of every error meant for users."""


class InputError(KgweldError):
    """A file, frame or setting that cannot be used: where, what is wrong, and what to do."""

    def __init__(
        self,
        problem: str,
        *,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
        remedy: str = "",
    ) -> None:
        if file and (shown := without_password(str(file))) != str(file):
            file = shown
        self.problem, self.file, self.line, self.remedy = problem, file, line, remedy
        place = ", ".join(filter(None, [str(file or ""), f"line {line}" if line else ""]))
        super().__init__(f"{place}{': ' if place else ''}{problem}\n{remedy}".rstrip())


class EmptySourceError(InputError):
    """A source that is well formed and holds nothing."""


class UsageError(KgweldError):
    """Arguments that make no sense, whatever the files hold."""


def require_among(name: str, choices: Collection[str], noun: str) -> None:
    if name not in choices:
        raise UsageError(f'There is no {noun} "{name}". Use one of: {", ".join(choices)}.')


def likely_meant(name: str, known: Iterable[str]) -> str:
    """A remedy for a mistyped name, or nothing if none of the known ones is close."""
    near = get_close_matches(name, list(known), n=1)
    return f'Did you mean "{near[0]}"?' if near else ""


def check(settings: object, name: str, holds: bool, rule: str) -> None:
    """For a `__post_init__`: refuse a setting that breaks a rule."""
    if not holds:
        raise UsageError(f"The setting {name} must be {rule}, and is {getattr(settings, name)}.")


def check_positive(settings: object, *names: str) -> None:
    for name in names:
        check(settings, name, getattr(settings, name) > 0, "above 0")


def check_choice(settings: object, name: str, choices: Collection[str]) -> None:
    rule = " or ".join(choices) if len(choices) == 2 else f"one of {', '.join(choices)}"
    check(settings, name, getattr(settings, name) in choices, rule)


class GateError(KgweldError):
    """A run that failed a check that the user asked for. `failures` says how, by the name of each gate."""

    def __init__(self, failures: Mapping[str, str]) -> None:
        self.failures = dict(failures)
        super().__init__(self.failures)

    def __str__(self) -> str:
        return "\n".join(f"the gate {gate} failed: {how}" for gate, how in self.failures.items())
