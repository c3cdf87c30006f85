"""A model's or a method's settings: its defaults, then a preset, then what the user set."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from kgweld.errors import UsageError

TOPPING_UP_EPOCHS = 5
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_RULES = {bool: "true or false", int: "a whole number, 0 or more", float: "a number, 0 or more"}


def with_changes(settings: Any, changes: Mapping[str, object], owner: str = "This model") -> Any:
    """Each change is given as text, or in the type of its setting."""
    kinds = {field.name: field.type for field in fields(settings)}
    typed = {}
    for given, value in changes.items():
        name = given.replace("-", "_")
        if name not in kinds:
            raise UsageError(f'{owner} has no setting "{given}". It has: {", ".join(kinds)}.')
        typed[name] = _typed(name, kinds[name], str(value).strip())
    return replace(settings, **typed)


def topping_up(settings: Any) -> Any:
    """A trained model takes in new facts in a few epochs."""
    is_long = getattr(settings, "epochs", 0) > TOPPING_UP_EPOCHS
    return replace(settings, epochs=TOPPING_UP_EPOCHS) if is_long else settings


def _typed(name: str, kind: Any, text: str) -> object:
    if kind is str:
        return text
    try:
        value = _TRUTHS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        value = math.nan
    if not 0 <= value < math.inf:
        raise UsageError(f'The setting {name} must be {_RULES[kind]}, and is "{text}".')
    return value
