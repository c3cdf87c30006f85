"""What the graph says for and against two of its things being one."""

import numpy as np
import polars as pl

from kgweld.alignment.aliases.things import KIND, NEIGHBOURS, NUMBERS, RELATIONS, VALUES, Things
from kgweld.sparse.arrays import Ints

LINKED, LINKED_REASON = -4.0, "the graph links them, as it does two things"
# `prior` is how often two names of one thing differ in a topic, beside two things, until the graph shows
# better. The `most` weight is low, since a thing's relatives agree with it too.
_TOPICS = pl.DataFrame(
    [
        (KIND, 0.05, -4.0, 0.7),
        (RELATIONS, 0.5, -1.0, 0.7),
        (NEIGHBOURS, 0.7, -0.5, 2.0),
        (VALUES, 0.5, -2.0, 0.5),
        (NUMBERS, 0.02, -5.0, 0.5),
    ],
    ["topic", "prior", "least", "most"],
    orient="row",
)
# The prior counts as this many pairs.
TRUST = 4
MOST_FOR_ONE_VALUE = 1.0
STRANGERS = 2000
ENDS, _TRAIT = ["left", "right"], ["topic", "trait"]


class Context:
    """Compares things as the `groups` that they are in. The `sure` pairs show how far duplicates differ."""

    def __init__(
        self, things: Things, groups: Ints, sure: pl.DataFrame, before: "Context | None" = None
    ) -> None:
        self._groups = pl.Series(groups).cast(pl.Int32)
        links = things.links.filter(~pl.col("is_alias")).select(map(self._group, ("record", "neighbour")))
        self._links = pl.concat([links, links.select(record="neighbour", neighbour="record")]).unique()
        topic = pl.lit(NEIGHBOURS)
        near = self._links.select(
            "record", value=pl.col("neighbour").cast(pl.String), topic=topic, trait=topic
        )
        traits = pl.concat([things.traits.with_columns(self._group("record")), near], how="diagonal")
        named = things.names.select(self._group("record")).unique().sort("record")
        share = (pl.len().over(*_TRAIT, "value") - 1) / pl.col("record").n_unique().over(_TRAIT)
        self._traits = traits.unique().join(named, on="record").with_columns(share=share)
        self._having = self._traits.select("record", *_TRAIT).unique()
        self._sure = sure[ENDS].with_columns(is_sure=True)
        self._rates: pl.DataFrame = before._rates if before else self._learned(named["record"])

    def evidence(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """`left`, `right`, `evidence` and `weight`, for the pairs of which anything is known."""
        compared = self._compared(pairs).join(self._rates, on=_TRAIT, how="left").join(_TOPICS, on="topic")
        compared = compared.join(self._sure, on=ENDS, how="left").with_columns(
            pl.col("is_sure").fill_null(False),
            pl.col("seen", "differed").fill_null(0),
            pl.col("apart").fill_null(1),
        )
        differs, own, apart = pl.col("differs"), pl.col("is_sure"), pl.col("apart")
        # A pair does not excuse its own disagreement.
        differed = pl.col("differed") - (own & differs) + TRUST * pl.col("prior") * apart
        against = (differed / (pl.col("seen") - own + TRUST) / apart).log().clip(None, 0)
        weights = compared.with_columns(weight=pl.when(differs).then(against).otherwise("rarity"))
        weight = pl.col("weight").round(4).sum().clip(pl.col("least").first(), pl.col("most").first())
        weights = weights.group_by(*ENDS, evidence="topic").agg(weight=weight.round(3))
        linked = self._grouped(pairs).join(self._links, left_on=["a", "b"], right_on=["record", "neighbour"])
        linked = linked.select(*ENDS, evidence=pl.lit(LINKED_REASON), weight=pl.lit(LINKED))
        return pl.concat([weights.filter(pl.col("weight") != 0), linked])

    def _learned(self, things: pl.Series) -> pl.DataFrame:
        """For each trait, how often strangers are `apart` in it, and in how many sure pairs it `differed`."""
        drawn = np.random.default_rng(0).choice(things.to_numpy(), (STRANGERS, 2))
        strangers = pl.DataFrame(drawn, ENDS, orient="row").filter(pl.col("left") != pl.col("right")).unique()
        differs = pl.col("differs")
        rates = self._compared(strangers).group_by(_TRAIT).agg(apart=(differs.sum() + 1) / (pl.len() + 1))
        shown = self._compared(self._sure).group_by(_TRAIT).agg(seen=pl.len(), differed=differs.sum())
        return rates.join(shown, on=_TRAIT, how="full", coalesce=True)

    def _compared(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """A row for each trait that both have: whether it `differs`, else the `rarity` of what is shared."""
        pairs = self._grouped(pairs)
        both = pairs.join(self._having, left_on="a", right_on="record")
        both = both.join(self._having, left_on=["b", *_TRAIT], right_on=["record", *_TRAIT])
        shared = pairs.join(self._traits, left_on="a", right_on="record").join(
            self._traits, left_on=["b", *_TRAIT, "value"], right_on=["record", *_TRAIT, "value"], how="semi"
        )
        rarity = (0.5 / pl.col("share")).log().clip(0, MOST_FOR_ONE_VALUE).round(4).sum()
        shared = shared.group_by(*ENDS, *_TRAIT).agg(rarity=rarity)
        compared = both.join(shared, on=[*ENDS, *_TRAIT], how="left")
        return compared.with_columns(differs=pl.col("rarity").is_null())

    def _grouped(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.select(*ENDS, a=self._group("left"), b=self._group("right"))

    def _group(self, name: str) -> pl.Expr:
        return pl.lit(self._groups).gather(pl.col(name)).alias(name)
