"""`export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.shell import say, working

_FORMATS = (
    "turtle (.ttl), ntriples (.nt), nquads (.nq, with provenance), jsonld, sssom (.sssom.tsv), "
    "neo4j (a folder), parquet, graphml or workbook (.xlsx). By default the output's ending."
)


def export(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that fuse wrote.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write or replace.")],
    format: Annotated[str | None, Option(metavar="NAME", help=_FORMATS)] = None,
    graph: Annotated[
        str,
        Option(metavar="NAME", help="For triples, which facts: asserted, inferred or extracted."),
    ] = "asserted",
    table: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For Parquet: entities (the default), edges, triples, clusters, conflicts, facts or pairs.",
        ),
    ] = None,
) -> None:
    """Write a run in another tool's format.

    Example: kgweld export out -o graph.ttl
    """
    with working(writes=True):
        result = kgweld.export(run, output, format=format, graph=graph, table=table)
    # What goes down a pipe must be the export alone.
    say(result.summary(), error=output.is_relative_to("/dev"))
