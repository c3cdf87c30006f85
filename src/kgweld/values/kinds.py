"""The kinds of value, and what a user may say about a column."""

from dataclasses import dataclass
from enum import StrEnum

from kgweld.errors import InputError
from kgweld.values.units import UNITS


class ValueKind(StrEnum):
    """What the cells of a column hold. A COUNTER is a key column of row numbers."""

    NUMBER = "number"
    DATE = "date"
    TIME = "time"
    DURATION = "duration"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"
    POINT = "point"
    BOOLEAN = "boolean"
    CODE = "code"
    NAME = "name"
    PEOPLE = "people"
    TEXT = "text"
    URL = "url"
    COUNTER = "counter"


@dataclass(frozen=True)
class ValueOptions:
    """How to read one column. What is left out is inferred.

    unit: of numbers that name none, or of the last field of a duration such as `2:15`.
    separator: between the items of a list; "" says that cells are not lists.
    placeholders: the cells that mean "no value", in place of the usual ones.
    """

    kind: str | None = None
    unit: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    placeholders: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        choices: dict[str, list[str]] = {
            "kind": list(ValueKind),
            "decimal": [".", ","],
            "date_order": ["dmy", "mdy"],
        }
        for name, allowed in choices.items():
            if (given := getattr(self, name)) not in (None, *allowed):
                options = ", ".join(f'"{choice}"' for choice in allowed)
                raise InputError(f"{name} cannot be {given!r}.", remedy=f"Use one of {options}.")
        if self.unit is not None and str(self.unit).lower() not in UNITS:
            raise InputError(f"unit cannot be {self.unit!r}.", remedy=f"Use one of {', '.join(UNITS)}.")
        if not isinstance(self.separator, str | None):
            raise InputError(f"separator cannot be {self.separator!r}.", remedy='Give text, such as ";".')
        if not isinstance(self.placeholders, tuple | list | None):
            raise InputError(
                f"placeholders cannot be {self.placeholders!r}.", remedy='Give a list, such as ["-999"].'
            )
