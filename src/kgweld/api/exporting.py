"""`export`: a finished run in another tool's format."""

from dataclasses import dataclass
from pathlib import Path

from kgweld.errors import InputError, UsageError
from kgweld.formats.databases.address import refuse_url
from kgweld.formats.writers.notebook import Shown
from kgweld.progress import step
from kgweld.run.export.convertible import Convertible
from kgweld.run.export.finished import ASSERTED, Finished, Stored
from kgweld.run.export.neo4j import ARGUMENTS
from kgweld.run.export.writers import FORMATS, Job, format_for
from kgweld.run.folder.output import PathLike, check_output, replacing_all


@dataclass(frozen=True)
class Exported(Shown):
    """What was written, in words, and where."""

    output: Path
    format: str
    contents: str

    def summary(self) -> str:
        """What the command prints."""
        lines = [f"Wrote {self.contents} to {self.output}."]
        if self.format == "neo4j":
            lines.append(
                f"To load them, run in that folder: neo4j-admin database import full neo4j @{ARGUMENTS}"
            )
        return "\n".join(lines)


def export(
    run: PathLike | Convertible,
    output: PathLike,
    *,
    format: str | None = None,
    graph: str = ASSERTED,
    table: str | None = None,
) -> Exported:
    """Write a run in the format of another tool. The output is replaced whole or not at all.

    Args:
        run: a run folder, or what `fuse` or `open_run` returned.
        output: a file, or for neo4j a folder.
        format: turtle, ntriples, nquads, jsonld, sssom, neo4j, parquet, graphml or workbook. By default
            the output's ending.
        graph: for triples, which facts: `asserted`, `inferred` or `extracted`.
        table: for Parquet, `entities` (the default), `edges`, `triples`, `clusters`, `conflicts`, `facts`
            or `pairs`.
    """
    written = Path(output)
    refuse_url(written)
    name = format_for(written, format)
    form = FORMATS[name]
    for option, is_given in (("graph", graph != ASSERTED), ("table", table is not None)):
        if is_given and option not in form.choices:
            takers = ", ".join(other for other in FORMATS if option in FORMATS[other].choices)
            raise UsageError(f"--{option} does not apply to {name}, only to: {takers}.")
    finished = run._finished if isinstance(run, Convertible) else Stored(Path(run))
    finished.require(graph)
    files = [written / file for file in form.files] or [written]
    _check(finished, files, is_folder=bool(form.files))
    with step("Exporting"), replacing_all(files) as drafts, finished.reading():
        contents = form.write(
            Job(finished, graph, table or ("entities" if graph == ASSERTED else "triples"), drafts)
        )
    return Exported(written, name, contents)


def _check(run: Finished, files: list[Path], *, is_folder: bool) -> None:
    """Neither the run's sources nor its own files are written over."""
    if is_folder and files[0].parent.is_file():
        raise InputError(
            "this is a file, and the export is a folder.", file=files[0].parent, remedy="Name a folder."
        )
    sources = [
        path for file in run.manifest["inputs"] for path in (file["path"], file["path"].rpartition("#")[0])
    ]
    for file in files:
        check_output(file, sources, (run.manifest.get("job") or {}).get("sources"))
