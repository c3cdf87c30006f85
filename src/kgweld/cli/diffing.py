"""`diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.shell import say, working


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A run folder. Alone: what its last rerun changed.")],
    new: Annotated[Path | None, Argument(metavar="[NEW]", help="A run folder to compare it with.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="All changed entities, as CSV.")
    ] = None,
) -> None:
    """Show what a rerun changed, or how two runs differ.

    Example: kgweld diff out
    """
    with working(writes=output is not None):
        result = kgweld.diff(old, new, output)
    say(result.summary())
