"""The errors that a user can cause and mend. Anything else that is raised is a bug."""

from os import PathLike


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
        self.problem, self.file, self.line, self.remedy = problem, file, line, remedy
        place = ", ".join(filter(None, [str(file or ""), f"line {line}" if line else ""]))
        super().__init__(f"{place}{': ' if place else ''}{problem}\n{remedy}".rstrip())


class EmptySourceError(InputError):
    """A source that is well formed and holds nothing."""


class UsageError(KgweldError):
    """Arguments that make no sense, whatever the files hold."""
