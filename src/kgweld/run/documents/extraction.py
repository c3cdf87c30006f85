"""Reading a job's texts against its fused graph. What they add has files of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.formats.rdf.ntriples import describe
from kgweld.formats.writers.ntriples import iri, literal, write_ntriples
from kgweld.graph import Graph, Source
from kgweld.graph.building import assemble
from kgweld.graph.parts import POSITIONS, batch_of, part_of
from kgweld.graph.vocabulary import LABEL, XSD
from kgweld.run.config.settings import Settings
from kgweld.run.documents.reading import reading_of, told
from kgweld.run.folder.layout import EXTRACTED, EXTRACTED_FACTS, MENTIONS
from kgweld.run.results.triples import fused_triples
from kgweld.run.stages.merge import Merged
from kgweld.text.annotations import Annotations
from kgweld.text.annotator import annotate_corpus
from kgweld.text.facts.verification import ACCEPTED, Check
from kgweld.text.prose.corpus import Corpus

MOST_SHOWN = 12
_DATATYPES = {
    "date": r"^\d{4}-\d\d-\d\d$",
    "gYearMonth": r"^\d{4}-\d\d$",
    "integer": r"^-?\d+$",
    "decimal": r"^-?\d+\.\d+$",
}


@dataclass(frozen=True)
class Extracted:
    _corpus: Corpus
    _found: Annotations

    @cached_property
    def facts(self) -> pl.DataFrame:
        return self._found.facts().collect()

    @property
    def counts(self) -> dict[str, int]:
        return {f"text_{name}": count for name, count in self._found.counts.items()}

    @property
    def inputs(self) -> list[dict[str, object]]:
        """As the manifest lists them."""
        return [
            {"source": source, "path": file.label, "format": "text", "sha256": file.sha256, "statements": 0}
            for source, file in self._corpus.files
        ]

    @cached_property
    def triples(self) -> pl.DataFrame:
        """The accepted facts, and the names of their new entities, as N-Triples terms."""
        accepted, nothing = self._found.verdicts.filter(status=ACCEPTED), pl.lit(None, pl.String)
        datatype = pl.coalesce(
            pl.when(pl.col("object").str.contains(shape)).then(pl.lit(XSD + name))
            for name, shape in _DATATYPES.items()
        )
        value = (
            pl.when("is_link")
            .then(iri(pl.col("object")))
            .otherwise(literal(pl.col("object"), datatype, nothing))
        )
        used = pl.concat([accepted["subject"], accepted.filter("is_link")["object"]])
        new = self._found.new_entities().filter(pl.col("entity").is_in(used.implode())).collect()
        labels = new.sort("entity").select(
            s=iri(pl.col("entity")), p=iri(pl.lit(LABEL)), o=literal(pl.col("name"), nothing, nothing)
        )
        return pl.concat(
            [accepted.select(s=iri(pl.col("subject")), p=iri(pl.col("predicate")), o=value), labels]
        )

    def lines(self) -> list[str]:
        return told(self._found.counts)

    def shown(self) -> pl.DataFrame:
        """For the report: the least sure of the accepted facts, and the surest that a check turned down."""
        verdicts = self._found.verdicts.filter(
            (pl.col("status") == ACCEPTED) | (pl.col("check") != Check.WORDING.value)
        )
        doubt = pl.when(status=ACCEPTED).then("probability").otherwise(-pl.col("confidence"))
        chosen = verdicts.filter(doubt.rank("ordinal").over("status") <= MOST_SHOWN)
        fact = ["subject", "predicate", "object"]
        said = self._found.facts().join(chosen.lazy(), on=fact, how="semi").collect(engine="streaming")
        said = said.with_columns(documents=pl.struct("source", "document").n_unique().over(fact))
        return said.sort(doubt, *fact, "source", "document").unique(fact, keep="first", maintain_order=True)

    def writers(self) -> dict[str, Callable[[Path], object]]:
        return {
            EXTRACTED: lambda path: write_ntriples([self.triples], path),
            EXTRACTED_FACTS: lambda path: _sink(self._found.facts(), path),
            MENTIONS: lambda path: _sink(self._found.mentions(), path),
        }


def extract(corpus: Corpus, merged: Merged, settings: Settings) -> Extracted:
    return Extracted(
        corpus, annotate_corpus(_fused_graph(merged, settings.base_iri), corpus, reading_of(settings))
    )


def _fused_graph(merged: Merged, base_iri: str) -> Graph:
    """As it would be read from the run's graph.nt."""
    spelled = (
        triples.rename(dict(zip(triples.columns, POSITIONS, strict=False)))
        for triples in fused_triples(merged, base_iri)
    )
    batches = [batch_of(triples.with_columns(line=None)) for triples in spelled if triples.height]
    return assemble([(Source("graph", ()), [[part_of(batches, describe)]])])


def _sink(rows: pl.LazyFrame, path: Path) -> None:
    with path.open("wb") as file:
        rows.sink_parquet(file, compression_level=1)
