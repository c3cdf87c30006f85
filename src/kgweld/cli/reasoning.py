"""`reason`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import kgweld
from kgweld.cli.options import Engine, Master, MemoryLimit, SkipBadRows, Sources
from kgweld.cli.shell import CHECK_FAILED, say, working


def reason(
    sources: Sources,
    output: Annotated[
        str,
        Option(
            "--output", "-o", metavar="FILE", help="The closure, as N-Triples. For allen and rcc8, also CSV."
        ),
    ],
    profile: Annotated[
        str, Option(metavar="NAME", help="owl-rl, rdfs or none; allen or rcc8 for time or space.")
    ] = "owl-rl",
    rules: Annotated[Path | None, Option(metavar="FILE", help="Datalog rules of your own.")] = None,
    inferred_only: Annotated[bool, Option("--inferred-only", help="Leave the asserted triples out.")] = False,
    check: Annotated[bool, Option("--check", help="Exit with status 3 if there is a contradiction.")] = False,
    axioms: Annotated[
        bool, Option("--axioms", help="Also write what is true of anything, such as x owl:sameAs x.")
    ] = False,
    skip_rule: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Do not apply this rule of the profile. May be repeated."),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Stop at this many facts (20 million, or 20 for each triple).")
    ] = None,
    skip_bad_rows: SkipBadRows = False,
    engine: Engine = "local",
    master: Master = None,
    memory_limit: MemoryLimit = None,
) -> None:
    """Write all that follows, and prove what contradicts.

    Example: kgweld reason data.ttl ontology.owl -o closure.nt --check
    """
    with working(writes=True):
        result = kgweld.reason(
            sources,
            output,
            profile=profile,
            rules=rules,
            inferred_only=inferred_only,
            axioms=axioms,
            skip_rules=skip_rule or (),
            limit=limit,
            skip_bad_rows=skip_bad_rows,
            engine=engine,
            master=master,
            memory_limit=memory_limit,
        )
        summary = result.summary()
    # The summary must not end up among the triples when they go to standard output.
    say(summary, error=engine == "local" and not Path(output).is_file())
    if check and not result.consistent:
        raise typer.Exit(CHECK_FAILED)
