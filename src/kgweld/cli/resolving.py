"""`resolve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Engine, Master, MemoryLimit, Method
from kgweld.cli.shell import say, working


def resolve(
    claims: Annotated[
        str, Argument(metavar="CLAIMS", help="A table of source, entity, attribute and value.")
    ],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The truths, as CSV.")],
    method: Method = "weld",
    known: Annotated[
        Path | None, Option(metavar="FILE", help="True values: entity, attribute, value.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Policies, value types and sources' dates.")
    ] = None,
    details: Annotated[
        str | None, Option(metavar="DIR", help="Also write the conflicts with reasons, trust and copying.")
    ] = None,
    engine: Engine = "local",
    master: Master = None,
    memory_limit: MemoryLimit = None,
) -> None:
    """Find which of the claimed values is true.

    Example: kgweld resolve claims.csv -o truths.csv --details why
    """
    with working(writes=True):
        result = kgweld.resolve(
            claims,
            output,
            method=method,
            known=known,
            config=config,
            details=details,
            engine=engine,
            master=master,
            memory_limit=memory_limit,
        )
    say(f"{result.summary()}\nWrote {output}{f' and {details}' if details else ''}.")
