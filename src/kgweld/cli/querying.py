"""`query`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Config
from kgweld.cli.shell import say, working


def query(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="Sources, or run folders.")],
    sparql: Annotated[str, Argument(metavar="QUERY", help="A SPARQL query, or a file that holds one.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the answer here, in the format of its ending."),
    ] = None,
    infer: Annotated[bool, Option("--infer", help="Add what follows under OWL 2 RL.")] = False,
    rules: Annotated[Path | None, Option(metavar="FILE", help="Further rules to infer with.")] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="csv, tsv, json or xml; for triples nt, ttl, rdf or jsonld.")
    ] = None,
    config: Config = None,
    method: Annotated[
        str, Option(metavar="sparql|gpsense", help="gpsense answers only triple patterns, and loads sooner.")
    ] = "sparql",
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where gpsense runs.")] = "cpu",
) -> None:
    """Answer a SPARQL query over sources or a run.

    Example: kgweld query out "SELECT ?name { ?x rdfs:label ?name }"
    """
    with working(writes=output is not None):
        result = kgweld.query(
            sources,
            sparql,
            output,
            infer=infer,
            rules=rules,
            format=format,
            config=config,
            method=method,
            device=device,
        )
        if output or sys.stdout.isatty():
            say(result.summary())
        else:  # A program that reads the answer needs it exact.
            sys.stdout.buffer.write(result.text().encode())
