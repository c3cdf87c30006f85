"""`predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Device
from kgweld.cli.shell import say, working
from kgweld.errors import UsageError


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder that train wrote.")],
    head: Annotated[str | None, Option(metavar="H", help="An entity's id or name.")] = None,
    relation: Annotated[str | None, Option(metavar="R", help="A relation's id or name.")] = None,
    tail: Annotated[str | None, Option(metavar="T", help="An entity's id or name, or a value.")] = None,
    top: Annotated[int, Option(metavar="K", help="How many facts to give.")] = 10,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="CSV, TSV or Parquet, instead of stdout.")
    ] = None,
    audit: Annotated[bool, Option("--audit", help="Give the stated facts that are most suspect.")] = False,
    facts: Annotated[
        Path | None, Option(metavar="FILE", help="Give the probability of each of these facts.")
    ] = None,
    false: Annotated[
        Path | None,
        Option(metavar="FILE", help="Facts known to be false: never suggested, and learned from."),
    ] = None,
    paths: Annotated[
        int | None, Option(metavar="N", help="List so many paths for each fact, if the model walks.")
    ] = None,
    embeddings: Annotated[
        bool, Option("--embeddings", help="Write the entities' vectors to -o: .parquet, .npy or .npz.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Find missing or suspect facts, with probabilities and reasons.

    Example: kgweld predict model --head Latvia --relation region
    """
    with working(writes=output is not None):
        if embeddings:
            if not output or any((head, relation, tail, audit, facts, false)):
                raise UsageError("--embeddings needs -o FILE, and takes no question.")
            say(kgweld.embeddings(model, output, device=device).summary())
            return
        result = kgweld.predict(
            model,
            output,
            head=head,
            relation=relation,
            tail=tail,
            top=top,
            audit=audit,
            facts=facts,
            false=false,
            paths=paths,
            device=device,
        )
    if output is None and sys.stdout.isatty():
        say(result.listing())
    elif output is None:
        sys.stdout.buffer.write(result.text().encode())
    say(result.summary(), error=output is None)
