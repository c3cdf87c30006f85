"""The known pairs that `match` is given: of terms, of records, or of both."""

from dataclasses import dataclass

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import SourceLike, locate_links, read_links
from kgweld.formats.mappings.files import is_mapping_file, read_mappings
from kgweld.formats.sources import is_path
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name
from kgweld.schema.elements import with_sides
from kgweld.schema.fixed import Given, given_pairs
from kgweld.schema.result import proposals, turned_round

_RELATIONS = ("=", "<", ">", "%", "!=", "inverse")
_SIDES = ("left", "right")


@dataclass(frozen=True)
class Seeds:
    """terms: proposals, whose relation may also be "!=" (denied). records: as `locate_links` gives them."""

    terms: pl.DataFrame
    records: pl.DataFrame | None

    @property
    def given(self) -> Given:
        """Terms that stand in any other relation are not the same."""
        return given_pairs(
            self.terms.with_columns(same=pl.col("relation") == "=", scale=pl.col("scale").replace(1, None))
        )


def split_seeds(seeds: SourceLike, graph: Graph, elements: pl.DataFrame) -> Seeds:
    """A pair that does not name two terms must name two records."""
    file = str(seeds) if is_path(seeds) else "seeds"
    if is_mapping_file(seeds):
        unplaced = pl.lit(None, pl.String)
        links = read_mappings(seeds).rename({"left": "left_id", "right": "right_id"})
        links = links.with_columns(left_source=unplaced, right_source=unplaced)
    else:
        links = read_links(seeds).with_columns(relation=pl.lit("="), confidence=None, scale=None)
    links = links.with_row_index()
    ends = pl.Series([local_name(iri) for iri in elements["iri"]], dtype=pl.String)
    names = pl.concat(
        elements.select("element", source=source, id=name)
        for source, name in ((pl.lit(None, pl.String), "iri"), ("source_name", "iri"), ("source_name", ends))
    )
    found = links
    for side in _SIDES:
        places = {"element": side, "source": f"{side}_source", "id": f"{side}_id"}
        found = found.join(names.rename(places), on=[f"{side}_source", f"{side}_id"], nulls_equal=True)
    rest = (
        links.join(found, on="index", how="anti")
        .filter(relation="=")
        .drop("index", "relation", "confidence", "scale")
    )
    return Seeds(
        _between_terms(found, elements, file), None if rest.is_empty() else locate_links(graph, rest, file)
    )


def _between_terms(found: pl.DataFrame, elements: pl.DataFrame, file: str) -> pl.DataFrame:
    """An IRI may be a term of both sources, or both a class and a property: take the reading that fits."""
    found = with_sides(found.filter(pl.col("relation").is_in(_RELATIONS)), elements, "kind", "source")
    fitting = found.filter(pl.col("left_kind") == pl.col("right_kind"))
    for left, right, line in found.join(fitting, on="index", how="anti")[
        "left_id", "right_id", "line"
    ].rows():
        problem = f'"{left}" and "{right}" cannot be mapped: one is a class, one a property.'
        raise InputError(problem, file=file, line=line, remedy="Remove that mapping.")
    best = fitting.sort(pl.col("left_source") == pl.col("right_source"), *_SIDES).unique(
        "index", keep="first"
    )
    relation, confidence = pl.col("relation"), pl.col("confidence").cast(pl.Float64).fill_null(1.0)
    best = best.with_columns(
        relation.replace("inverse", "="),
        inverse=relation == "inverse",
        confidence=confidence,
        strength=confidence,
        scale=pl.col("scale").cast(pl.Float64).fill_null(1),
    )
    terms = proposals(best, basis="given", reason="Given.")
    return turned_round(terms, pl.col("left") > pl.col("right")).unique().sort(pl.all())
