"""Likely partners, by joining records on their rarest tokens. They say only what to keep together.

A token is a word, a whole value, or a neighbour that is matched already. One that many records share joins
none by itself, so no key is skewed. Two of them together may still be rare, as a first name and a year are.
"""

from functools import partial

import polars as pl

from kgweld.alignment.distributed.describing import TOKENS
from kgweld.alignment.distributed.dossiers import Outline
from kgweld.engines import Table
from kgweld.engines.parted import PartEngine, Task, Types

# A record joins by this many of its tokens that other sources have, and as many that only its own has.
RAREST = 6
MOST_HOLDERS, HOLDERS_PER_SOURCE = 12, 4
# For each other source: this many partners, if they score at least this share of the record's best.
PARTNERS, LEAST_SHARE = 3, 0.25
# Weights are whole numbers, so that their sums are the same in any order. This one stands for 1.
WHOLE = 1000
# Tokens are narrow rows, so a task holds this many times the usual number.
NARROW = 3

# `best` marks the record's one likeliest partner.
LINKS = pl.Schema({"record": pl.Int32, "other": pl.Int32, "weight": pl.Int64, "best": pl.Boolean})
_COUNTED = pl.Schema([*TOKENS.items(), ("holders", pl.Int32), ("across", pl.Boolean)])
_SHARED = pl.Schema({"record": pl.Int32, "other": pl.Int32, "score": pl.Int64})


def likely_partners(engine: PartEngine, outline: Outline, tokens: Table, *, inside: bool) -> Table:
    """The LINKS between records that have these TOKENS, also `inside` a source if that is asked for."""
    cap = MOST_HOLDERS + HOLDERS_PER_SOURCE * len(outline.firsts)

    def step(task: Task, table: Table, key: str, output: Types, growth: int = 1) -> Table:
        parts = engine.parts_for(engine.count(table) * growth // NARROW)
        return engine.each_part(task, [engine.repartition(table, key, parts)], [output])[0]

    counted = step(partial(_counted, outline, inside), engine.materialise(tokens), "token", _COUNTED)
    chosen = step(partial(_chosen, cap), counted, "record", TOKENS, RAREST // 2)
    shared = step(partial(_shared, outline, cap, inside), chosen, "token", _SHARED, cap // 4)
    return step(partial(_likeliest, outline), shared, "record", LINKS)


def _counted(outline: Outline, inside: bool, _: int, tokens: pl.DataFrame) -> list[pl.DataFrame]:
    tokens, side = tokens.unique(), pl.col("side")
    tokens = tokens.with_columns(outline.side(tokens["record"])).with_columns(
        holders=pl.len().over("token"), across=side.min().over("token") != side.max().over("token")
    )
    return [tokens.filter(pl.col("holders") > 1, pl.col("across") | inside)]


def _chosen(cap: int, _: int, tokens: pl.DataFrame) -> list[pl.DataFrame]:
    tokens = tokens.sort("record", "across", "holders", "token")
    tokens = tokens.filter(pl.int_range(pl.len()).over("record", "across") < RAREST)
    common = tokens.filter(pl.col("holders") > cap).select(TOKENS.names())
    pairs = common.join(common, on="record").filter(pl.col("token") < pl.col("token_right"))
    pairs = pairs.select("record", token=pl.struct("token", "token_right").hash().reinterpret(signed=True))
    return [pl.concat([tokens.filter(pl.col("holders") <= cap).select(TOKENS.names()), pairs])]


def _shared(outline: Outline, cap: int, inside: bool, _: int, tokens: pl.DataFrame) -> list[pl.DataFrame]:
    holders = pl.len().over("token")
    tokens = tokens.filter(holders.is_between(2, cap))
    tokens = tokens.with_columns(
        outline.side(tokens["record"]), score=(WHOLE / holders.sqrt()).cast(pl.Int32)
    )
    pairs = tokens.join(tokens.select("token", other="record", other_side="side"), on="token")
    apart = pl.col("record") != pl.col("other") if inside else pl.col("side") != pl.col("other_side")
    return [pairs.filter(apart)]


def _likeliest(outline: Outline, _: int, shared: pl.DataFrame) -> list[pl.DataFrame]:
    score = pl.col("score")
    pairs = shared.group_by("record", "other").agg(score.sum())
    pairs = pairs.with_columns(outline.side(pairs["other"]), share=score / score.max().over("record"))
    pairs = pairs.filter(pl.col("share") >= LEAST_SHARE).sort("record", -score, "other")
    pairs = pairs.filter(pl.int_range(pl.len()).over("record", "side") < PARTNERS)
    weight = pl.col("share") ** 2 * score.clip(upper_bound=WHOLE)
    return [pairs.with_columns(weight=weight.ceil(), best=pl.col("record").is_first_distinct())]
