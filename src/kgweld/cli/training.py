"""`train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Changes, Device, changed
from kgweld.cli.shell import say, working


def train(
    data: Annotated[
        str,
        Argument(metavar="DATA", help="A source, a run folder, or a folder of train, valid and test files."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")],
    model: Annotated[
        str | None, Option(metavar="NAME", help="Which model: see `kgweld methods` (complex).")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Be done by then, with the best model so far.")
    ] = None,
    device: Device = "auto",
    seed: Annotated[int | None, Option(metavar="N", help="The seed of all random choices (0).")] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="Settings that the model knows by name.")
    ] = None,
    changes: Changes = None,
    names: Annotated[Path | None, Option(metavar="FILE", help="A table of ids and their names.")] = None,
    side: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="Texts, numbers, types or images of the entities. May be repeated."),
    ] = None,
    text_model: Annotated[
        str | None,
        Option(metavar="NAME", help="Encode the texts with this. Needs kgweld[text], and may download it."),
    ] = None,
    image_model: Annotated[
        str | None,
        Option(metavar="NAME", help="Encode the images with this. Needs kgweld[text], and may download it."),
    ] = None,
    start: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Start from this model, to add new entities and facts quickly."),
    ] = None,
    members: Annotated[
        list[Path] | None,
        Option("--member", metavar="MODEL", help="Blend this model into an ensemble. May be repeated."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
) -> None:
    """Train a model that predicts missing facts.

    Example: kgweld train out -o model --time-limit 60
    """
    with working():
        result = kgweld.train(
            data,
            output,
            model=model,
            time_limit=time_limit,
            device=device,
            seed=seed,
            preset=preset,
            settings=changed(changes),
            names=names,
            side=side or (),
            text_model=text_model,
            image_model=image_model,
            start=start,
            members=members or (),
            resume=resume,
        )
    say(result.summary())
