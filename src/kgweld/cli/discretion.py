"""What may go wrong in any verb, told without a traceback or a password."""

import os
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from kgweld.cli.shell import BAD_INPUT, say
from kgweld.errors import without_password


class DiscreetGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            result = super().invoke(ctx)
            # Python would flush it too late to report a full disk or a closed pipe.
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
            _fail(f"{place}{error.strerror or error}.\nCheck the path, its permissions and the free space.")
        except MemoryError:
            _fail("there is not enough memory.\nFor fuse, align, resolve or reason, try --memory-limit.")
        except Exception as error:  # Typer keeps the class of its usage errors private.
            # A mistake in the arguments is answered by quoting them.
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = without_password(message)
            raise


def _fail(message: str) -> NoReturn:
    say(f"error: {without_password(message)}", error=True)
    raise typer.Exit(BAD_INPUT) from None
