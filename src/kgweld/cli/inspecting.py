"""The verbs that only read."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Device
from kgweld.cli.shell import say, working


def evaluate(
    result: Annotated[
        Path,
        Argument(metavar="RESULT", help="A run folder, a model folder, or clusters, mappings or truths."),
    ],
    gold: Annotated[Path | None, Option(metavar="FILE", help="The right answers.")] = None,
    seeds: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs that were given, and are not scored.")
    ] = None,
    partial: Annotated[bool, Option("--partial", help="The gold lists only some of the true pairs.")] = False,
    ranks: Annotated[
        Path | None, Option(metavar="FILE", help="What `align --ranks` wrote: adds Hits@k and MRR.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Entities and their classes. A model then classifies those of --gold."),
    ] = None,
    classifier: Annotated[
        str | None, Option(metavar="NAME", help="For --labels: logistic or multi-source (logistic).")
    ] = None,
    auc: Annotated[bool, Option("--auc", help="Score a model's links by AUC, in place of ranks.")] = False,
    device: Device = "auto",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a result against gold, or a model on its test split.

    Example: kgweld evaluate out --gold pairs.csv
    """
    with working():
        evaluation = kgweld.evaluate(
            result,
            gold,
            seeds=seeds,
            partial=partial,
            ranks=ranks,
            labels=labels,
            classifier=classifier,
            auc=auc,
            device=device,
        )
    say(json.dumps(evaluation.as_dict()) if as_json else evaluation.summary())


def explain(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="RUN ID [ID]",
            help="A run folder, and one or two of: a record's id or SOURCE:ID, an entity's id or name. "
            "With --fact: a run folder, or sources.",
        ),
    ],
    fact: Annotated[
        tuple[str, str, str] | None, Option(metavar="S P O", help="Prove this, down to files and lines.")
    ] = None,
    rules: Annotated[Path | None, Option(metavar="FILE", help="Further rules for the proof.")] = None,
    profile: Annotated[str, Option(metavar="NAME", help="For the proof: owl-rl, rdfs or none.")] = "owl-rl",
) -> None:
    """Say why: for a match, a value or an inferred fact.

    Example: kgweld explain out crm:17 billing:4
    """
    with working():
        if fact:
            say(kgweld.explain(arguments, fact=fact, rules=rules, profile=profile).summary())
        elif len(arguments) in (2, 3) and not rules:
            say(kgweld.explain(*arguments).summary())
        else:
            raise kgweld.UsageError("Give RUN ID [ID], or else SOURCE... --fact S P O.")


def methods() -> None:
    """List what --method and --model can be."""
    say(kgweld.methods().summary())
