"""Which thing each name in a text means: by its spelling, the words near it, and the other things named."""

import numpy as np
import polars as pl

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.sparse.arrays import Floats
from kgweld.sparse.keys import Index, paired, spread
from kgweld.text.arrays import best_apart, ends_of
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.mentions.company import Company
from kgweld.text.mentions.context import Context
from kgweld.text.mentions.lexicon import Lexicon
from kgweld.text.mentions.likelihood import with_likelihood
from kgweld.text.mentions.spotting import spot
from kgweld.text.prose.tokens import Tokens
from kgweld.text.prose.usage import Usage

# No evidence can lift a span from below this.
_HOPELESS = -7.0
_SURE = 0.7
# In log-odds, as are all scores.
_HABIT, _FAME, _STRING = 4.5, 0.15, -1.0
_RECOGNISED, _PART_OF_RECOGNISED, _NOT_RECOGNISED = 1.5, -2.0, -1.5
# Examples name a few things of many, so a name like one of theirs is mostly another.
_LOOSE_EXAMPLE = -3.5
# A node below the first score is no rival, and one below the second is never chosen.
_NEGLIGIBLE, _LEAST_CHOSEN = -3.0, -0.5
# Between spans that overlap, being surer than this counts for nothing, and each further word for this.
_SURE_ENOUGH, _LONGER = 3.0, 1.5
# An example is sure to name its ends, by at least this much of their names.
_GIVEN, _LEAST_GIVEN = 6.0, 0.5
_FEW_NAMES = 2000
_DIGITS = 6


class Linker:
    """It first studies a `sample` of the corpus: its words, and which things are named together."""

    def __init__(self, knowledge: Knowledge, sample: Tokens, encoder: Encoder | None = None) -> None:
        self.knowledge, self.lexicon, self.usage = knowledge, Lexicon(knowledge), Usage(sample)
        self._context, self._company = Context(knowledge, encoder), Company(knowledge)
        self._is_thing = (knowledge.nodes["sort"] == Sort.THING).to_numpy()
        self._fame = _FAME * np.log1p(knowledge.degrees)
        # An example is a passage of no document.
        passages = sample.passages.with_row_index("passage").filter(pl.col("document").is_null())
        about = passages.join(knowledge.examples, on="text")
        self._sample = (
            sample,
            self._spans(sample, Index(paired(about["passage"].to_numpy(), about["node"].to_numpy()))),
        )
        self._study(*self._sample)

    def link(
        self, tokens: Tokens, recognised: pl.DataFrame | None = None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """`first`, `last`, `node` and `probability` of each mention, in order. None overlap.

        A mention is `backed` if a neighbour in the graph stands near, and `is_whole` if it is the full name.
        Also gives every span that spells a thing's full name, whether it is a mention or not.
        recognised: `first` and `last` of the spans that a model takes for names.
        """
        spans = self._sample[1] if tokens is self._sample[0] else self._spans(tokens)
        habits = spans.join(self._habits, on=["surface", "node"], how="left", maintain_order="left")["habit"]
        spans = spans.with_columns(score=pl.col("score") + _HABIT * habits.fill_null(0))
        if recognised is not None:
            spans = spans.with_columns(score=pl.col("score") + _agreement(spans, recognised, tokens))
        spans = spans.with_columns(score=pl.col("score") + self._context.meaning(spans, tokens))
        chosen = _chosen(self._in_company(spans, tokens)).select(
            "first", "last", "node", "probability", "backed", "is_whole"
        )
        return chosen, spans.filter("exact", "is_whole", "is_thing").select("first", "last", "node")

    def _spans(self, tokens: Tokens, given: Index | None = None) -> pl.DataFrame:
        """given: has `paired(passage, node)` for the nodes that a passage is known to name."""
        spans = with_likelihood(spot(tokens, self.lexicon), tokens, self.lexicon, self.usage)
        places = paired(tokens.passage[spans["first"].to_numpy()], spans["node"].to_numpy())
        is_given = (pl.col("coverage") >= _LEAST_GIVEN) & pl.Series(given.has(places)) if given else False
        spans = spans.with_columns(is_given=is_given).filter(
            pl.col("is_given") | (pl.col("score") > _HOPELESS)
        )
        nodes = spans["node"].to_numpy()
        is_loose_example = (~spans["exact"] & ~self.knowledge.nodes["curated"].gather(nodes)).to_numpy()
        prior = (
            np.where(self._is_thing[nodes], self._fame[nodes], _STRING) + _LOOSE_EXAMPLE * is_loose_example
        )
        # The more names there are, the more surely some share a word with any span, or nearly do.
        crowd = (
            pl.max_horizontal(self.lexicon.forms.height / _FEW_NAMES, 1)
            * (~pl.col("exact")).sum().over("first", "last").sqrt()
        )
        spans = spans.with_columns(chance=pl.when("exact").then(0).otherwise(crowd.log() / pl.col("size")))
        score = pl.col("score") - pl.col("chance") + prior + self._context.words(spans, tokens)
        return spans.with_columns(
            spelling=pl.when("is_given").then(_GIVEN * pl.col("coverage")).otherwise("score"),
            score=pl.when("is_given").then(_GIVEN).otherwise(score),
            is_thing=self._is_thing[nodes],
        )

    def _study(self, tokens: Tokens, spans: pl.DataFrame) -> None:
        """A spelling that mostly stands beside a thing's neighbours means that thing elsewhere too."""
        spans = self._in_company(spans, tokens)
        sure = _chosen(spans).filter(pl.col("probability") > _SURE, "is_thing")
        self._company.study(sure, tokens)
        size = np.zeros(len(tokens), int)
        for end in ends_of(sure):
            size[end] = sure["size"].to_numpy()
        first, last = ends_of(spans)
        free = spans.filter(np.maximum(size[first], size[last]) <= spans["size"].to_numpy())
        others = pl.col("backed").cast(pl.Int32).sum() - 1
        self._habits = (
            free.group_by("surface", "node").agg(habit=others / pl.len()).filter(pl.col("habit") > 0)
        )

    def _in_company(self, spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """Add to each score what the mentions that are sure without their company say."""
        gain, backed = self._company(spans, _chosen(spans).filter(pl.col("probability") > _SURE), tokens)
        return spans.with_columns(score=pl.col("score") + gain, backed=spans["is_given"].to_numpy() | backed)


def _chosen(spans: pl.DataFrame) -> pl.DataFrame:
    """The likeliest node of each span against "none", and then the best spans that do not overlap."""
    score, is_thing = pl.col("score"), pl.col("is_thing")
    live = spans.filter(score > _NEGLIGIBLE).with_columns(span=pl.struct("first", "last").rle_id())
    # A string yields to a thing of the same name.
    live = live.filter(is_thing | ~(is_thing & (score > 0)).any().over("span"))
    total = score.exp().sum().over("span")
    live = live.with_columns(probability=score.exp() / (1 + total)).filter(total > 1, score > _LEAST_CHOSEN)
    live = live.filter(score.round(_DIGITS).rank("ordinal", descending=True).over("span") == 1)
    merit = score.clip(upper_bound=_SURE_ENOUGH) + pl.col("spelling") / 2 + _LONGER * pl.col("size")
    merits = live.select((merit + _SURE_ENOUGH * is_thing).round(_DIGITS)).to_series().to_numpy()
    return live.filter(best_apart(*ends_of(live), merits))


def _agreement(spans: pl.DataFrame, recognised: pl.DataFrame, tokens: Tokens) -> Floats:
    first, last = ends_of(spans)
    starts, ends = ends_of(recognised)
    name = np.full(len(tokens), -1)
    rows, places = spread(starts, ends + 1)
    name[places] = rows
    same = Index(paired(starts, ends)).has(paired(first, last))
    single = spans["size"].to_numpy() == 1
    cases = [
        same,
        (name[first] >= 0) & (name[first] == name[last]),
        single & (name[first] < 0) & tokens["capital"][first],
    ]
    return np.select(cases, [_RECOGNISED, _PART_OF_RECOGNISED, _NOT_RECOGNISED])
