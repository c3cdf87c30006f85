"""Names propose, and the hierarchy, domains and ranges confirm."""

from itertools import combinations

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, TYPE
from kgweld.schema.elements import CLASS, PROPERTY, list_elements, statements_of, term, with_sides
from kgweld.schema.ontology.lexical import best_of, equal_names, similar_names
from kgweld.schema.ontology.lexicon import read_names, with_subject_implied, with_substitutes
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.structure import Structure, linked, read_structure
from kgweld.schema.result import PROPOSALS, proposals

# A score is the names' similarity plus what the structure adds or takes. At this score the odds are even.
_EVEN = 0.74
_SLOPE = 15
_SAME_PARENT, _SAME_ANCESTOR, _SAME_CHILD = 0.1, 0.08, 0.06
_SAME_END, _OTHER_END = 0.1, -0.35


def match_declared(graph: Graph, elements: pl.DataFrame) -> pl.DataFrame:
    """Proposals between the terms that sources declare as classes or properties."""
    declared = elements.filter(pl.col("declared") & ~pl.col("reserved") & ~pl.col("minted"))
    found = [pl.DataFrame(schema=PROPOSALS)]
    if declared["source"].n_unique() < 2:
        return found[0]
    names = read_names(graph, declared)
    variants = with_subject_implied(with_substitutes(names))
    structure = read_structure(graph, declared)
    for left, right in combinations(declared["source"].unique().sort(), 2):
        ours, theirs = names.filter(source=left), names.filter(source=right)
        pairs = pl.concat(
            [
                equal_names(variants.filter(source=left), theirs),
                equal_names(ours, variants.filter(source=right)),
                similar_names(ours, theirs),
            ]
        )
        pairs = with_sides(best_of(pairs), elements, "family")
        pairs = pairs.filter((pl.col("left_family") == pl.col("right_family")).fill_null(True))
        classes = _judge_classes(pairs.filter(kind=CLASS), structure)
        properties = _judge_properties(pairs.filter(kind=PROPERTY), structure, _anchors(classes))
        found += [_proposals(classes), _proposals(properties)]
    return pl.concat(found)


def match_terms(ontologies: Ontologies) -> pl.DataFrame:
    """The default matcher's proposals between the terms of each two sources."""
    return match_declared(ontologies.graph, list_elements(ontologies.graph))


def holds_instances(graph: Graph, elements: pl.DataFrame) -> bool:
    """Whether several sources describe things, and not only an ontology with its axioms and annotations."""
    terms = elements.filter("declared").select("source", subject="term")
    headers = statements_of(graph, TYPE).filter(term(graph, "object") == OWL + "Ontology")
    annotations = graph.statements.join(terms, on=["source", "subject"], how="semi")
    things = (
        graph.records.filter(term(graph, "term", "kind") != Kind.BLANK)
        .join(graph.statements.select("source", term="subject"), on=["source", "term"], how="semi")
        .join(annotations.select("source", term="object"), on=["source", "term"], how="anti")
        .join(headers.select("source", term="subject"), on=["source", "term"], how="anti")
    )
    plain = set(graph.records["source"].unique()) - set(terms["source"].unique())
    return len(plain | set(things["source"].unique())) > 1


def _anchors(pairs: pl.DataFrame) -> pl.DataFrame:
    """The believed pairs in which each term is the other's best."""
    score = pl.col("score")
    return pairs.filter(score >= _EVEN, score == score.max().over("left"), score == score.max().over("right"))


def _judge_classes(pairs: pl.DataFrame, structure: Structure) -> pl.DataFrame:
    parents = structure.above.filter(steps=1)
    children = parents.select(element="other", other="element")
    pairs = pairs.with_columns(score="lexical")
    for _ in range(2):  # Matches of the first round support their neighbours in the second.
        anchors = _anchors(pairs)
        pairs = pairs.with_columns(
            parent=linked(pairs, parents, anchors),
            ancestor=linked(pairs, structure.above, anchors),
            child=linked(pairs, children, anchors),
        ).with_columns(
            score=pl.col("lexical")
            + _SAME_PARENT * pl.col("parent")
            + _SAME_ANCESTOR * pl.col("ancestor")
            + _SAME_CHILD * pl.col("child")
        )
    return pairs.with_columns(
        support=pl.when("parent")
        .then(pl.lit(", and their parents match"))
        .when("child")
        .then(pl.lit(", and classes below them match"))
        .when("ancestor")
        .then(pl.lit(", and classes above them match"))
    )


def _judge_properties(pairs: pl.DataFrame, structure: Structure, classes: pl.DataFrame) -> pl.DataFrame:
    """Ends that match count for a pair. Ends that do not even lie under matching classes count against it."""
    score = pl.col("lexical")
    for name, ends in (("domains", structure.domains), ("ranges", structure.ranges)):
        wider = ends.join(structure.above.filter(steps=1), left_on="other", right_on="element")
        wider = pl.concat([ends, wider.select("element", other="other_right")])
        stated = pl.all_horizontal(pl.col("left", "right").is_in(ends["element"].implode()))
        pairs = pairs.with_columns(linked(pairs, ends, classes).alias(name))
        apart = stated & ~pl.lit(linked(pairs, wider, classes))
        score += pl.when(name).then(_SAME_END).when(apart).then(_OTHER_END).otherwise(0)
    return pairs.with_columns(
        score=score,
        support=pl.when(pl.col("domains") & pl.col("ranges"))
        .then(pl.lit(", and their domains and ranges match"))
        .when("domains")
        .then(pl.lit(", and their domains match"))
        .when("ranges")
        .then(pl.lit(", and their ranges match")),
    )


def _proposals(pairs: pl.DataFrame) -> pl.DataFrame:
    odds = _SLOPE * (pl.col("score") - _EVEN)
    return proposals(
        pairs.with_columns(
            strength=pl.col("score").round(6),
            confidence=(1 / (1 + (-odds).exp())).round(3),
            basis=pl.when(pl.col("support").is_null()).then(pl.lit("names")).otherwise(pl.lit("structure")),
            reason=pl.concat_str("reason", "support", pl.lit("."), ignore_nulls=True),
        )
    )
