"""The units that a graph leaves unsaid, as the texts that repeat its numbers show them."""

import polars as pl

from kgweld.text.facts.pairs import Pairs
from kgweld.text.knowledge import Sort
from kgweld.values import converted, number_key

# These differ by more than a factor.
_TEMPERATURE = r"(?i)°|celsius|fahrenheit|kelvin"
_DIGITS = 6


def find_scales(pairs: Pairs) -> pl.DataFrame:
    """`relation`, and the `scale` from base units to its bare numbers, where all its sightings agree."""
    said = pairs.distinct.with_columns(term=pairs.mentions["term"].gather(pairs.object[pairs.sample]))
    said = said[pairs.known["row"]].with_columns(pairs.known["relation"]).filter(_has_unit("term"))
    facts = pairs.knowledge.facts.select(
        "subject", "relation", base="number", written=pl.col("text").cast(pl.Float64, strict=False)
    )
    written, amount = pl.col("written"), pl.col("amount")
    same_unit = (written - amount).abs() <= written.abs() / 100
    scale = pl.when(same_unit).then(amount / pl.col("number")).otherwise(written / pl.col("base"))
    scales = said.join(facts, on=["subject", "relation"]).select("relation", scale=converted(scale))
    scales = scales.filter(pl.col("scale").is_finite()).unique()
    return scales.filter(pl.col("relation").is_unique())


def in_the_graphs_units(claims: pl.DataFrame, scales: pl.DataFrame) -> pl.DataFrame:
    claims = claims.join(scales, on="relation", how="left", maintain_order="left")
    scaled = pl.when(_has_unit("object_term")).then(converted(pl.col("number") * pl.col("scale")))
    amount = (
        pl.when((scaled - pl.col("amount")).abs() < 1e-6)
        .then("amount")
        .otherwise(scaled.round_sig_figs(_DIGITS))
    )
    return claims.with_columns(
        amount=amount.fill_null(pl.col("amount")),
        object_term=number_key(amount).fill_null(pl.col("object_term")),
    ).drop("scale")


def _has_unit(term: str) -> pl.Expr:
    is_bare = pl.col(term).cast(pl.Float64, strict=False).is_not_null()
    return (pl.col("sort") == Sort.NUMBER) & ~is_bare & ~pl.col(term).str.contains(_TEMPERATURE)
