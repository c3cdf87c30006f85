"""A batch of statements with a dictionary of its own: what readers make and `assemble` joins."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

POSITIONS = ("subject", "predicate", "object", "graph")
TERM_SCHEMA = pl.Schema(
    {"kind": pl.Int8, "text": pl.String, "datatype": pl.String, "language": pl.String, "id": pl.String}
)


@dataclass(frozen=True)
class Part:
    """Statements of one file whose positions are row numbers of `terms`, where a term may repeat.

    terms: as in a `Graph`, and `id` where a record's id would not be its text.
    statements: `subject`, `predicate`, `object`, `graph`, `line`.
    keys: the texts of the COLUMN terms that gave rows their ids.
    """

    terms: pl.DataFrame
    statements: pl.DataFrame
    keys: frozenset[str] = frozenset()


def encode(statements: pl.DataFrame, describe: Callable[[pl.Series], pl.DataFrame]) -> Part:
    """Number the tokens in the positions of `statements`; `describe` turns the distinct ones into terms."""
    categories = pl.Categories.random()
    coded = statements.select(
        *(pl.col(name).cast(pl.Categorical(categories)) for name in POSITIONS if name in statements),
        pl.col("line").cast(pl.Int32),
    )
    numbered = coded.select(
        *(
            (pl.col(name).to_physical() if name in coded else pl.lit(None)).cast(pl.Int32).alias(name)
            for name in POSITIONS
        ),
        "line",
    )
    # Categories are cleared once no column uses them, so they are read while `coded` lives.
    terms = describe(categories.to_series().alias("token"))
    missing = [pl.lit(None).alias(name) for name in TERM_SCHEMA if name not in terms]
    return Part(terms.with_columns(missing).select(TERM_SCHEMA.names()).cast(TERM_SCHEMA), numbered)
