"""Which pairs to ask about first: those whose answer would mend most, directly and by what it teaches."""

import numpy as np
import polars as pl

from kgweld.graph.model import NAMED_PAIR
from kgweld.sparse.arrays import Floats, Ints

MOST_QUESTIONS = 2000
# So many are chosen one by one, each in the light of those before it. By then little is left to teach.
CHOSEN = 200
MOST_TOPICS = 40
LEAST_DOUBT = 0.002
# A record has one partner in a source, as a rule. This is the chance that a second convincing one is true.
SECOND_PARTNER = 0.1
# How far the weight of a kind of evidence may be off, and the worth of learning it against mending one pair.
SPREAD, WORTH_OF_LESSON = 0.2, 3.0
# The answer about a record often settles its other pairs too.
ASKED_BEFORE = 0.5


def rank_questions(
    pairs: pl.DataFrame, evidence: pl.DataFrame, clusters: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`rank`, the pair, `probability`, `joined` and `why`; and the `evidence` and `weight` of each rank."""
    pool = _with_stakes(doubtful_pairs(pairs), clusters).with_row_index("row")
    told = evidence.filter(pl.col("left_id").is_in(pool["left_id"].implode())).join(
        pool["row", *NAMED_PAIR], on=NAMED_PAIR
    )
    order, lessons = _in_order(pool, _vectors(told, pool.height))
    questions = pool.with_columns(lesson=lessons)[order].with_row_index("rank", 1)
    told = told.join(questions["row", "rank"], on="row").select("rank", "evidence", "weight")
    return questions.select("rank", *NAMED_PAIR, "probability", "joined", why=_why()), told


def doubtful_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    """`doubt` is the chance that an answer changes the run."""
    p, alone = pl.col("probability"), 1 / (1 + (-pl.col("score")).exp())
    second = SECOND_PARTNER * (alone - p)
    # Where other records join a pair that was not believed, that it was not says little.
    doubt = pl.when("joined").then(pl.min_horizontal(p, 1 - p)).otherwise(p + second.clip(0))
    weighed = pairs.filter(basis="evidence").with_columns(doubt=doubt.round(6), outdone=alone - p > 0.5)
    doubtful = weighed.filter(pl.col("doubt") > LEAST_DOUBT)
    return doubtful.top_k(MOST_QUESTIONS, by=["doubt", *NAMED_PAIR]).sort(-pl.col("doubt"), *NAMED_PAIR)


def _with_stakes(pool: pl.DataFrame, clusters: pl.DataFrame) -> pl.DataFrame:
    """`stake` counts the pairs of records that the answer decides. Two entities are asked about once."""
    ids = pl.concat([pool["left_id"], pool["right_id"]]).implode()
    near = clusters.filter(pl.col("id").is_in(ids)).select("entity", "source", "id")
    sizes = clusters.filter(pl.col("entity").is_in(near["entity"].implode())).group_by("entity").len("size")
    for side in "left", "right":
        named = near.join(sizes, on="entity").select(pl.all().name.prefix(f"{side}_"))
        pool = pool.join(named, on=[f"{side}_source", f"{side}_id"], maintain_order="left")
    entities = pl.col("left_entity", "right_entity")
    both = pl.struct(a=pl.min_horizontal(entities), b=pl.max_horizontal(entities))
    return pool.filter(pl.col("joined") | both.is_first_distinct()).with_columns(
        stake=pl.max_horizontal("left_size", "right_size").clip(2) - 1
    )


def _vectors(told: pl.DataFrame, size: int) -> Floats:
    """A row for each pair, and a column for each of the commonest kinds of evidence."""
    topics = told.group_by("evidence").len().sort("len", "evidence").tail(MOST_TOPICS).with_row_index("topic")
    cells, vectors = told.join(topics, on="evidence"), np.zeros((size, topics.height))
    vectors[cells["row"].to_numpy(), cells["topic"].to_numpy()] = cells["weight"].to_numpy()
    return vectors


def _in_order(pool: pl.DataFrame, vectors: Floats) -> tuple[Ints, Floats]:
    """A greedy D-optimal design: each question makes those that rest on like evidence worth less.

    Also gives what each would teach, in nats, when it was chosen.
    """
    worth = (pool["doubt"] * pool["stake"].sqrt()).to_numpy(writable=True)
    variance = (pool["probability"] * (1 - pool["probability"])).to_numpy()
    records = pl.concat(
        pool.select(pl.concat_str(end, separator="\0").alias("")) for end in (NAMED_PAIR[:2], NAMED_PAIR[2:])
    )
    ends = records.to_series().rank("dense").to_numpy().reshape(2, -1)
    covariance, order = np.eye(vectors.shape[1]) * SPREAD**2, []
    unknown, lessons = (vectors**2).sum(axis=1) * SPREAD**2, np.zeros(len(worth))
    for _ in range(min(CHOSEN, len(worth))):
        taught = np.log1p(variance * unknown) / 2
        best = int((worth * (1 + WORTH_OF_LESSON * taught)).round(6).argmax())
        order.append(best)
        lessons[best], direction = taught[best], covariance @ vectors[best]
        gain = variance[best] / (1 + variance[best] * unknown[best])
        covariance -= gain * np.outer(direction, direction)
        unknown = np.maximum(unknown - gain * (vectors @ direction) ** 2, 0)
        worth[np.isin(ends, ends[:, best]).any(axis=0)] *= ASKED_BEFORE
        worth[best] = -np.inf
    rest = np.argsort(-worth.round(6), kind="stable")[: len(worth) - len(order)]
    return np.concatenate([np.array(order, np.int64), rest]), lessons


def _why() -> pl.Expr:
    percent = (100 * pl.col("probability")).round().cast(pl.Int32).clip(1, 99)
    state = (
        pl.when(pl.col("joined"))
        .then(pl.format("Joined, though only {}% sure.", percent))
        .when("outdone")
        .then(pl.lit("They look like a match, but one of them has another partner."))
        .otherwise(pl.format("Kept apart, though {}% likely to be one.", percent))
    )
    stake = pl.when(pl.col("stake") > 1).then(pl.format("It bears on {} records.", pl.col("stake") + 1))
    lesson = pl.when(pl.col("lesson") > 0.1).then(pl.lit("It tests evidence that no earlier question does."))
    return pl.concat_str(state, stake, lesson, separator=" ", ignore_nulls=True)
