"""What an ontology says about how many values a property may have."""

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDFS, SUB_CLASS, TYPE

AT_MOST = (OWL + "maxCardinality", OWL + "cardinality")
AT_LEAST = (OWL + "minCardinality", OWL + "cardinality")


def declared_many(graph: Graph, uses: pl.DataFrame) -> dict[int, bool]:
    """For each fused attribute that an ontology speaks of: whether an entity may have several values.

    uses: `source`, `predicate`, `attribute`, `inverse`.
    """
    forward = _restricted(graph) | dict.fromkeys(_instances(graph, OWL + "FunctionalProperty"), False)
    backward = dict.fromkeys(_instances(graph, OWL + "InverseFunctionalProperty"), False)
    many: dict[int, bool] = {}
    for predicate, attribute, inverse in uses.select("predicate", "attribute", "inverse").iter_rows():
        declared = (backward if inverse else forward).get(predicate)
        if declared is not None:
            # Where ontologies disagree, keeping values is the lesser harm.
            many[attribute] = many.get(attribute, False) or declared
    return many


def _restricted(graph: Graph) -> dict[int, bool]:
    """A restriction binds one class. It settles a property only if all its subjects are of such classes."""
    restricted = _edges(graph, OWL + "onProperty").rename({"object": "property"})
    if restricted.is_empty():
        return {}

    def bounded(iris: tuple[str, ...], bound: pl.Expr) -> pl.DataFrame:
        limits = _edges(graph, *iris)
        numbers = graph.terms["text"].gather(limits["object"]).cast(pl.Int64, strict=False)
        return limits.with_columns(limit=numbers).filter(bound).join(restricted, on="subject")

    several = bounded((*AT_MOST, *AT_LEAST), pl.col("limit") > 1)["property"]
    single = bounded(AT_MOST, pl.col("limit") == 1).select("property", bound="subject")
    return dict.fromkeys(_always_bound(graph, single), False) | dict.fromkeys(several, True)


def _always_bound(graph: Graph, bound: pl.DataFrame) -> set[int]:
    """The properties whose every subject is of a class in `bound`, or of one below it."""
    below = _edges(graph, SUB_CLASS, OWL + "equivalentClass").rename({"object": "bound"})
    size = -1
    while size != (size := bound.height):
        bound = pl.concat([bound, bound.join(below, on="bound").select("property", bound="subject")]).unique()
    domains = _edges(graph, RDFS + "domain").select(property="subject", bound="object")
    members = _edges(graph, TYPE).join(bound, left_on="object", right_on="bound")
    unbound = (
        graph.statements.select("subject", property="predicate")
        .join(bound, on="property", how="semi")
        .join(members, on=["subject", "property"], how="anti")
    )
    by_domain = domains.join(bound, on=["property", "bound"])
    return (set(bound["property"]) - set(unbound["property"].unique())) | set(by_domain["property"])


def _instances(graph: Graph, class_: str) -> list[int]:
    term = graph.iri(class_)
    return [] if term is None else _edges(graph, TYPE).filter(pl.col("object") == term)["subject"].to_list()


def _edges(graph: Graph, *predicates: str) -> pl.DataFrame:
    terms = [term for term in map(graph.iri, predicates) if term is not None]
    return graph.statements.select("subject", "object").filter(graph.statements["predicate"].is_in(terms))
