"""`annotate`: link texts to a graph, and draw facts from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.run.config.reading import gather_settings
from kgweld.run.documents.reading import corpus_of, reading_of, told
from kgweld.run.documents.sources import without_sources
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.query.dataset import Dataset
from kgweld.run.stages.linking import read_graph
from kgweld.text.annotations import Annotations
from kgweld.text.annotator import annotate_corpus
from kgweld.text.facts.given import Extractor


@dataclass(frozen=True)
class Annotated(Shown):
    """What the texts name and say. Each frame is read into memory when it is first asked for."""

    output: Path | None
    _found: Annotations = field(repr=False)
    _shown = ("mentions", "facts")

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """Each name in the texts, with its `entity`, that entity's `name`, and whether it `is_new`."""
        return self._found.mentions().collect()

    @cached_property
    def facts(self) -> pl.DataFrame:
        """Each fact in each document that states it, with its `sentence` and the columns of `verdicts`."""
        return self._found.facts().collect()

    @property
    def verdicts(self) -> pl.DataFrame:
        """Each distinct fact: its `confidence` as extracted, its `probability` given the graph, and its
        `status`. One that is rejected has the `check` that it failed, and a `reason`."""
        return self._found.verdicts

    @cached_property
    def new_entities(self) -> pl.DataFrame:
        """Each `entity` that is not in the graph, with its commonest `name` and its number of `mentions`."""
        return self._found.new_entities().collect()

    @property
    def counts(self) -> Mapping[str, int]:
        return self._found.counts

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join([*told(self.counts), *([f"Wrote {self.output}."] if self.output else [])])


def annotate(
    graph: SourceLike,
    texts: Sequence[SourceLike] | Mapping[str, SourceLike] | SourceLike,
    output: PathLike | None = None,
    *,
    examples: SourceLike | None = None,
    triples: SourceLike | None = None,
    extractor: Extractor | None = None,
    min_probability: float | None = None,
    text_model: str | None = None,
    entity_model: str | None = None,
    base_iri: str | None = None,
    config: PathLike | None = None,
    skip_bad_rows: bool | None = None,
    reasons: bool = False,
) -> Annotated:
    """Find the graph's things in the texts, and the facts that the texts state of them.

    Args:
        graph: a source, an ontology, or a run folder.
        texts: files or folders of plain text, Markdown, HTML or JSON Lines, or frames with `id` and `text`.
        output: the JSON Lines file to write: a line for each mention and each fact.
        examples: `subject`, `predicate`, `object` and `sentence` of facts to learn the wording from.
        triples: facts extracted elsewhere, to be verified: the same, with `document` and `probability`.
        extractor: a function from a frame of `document` and `sentence` to more such triples.
        min_probability: admit facts only when at least this sure (0.5).
        text_model: a sentence encoder, to tell namesakes apart by the sentence's meaning.
        entity_model: a named-entity model, to find names that are not in the graph.
        base_iri: the start of the IRIs of new entities, and of a table's rows.
        reasons: also write why each rejected fact was rejected.
    """
    settings = gather_settings(config, base_iri=base_iri, text_model=text_model, skip_bad_rows=skip_bad_rows)
    given = {"min_probability": min_probability, "entity_model": entity_model}
    text = replace(settings.text, **{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
    settings = settings.overridden(text=text)
    corpus = corpus_of(texts, settings)
    if output is not None:
        check_output(output, graph, texts, examples, triples, config, text.examples, text.triples)
    dataset = Dataset(graph)
    if dataset.run and base_iri is None:
        settings = settings.overridden(
            base_iri=dataset.run.manifest["entity_namespace"].removesuffix("entity/")
        )
    reading = reading_of(settings, examples, triples, extractor)
    read = dataset.graph if dataset.run else read_graph([graph], without_sources(settings, corpus.sources))
    found = annotate_corpus(read, corpus, reading)
    if output is not None:
        with replacing(output) as draft:
            found.write_lines(draft, reasons=reasons)
    return Annotated(None if output is None else Path(output), found)
