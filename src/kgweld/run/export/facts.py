"""What exports need to know of the table of facts."""

import polars as pl

# Statements that agree in these say one triple.
SAYING = ("entity", "property", "value", "value_datatype", "language")


def with_lines(facts: pl.DataFrame) -> pl.DataFrame:
    """Give `graph_line` also to the statements that repeat the one that was written."""
    line = pl.col("graph_line")
    written = facts.filter(line.is_not_null()).select(*SAYING, same=line)
    repeats = facts.with_row_index().filter(
        line.is_null(), pl.col("status").is_in(["accepted", "unresolved"])
    )
    repeats = repeats.join(written, on=SAYING, nulls_equal=True).group_by("index").agg(pl.min("same"))
    return facts.with_columns(facts["graph_line"].clone().scatter(repeats["index"], repeats["same"]))
