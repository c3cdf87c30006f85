"""The formats that a run can be exported in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats.mappings.sssom import as_sssom
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.formats.writers.rdf import write_json_ld, write_turtle
from kgweld.report.wording import counted
from kgweld.run.export import neo4j
from kgweld.run.export.finished import ASSERTED, Finished
from kgweld.run.export.graphml import write_graphml
from kgweld.run.export.links import record_links
from kgweld.run.export.property_graph import PropertyGraph
from kgweld.run.export.provenance import quads
from kgweld.run.export.rdf import by_subject, prefixes_of
from kgweld.run.export.results_book import write_results
from kgweld.run.export.tables import table_batches, write_parquet


@dataclass(frozen=True)
class Job:
    """What to write, and the drafts to write it to: one, or one for each of a format's `files`."""

    run: Finished
    graph: str
    table: str
    paths: Sequence[Path]


@dataclass(frozen=True)
class Format:
    """`write` says in words what it wrote. A format that has `files` is a folder of them.

    `choices` are the options that mean something for it.
    """

    endings: tuple[str, ...]
    write: Callable[[Job], str]
    choices: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def _triples(job: Job, count: int) -> str:
    return counted(count, "triple" if job.graph == ASSERTED else f"{job.graph} triple")


def _grouped(
    write: Callable[[Iterable[pl.DataFrame], Mapping[str, str], BinaryIO], int],
) -> Callable[[Job], str]:
    def write_job(job: Job) -> str:
        with job.paths[0].open("wb") as file:
            return _triples(job, write(by_subject(job.run, job.graph), prefixes_of(job.run), file))

    return write_job


def _ntriples(job: Job) -> str:
    return _triples(job, write_ntriples(job.run.triples(job.graph), job.paths[0]))


def _nquads(job: Job) -> str:
    return counted(write_ntriples(quads(job.run), job.paths[0]), "quad")


def _sssom(job: Job) -> str:
    links = record_links(job.run)
    job.paths[0].write_bytes(as_sssom(links, job.run.base).encode())
    return counted(links.height, "link") + " between records"


def _parquet(job: Job) -> str:
    rows = write_parquet(table_batches(job.run, job.table, job.graph), job.paths[0])
    return f"{counted(rows, 'row')} of {job.table}"


def _neo4j(job: Job) -> str:
    neo4j.write_neo4j(graph := PropertyGraph(job.run), job.paths)
    return f"{counted(len(graph.nodes), 'node')} and {counted(len(graph.edges), 'relationship')}"


def _graphml(job: Job) -> str:
    write_graphml(graph := PropertyGraph(job.run), job.paths[0])
    return f"{counted(len(graph.nodes), 'node')} and {counted(len(graph.edges), 'edge')}"


def _workbook(job: Job) -> str:
    return f"the sheets {', '.join(write_results(job.run, job.paths[0]))}"


FORMATS = {
    "turtle": Format((".ttl",), _grouped(write_turtle), ("graph",)),
    "ntriples": Format((".nt",), _ntriples, ("graph",)),
    "nquads": Format((".nq",), _nquads),
    "jsonld": Format((".jsonld", ".json"), _grouped(write_json_ld), ("graph",)),
    "sssom": Format((".sssom.tsv", ".tsv"), _sssom),
    "neo4j": Format((".neo4j",), _neo4j, files=neo4j.FILES),
    "parquet": Format((".parquet",), _parquet, ("graph", "table")),
    "graphml": Format((".graphml",), _graphml),
    "workbook": Format((".xlsx",), _workbook),
}


def format_for(output: Path, given: str | None) -> str:
    """The format that was given, by its name or its ending, or else that of the output's ending."""
    wanted = (f".{given.replace('-', '')}" if given else f".{output.name}").lower()
    for name, form in FORMATS.items():
        if wanted.endswith((*form.endings, f".{name}")):
            return name
    known = ", ".join(f"{name} ({form.endings[0]})" for name, form in FORMATS.items())
    problem = f'"{given}" is not a format.' if given else f'The ending of "{output.name}" names no format.'
    raise UsageError(f"{problem} Use one of these endings, or its name with --format: {known}.")
