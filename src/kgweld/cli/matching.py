"""`match`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Method, Seeds
from kgweld.cli.shell import say, working


def match(
    a: Annotated[str, Argument(metavar="A", help="A table, graph or ontology.")],
    b: Annotated[str, Argument(metavar="B", help="Another.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="Ends in .sssom.tsv, or .rdf for the Alignment API."),
    ],
    seeds: Seeds = None,
    method: Method = "weld",
) -> None:
    """Find which classes, properties and columns mean the same."""
    with working(writes=True):
        result = kgweld.match(a, b, output, seeds=seeds, method=method)
    say(f"{result.summary()}\nWrote {output}.")
