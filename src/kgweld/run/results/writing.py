"""Writing the files of a run."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.mappings.files import write_mappings
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.formats.writers.spreadsheet import write_spreadsheet
from kgweld.progress import step
from kgweld.report.page import render_report
from kgweld.run.config.job import Job
from kgweld.run.config.writing import config_text
from kgweld.run.decisions.applying import settle_decisions
from kgweld.run.folder import layout
from kgweld.run.folder.drafts import unused_name
from kgweld.run.folder.layout import drafting
from kgweld.run.folder.output import input_paths, is_among, replacing, reporting_os_errors
from kgweld.run.pipeline import Run
from kgweld.run.renewal import Made, Renewal
from kgweld.run.results.facts import write_facts
from kgweld.run.results.tables import Tables
from kgweld.run.results.triples import entity_namespace
from kgweld.run.review.queue import build_queue
from kgweld.run.stages.entities import write_clusters

# Files written at once. More would need more memory.
WRITERS = 2
# By the name of its file.
Writers = dict[str, Callable[[Path], object]]


def write_run(renewal: Renewal, folder: Path, job: Job) -> list[Path]:
    """Replace the run in `folder` with this one. Returns where files that a user had changed were kept."""
    run = renewal.tables.run
    writers = {layout.STATE: renewal.write_state} | _writers(renewal.tables, folder)
    with drafting(folder) as draft:
        with run.clock.stage("write"):
            _write_files(writers, draft.path)
        decided = settle_decisions(folder, run, renewal.tables.records)
        return draft.publish(
            manifest_of(renewal.tables, renewal.made, job) | decided, spare=config_files(run)
        )


def _write_files(writers: Writers, folder: Path) -> None:
    pool = ThreadPoolExecutor(WRITERS)
    try:
        with step("Files", len(writers)) as advance:
            for _ in pool.map(lambda name: writers[name](folder / name), writers):
                advance()
    finally:
        # The draft cannot be cleared away while a file is still being written.
        pool.shutdown(cancel_futures=True)


def write_config(run: Run, folder: Path) -> tuple[Path, list[Path]]:
    """Write only the settings. Returns their file, and where a different one of that name was kept."""
    file = folder / _config_name(folder, run)
    content = config_text(run).encode()
    with reporting_os_errors(folder):
        kept = [unused_name(file)] if file.exists() and file.read_bytes() != content else []
        for place in kept:
            place.write_bytes(file.read_bytes())
    with replacing(file) as draft:
        draft.write_bytes(content)
    return file, kept


def config_files(run: Run) -> list[Path]:
    return [Path(run.settings.file)] if run.settings.file else []


def _config_name(folder: Path, run: Run) -> str:
    """The file that the settings came from is an input, so it is not written over."""
    return layout.INFERRED_CONFIG if is_among(folder / layout.CONFIG, config_files(run)) else layout.CONFIG


def summary_writers(tables: Tables, folder: Path) -> Writers:
    """Of the files that are small whatever the size of the data."""
    run, base_iri = tables.run, tables.run.settings.base_iri
    writers: Writers = {
        layout.REVIEW: lambda path: write_parquet(
            build_queue(tables.pairs, tables.evidence, tables.clusters, tables.describe), path
        ),
        layout.MAPPINGS: lambda path: write_mappings(run.schema.table(run.graph), path, base_iri=base_iri),
        layout.REPORT: lambda path: path.write_bytes(render_report(tables.subject()).encode()),
        _config_name(folder, run): lambda path: path.write_bytes(config_text(run).encode()),
    }
    if tables.skipped.height:
        writers[layout.SKIPPED] = lambda path: write_spreadsheet([tables.skipped], path)
    return writers


def entity_writers(tables: Tables) -> Writers:
    """Of the files that have their rows by entity."""
    return {
        layout.GRAPH: tables.write_graph,
        layout.FACTS: lambda path: write_facts(tables.facts(), path),
        layout.ENTITIES: lambda path: write_spreadsheet(tables.golden(), path),
        layout.CLUSTERS: lambda path: write_clusters(tables.clusters, path),
        layout.CONFLICTS: lambda path: write_spreadsheet([tables.conflicts], path),
    }


def _writers(tables: Tables, folder: Path) -> Writers:
    run = tables.run
    writers = entity_writers(tables) | {
        layout.PAIRS: lambda path: write_parquet(tables.pairs, path),
        layout.EVIDENCE: lambda path: write_parquet(tables.evidence, path),
        **summary_writers(tables, folder),
    }
    if run.lineage:
        writers[layout.CHANGES] = lambda path: write_spreadsheet([tables.changes], path)
    if tables.redirects.height:
        writers[layout.REDIRECTS] = lambda path: write_clusters(tables.redirects.drop("record"), path)
    if tables.contradictions.height:
        writers[layout.CONTRADICTIONS] = lambda path: write_spreadsheet([tables.contradictions], path)
    if (inferred := run.inferred) is not None:
        writers[layout.INFERRED] = lambda path: write_ntriples([inferred[:, :3]], path)
        writers[layout.INFERRED_SOURCES] = lambda path: write_spreadsheet([inferred.cast(pl.String)], path)
    return writers | (run.extracted.writers() if run.extracted else {})


def write_parquet(frame: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        frame.write_parquet(file, compression_level=1)


def manifest_of(tables: Tables, made: Made, job: Job) -> dict[str, object]:
    run = tables.run
    files = [
        {
            "source": source.name,
            "path": file.path,
            "format": file.format,
            "sha256": file.sha256,
            "statements": file.statements,
        }
        for source in run.graph.sources
        for file in source.files
    ]
    return {
        "kgweld": version("kgweld"),
        "entity_namespace": entity_namespace(run.settings.base_iri),
        "min_probability": run.settings.min_probability,
        "job": job.described(),
        "made": asdict(made),
        "inputs": files + (run.extracted.inputs if run.extracted else []),
        "seeds": _hashed(input_paths(job.seeds, job.known)),
        "config": _hashed(config_files(run)),
        "rules": File(Path(run.settings.rules)).unicode_text() if run.settings.rules else None,
        "counts": tables.counts,
        "estimates": {
            "precision": _rounded(run.alignment.precision),
            "recall": _rounded(run.alignment.recall),
        },
        "hidden_key": run.check.as_dict() if run.check else None,
        "timings": run.clock.seconds,
    }


def _hashed(paths: Sequence[Path]) -> dict[str, str] | None:
    files = [path for path in paths if path.is_file()]
    return (
        {"path": str(files[0]), "sha256": hashlib.sha256(files[0].read_bytes()).hexdigest()}
        if files
        else None
    )


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(float(share), 4)
