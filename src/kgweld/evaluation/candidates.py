"""Hits@k and MRR of an aligner, as papers take them: the test entities are the only candidates."""

import polars as pl

from kgweld.evaluation.ranks import HITS, rank_figures

_PAIR = ["left", "right"]


def score_candidates(ranks: pl.DataFrame, test: pl.DataFrame, sources: pl.Series) -> dict[str, float]:
    """`ranks` has each record `left` with its candidates `right` and their `rank`; `test` has true pairs.

    All are numbers of records, whose sources are in `sources`. The figures are for finding each test pair's
    right record from its left one, and the `reverse_` ones for the other way.
    """
    turned = test.select(left="right", right="left")
    true = _with_sources(pl.concat([test, turned]).unique(), sources)
    offered = true.select("source", "target", "right").unique()
    listed = _with_sources(ranks, sources).join(offered, on=offered.columns, how="semi")
    # A record's other true partners do not count against the one that is sought.
    rivals = listed.join(true, on=_PAIR, how="anti").select("left", "target", rival="rank")
    sought = true.join(listed.select(*_PAIR, "rank"), on=_PAIR, how="left")
    sought = sought.with_columns(partners=pl.len().over("left", "target"))
    sought = sought.join(offered.group_by("source", "target").len("offered"), on=["source", "target"])
    rank, rival = pl.col("rank").first(), pl.col("rival")
    # A partner that is not listed ties with all the others that are not.
    unlisted = (pl.col("offered") - pl.col("partners")).first() - rival.count()
    place = (
        pl.when(rank.is_null())
        .then(1 + rival.count() + unlisted / 2)
        .otherwise(1 + (rival < rank).sum() + (rival == rank).sum() / 2)
    )
    places = sought.join(rivals, on=["left", "target"], how="left").group_by(_PAIR).agg(place=place)
    forward, backward = (
        rank_figures(places.join(pairs, on=_PAIR)["place"].sort()) for pairs in (test, turned)
    )
    return forward | {f"reverse_{name}": value for name, value in backward.items()}


def _with_sources(pairs: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
    return pairs.with_columns(source=sources.gather(pairs["left"]), target=sources.gather(pairs["right"]))


def candidate_lines(figures: dict[str, float]) -> tuple[str, ...]:
    def told(prefix: str) -> str:
        hits = (f"Hits@{count} {figures[f'{prefix}hits@{count}']:.4f}" for count in HITS)
        return f"{', '.join(hits)}, MRR {figures[f'{prefix}mrr']:.4f}."

    return (
        f"Among the test entities alone, from the gold's left to its right: {told('')}",
        f"From right to left: {told('reverse_')}",
    )
