"""How sure a clustering is: for each record, and as the run's own estimate of its precision and recall."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Ints


def belonging(pairs: pl.DataFrame, entity: Ints, certain: Ints) -> pl.DataFrame:
    """`record`, `entity`, and the mean probability of the record's ties to the rest of its entity."""
    clusters = pl.DataFrame(
        {"record": np.arange(len(entity), dtype=np.int32), "entity": entity, "group": certain}
    )
    inside = pairs.filter(pl.Series(entity[pairs["left"].to_numpy()] == entity[pairs["right"].to_numpy()]))
    # Records that are one for certain share their links to the others.
    ends = [pl.lit(pl.Series(certain)).gather(pl.col(end)) for end in ("left", "right")]
    inside = inside.filter(ends[0] != ends[1])
    ties = pl.concat(inside.select("probability", group=end) for end in ends)
    # A tie counts as far as it is believed: one side's failure to see a match says little once others have.
    p = pl.col("probability")
    ties = ties.group_by("group").agg(probability=((p * p.sqrt()).sum() / p.sqrt().sum()).fill_nan(0))
    size, own = pl.len().over("entity"), pl.len().over("group")
    mean = ((own - 1) + (size - own) * p.fill_null(1)) / (size - 1)
    clusters = clusters.join(ties, on="group", how="left", maintain_order="left")
    return clusters.select("record", "entity", probability=pl.when(size > 1).then(mean.round(6)))


def estimates(clusters: pl.DataFrame, pairs: pl.DataFrame) -> tuple[float | None, float | None]:
    """Precision and recall over pairs of records. Pairs that the search never found cannot be counted."""
    apart = clusters["entity"].gather(pairs["left"]) != clusters["entity"].gather(pairs["right"])
    return shares(*joined_pairs(clusters), float(pairs["probability"].filter(apart).sum()))


def joined_pairs(clusters: pl.DataFrame) -> tuple[float, float]:
    """How many pairs of records are joined, and how many of them are expected to be right."""
    partners = pl.len().over("entity") - 1
    joined, right = clusters.select(
        joined=partners.sum() / 2, right=(partners * pl.col("probability")).sum() / 2
    ).row(0)
    return joined, right


def shares(joined: float, right: float, missed: float) -> tuple[float | None, float | None]:
    """Precision and recall from numbers of pairs, which may be sums over parts."""
    if not joined:
        return None, None
    return round(right / joined, 4), round(right / max(right + missed, 1e-9), 4)
