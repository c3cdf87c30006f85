"""`fuse`: the main job."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from kgweld.api.fused import Fused
from kgweld.engines.choosing import EngineLike
from kgweld.formats import SourceLike
from kgweld.run.config.job import Job, has_remote
from kgweld.run.config.settings import Settings
from kgweld.run.export.finished import Stored
from kgweld.run.folder.layout import check_folder, holding, read_manifest
from kgweld.run.folder.output import PathLike, input_paths
from kgweld.run.gates.checks import Gatekeeper
from kgweld.run.pipeline import can_sample, read_inputs
from kgweld.run.renewal import Made, renew
from kgweld.run.results.tables import Tables
from kgweld.run.results.writing import write_config, write_run
from kgweld.run.stages.linking import Sources


def fuse(
    sources: Sources | Iterator[SourceLike],
    output: PathLike | None = None,
    *,
    seeds: SourceLike | None = None,
    known: SourceLike | None = None,
    method: str | None = None,
    settings: Mapping[str, object] | None = None,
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
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
    parts: int | None = None,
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
        engine, master, memory_limit, parts: to work in parts, on Spark or within a limit on memory. That
            needs an `output`, from which the result reads each table when it is first asked for.
    """
    options = {
        "method": method,
        "settings": {name: str(value) for name, value in settings.items()} if settings else None,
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
    running = {
        "engine": None if engine == "local" else engine,
        "master": master,
        "memory_limit": memory_limit,
        "parts": parts,
    }
    running = {name: value for name, value in running.items() if value is not None}
    sources = list(sources) if isinstance(sources, Iterator) else sources
    job = Job(sources, seeds, known, config, options, running=running)
    return perform(job, None if output is None else Path(output), full=full, dry_run=dry_run)


def perform(job: Job, folder: Path | None, *, full: bool = False, dry_run: bool = False) -> Fused:
    """Do the job, into `folder` if there is one."""
    settings = job.settings()
    if folder:
        named = settings.rules, settings.target_schema, settings.gates.shapes
        check_folder(folder, input_paths(job.sources, job.seeds, job.known, named))
    is_sample = dry_run and can_sample(job.seeds, job.known, settings) and not has_remote(job.sources)
    if job.running and not is_sample:
        return _in_parts(job, settings, folder, dry_run)
    gatekeeper = Gatekeeper(settings.gates)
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
            with holding(folder, make=True):
                if not run.lineage and read_manifest(folder):  # Another first run got there first.
                    return perform(job, folder, full=full)
                kept = write_run(renewal, folder, job)
            stored = Stored(folder) if renewal.made.by_update else None
    return _result(tables, written, dry_run, kept, renewal.made, stored)


def _in_parts(job: Job, settings: Settings, folder: Path | None, dry_run: bool) -> Fused:
    from kgweld.run.distributed.fusion.fusing import MADE, fuse_in_parts
    from kgweld.run.distributed.fusion.limits import refuse_whole_graph_work
    from kgweld.run.distributed.linking.planning import part_engine

    folder = refuse_whole_graph_work(job, settings, folder, dry_run=dry_run)
    with part_engine(**job.running, beside=folder) as engine:
        tables, kept = fuse_in_parts(engine, job, settings, folder)
    return _result(tables, folder, False, kept, MADE, tables.stored)


def _result(
    tables: Tables,
    written: Path | None,
    dry_run: bool,
    kept: Sequence[Path],
    made: Made,
    stored: Stored | None,
) -> Fused:
    run, entities = tables.run, tables.merged.entities
    return Fused(
        run.graph, run.alignment, entities, run.check, written, tables, dry_run, tuple(kept), made, stored
    )
