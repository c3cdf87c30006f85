"""What `annotate` and `fuse` share in reading text."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from kgweld.formats import SourceLike
from kgweld.report.wording import counted
from kgweld.run.config.settings import Settings
from kgweld.text import load_encoder
from kgweld.text.annotator import Reading
from kgweld.text.facts.given import Extractor, read_triples
from kgweld.text.mentions.recogniser import load_recogniser
from kgweld.text.prose.corpus import Corpus


def corpus_of(
    texts: Sequence[SourceLike] | Mapping[str, SourceLike] | SourceLike, settings: Settings
) -> Corpus:
    return Corpus(texts, settings.reading, skip_bad_rows=settings.skip_bad_rows)


def reading_of(
    settings: Settings,
    examples: SourceLike | None = None,
    triples: SourceLike | None = None,
    extractor: Extractor | None = None,
) -> Reading:
    """`examples` and `triples` stand in place of those of the settings."""
    text = settings.text
    examples, triples = (
        text.examples if examples is None else examples,
        text.triples if triples is None else triples,
    )
    return Reading(
        graph_prior,
        settings.base_iri,
        text.min_probability,
        examples=None if examples is None else read_triples(examples, "examples"),
        triples=None if triples is None else read_triples(triples, "triples"),
        extractor=extractor,
        encoder=load_encoder(settings.text_model) if settings.text_model else None,
        recogniser=load_recogniser(text.entity_model) if text.entity_model else None,
    )


def graph_prior(trusted: pl.DataFrame) -> Callable[[pl.DataFrame], pl.DataFrame]:
    from kgweld.learn.prior import GraphPrior

    return GraphPrior(trusted).judge


def told(counts: Mapping[str, int]) -> list[str]:
    """The counts of a corpus's annotations, in words."""
    sentences, documents = counted(counts["sentences"], "sentence"), counted(counts["documents"], "document")
    return [
        f"Read {sentences} of {documents}, and found {counted(counts['mentions'], 'mention')}; "
        f"{counts['new_mentions']:,} of things not in the graph.",
        f"The texts state {counted(counts['known'], 'known fact')}. Of the new ones, {counts['accepted']:,} "
        f"passed verification and {counts['rejected']:,} did not.",
    ]
