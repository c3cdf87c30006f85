"""A plan as the `[match]` table of a config file spells it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kgweld.errors import InputError, UsageError
from kgweld.schema.methods.plans import Matcher, Parallel, Plan, Sequential

_FORMS = ("method", "sequence", "parallel")
_SETTINGS = {"sequence": (), "parallel": ("weights", "combine", "threshold")}


def read_plan(table: Mapping[str, Any] | str, file: str | None, place: str = "match") -> Plan:
    """A name, or a table with one of `method`, `sequence` and `parallel` and its settings."""
    with _located(file, place):
        if isinstance(table, str):
            return Matcher(table)
        forms = [form for form in _FORMS if form in table] if isinstance(table, Mapping) else []
        if len(forms) != 1:
            raise UsageError(f"Give exactly one of {', '.join(_FORMS)}.")
        form, settings = forms[0], {key: value for key, value in table.items() if key not in forms}
        if form == "method":
            if "name" in settings:
                raise UsageError('There is no setting "name".')
            return Matcher(table[form], **settings)
        if unknown := sorted(set(settings) - set(_SETTINGS[form])):
            known = ", ".join(_SETTINGS[form]) or "none; give it to a step"
            raise UsageError(f'{form} has no setting "{unknown[0]}". It has: {known}.')
        if not isinstance(table[form], list):
            raise UsageError(f'{form} must be a list, as in {form} = ["edit", "ngram"].')
        parts = [read_plan(part, file, f"{place}.{form} #{n}") for n, part in enumerate(table[form], 1)]
        return Sequential(*parts) if form == "sequence" else Parallel(*parts, **settings)


@contextmanager
def _located(file: str | None, place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise InputError(f"in {place}: {error}", file=file) from None
