"""The statements that a database's own keys make: links, joins, and the table that a row is in."""

from collections.abc import Sequence

import polars as pl

from kgweld.formats.lifting.id_spaces import Space
from kgweld.formats.lifting.minting import CLASS, COLUMN, IRI, ROW
from kgweld.formats.tables.shapes import JOINER, Cells, Reference
from kgweld.graph.vocabulary import TYPE


def with_declared(
    tokens: pl.DataFrame, table: Cells, key: str, subjects: pl.DataFrame, spaces: Sequence[Space]
) -> pl.DataFrame:
    """Add to a table's `row`, `subject`, `predicate` and `object`. A link takes the place of its one cell."""
    if not table.declared:
        return tokens
    added = []
    if table.declared.has_class:
        added.append(subjects.with_columns(predicate=pl.lit(IRI + TYPE), object=pl.lit(CLASS + table.name)))
    for reference in table.declared.references:
        name = JOINER.join(reference.columns)
        links = subjects.join(_targets(reference, spaces), on="row", maintain_order="left")
        if name == key:  # A key that is another table's made the two rows one record.
            links = links.filter(pl.col("subject") != pl.col("object"))
        tokens = tokens.remove(
            pl.col("predicate") == COLUMN + name, pl.col("row").is_in(links["row"].implode())
        )
        added.append(links.with_columns(predicate=pl.lit(COLUMN + name)))
    return pl.concat([tokens, *added], how="diagonal")


def joined_pairs(table: Cells, spaces: Sequence[Space]) -> pl.DataFrame:
    """A statement for each row of a join table, named after the table, from its first key to its second."""
    assert table.declared
    left, right = (_targets(reference, spaces) for reference in table.declared.references)
    pairs = left.rename({"object": "subject"}).join(right, on="row").sort("row")
    return pairs.with_columns(predicate=pl.lit(COLUMN + table.name), line=pl.lit(None))


def _targets(reference: Reference, spaces: Sequence[Space]) -> pl.DataFrame:
    """`row`, and the `object` that it refers to."""
    for space in spaces:
        for keyed in space.members:
            if keyed.table.file is reference.target:
                ids = keyed.ids.select(target="row", object=ROW + space.prefix + pl.col("id"))
                return reference.rows.join(ids, on="target").drop("target")
    return reference.rows.clear().select("row", object=pl.lit("", pl.String))
