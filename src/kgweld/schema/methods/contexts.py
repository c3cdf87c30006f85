"""The words that are said about a term. Each frame has `item` and `feature`, a row for each occurrence."""

import polars as pl

from kgweld.schema.methods.corpus import mentions, sentences
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.phrases import phrases, words_of

_FEWEST_SIGHTINGS = 3


def defining_words(definitions: pl.DataFrame) -> pl.DataFrame:
    """The words of each `element`'s `text`."""
    return words_of(definitions.with_columns(phrase=phrases(definitions["text"])))


def context_words(job: Job) -> pl.DataFrame:
    """The words of a term's definitions, and those that often stand beside its name in the corpus."""
    defined = defining_words(job.definitions)
    if job.corpus is None:
        return defined
    texts = sentences(job.corpus)
    seen = words_of(mentions(job.names, texts).join(texts, on="text"))
    frequent = seen.filter(pl.len().over("item", "feature") >= _FEWEST_SIGHTINGS)
    return pl.concat([defined, frequent.join(words_of(job.names), on=["item", "feature"], how="anti")])
