"""What a corpus shows of its words: which are common, and which have a capital of their own."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats
from kgweld.text.prose.tokens import Tokens


class Usage:
    """Counted inside sentences only, since any word has a capital at the start of one."""

    def __init__(self, tokens: Tokens) -> None:
        inside = tokens.word[~tokens.leads]
        self.words = len(inside)
        self.is_uncased = not tokens["capital"].any()
        counts = tokens.words.with_columns(count=np.bincount(inside, minlength=tokens.words.height))
        self._counts = counts.group_by("key").agg(
            **{case: pl.col("count").filter(case).sum() for case in ("lower", "capital")}
        )

    def counts(self, tokens: Tokens) -> tuple[Floats, Floats]:
        """How often the corpus has each token's word in lower case, and with a capital."""
        found = tokens.words.select("key").join(self._counts, on="key", how="left", maintain_order="left")
        lower, capital = (found[case].fill_null(0).to_numpy().astype(float) for case in ("lower", "capital"))
        return lower[tokens.word], capital[tokens.word]
