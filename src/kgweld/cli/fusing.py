"""`fuse` and `align`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import kgweld
from kgweld.cli.options import (
    Changes,
    Config,
    Engine,
    Hide,
    Master,
    MemoryLimit,
    MinProbability,
    Seeds,
    SkipBadRows,
    Sources,
    TextModel,
    changed,
)
from kgweld.cli.shell import say, working

# None unless given, so that `[align]` in a config counts.
Aligner = Annotated[
    str | None, Option("--method", metavar="NAME", help="How to align: see `kgweld methods` (weld).")
]
Parts = Annotated[
    int | None, Option(metavar="N", help="Work in this many parts, or more if memory needs it.")
]


def fuse(
    sources: Sources,
    output: Annotated[
        Path, Option("--output", "-o", metavar="RUN", help="The run folder to write, or to bring up to date.")
    ],
    seeds: Seeds = None,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="True values: rows copied from conflicts.csv.")
    ] = None,
    method: Aligner = None,
    changes: Changes = None,
    config: Config = None,
    base_iri: Annotated[
        str | None, Option(metavar="IRI", help="The start of every IRI that kgweld makes.")
    ] = None,
    target_schema: Annotated[
        str | None,
        Option(metavar="FILE", help="The vocabulary to use: an ontology, a table's header, or a source."),
    ] = None,
    infer: Annotated[
        bool, Option("--infer", help="Also write what follows, with the sources it needs.")
    ] = False,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Rules that infer and forbid, as axioms do.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Read a sample, and write only kgweld.toml.")] = False,
    skip_bad_rows: SkipBadRows = False,
    min_probability: MinProbability = None,
    hide: Hide = None,
    text_model: TextModel = None,
    full: Annotated[bool, Option("--full", help="Do a full run even where an update would do.")] = False,
    min_precision: Annotated[
        float | None, Option(metavar="SHARE", help="Gate: the least estimated precision of the matches.")
    ] = None,
    max_unresolved: Annotated[
        int | None, Option(metavar="N", help="Gate: the most unresolved conflicts.")
    ] = None,
    max_contradictions: Annotated[
        int | None, Option(metavar="N", help="Gate: the most contradictions with the ontology.")
    ] = None,
    max_change: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="Gate: the most that may change, as a share of the last run's entities."
        ),
    ] = None,
    shapes: Annotated[
        Path | None,
        Option(metavar="FILE", help="Gate: SHACL shapes for the fused graph. Needs kgweld[shacl]."),
    ] = None,
    engine: Engine = "local",
    master: Master = None,
    memory_limit: MemoryLimit = None,
    parts: Parts = None,
) -> None:
    """Fuse sources into one graph, with a report: the main job.

    Example: kgweld fuse crm.csv billing.xlsx registry.ttl -o out
    """
    with working(writes=True):
        result = kgweld.fuse(
            sources,
            output,
            seeds=seeds,
            known=known,
            method=method,
            settings=changed(changes),
            config=config,
            base_iri=base_iri,
            target_schema=target_schema,
            infer=infer or None,
            rules=rules,
            min_probability=min_probability,
            hide=hide,
            text_model=text_model,
            skip_bad_rows=skip_bad_rows or None,
            min_precision=min_precision,
            max_unresolved=max_unresolved,
            max_contradictions=max_contradictions,
            max_change=max_change,
            shapes=shapes,
            full=full,
            dry_run=dry_run,
            engine=engine,
            master=master,
            memory_limit=memory_limit,
            parts=parts,
        )
    say(result.summary())


def align(
    sources: Sources,
    # Text, since a Path would spoil a URL.
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The clusters, as CSV. On Spark, a folder.")
    ],
    seeds: Seeds = None,
    method: Aligner = None,
    changes: Changes = None,
    ranks: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write each record's best candidates in order, for evaluate: CSV or .parquet.",
        ),
    ] = None,
    config: Config = None,
    skip_bad_rows: SkipBadRows = False,
    min_probability: MinProbability = None,
    hide: Hide = None,
    text_model: TextModel = None,
    engine: Engine = "local",
    master: Master = None,
    memory_limit: MemoryLimit = None,
    parts: Parts = None,
) -> None:
    """Find which records are one thing.

    Example: kgweld align crm.csv billing.xlsx -o clusters.csv
    """
    with working(writes=True):
        result = kgweld.align(
            sources,
            output,
            seeds=seeds,
            method=method,
            settings=changed(changes),
            ranks=ranks or False,
            config=config,
            min_probability=min_probability,
            hide=hide,
            text_model=text_model,
            skip_bad_rows=skip_bad_rows or None,
            engine=engine,
            master=master,
            memory_limit=memory_limit,
            parts=parts,
        )
    say(result.summary())
