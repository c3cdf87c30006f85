"""Judge pairs of classes by their instances and names."""

from dataclasses import replace

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import OWL, TYPE
from kgweld.schema.elements import CLASS, statements_of, with_sides
from kgweld.schema.matrices import matrix, number, similar_rows
from kgweld.schema.ontology.model import Ontologies, ancestors
from kgweld.schema.reasons import about_names
from kgweld.schema.result import proposals
from kgweld.schema.words import likeness

# The overlap of instances that a mapping needs when the names are unrelated, and when they are the same.
_NEEDED_UNNAMED, _NEEDED_NAMED = 0.8, 0.25
_APART = [OWL + name for name in ("disjointWith", "AllDisjointClasses", "disjointUnionOf", "complementOf")]
_NAME_INSTANCES, _NAME_OVERLAP = 2.0, 0.8
# A subclass has this many instances in the other class: these shares of its matched ones, and of all.
_FEWEST_INSIDE, _INSIDE, _SEEN = 10, 0.97, 0.5
# It fills at most this share of the other, which holds at most that share of all the matched entities.
_SMALLER, _NEARLY_ALL = 0.75, 0.8


def match_classes(graph: Graph, elements: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Two classes are one when the matched entities in one are those in the other, or else nested."""
    classes = elements.filter((pl.col("kind") == CLASS) & ~pl.col("reserved") & (pl.col("uses") > 0))
    members = (
        statements_of(graph, TYPE)
        .join(classes.select("source", "element", object="term"), on=["source", "object"])
        .join(records.rename({"term": "subject"}), on=["source", "subject"])
        .select("element", "source", "entity")
        .unique()
    )
    vectors = matrix(members["element"], members.select(number("entity")).to_series(), None, len(elements))
    overlaps = similar_rows(vectors, vectors, pl.col("left") < pl.col("right"))
    named = classes["element", "words"]
    namesakes = named.join(named, on="words").select(left="element", right="element_right")
    pairs = (
        overlaps.join(namesakes, on=["left", "right"], how="full", coalesce=True)
        .pipe(with_sides, elements, "source", "words")
        .filter(pl.col("left_source") < pl.col("right_source"))
    )
    # An instance speaks against a mapping only if the other source gives it some class.
    typed = members["entity", "source"].unique()
    sizes = members.drop("source").join(typed, on="entity").group_by("element", "source").len()
    for side, other in (("left", "right"), ("right", "left")):
        renamed = sizes.rename({"element": side, "source": f"{other}_source", "len": f"{side}_size"})
        pairs = pairs.join(renamed, on=[side, f"{other}_source"], how="left")
    pairs = pairs.with_columns(pl.col("score", "left_size", "right_size").fill_null(0).cast(pl.Int64))
    shared, either = pl.col("score"), pl.col("left_size") + pl.col("right_size") - pl.col("score")
    both = typed.join(typed, on="entity").group_by(left_source="source", right_source="source_right").len()
    pairs = pairs.join(both, on=["left_source", "right_source"], how="left")
    alike = (10 * shared >= either) | (pl.col("left_words") == pl.col("right_words"))
    pairs = _without_disjoint(pairs.filter(alike | (shared >= _FEWEST_INSIDE)), graph, elements)
    nested, pairs = _nested(pairs, elements), pairs.filter(alike)
    pairs = pairs.with_columns(names=likeness(pairs["left_words"], pairs["right_words"]))

    names = pl.col("names")
    assumed = _NAME_INSTANCES * names**2
    overlap = (shared + assumed * _NAME_OVERLAP) / (either + assumed + 0.5)
    odds = (overlap - _NEEDED_UNNAMED + (_NEEDED_UNNAMED - _NEEDED_NAMED) * names**2) / (
        0.04**2 + 0.04 / (either + 1)
    ).sqrt()
    found = pl.format("Of the {} matched entities in either class, {} are in both", either, shared)
    same = proposals(
        pairs.with_columns(
            strength=(overlap + 0.15 * names).round(6),
            confidence=(1 / (1 + (-odds).exp())).clip(0, 0.999).round(3),
            basis=pl.when(either > 0).then(pl.lit("instances")).otherwise(pl.lit("names")),
            reason=pl.when(either > 0)
            .then(pl.concat_str(found, about_names(), pl.lit("."), ignore_nulls=True))
            .otherwise(pl.lit("The names are the same.")),
        )
    )
    return pl.concat([same, nested])


def _nested(pairs: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    """Each class under the smallest class of another source that holds its instances, and others too.

    A class that holds nearly all `len` matched entities shows nothing: in a source of actors, every man acts.
    """
    pairs, shared, found = with_sides(pairs, elements, "uses", "label"), pl.col("score"), []
    for inner, outer, relation in (("left", "right", "<"), ("right", "left", ">")):
        size, outer_size = pl.col(f"{inner}_size"), pl.col(f"{outer}_size")
        holding = pairs.filter(
            shared >= pl.max_horizontal(_FEWEST_INSIDE, _INSIDE * size, _SEEN * pl.col(f"{inner}_uses"))
        )
        inside = holding.filter(
            outer_size == outer_size.min().over(inner, f"{outer}_source"),
            shared <= _SMALLER * outer_size,
            outer_size <= _NEARLY_ALL * pl.col("len"),
        )
        said = 'Of the {} matched entities in "{}", {} are in "{}", which has {}.'
        reason = pl.format(said, size, f"{inner}_label", shared, f"{outer}_label", outer_size)
        confidence = (shared / (size + 2)).round(3)
        inside = inside.with_columns(confidence=confidence, strength=confidence, reason=reason)
        found.append(proposals(inside, relation=relation, basis="instances"))
    return pl.concat(found)


def _without_disjoint(pairs: pl.DataFrame, graph: Graph, elements: pl.DataFrame) -> pl.DataFrame:
    """If any source says that two classes share nothing, shared instances show wrong matches instead."""
    if pairs.is_empty() or not graph.terms["text"].is_in(_APART).any():
        return pairs
    pooled = replace(graph, statements=graph.statements.with_columns(source=pl.lit(0, pl.Int32)))
    every = graph.terms.select(element=row_number(), term=row_number(), source=0, kind=pl.lit(CLASS))
    ontology = Ontologies(pooled, every)
    named = with_sides(pairs["left", "right"], elements, "term")
    own = pl.concat([named["left_term"], named["right_term"]]).unique().alias("element")
    above = pl.concat(
        [ancestors(ontology.parents, of=own).drop("steps"), own.to_frame().with_columns(other=own)]
    )
    disjoint = (
        named.join(above, left_on="left_term", right_on="element")
        .join(above, left_on="right_term", right_on="element")
        .join(ontology.disjoint, left_on=["other", "other_right"], right_on=["element", "other"])
    )
    return pairs.join(disjoint, on=["left", "right"], how="anti")
