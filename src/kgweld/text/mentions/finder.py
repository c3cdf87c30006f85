"""Everything in a text that a fact could be about: things in the graph, new ones, and values."""

import polars as pl

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.sparse.arrays import Mask
from kgweld.text.arrays import best_apart, count_in, covered, ends_of
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.mentions.linking import Linker
from kgweld.text.mentions.quantities import VALUES, find_quantities
from kgweld.text.mentions.recogniser import Recogniser, recognised_in
from kgweld.text.mentions.strangers import Strangers, new_iris
from kgweld.text.prose.tokens import Tokens
from kgweld.values.text import text_key

# `text` is as written and `name` what the thing is called. `node` is null outside the graph.
MENTIONS = pl.Schema(
    {
        **dict.fromkeys(("first", "last"), pl.Int64),
        "node": pl.Int32,
        **dict.fromkeys(("text", "name"), pl.String),
        "probability": pl.Float64,
        "nested": pl.Boolean,
    }
)
MENTIONS.update(VALUES)


class MentionFinder:
    """It learns from a `sample` of the corpus, whose own mentions are `in_sample`."""

    def __init__(
        self,
        knowledge: Knowledge,
        sample: Tokens,
        base_iri: str,
        encoder: Encoder | None,
        recogniser: Recogniser | None,
    ) -> None:
        self.linker, self._base_iri, self._recogniser = (
            Linker(knowledge, sample, encoder),
            base_iri,
            recogniser,
        )
        linked, spelled, recognised = self._linked(sample)
        self._strangers = Strangers(sample, self.linker.usage, linked.filter(sort=Sort.THING))
        self.in_sample = self._completed(sample, linked, spelled, recognised)

    def __call__(self, tokens: Tokens) -> pl.DataFrame:
        """In the order of the text. None overlap, but for those that are `nested` in a new name."""
        return self._completed(tokens, *self._linked(tokens))

    def _linked(self, tokens: Tokens) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame | None]:
        recognised = recognised_in(tokens, self._recogniser) if self._recogniser else None
        linked, spelled = self.linker.link(tokens, recognised)
        tokens.keep_whole(*ends_of(linked))
        return self._described(linked, tokens), spelled, recognised

    def _completed(
        self, tokens: Tokens, linked: pl.DataFrame, spelled: pl.DataFrame, recognised: pl.DataFrame | None
    ) -> pl.DataFrame:
        values = find_quantities(tokens, _marked(linked, tokens)).with_columns(text="name", probability=1.0)
        # A longer new name may take in a number, or a link that neither the graph nor its company bears out.
        is_firm = pl.col("backed") | (pl.col("curated") & (pl.col("sort") == Sort.THING))
        firm = _marked(linked.filter(is_firm), tokens)
        found = (
            recognised
            if recognised is not None
            else self._strangers.find(tokens, firm | _marked(values.filter(sort=Sort.DATE), tokens))
        )
        unlinked = tokens["is_word"] & ~tokens["function"] & ~_marked(linked, tokens)
        found = found.filter(
            _holding(found, unlinked), ~_holding(found, _marked(linked.filter("backed"), tokens))
        )
        first, last = ends_of(found)
        found = _written(
            found.filter(best_apart(first, last, (last - first).astype(float))).sort("first"), tokens
        )
        names = self._strangers.names(found, tokens)
        found = found.with_columns(name=names, term=new_iris(names, self._base_iri), sort=Sort.THING)
        taken = _marked(found, tokens)
        named = pl.concat([linked.filter(~_holding(linked, taken)), found], how="diagonal_relaxed")
        named = pl.concat([named, self._nested(spelled, named, tokens)], how="diagonal_relaxed")
        parts = [
            MENTIONS.to_frame(),
            named.with_columns(key=text_key(named["name"])),
            values.filter(~_holding(values, taken)),
        ]
        return (
            pl.concat(parts, how="diagonal_relaxed")
            .select(MENTIONS.names())
            .cast(MENTIONS)
            .with_columns(pl.col("nested").fill_null(False))
            .sort("first", "nested", "last", "node")
        )

    def _nested(self, spelled: pl.DataFrame, named: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """Objects of the graph's facts inside names that it lacks: a `tennis player` has the sport tennis."""
        outer = named.filter(~pl.col("curated").fill_null(False)).sort("first")
        inner = spelled.filter(pl.col("node").is_in(self.linker.knowledge.facts["object"].implode())).sort(
            "first"
        )
        inner = inner.join_asof(outer.select("first", start="first", stop="last"), on="first")
        inner = inner.filter(
            pl.col("last") <= pl.col("stop"),
            pl.col("last") - pl.col("first") < pl.col("stop") - pl.col("start"),
        )
        return self._described(inner.select(spelled.columns), tokens).with_columns(
            nested=True, probability=0.5
        )

    def _described(self, linked: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        return _written(linked, tokens).hstack(self.linker.knowledge.nodes[linked["node"]])


def _holding(spans: pl.DataFrame, marks: Mask) -> pl.Series:
    return pl.Series(count_in(marks, *ends_of(spans)) > 0)


def _written(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    return spans.with_columns(tokens.text(*ends_of(spans)))


def _marked(spans: pl.DataFrame, tokens: Tokens) -> Mask:
    return covered(len(tokens), *ends_of(spans))
