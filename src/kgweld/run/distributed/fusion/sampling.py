"""A bounded sample of whole entities, in which every property and class of every source is seen.

Each rule takes the entities with the lowest places, which are hashes. So what one rule takes serves the rest.
"""

from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import STATEMENTS, HeldGraph, Piece
from kgweld.engines.parted import PartEngine
from kgweld.errors import InputError
from kgweld.graph import Kind
from kgweld.graph.vocabulary import TYPE
from kgweld.run.distributed.fusion.ends import Survey
from kgweld.run.distributed.fusion.pieces import Portion, collect_rows
from kgweld.run.folder.partitions import PLACES
from kgweld.run.results.golden import filled_records, headers_for
from kgweld.run.stages.merge import Merged

# Of one property of one source, as conflict resolution has use for.
ENOUGH_STATEMENTS = 600
# An entity with more than this share of a sample's statements would crowd out the others.
HUB = 0.02
# Only entities of several records show which properties agree and which sources err.
JOINED_WEIGHT = 5
# One use of a property: with a literal, a link or a certain class, on an entity of one record or of several.
_USE = ["source", "predicate", "sort", "joined"]
_LITERAL, _LINK = -1, -2


@dataclass(frozen=True)
class Census:
    """What a sample distorts, as it favours what is rare.

    uses: of each `source` and `term` of the sample that is a property or a class.
    sizes: the `count` of records of each `source`.
    """

    uses: pl.DataFrame
    sizes: pl.DataFrame

    def headers(self, sample: Merged) -> dict[int, str]:
        """The `common_headers` of the whole."""
        said = sample.graph.statements[sample.facts["statement"].unique()]
        seen = said.group_by("source", "predicate").len().join(sample.uses, on=["source", "predicate"])
        seen = seen.join(self.uses, left_on=["source", "predicate"], right_on=["source", "term"])
        scales = seen.group_by("attribute", "source").agg(scale=pl.sum("uses") / pl.sum("len"))
        filled = filled_records(sample).join(scales, on=["attribute", "source"])
        filled = filled.with_columns((pl.col("filled") * pl.col("scale")).round())
        return headers_for(filled, self.sizes, sample.attributes)


def draw_sample(
    graph: HeldGraph, placed: Table, ends: Table, survey: Survey, needed: pl.Series, most: int
) -> tuple[Portion, Census | None]:
    """About `most` statements: the ontologies, and those of the `needed` places and of others."""
    engine, held = graph.engine, replace(graph, records=placed)
    if engine.count(ends) <= most:
        *rows, records = collect_rows(held, ends, placed)
        return Portion.of_rows(graph.sources, graph.keys, [*rows, records.with_columns(own=True)]), None
    sort = nw.when(survey.is_a("object", Kind.LITERAL)).then(_LITERAL).otherwise(nw.col("object"))
    described = ends.drop_nulls("own").with_columns(
        sort=nw.when(nw.col("other").is_null()).then(sort).otherwise(_LINK).cast(nw.Int32)
    )
    uses = engine.collect(described.group_by(_USE).agg(size=nw.len(), order=nw.col("order").min()))
    uses = uses.cast({"size": pl.Int64})
    total, links = (int(rows["size"].sum()) for rows in (uses, uses.filter(sort=_LINK)))
    _refuse_large_ontology(engine.count(ends) - total, most)
    own = most * total // max(total + links, 1)
    chosen = pl.concat([_choose(engine, described, uses, own), needed]).unique().alias("place")
    places = engine.load(chosen.to_frame())
    parts = [
        ends.filter(nw.col("own").is_null()),
        ends.join(places, left_on="own", right_on="place", how="semi"),
        ends.join(engine.load(uses.select("order")), on="order", how="semi"),
        _links_to(engine, ends, places, 2 + 4 * (most - own) // max(len(chosen), 1)),
    ]
    statements = union([part.select(*STATEMENTS) for part in parts]).unique("order")
    *rows, records = collect_rows(held, statements, placed.join(places, on="place", how="semi"))
    records = records.with_columns(own=pl.col("place").is_in(chosen.implode()))
    portion = Portion.of_rows(graph.sources, graph.keys, [*rows, records])
    sizes = engine.collect(placed.group_by("source").agg(count=nw.len()))
    return portion, Census(_by_term(uses, portion.piece), sizes)


def _by_term(uses: pl.DataFrame, piece: Piece) -> pl.DataFrame:
    uses = uses.with_columns(piece.own_terms(uses[name]) for name in ("predicate", "sort"))
    typed = uses.filter(pl.col("predicate").eq_missing(piece.graph.iri(TYPE)))
    terms = pl.concat([uses.with_columns(term="predicate"), typed.with_columns(term="sort")])
    return terms.group_by("source", "term").agg(uses=pl.sum("size")).drop_nulls()


def _choose(engine: PartEngine, described: Table, uses: pl.DataFrame, most: int) -> pl.Series:
    """Three quarters of the statements go to the rarest uses first, and the rest to all entities alike."""
    share = most / max(int(uses["size"].sum()), 1)
    weighted = pl.col("size") * pl.when("joined").then(1).otherwise(JOINED_WEIGHT)
    sized = described.join(engine.load(uses.select(*_USE, weighted)), on=_USE)
    # How many statements of this use are expected to come before it.
    sized = sized.select("own", ahead=nw.col("own") / PLACES * nw.col("size"))
    entities = sized.group_by("own").agg(nw.col("ahead").min(), statements=nw.len())
    wanted = (nw.col("ahead") <= ENOUGH_STATEMENTS) | (nw.col("own") <= int(2 * share * PLACES))
    found = engine.collect(entities.filter(wanted & (nw.col("statements") <= max(HUB * most, 50))))
    filled = pl.col("statements").cast(pl.Int64).cum_sum()
    rare = (
        found.filter(pl.col("ahead") <= ENOUGH_STATEMENTS)
        .sort("ahead", "own")
        .filter(filled <= most * 3 // 4)
    )
    others = found.join(rare, on="own", how="anti").sort("own")
    return pl.concat([rare, others]).filter(filled <= most)["own"]


def _links_to(engine: PartEngine, ends: Table, places: Table, each: int) -> Table:
    """Up to about so many links to `each` of the places. They show which properties are inverses."""
    links = engine.materialise(ends.join(places, left_on="other", right_on="place", how="semi"))
    counted = links.join(links.group_by("other").agg(links=nw.len()), on="other")
    return counted.filter(nw.col("own") / PLACES * nw.col("links") <= each)


def _refuse_large_ontology(statements: int, most: int) -> None:
    if statements > most:
        raise InputError(
            f"the sources make {statements:,} statements about classes and properties, which must be held "
            f"at once, and there is memory for {most:,}.",
            remedy="Allow more memory, or leave the ontology out of the sources.",
        )
