"""What every extractor's findings become: claims, each of one fact by one sentence."""

import polars as pl

from kgweld.sparse.arrays import Mask
from kgweld.text.knowledge import Sort

FACT = ["subject_term", "predicate", "object_term"]
# The same in each claim of a fact. `subject` and `object` are nodes, and null outside the graph.
DESCRIBED = [
    "subject",
    "relation",
    "object",
    "subject_name",
    "predicate_name",
    "object_name",
    "sort",
    "key",
    "number",
    "amount",
]
PLACE = ["source", "document", "sentence"]
CLAIMS = pl.Schema(
    {
        **dict.fromkeys((*FACT, *PLACE, "subject_name", "predicate_name", "object_name", "key"), pl.String),
        **dict.fromkeys(("subject", "relation", "object", "sort"), pl.Int32),
        "passage": pl.Int64,
        **dict.fromkeys(("number", "amount", "strength"), pl.Float64),
    }
)


def as_the_graph_has_them(claims: pl.DataFrame, holds: Mask) -> pl.DataFrame:
    """A thing is given by its name where the relation has only strings, as a table's column does."""
    takes_things = pl.Series(holds[Sort.THING]).gather(claims["relation"]).fill_null(True)
    as_string = (pl.col("sort") == Sort.THING) & ~takes_things
    return claims.with_columns(
        sort=pl.when(as_string).then(Sort.STRING).otherwise("sort").cast(pl.Int32),
        object_term=pl.when(as_string).then("object_name").otherwise("object_term"),
    )
