"""OWL's axioms as they are spelled in RDF: lists, and the anonymous expressions built from them."""

from functools import cached_property

import polars as pl
from scipy import sparse

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SKOS, TYPE
from kgweld.schema.elements import term

_PAIR = pl.Schema({"source": pl.Int32, "subject": pl.Int32, "object": pl.Int32})


class Axioms:
    """The statements in the W3C's vocabularies. Each frame has `source`, `subject` and `object` (terms)."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        used = graph.statements["predicate"].unique()
        iris = dict(zip(used, graph.terms["text"].gather(used), strict=True))
        standard = [number for number, iri in iris.items() if iri.startswith((RDF, RDFS, OWL, SKOS))]
        stated = graph.statements.select("predicate", *_PAIR).filter(pl.col("predicate").is_in(standard))
        parts = stated.partition_by("predicate", as_dict=True, include_key=False)
        self._stated = {iris[number]: part for (number,), part in parts.items()}

    def stated(self, *predicates: str) -> pl.DataFrame:
        found = [self._stated[iri] for iri in predicates if iri in self._stated]
        return pl.concat(found) if found else pl.DataFrame(schema=_PAIR)

    def typed(self, iri: str) -> pl.DataFrame:
        return self.stated(TYPE).filter(term(self.graph, "object") == iri)

    def listed(self, *predicates: str) -> pl.DataFrame:
        """A row for each item of the lists that these predicates lead to."""
        heads = self.stated(*predicates)
        if heads.is_empty():
            return heads
        lists = heads.join(self._cells, left_on="object", right_on="cell")
        items = self.stated(RDF + "first").join(self._cells, left_on="subject", right_on="cell")
        return lists.drop("object").join(items["list", "object"], on="list").select(*_PAIR)

    @cached_property
    def _cells(self) -> pl.DataFrame:
        rest = self.stated(RDF + "rest").filter(term(self.graph, "object") != RDF + "nil")
        places = rest["subject"].to_numpy(), rest["object"].to_numpy()
        chained = sparse.coo_array((places[0] >= 0, places), shape=(len(self.graph.terms),) * 2)
        _, lists = sparse.csgraph.connected_components(chained, directed=False)
        cells = self.stated(RDF + "first")["subject"].unique()
        return pl.DataFrame({"cell": cells, "list": lists[cells.to_numpy()]})

    def opened(self, links: pl.DataFrame, *operators: str) -> pl.DataFrame:
        """The links, and links to what their anonymous objects are unions or intersections of."""
        inside = self.listed(*(OWL + operator for operator in operators))
        inside = inside.filter(term(self.graph, "subject", "kind") == Kind.BLANK)
        inside = inside.select("source", object="subject", inner="object")
        found = new = links
        while not new.is_empty() and not inside.is_empty():
            deeper = new.join(inside, on=["source", "object"]).with_columns(object="inner").drop("inner")
            new = deeper.unique().join(found, on=links.columns, how="anti")
            found = pl.concat([found, new])
        return found


def turned(links: pl.DataFrame, one: str = "subject", other: str = "object") -> pl.DataFrame:
    """Each link backwards."""
    return links.with_columns(pl.col(one).alias(other), pl.col(other).alias(one))
