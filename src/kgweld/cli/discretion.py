"""A mistake in the arguments is answered by quoting them, and one of them may hold a password."""

from typing import Any

from typer.core import TyperGroup

from kgweld.errors import without_password


class DiscreetGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:  # Typer keeps the class of its usage errors private.
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = without_password(message)
            raise
