"""The list of verbs. Nothing heavy is imported until one runs."""

from typing import Annotated

import typer
from typer import Option

import kgweld
from kgweld.cli import (
    annotating,
    deciding,
    diffing,
    exporting,
    fusing,
    inspecting,
    matching,
    predicting,
    querying,
    reasoning,
    resolving,
    serving,
    training,
)
from kgweld.cli.discretion import DiscreetGroup
from kgweld.cli.shell import say
from kgweld.cli.usage import Verb

app = typer.Typer(
    cls=DiscreetGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done, 1 bad input, 2 bad usage, 3 a check that was asked for failed.",
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"kgweld {kgweld.__version__}")
        raise typer.Exit


@app.callback()
def _kgweld(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Fuse knowledge graphs and tables from many sources into one graph you can trust."""


for verb in (
    fusing.fuse,
    fusing.align,
    matching.match,
    resolving.resolve,
    reasoning.reason,
    training.train,
    predicting.predict,
    annotating.annotate,
    inspecting.evaluate,
    serving.serve,
    deciding.review,
    deciding.decide,
    inspecting.explain,
    querying.query,
    exporting.export,
    diffing.diff,
    inspecting.methods,
):
    app.command(cls=Verb)(verb)
