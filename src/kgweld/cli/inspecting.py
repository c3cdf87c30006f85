"""The verbs that only read."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.shell import say, working


def evaluate(
    result: Annotated[
        Path, Argument(metavar="RESULT", help="A run folder, or clusters, mappings or truths.")
    ],
    gold: Annotated[Path | None, Option(metavar="FILE", help="The right answers.")] = None,
    seeds: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs that were given, and are not scored.")
    ] = None,
    partial: Annotated[bool, Option("--partial", help="The gold lists only some of the true pairs.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a result against gold."""
    with working():
        evaluation = kgweld.evaluate(result, gold, seeds=seeds, partial=partial)
    say(json.dumps(evaluation.as_dict()) if as_json else evaluation.summary())


def explain(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    id: Annotated[str, Argument(metavar="ID", help="A record's id or SOURCE:ID, or an entity's id or name.")],
    other: Annotated[str | None, Argument(metavar="[ID]", help="Another, to compare with it.")] = None,
) -> None:
    """Say why records were or were not joined, and where each value came from."""
    with working():
        explanation = kgweld.explain(run, id, other)
    say(explanation.summary())


def methods() -> None:
    """List what --method can be."""
    say(kgweld.methods().summary())
