"""A run's results as tables for people: by name, not by number."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.conflicts import Status
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.graph.model import AS_IS, CLASS, LINK, PLACEHOLDER, row_number
from kgweld.report.subject import Subject
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.folder.layout import FACTS
from kgweld.run.folder.previous import REDIRECT_SCHEMA, Previous
from kgweld.run.identity import changes
from kgweld.run.identity.succession import overlaps, redirects_after
from kgweld.run.ontology import CONTRADICTIONS, KEPT_APART, STANDS
from kgweld.run.pipeline import Run
from kgweld.run.results.facts import Speller, facts_table
from kgweld.run.results.golden import SEPARATOR, common_headers, golden_records
from kgweld.run.results.triples import fused_triples, is_written
from kgweld.run.stages.entities import (
    clusters_table,
    evidence_table,
    named_records,
    pairs_table,
    source_names,
)

# Of one property of one record, where two records are shown side by side.
MOST_VALUES = 8


class Tables:
    """Each is made when it is first needed."""

    def __init__(self, run: Run) -> None:
        self.run, self.graph, self.merged = run, run.graph, run.verdicts.merged

    def facts(self) -> pl.LazyFrame:
        return facts_table(self.merged)

    def facts_of(self, records: pl.DataFrame) -> pl.DataFrame:
        """The facts that these records state, which have `source` and `id`."""
        found = named_records(self.graph).with_columns(record=row_number()).join(records, on=["source", "id"])
        return self._speller(self.merged.facts.filter(pl.col("record").is_in(found["record"].implode())))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.merged)

    def facts_to_compare(self, previous: Previous) -> tuple[pl.LazyFrame, pl.LazyFrame]:
        """The facts of the last run and of this one, or at least all in which they differ."""
        new = self.facts()
        return previous.scan(FACTS) if previous.intact(FACTS) else new, new

    def write_graph(self, path: Path) -> None:
        write_ntriples(fused_triples(self.merged, self.run.settings.base_iri), path)

    def golden(self) -> Iterator[pl.DataFrame]:
        return golden_records(self.merged, self.headers)

    @cached_property
    def headers(self) -> dict[int, str]:
        return common_headers(self.merged)

    @cached_property
    def ledger(self) -> pl.DataFrame:
        """For each fact: its `statement`, `status` and `kind`, and whether it is `written` as a triple."""
        return self.merged.facts.select("statement", "status", "kind", written=is_written(self.merged))

    @cached_property
    def names(self) -> pl.DataFrame:
        return self.merged.entities.table.select(entity="id", name=self.merged.names)

    @cached_property
    def records(self) -> pl.DataFrame:
        """`entity`, `source` and `id`, in the order of the graph's records."""
        entities = self.merged.entities
        return named_records(self.graph).select(
            pl.lit(entities.table["id"].gather(entities.of_record)).alias("entity"), pl.all()
        )

    @cached_property
    def conflicts(self) -> pl.DataFrame:
        return self.run.verdicts.conflicts

    @cached_property
    def _overlaps(self) -> pl.DataFrame:
        assert self.run.lineage
        return overlaps(self.run.lineage.claims, self.records["entity"])

    @cached_property
    def redirects(self) -> pl.DataFrame:
        if (lineage := self.run.lineage) is None:
            return REDIRECT_SCHEMA.to_frame()
        return redirects_after(lineage.previous.retired, lineage.old, self._overlaps, self.records["entity"])

    @cached_property
    def changes(self) -> pl.DataFrame:
        """The entities that differ from the last run's."""
        if (lineage := self.run.lineage) is None:
            return changes.SCHEMA.to_frame()
        gone = lineage.old.filter(pl.col("record").is_null()).select(old="entity")
        records = pl.concat([self.records.select(old=lineage.former, new="entity"), gone], how="diagonal")
        # An entity that only came back is new since the last run.
        shared = self._overlaps.filter(pl.col("new").is_in(records.drop_nulls()["new"].implode()))
        found = changes.compare(records, shared, *map(changes.said, self.facts_to_compare(lineage.previous)))
        return changes.with_names(found.entities, self.names)

    def change_counts(self) -> tuple[dict[str, int], int]:
        """How many entities changed in each way, and how many the last run had."""
        assert self.run.lineage
        return changes.count_kinds(self.changes), self.run.lineage.old["entity"].n_unique()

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
            **self.fact_counts(),
            **dict(self._reasoned()),
            **(self.run.extracted.counts if self.run.extracted else {}),
        }

    def fact_counts(self) -> dict[str, int]:
        facts, conflicts = self.ledger, self.conflicts
        statuses = dict(facts["status"].value_counts().iter_rows())
        disputes = conflicts.group_by("entity", "property").agg(
            real=(pl.col("kind") == "real").any(),
            unresolved=(pl.col("status") == Status.UNRESOLVED.value).any(),
        )
        return {
            "facts": facts.height,
            **{status.value: statuses.get(status.value, 0) for status in Status},
            "placeholders": int((facts["kind"] == PLACEHOLDER).sum()),
            "conflicts": disputes.height,
            "real_conflicts": int(disputes["real"].sum()),
            "unresolved_conflicts": int(disputes["unresolved"].sum()),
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
            conflicts=self.conflicts,
            contradictions=self.contradictions,
            subsumptions=self._subsumptions(),
            columns=self._named(columns.rename({"property": "term"})).rename({"term": "column"}),
            members=self._members(),
            trust=run.verdicts.trust,
            copying=run.verdicts.copying,
            describe=self.describe,
            hidden_key=" ".join(run.check.lines) if run.check else None,
            extracted=run.extracted.shown() if run.extracted else None,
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
        """`source`, `id`, `property` and `value` of the `wanted` records, their names first."""
        facts = self.facts_of(wanted.select("source", "id").unique()).filter(pl.col("kind") != AS_IS)
        facts = facts.join(self.records, on=["source", "id"], suffix="_own")
        # For an inverse property, the record is the target.
        other = pl.when(pl.col("entity") == pl.col("entity_own")).then("value").otherwise("entity")
        facts = facts.with_columns(other=pl.when(kind=LINK).then(other))
        facts = facts.join(self.names, left_on="other", right_on="entity", how="left")
        classes = dict(self.run.schema.classes.select("fused", "name").iter_rows())
        value = (
            pl.when(kind=CLASS).then(pl.col("value").replace(classes)).otherwise(pl.coalesce("name", "value"))
        )
        values = facts.group_by("source", "id", property="property_name").agg(
            value=value.unique().sort().head(MOST_VALUES).str.join(SEPARATOR)
        )
        return self.names_first(values)

    def names_first(self, values: pl.DataFrame) -> pl.DataFrame:
        ranked = values.join(self.merged.attributes.select("rank", property="name"), on="property")
        return ranked.sort("rank", "property", "source", "id", nulls_last=True).drop("rank")
