"""What every verb does alike: progress and warnings on stderr, results on stdout, and the exit status."""

import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import typer

from kgweld.errors import GateError, KgweldError, UsageError

BAD_INPUT, BAD_USAGE, CHECK_FAILED = 1, 2, 3

# Users' data must not be able to move the cursor or recolour the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, error: bool = False) -> None:
    """Print text that may hold users' data, on a terminal of any encoding."""
    stream = sys.stderr if error else sys.stdout
    plain = _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"warning: {record.getMessage()}", error=True)


def _progress() -> AbstractContextManager[None]:
    if not (sys.stderr.isatty() or os.environ.get("TTY_COMPATIBLE")):
        return nullcontext()
    from kgweld.cli.bars import showing_progress

    return showing_progress()


@contextmanager
def working(*, writes: bool = False) -> Iterator[None]:
    """Show progress while the block runs, and turn an error that the user can mend into a message."""
    log, handler = logging.getLogger("kgweld"), _Warnings(logging.WARNING)
    log.addHandler(handler)
    # Unwinding, unlike dying, lets a half-written result be cleared away.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with _progress():
            yield
    except UsageError as error:
        say(f"error: {error}", error=True)
        raise typer.Exit(BAD_USAGE) from None
    except GateError as error:
        say(f"error: {error}\nNothing was written, so the last good run, if any, stays.", error=True)
        raise typer.Exit(CHECK_FAILED) from None
    except KgweldError as error:
        say(f"error: {error}{' Nothing was written.' if writes else ''}", error=True)
        raise typer.Exit(BAD_INPUT) from None
    finally:
        signal.signal(signal.SIGTERM, before)
        log.removeHandler(handler)
