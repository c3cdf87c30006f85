"""What `fuse` gives back."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.api.aligned import Aligned
from kgweld.report.wording import counted
from kgweld.run.config.writing import config_text
from kgweld.run.export.convertible import Convertible
from kgweld.run.export.finished import Finished, InMemory, Stored
from kgweld.run.folder.layout import GRAPH, REPORT, SKIPPED
from kgweld.run.identity.changes import tell_counts
from kgweld.run.renewal import Made
from kgweld.run.results.tables import Tables


@dataclass(frozen=True)
class Fused(Convertible, Aligned):
    """A finished run. Its frames are those of the run folder, with no cell escaped.

    output: the run folder, or after a dry run the config that was written.
    kept: where files were moved that stood in the run's way and that kgweld had not written so.
    made: whether by a full run or an update, and why.
    """

    _tables: Tables = field(repr=False)
    dry_run: bool
    kept: tuple[Path, ...] = field(repr=False)
    made: Made = field(repr=False)
    _stored: Stored | None = field(repr=False)

    _shown = Convertible._shown

    @cached_property
    def _finished(self) -> Finished:
        return self._stored or InMemory(self._tables)

    def _sizes(self) -> tuple[int, int, int]:
        return self.counts["records"], self.counts["entities"], self.counts["joined_entities"]

    @cached_property
    def clusters(self) -> pl.DataFrame:
        """`entity`, `source`, `id`, `probability`: a row for each record."""
        return self._tables.clusters

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The pairs of records that were weighed, with `probability`, `score`, `basis` and `joined`."""
        return self._tables.pairs

    @property
    def changes(self) -> pl.DataFrame:
        """The entities that differ from those of the run that this one replaced."""
        return self._tables.changes

    @property
    def redirects(self) -> pl.DataFrame:
        """`old`, `new` and `reason`, for each id that was ever merged, split or removed."""
        return self._tables.redirects.drop("record")

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """What spoke for and against each pair: `evidence`, and its `weight` in log-odds."""
        return self._tables.evidence

    @cached_property
    def mappings(self) -> pl.DataFrame:
        """The pairs of columns, properties and classes that mean the same."""
        return self._tables.run.schema.table(self._graph)

    @property
    def conflicts(self) -> pl.DataFrame:
        """A row for each disputed value."""
        return self._tables.conflicts

    @property
    def contradictions(self) -> pl.DataFrame:
        """A row for each statement of each `contradiction` with the ontology, and its `outcome`."""
        return self._tables.contradictions

    @property
    def inferred(self) -> pl.DataFrame | None:
        """With `infer`: each triple that follows, its `sources`, and `across` if no single one implies it."""
        return self._tables.run.inferred

    @property
    def extracted(self) -> pl.DataFrame | None:
        """With texts among the sources: each fact that a document states, with its sentence and `status`."""
        extracted = self._tables.run.extracted
        return extracted.facts if extracted else None

    @property
    def trust(self) -> pl.DataFrame:
        """Each source's estimated `accuracy`: by `attribute`, and as a whole where that is null."""
        return self._tables.run.verdicts.trust

    @property
    def copying(self) -> pl.DataFrame:
        """How far pairs of sources depend on each other, by `attribute`."""
        return self._tables.run.verdicts.copying

    @property
    def skipped(self) -> pl.DataFrame:
        """The rows that `skip_bad_rows` set aside."""
        return self._tables.skipped

    @property
    def counts(self) -> dict[str, int]:
        """The figures of run.json."""
        return self._tables.counts

    @property
    def config(self) -> str:
        """The text of kgweld.toml."""
        return config_text(self._tables.run)

    def summary(self) -> str:
        """What the command prints."""
        kept = [f"A file that would have been lost is kept as {path}." for path in self.kept]
        return "\n".join([*(self._dry_lines() if self.dry_run else self._run_lines()), *kept])

    def _dry_lines(self) -> list[str]:
        lines = [
            f"Read {counted(self.counts['records'], 'record')} of {counted(self.counts['sources'], 'source')}"
            f"{', a sample' if self._tables.run.sampled else ''}, and found {self._shared()}."
        ]
        return (
            [*lines, f"Wrote only {self.output}. Edit it, and pass it with --config."]
            if self.output
            else lines
        )

    def _run_lines(self) -> list[str]:
        counts = self.counts
        lines = [
            *self._match_lines(),
            f"Found {self._shared()}, and {counted(counts['real_conflicts'], 'real conflict')} between values"
            + (
                f"; {counts['unresolved_conflicts']:,} unresolved." if counts["unresolved_conflicts"] else "."
            ),
        ]
        lines += self._reasoned_lines()
        if decisions := self._tables.run.settings.decisions.standing:
            lines.append(f"Followed {counted(len(decisions), 'decision')} from the log.")
        if extracted := self._tables.run.extracted:
            lines += extracted.lines()
        if self._tables.run.lineage:
            changes, _ = self._tables.change_counts()
            lines += [self.made.sentence(), f"Since the last run: {tell_counts(changes)}."]
        if counts["skipped_rows"]:
            place = f": see {self.output / SKIPPED}" if self.output else ""
            lines.append(f"Set aside {counted(counts['skipped_rows'], 'row')}{place}.")
        if self.output:
            lines += [
                f"Open {self.output / REPORT} next. The graph is {self.output / GRAPH}.",
                f"To ask why: kgweld explain {shlex.quote(str(self.output))} ID [ID]",
            ]
        return lines

    def _reasoned_lines(self) -> Iterator[str]:
        counts = self.counts
        if found := counts.get("contradictions"):
            parted, left = counts["contradictions_parted"], counts["contradictions_left"]
            outcomes = (
                (parted, "settled by undoing a merge"),
                (found - parted - left, "settled by trust"),
                (left, "left"),
            )
            listed = ", ".join(f"{count:,} {outcome}" for count, outcome in outcomes if count)
            yield f"The ontology showed {counted(found, 'contradiction')}: {listed}."
        if "inferred" in counts:
            inferred, across = counted(counts["inferred"], "fact"), counts["inferred_across"]
            yield f"Inferred {inferred}; {across:,} that no single source implies."

    def _shared(self) -> str:
        return counted(self.counts["shared_properties"], "shared property", "shared properties")
