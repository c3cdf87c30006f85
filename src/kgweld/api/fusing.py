"""`fuse`: the main job."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from kgweld.api.fused import Fused
from kgweld.formats import SourceLike
from kgweld.run.export.finished import Stored
from kgweld.run.folder import check_folder, holding
from kgweld.run.gates.checks import Gatekeeper
from kgweld.run.job import Job
from kgweld.run.linking import Sources
from kgweld.run.output import PathLike, input_paths
from kgweld.run.pipeline import read_inputs
from kgweld.run.renewal import renew
from kgweld.run.writing import write_config, write_run


def fuse(
    sources: Sources | Iterator[SourceLike],
    output: PathLike | None = None,
    *,
    seeds: SourceLike | None = None,
    known: SourceLike | None = None,
    config: PathLike | None = None,
    base_iri: str | None = None,
    target_schema: PathLike | None = None,
    infer: bool | None = None,
    rules: PathLike | None = None,
    min_probability: float | None = None,
    hide: Sequence[str] | None = None,
    text_model: str | None = None,
    skip_bad_rows: bool | None = None,
    min_precision: float | None = None,
    max_unresolved: int | None = None,
    max_contradictions: int | None = None,
    max_change: float | None = None,
    shapes: PathLike | None = None,
    full: bool = False,
    dry_run: bool = False,
) -> Fused:
    """Fuse the sources into one graph. The arguments that `align` also has mean the same.

    Args:
        output: the run folder to write, or to bring up to date. Without it nothing is written.
        known: true values, as `entity`, `property` and `value`, spelled as in conflicts.csv.
        base_iri: the start of every IRI that kgweld makes.
        target_schema: a file whose classes, properties or headers the fused graph uses, or a source's name.
        infer: also find what follows under the sources' ontology.
        rules: a file of further rules, which infer and forbid as axioms do.
        min_precision, max_unresolved, max_contradictions, max_change, shapes: gates. If the run fails one,
            `GateError` is raised and nothing is written.
        full: do a full run even where an update would do.
        dry_run: work on a sample, and write only kgweld.toml.
    """
    options = {
        "base_iri": base_iri,
        "target_schema": target_schema,
        "infer": infer,
        "rules": rules,
        "min_probability": min_probability,
        "hide": hide,
        "text_model": text_model,
        "skip_bad_rows": skip_bad_rows,
        "min_precision": min_precision,
        "max_unresolved": max_unresolved,
        "max_contradictions": max_contradictions,
        "max_change": max_change,
        "shapes": shapes,
    }
    job = Job(list(sources) if isinstance(sources, Iterator) else sources, seeds, known, config, options)
    return perform(job, None if output is None else Path(output), full=full, dry_run=dry_run)


def perform(job: Job, folder: Path | None, *, full: bool = False, dry_run: bool = False) -> Fused:
    """Do the job, into `folder` if there is one."""
    settings = job.settings()
    gatekeeper = Gatekeeper(settings.gates)
    if folder:
        named = settings.rules, settings.target_schema, settings.gates.shapes
        check_folder(folder, input_paths(job.sources, job.seeds, job.known, named))
    written, stored, kept = folder, None, list[Path]()
    with holding(folder) if folder else nullcontext():
        inputs = read_inputs(job.sources, job.seeds, settings, known=job.known, sample=dry_run)
        renewal = renew(inputs, None if inputs.sampled else folder, full=full or dry_run)
        tables, run = renewal.tables, renewal.tables.run
        # Compared now, while the last run is still there.
        _ = tables.changes
        if not dry_run:
            gatekeeper.check(tables)
        if folder and dry_run:
            written, kept = write_config(run, folder)
        elif folder:
            kept = write_run(renewal, folder, job)
            stored = Stored(folder) if renewal.made.by_update else None
    entities = tables.merged.entities
    return Fused(
        run.graph,
        run.alignment,
        entities,
        run.check,
        written,
        tables,
        dry_run,
        tuple(kept),
        renewal.made,
        stored,
    )
