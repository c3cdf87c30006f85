"""`reason` with the profile `allen` or `rcc8`: qualitative time and space."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.formats.writers.spreadsheet import write_spreadsheet
from kgweld.progress import step
from kgweld.reasoning.qualitative import CALCULI, read_constraints, solve
from kgweld.reasoning.qualitative.findings import INFERRED, NARROWED, Findings
from kgweld.reasoning.qualitative.triples import as_triples
from kgweld.report.wording import counted
from kgweld.run.folder.output import PathLike, beside, check_output, replacing
from kgweld.run.stages.linking import Sources

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_CONTRADICTIONS = ".contradictions.csv"


@dataclass(frozen=True)
class Constrained(Shown):
    """A path-consistent network."""

    _shown = ("relations", "contradictions")

    _findings: Findings = field(repr=False)
    output: Path | None

    @cached_property
    def relations(self) -> pl.DataFrame:
        """`left`, `relation`, `right`, and `status`: stated, narrowed, inferred or contradictory."""
        return self._findings.relations()

    @cached_property
    def contradictions(self) -> pl.DataFrame:
        """A row for each stated constraint of each `contradiction`, with its place and the `problem`."""
        return self._findings.contradictions()

    @property
    def consistent(self) -> bool:
        """Whether no contradiction was found."""
        return not len(self._findings)

    @property
    def complete(self) -> bool:
        """Whether `relations` has every pair of which something follows."""
        return self._findings.solution.complete

    def summary(self) -> str:
        """What the command prints."""
        constraints, statuses = self._findings.constraints, self.relations["status"]
        lines = [
            f"From {counted(constraints.rows.height, 'constraint')}"
            f" on {counted(len(constraints.names), 'node')},"
            f" inferred {counted(int((statuses == INFERRED).sum()), 'relation')}"
            f" and narrowed {(statuses == NARROWED).sum():,}."
        ]
        if not self.complete:
            lines.append("Too many follow to list: these are the ones that cut each cycle into triangles.")
        return "\n".join([*lines, *([f"Wrote {self.output}."] if self.output else [])])


def reason_on_constraints(
    sources: Sources | Iterator[SourceLike],
    output: PathLike | None = None,
    *,
    calculus: str,
    inferred_only: bool = False,
) -> Constrained:
    """Narrow the relations between intervals or regions, and write them as a table or as N-Triples."""
    sources = list(sources) if isinstance(sources, Iterator) else sources
    written = None if output is None else Path(output)
    if written:
        if written.suffix.lower() not in (*_SEPARATORS, ".nt", ""):
            raise UsageError(f"The output of {calculus} ends in .csv, .tsv or .nt, not {written.suffix}.")
        for path in filter(None, [written, beside(written, _CONTRADICTIONS)]):
            check_output(path, sources)
    constraints = read_constraints(sources, CALCULI[calculus])
    with step("Narrowing the relations"):
        left, right, masks = (constraints.rows[name].to_numpy() for name in ("left", "right", "mask"))
        solution = solve(CALCULI[calculus], len(constraints.names), left, right, masks)
    findings = Findings(CALCULI[calculus], constraints, solution)
    result = Constrained(findings, written)
    if written:
        _write(result, findings, written, inferred_only)
    if not result.consistent:
        other = written and beside(written, _CONTRADICTIONS)
        place = f" See {other}." if other else ""
        logging.getLogger("kgweld").warning(
            f"{counted(len(findings), 'contradiction')}; the constraints involved are set aside.{place}"
        )
    return result


def _write(result: Constrained, findings: Findings, output: Path, inferred_only: bool) -> None:
    with replacing(output) as path:
        if output.suffix.lower() == ".nt":
            write_ntriples(as_triples(findings, inferred_only), path)
        else:
            rows = result.relations.filter(pl.col("status").is_in([INFERRED, NARROWED]) | (not inferred_only))
            with path.open("wb") as file:
                rows.write_csv(file, separator=_SEPARATORS.get(output.suffix.lower(), ","))
        # An earlier run's contradictions must not outlive them.
        other = beside(output, _CONTRADICTIONS)
        if other and (not result.consistent or other.exists()):
            with replacing(other) as draft:
                write_spreadsheet([result.contradictions], draft)
