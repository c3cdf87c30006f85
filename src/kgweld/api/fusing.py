"""`fuse`: the main job."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.api.aligning import Aligned
from kgweld.formats import SourceLike
from kgweld.report.wording import counted
from kgweld.run.config_reader import gather_settings
from kgweld.run.config_writer import config_text
from kgweld.run.facts import facts_table
from kgweld.run.folder import GRAPH, REPORT, SKIPPED, check_folder
from kgweld.run.golden import golden_records
from kgweld.run.linking import Sources
from kgweld.run.output import PathLike, input_paths
from kgweld.run.pipeline import fuse_sources
from kgweld.run.tables import Tables
from kgweld.run.writing import write_config, write_run


@dataclass(frozen=True)
class Fused(Aligned):
    """A finished run. Its frames are those of the run folder, with no cell escaped.

    output: the run folder, or after a dry run the config that was written.
    kept: where files were moved that stood in the run's way and that kgweld had not written so.
    """

    _tables: Tables = field(repr=False)
    dry_run: bool
    kept: tuple[Path, ...] = field(repr=False)

    @cached_property
    def entities(self) -> pl.DataFrame:
        """One golden record for each entity."""
        return pl.concat(golden_records(self._tables.merged))

    @cached_property
    def facts(self) -> pl.DataFrame:
        """Every input statement, with its status and where it came from."""
        return facts_table(self._tables.merged).collect()

    @cached_property
    def mappings(self) -> pl.DataFrame:
        """The pairs of columns, properties and classes that mean the same."""
        return self._tables.run.schema.table(self._graph)

    @property
    def conflicts(self) -> pl.DataFrame:
        """A row for each disputed value."""
        return self._tables.run.verdicts.conflicts

    @property
    def contradictions(self) -> pl.DataFrame:
        """A row for each statement of each `contradiction` with the ontology, and its `outcome`."""
        return self._tables.contradictions

    @property
    def inferred(self) -> pl.DataFrame | None:
        """With `infer`: each triple that follows, its `sources`, and `across` if no single one implies it."""
        return self._tables.run.inferred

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
    dry_run: bool = False,
) -> Fused:
    """Fuse the sources into one graph. The arguments that `align` also has mean the same.

    Args:
        output: the run folder to write or replace. Without it nothing is written.
        known: true values, as `entity`, `property` and `value`, spelled as in conflicts.csv.
        base_iri: the start of every IRI that kgweld makes.
        target_schema: a file whose classes, properties or headers the fused graph uses, or a source's name.
        infer: also find what follows under the sources' ontology.
        rules: a file of further rules, which infer and forbid as axioms do.
        dry_run: work on a sample, and write only kgweld.toml.
    """
    sources = list(sources) if isinstance(sources, Iterator) else sources
    settings = gather_settings(
        config,
        base_iri=base_iri,
        target_schema=target_schema and os.fspath(target_schema),
        infer=infer,
        rules=rules and os.fspath(rules),
        min_probability=min_probability,
        hide=hide,
        text_model=text_model,
        skip_bad_rows=skip_bad_rows,
    )
    written = None if output is None else Path(output)
    if written:
        check_folder(written, input_paths(sources, seeds, known, settings.rules, settings.target_schema))
    run = fuse_sources(sources, seeds, settings, known=known, sample=dry_run)
    tables = Tables(run)
    kept: list[Path] = []
    if written and dry_run:
        written, kept = write_config(run, written)
    elif written:
        kept = write_run(tables, written, input_paths(seeds, known))
    return Fused(
        run.graph, run.alignment, tables.merged.entities, run.check, written, tables, dry_run, tuple(kept)
    )
