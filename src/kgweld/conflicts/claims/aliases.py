"""Two words for one thing, learned from the claims: `USA` wherever another source has `United States`."""

import polars as pl

from kgweld.conflicts.claims.tally import Tally
from kgweld.conflicts.estimation.learned import Lessons
from kgweld.values.relations import ALIAS, SHORT

_LEAST_ITEMS = 3
# Nearly always when one is disputed, the other is there. The commoner one may have other disputes too.
_MOSTLY, _OFTEN = 0.8, 0.5
# Sources that use both words mean two things by them.
_MIXED_USE = 0.05
# A source with this many keys for an attribute would have used a word that it knew.
_LEAST_VOCABULARY = 10
_PAIR = ["attribute", "key", "other_key"]


def find_aliases(tally: Tally, values: pl.DataFrame, pairs: pl.DataFrame, lessons: Lessons) -> pl.DataFrame:
    """The `pairs` of disputed `values` whose keys are two sources' habitual words for the same thing.

    The rarer word is the alias, so that the fused values keep to one.
    """
    values = values.select("value", "attribute", "key", disputes=pl.len().over("attribute", "key"))
    if not lessons.earlier:
        recurs = values["disputes"] >= _LEAST_ITEMS
        pairs = pairs.filter(recurs.gather(pairs["left"]), recurs.gather(pairs["right"]))
    others = values.select(other="value", other_key="key", other_disputes="disputes")
    pairs = values[pairs["left"]].hstack(others[pairs["right"]]).filter(pl.col("key") < pl.col("other_key"))
    together, disputes = pl.len().over(_PAIR), ("disputes", "other_disputes")
    common = pairs.filter(
        together >= _LEAST_ITEMS,
        together >= _MOSTLY * pl.min_horizontal(disputes),
        together >= _OFTEN * pl.max_horizontal(disputes),
    )
    # A few claims would show habits that many have not borne out.
    habits = common.clear().with_columns(rarer=True)
    if common.height and not lessons.earlier:
        habits = _habitual(tally, common.group_by(_PAIR).len("together"))
    return _as_settled(pairs, habits.select(*_PAIR, "rarer"), lessons, "aliases").select(
        value=pl.when("rarer").then("value").otherwise("other"),
        other=pl.when("rarer").then("other").otherwise("value"),
        relation=ALIAS,
        closeness=1.0,
    )


def find_generic_words(
    tally: Tally, values: pl.DataFrame, pairs: pl.DataFrame, lessons: Lessons
) -> pl.DataFrame:
    """The `pairs` whose `value` is some sources' word for what others name in full, as `Dollar` is.

    `Sudan` is not short for `South Sudan`, because some source uses both.
    """
    pairs = pairs.select("value", "other", relation=SHORT, closeness=1.0)
    if pairs.is_empty():
        return pairs
    pairs = pairs.join(values.select("value", "attribute", "key"), on="value").join(
        values.select(other="value", other_key="key"), on="other"
    )
    uses = _uses(tally, pairs).filter(pl.len().over("attribute", "source") >= _LEAST_VOCABULARY)
    words = pairs.select(_PAIR).unique()
    short = words.join(uses, on=["attribute", "key"])
    full = words.join(uses.rename({"key": "other_key"}), on=["attribute", "other_key"])
    generic = short.join(full, on=_PAIR, how="semi").join(
        short.join(full, on=[*_PAIR, "source"], how="semi"), on=_PAIR, how="anti"
    )
    words = words.join(generic.select(*_PAIR, generic=True).unique(), on=_PAIR, how="left")
    return _as_settled(pairs, words, lessons, "generic words").filter("generic")


def _as_settled(pairs: pl.DataFrame, verdicts: pl.DataFrame, lessons: Lessons, title: str) -> pl.DataFrame:
    """The pairs on whose words there is a verdict. A run keeps these, so the words are hashed."""
    hashed = pl.col("key", "other_key").hash(seed=0)
    verdicts = lessons.settle(title, verdicts.with_columns(hashed).sort(_PAIR), *_PAIR)
    return pairs.with_columns(hashed).join(verdicts.unique(_PAIR, keep="first"), on=_PAIR)


def _uses(tally: Tally, pairs: pl.DataFrame) -> pl.DataFrame:
    """How often each source `uses` each key, in the attributes of `pairs`."""
    votes = tally.votes().filter(pl.col("attribute").is_in(pairs["attribute"].implode()))
    return tally.read(votes, key="key").group_by("attribute", "key", "source").len("uses")


def _habitual(tally: Tally, pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs of which each source keeps to one word, though it has others for other things."""
    uses = _uses(tally, pairs).with_columns(
        habit=(pl.col("uses") >= _LEAST_ITEMS) & (pl.len().over("attribute", "source") > 1)
    )
    first = pairs.join(uses, on=["attribute", "key"])
    second = pairs.join(uses.rename({"key": "other_key"}), on=["attribute", "other_key"])
    both = first.join(second, on=[*_PAIR, "together", "source"], how="full", coalesce=True)
    mixed = pl.min_horizontal(pl.col("uses", "uses_right").fill_null(0)).sum()
    verdicts = both.group_by(*_PAIR, "together").agg(
        pl.col("habit", "habit_right").any(),
        mixed=mixed,
        rarer=pl.col("uses").sum() < pl.col("uses_right").sum(),
    )
    return verdicts.filter("habit", "habit_right", pl.col("mixed") <= _MIXED_USE * pl.col("together"))
