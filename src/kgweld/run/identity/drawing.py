"""New ids for entities, on any engine."""

from collections.abc import Callable
from hashlib import blake2b

import narwhals as nw
import polars as pl

from kgweld.engines import Engine, Table, union

ID_DIGITS = 10


def draw_ids(firsts: pl.DataFrame) -> pl.DataFrame:
    """Add an `entity`: a hash of the `source` and `id` of its first record. `id` is left for a next draw."""
    anchors = (firsts["source"] + "\0" + firsts["id"]).cast(pl.Binary)
    digests = [blake2b(anchor, digest_size=12).digest() for anchor in anchors.to_list()]
    ids = "e" + pl.Series(digests, dtype=pl.Binary).bin.encode("hex").str.head(ID_DIGITS)
    return firsts.with_columns(entity=ids, id=pl.col("id") + "\0")


def unused_ids(engine: Engine, draw: Callable[[Table], Table], firsts: Table, taken: Table | None) -> Table:
    """`draw` runs `draw_ids` on the engine, and again for the few that are `taken` or equal to another."""
    drawn = draw(firsts)
    given = union([drawn.select("entity"), *([] if taken is None else [taken])])
    clashes = given.group_by("entity").agg(uses=nw.len()).filter(nw.col("uses") > 1)
    again = engine.materialise(drawn.join(clashes, on="entity", how="semi"))
    if not engine.count(again):
        return drawn
    return union([drawn.join(again, on="entity", how="anti"), unused_ids(engine, draw, again, given)])


def blank_groups(members: Table) -> Table:
    """Each `group` is `blank` if all its members are."""
    return members.group_by("group").agg(nw.col("blank").all())
