"""What `annotate` and `fuse` share in reading text."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from kgweld.formats import SourceLike
from kgweld.report.wording import counted
from kgweld.run.settings import Settings
from kgweld.text.prose.corpus import Corpus


def corpus_of(
    texts: Sequence[SourceLike] | Mapping[str, SourceLike] | SourceLike, settings: Settings
) -> Corpus:
    return Corpus(texts, settings.reading, skip_bad_rows=settings.skip_bad_rows)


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
