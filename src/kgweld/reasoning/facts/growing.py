"""Small changes to large frames, without a copy of the whole each time."""

import polars as pl

# A frame in more pieces than this is slower to read than to copy into one.
MAX_PIECES = 64


def appended(rows: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([rows, more], rechunk=rows.n_chunks() > MAX_PIECES)


def without(rows: pl.DataFrame, triples: pl.DataFrame) -> pl.DataFrame:
    """Remove a few triples from many rows. Testing the subject first is far quicker than a join of all."""
    if triples.is_empty():
        return rows
    is_near = rows[triples.columns[0]].is_in(triples.to_series().implode())
    return pl.concat(
        [rows.filter(~is_near), rows.filter(is_near).join(triples, on=triples.columns, how="anti")]
    )
