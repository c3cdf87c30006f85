"""The verbs and their options. Nothing heavy is imported until one runs."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import kgweld
from kgweld.cli.shell import say, working

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done, 1 bad input, 2 bad usage.",
)

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE...", help="A file, or a folder of files that form one source. NAME=PATH names it."
    ),
]
Seeds = Annotated[
    Path | None,
    Option(metavar="FILE", help="Pairs known to be the same: CSV, owl:sameAs, SSSOM or Alignment API."),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings, as in the kgweld.toml that fuse writes.")
]
Method = Annotated[str, Option(metavar="NAME", help="See `kgweld methods`.")]
MinProbability = Annotated[
    float | None,
    Option(
        metavar="P", help="Join records only when at least this sure (0.5). Higher: fewer wrong, more missed."
    ),
]
Hide = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN", help="Do not use this shared key, and score the result against it. May be repeated."
    ),
]
TextModel = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Add a sentence encoder's evidence. Needs kgweld[text], and may download it."
    ),
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Set malformed rows aside instead of stopping.")]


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


@app.command()
def fuse(
    sources: Sources,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The run folder to write or replace.")
    ],
    seeds: Seeds = None,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="True values: rows copied from conflicts.csv.")
    ] = None,
    config: Config = None,
    base_iri: Annotated[
        str | None, Option(metavar="IRI", help="The start of every IRI that kgweld makes.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Read a sample, and write only kgweld.toml.")] = False,
    skip_bad_rows: SkipBadRows = False,
    min_probability: MinProbability = None,
    hide: Hide = None,
    text_model: TextModel = None,
) -> None:
    """Fuse sources into one graph, with a report: the main job."""
    with working(writes=True):
        result = kgweld.fuse(
            sources,
            output,
            seeds=seeds,
            known=known,
            config=config,
            base_iri=base_iri,
            min_probability=min_probability,
            hide=hide,
            text_model=text_model,
            skip_bad_rows=skip_bad_rows or None,
            dry_run=dry_run,
        )
    say(result.summary())


@app.command()
def align(
    sources: Sources,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The clusters, as CSV.")],
    seeds: Seeds = None,
    method: Method = "weld",
    config: Config = None,
    skip_bad_rows: SkipBadRows = False,
    min_probability: MinProbability = None,
    hide: Hide = None,
    text_model: TextModel = None,
) -> None:
    """Find which records are one thing."""
    with working(writes=True):
        result = kgweld.align(
            sources,
            output,
            seeds=seeds,
            method=method,
            config=config,
            min_probability=min_probability,
            hide=hide,
            text_model=text_model,
            skip_bad_rows=skip_bad_rows or None,
        )
    say(result.summary())


@app.command()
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


@app.command()
def resolve(
    claims: Annotated[
        Path, Argument(metavar="CLAIMS", help="A table of source, entity, attribute and value.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The truths, as CSV.")],
    method: Method = "weld",
    known: Annotated[
        Path | None, Option(metavar="FILE", help="True values: entity, attribute, value.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Policies, value types and sources' dates.")
    ] = None,
) -> None:
    """Find which of the claimed values is true."""
    with working(writes=True):
        result = kgweld.resolve(claims, output, method=method, known=known, config=config)
    say(f"{result.summary()}\nWrote {output}.")


@app.command()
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


@app.command()
def explain(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    id: Annotated[str, Argument(metavar="ID", help="A record's id or SOURCE:ID, or an entity's id or name.")],
    other: Annotated[str | None, Argument(metavar="[ID]", help="Another, to compare with it.")] = None,
) -> None:
    """Say why records were or were not joined, and where each value came from."""
    with working():
        explanation = kgweld.explain(run, id, other)
    say(explanation.summary())


@app.command()
def methods() -> None:
    """List what --method can be."""
    say(kgweld.methods().summary())
