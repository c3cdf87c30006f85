"""A run's results as tables for people: by name, not by number."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from kgweld.conflicts import Status
from kgweld.graph.model import row_number
from kgweld.report.subject import Subject
from kgweld.run.cells import PLACEHOLDER
from kgweld.run.entities import clusters_table, evidence_table, pairs_table, source_names
from kgweld.run.golden import SEPARATOR
from kgweld.run.ontology import CONTRADICTIONS, KEPT_APART, STANDS
from kgweld.run.pipeline import Run
from kgweld.run.vocabulary import Vocabulary

# Of one property of one record, where two records are shown side by side.
MOST_VALUES = 8


class Tables:
    """Each is made when it is first needed."""

    def __init__(self, run: Run) -> None:
        self.run, self.graph, self.merged = run, run.graph, run.verdicts.merged

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return clusters_table(self.graph, self.run.alignment, self.merged.entities)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        return pairs_table(self.graph, self.run.alignment, self.merged.entities)

    @cached_property
    def evidence(self) -> pl.DataFrame:
        return evidence_table(self.graph, self.run.alignment)

    @cached_property
    def skipped(self) -> pl.DataFrame:
        rows = [
            (source.name, file.path, *row)
            for source in self.graph.sources
            for file in source.files
            for row in file.skipped
        ]
        schema = {
            "source": pl.String,
            "file": pl.String,
            "line": pl.Int64,
            "problem": pl.String,
            "text": pl.String,
        }
        return pl.DataFrame(rows, schema, orient="row")

    @cached_property
    def contradictions(self) -> pl.DataFrame:
        return CONTRADICTIONS.to_frame() if self.run.contradictions is None else self.run.contradictions

    @cached_property
    def counts(self) -> dict[str, int]:
        facts, conflicts = self.merged.facts, self.run.verdicts.conflicts
        statuses = dict(facts["status"].value_counts().iter_rows())
        disputes = conflicts.group_by("entity", "property").agg(
            real=(pl.col("kind") == "real").any(),
            unresolved=(pl.col("status") == Status.UNRESOLVED.value).any(),
        )
        return {
            "sources": len(self.graph.sources),
            "statements": self.graph.statements.height,
            "skipped_rows": self.skipped.height,
            "records": self.graph.records.height,
            "entities": self.merged.entities.table.height,
            "joined_entities": self.merged.entities.joined(),
            "properties": self.merged.attributes.height,
            "shared_properties": self.merged.uses.filter(pl.col("source").n_unique().over("attribute") > 1)[
                "attribute"
            ].n_unique(),
            "facts": facts.height,
            **{status.value: statuses.get(status.value, 0) for status in Status},
            "placeholders": int((facts["kind"] == PLACEHOLDER).sum()),
            "conflicts": disputes.height,
            "real_conflicts": int(disputes["real"].sum()),
            "unresolved_conflicts": int(disputes["unresolved"].sum()),
            **dict(self._reasoned()),
        }

    def _reasoned(self) -> Iterator[tuple[str, int]]:
        if self.run.contradictions is not None:
            outcomes = self.run.contradictions.unique("contradiction")["outcome"]
            yield "contradictions", len(outcomes)
            yield "contradictions_parted", int((outcomes == KEPT_APART).sum())
            yield "contradictions_left", int((outcomes == STANDS).sum())
        if self.run.inferred is not None:
            yield "inferred", self.run.inferred.height
            yield "inferred_across", int(self.run.inferred["across"].sum())

    def subject(self) -> Subject:
        """What the report shows."""
        run, columns = self.run, self.run.values.columns
        return Subject(
            sources=self.graph.sources,
            counts=self.counts,
            precision=run.alignment.precision,
            recall=run.alignment.recall,
            min_probability=run.settings.min_probability,
            clusters=self.clusters,
            pairs=self.pairs,
            evidence=self.evidence,
            conflicts=run.verdicts.conflicts,
            contradictions=self.contradictions,
            subsumptions=self._subsumptions(),
            columns=self._named(columns.rename({"property": "term"})).rename({"term": "column"}),
            members=self._members(),
            trust=run.verdicts.trust,
            copying=run.verdicts.copying,
            describe=self.describe,
            hidden_key=" ".join(run.check.lines) if run.check else None,
        )

    def _members(self) -> pl.DataFrame:
        schema = self.run.schema
        ends = pl.concat(
            schema.mappings.filter(relation="=").select(
                "confidence", "reason", source=f"{side}_source", term=side
            )
            for side in ("left", "right")
        )
        best = ends.sort("confidence", "reason").unique(["source", "term"], keep="last")
        members = []
        for kind, terms in (
            ("property", schema.properties),
            ("class", schema.classes.with_columns(inverse=False, scale=1.0)),
        ):
            mapped = (
                terms.rename({kind: "term"})
                .join(best, on=["source", "term"], how="left")
                .sort("source", "term")
            )
            members.append(self._named(mapped).with_columns(kind=pl.lit(kind)))
        return pl.concat(members, how="diagonal_relaxed")

    def _subsumptions(self) -> pl.DataFrame:
        found = self.run.schema.mappings.filter(pl.col("relation").is_in(["<", ">"]))
        return replace(self.run.schema, mappings=found).table(self.graph)

    def _named(self, frame: pl.DataFrame) -> pl.DataFrame:
        terms = frame.select("source", "term")
        names = Vocabulary(self.graph, terms).names
        return frame.with_columns(
            source=source_names(self.graph, frame["source"]).cast(pl.String),
            term=pl.Series([names[term] for term in terms.iter_rows()], dtype=pl.String),
        )

    def describe(self, wanted: pl.DataFrame) -> pl.DataFrame:
        merged, records = self.merged, self.graph.records
        records = records.with_columns(record=row_number()).filter(pl.col("id").is_in(wanted["id"].implode()))
        records = records.with_columns(source=source_names(self.graph, records["source"]).cast(pl.String))
        records = records.join(wanted, on=["source", "id"])
        facts = merged.facts.filter(pl.col("record").is_in(records["record"].implode()))
        # For an inverse property, the record is the target.
        own = merged.entities.of_record.gather(facts["record"])
        other = facts.select(pl.when(pl.col("entity") == own).then("target").otherwise("entity")).to_series()
        shown = facts.select("record").hstack(
            merged.attributes.select("rank", property="name").gather(facts["attribute"])
        )
        shown = shown.with_columns(
            value=merged.cells["claimed"].gather(facts["cell"]).fill_null(merged.names.gather(other))
        )
        values = (
            shown.drop_nulls("value")
            .group_by("record", "rank", "property")
            .agg(pl.col("value").unique().sort().head(MOST_VALUES).str.join(SEPARATOR))
        )
        return (
            values.join(records, on="record")
            .sort("rank", "property", nulls_last=True)
            .select("source", "id", "property", "value")
        )
