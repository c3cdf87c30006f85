"""Which part each claim goes to, and the sample from which all parts learn how to read values.

Aliases, usual sizes and ageing are read off an attribute's own claims, so a part holds whole attributes.
One that is too large for a part is cut by entity, into pieces that are large enough to show the same.
"""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.sampling import quota
from kgweld.conflicts.sources.reliability import VOICE
from kgweld.engines import PART, PartEngine, Table
from kgweld.engines.parted import types_of

_DRAWS = 1 << 31
# The columns that `with_draws` adds.
DRAWS = pl.Schema({"lot": pl.Int64, "draw": pl.Int64})


def with_draws(claims: pl.DataFrame) -> pl.DataFrame:
    """Chance numbers that depend on content alone: a `lot` for the entity, and a `draw` for the claim."""
    lot, draw = pl.col("entity").hash(seed=0), pl.struct("source", "entity", "value").hash(seed=0)
    return claims.with_columns(lot=lot % _DRAWS, draw=draw % _DRAWS).cast(DRAWS)


@dataclass(frozen=True)
class Cut:
    """`table` has the claims with their PART, and `voices` the `size` of each `source` and `attribute`.

    places: each `attribute`, its `first` part and its number of `pieces`.
    """

    table: Table
    voices: pl.DataFrame
    places: pl.DataFrame
    sample: pl.DataFrame


def cut_claims(engine: PartEngine, claims: Table) -> Cut:
    """The claims have DRAWS."""
    voices = engine.collect(claims.group_by(VOICE).agg(size=nw.len().cast(nw.Int64)))
    places = _places(engine, voices.group_by("attribute").agg(pl.sum("size")).sort("attribute"))
    names = [name for name in types_of(claims) if name not in DRAWS]
    part = (nw.col("first") + nw.col("lot") % nw.col("pieces")).cast(nw.Int32).alias(PART)
    table = claims.join(engine.load(places), on="attribute").select(*names, part)
    chance = (quota(voices["size"], engine.sample_rows) / pl.col("size")).clip(upper_bound=1)
    drawn = claims.join(engine.load(voices.select(*VOICE, below=chance * _DRAWS)), on=VOICE)
    sample = engine.collect(drawn.filter(nw.col("draw") < nw.col("below")).select(names))
    return Cut(table, voices, places, sample.sort("file", "line"))


def _places(engine: PartEngine, attributes: pl.DataFrame) -> pl.DataFrame:
    total = int(attributes["size"].sum())
    room, rows, parts, load = -(-total // engine.parts_for(total)), [], 0, total
    for attribute, size in attributes.iter_rows():
        pieces = -(-size // engine.part_rows)
        if load + size > room:
            parts, load = parts + pieces, 0
        load += size
        rows.append((attribute, parts - pieces, pieces))
    return pl.DataFrame(rows, {"attribute": pl.String, "first": pl.Int64, "pieces": pl.Int64}, orient="row")
