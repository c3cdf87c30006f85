"""What the sources say about their classes and properties, as frames. Each is read when first asked for."""

from functools import cached_property

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, RDFS, SKOS, SUB_CLASS, SUB_PROPERTY, TYPE
from kgweld.schema.elements import CLASS, PROPERTY, term
from kgweld.schema.ontology.axioms import Axioms, turned
from kgweld.schema.ontology.lexicon import read_definitions, read_names

_LEAST = ("minCardinality", "minQualifiedCardinality", "cardinality", "qualifiedCardinality")
_MOST = ("maxCardinality", "cardinality")
_LONGEST_DISJOINT_LIST = 2000
LINK = ["element", "other"]


class Ontologies:
    """The terms of all sources. `element` and `other` are numbers of elements, and links stay in a source.

    `terms` are rows of `list_elements`: `element`, `source`, `kind`, `family`, `iri`, `label` and so on.
    """

    def __init__(self, graph: Graph, terms: pl.DataFrame) -> None:
        self.graph, self.terms = graph, terms

    @cached_property
    def axioms(self) -> Axioms:
        return Axioms(self.graph)

    @cached_property
    def names(self) -> pl.DataFrame:
        """`element`, `source`, `kind`, `text`, `language`, `origin`, `weight`, `words` (a list), `bag`."""
        return read_names(self.graph, self.terms)

    @cached_property
    def definitions(self) -> pl.DataFrame:
        """`element`, `text`, `language` of each definition or comment."""
        return read_definitions(self.graph, self.terms)

    @cached_property
    def parents(self) -> pl.DataFrame:
        """`element` is a kind of `other`, in one step. Equivalent terms are each other's parents."""
        axioms = self.axioms
        same = axioms.stated(OWL + "equivalentClass")
        unions = pl.concat([same, turned(same)]).filter(term(self.graph, "object", "kind") == Kind.BLANK)
        covered = pl.concat(
            [axioms.opened(unions, "unionOf"), axioms.listed(OWL + "unionOf", OWL + "disjointUnionOf")]
        )
        narrower = pl.concat([covered, axioms.stated(SKOS + "narrower", SKOS + "narrowerTransitive")])
        same = axioms.stated(OWL + "equivalentProperty")
        properties = pl.concat([axioms.stated(SUB_PROPERTY), same, turned(same)])
        classes = self._links(pl.concat([self._supers, turned(narrower)]), CLASS, CLASS)
        found = pl.concat([classes, self._links(properties, PROPERTY, PROPERTY)])
        return found.filter(pl.col("element") != pl.col("other"))

    @cached_property
    def disjoint(self) -> pl.DataFrame:
        """`element` and `other` are stated to share nothing. Each pair is there in both orders."""
        axioms = self.axioms
        groups = axioms.listed(OWL + "members", OWL + "disjointUnionOf")
        groups = groups.join(axioms.typed(OWL + "AllDifferent"), on=["source", "subject"], how="anti")
        groups = groups.filter(pl.len().over("source", "subject") <= _LONGEST_DISJOINT_LIST)
        grouped = groups.join(groups, on=["source", "subject"]).select(
            "source", subject="object", object="object_right"
        )
        stated = axioms.stated(OWL + "disjointWith", OWL + "complementOf", OWL + "propertyDisjointWith")
        negated = self._supers.join(
            axioms.stated(OWL + "complementOf"), left_on=["source", "object"], right_on=["source", "subject"]
        ).select("source", "subject", object="object_right")
        links = axioms.opened(pl.concat([grouped, stated, negated]), "unionOf")
        links = pl.concat([links, turned(links)]).filter(pl.col("subject") != pl.col("object"))
        return pl.concat(self._links(links, kind, kind) for kind in (CLASS, PROPERTY))

    @cached_property
    def domains(self) -> pl.DataFrame:
        """The property `element` is declared for the class `other`; `certain` unless that is in a union."""
        return self._ends("domain")

    @cached_property
    def ranges(self) -> pl.DataFrame:
        """As `domains`, for the classes that a property leads to."""
        return self._ends("range")

    @cached_property
    def datatypes(self) -> pl.DataFrame:
        """`element`, and the IRI of the `datatype` that is its range."""
        ranges = self._of(self.axioms.stated(RDFS + "range"), PROPERTY)
        found = ranges.select("element", datatype=term(self.graph, "object"))
        standard = r"^http://www\.w3\.org/(2001/XMLSchema#|.*#(Literal|langString|PlainLiteral)$)"
        return found.filter(pl.col("datatype").str.contains(standard)).unique().sort(pl.all())

    @cached_property
    def inverses(self) -> pl.DataFrame:
        """The property `element` is `other` read backwards. Each pair is there in both orders."""
        stated = self.axioms.stated(OWL + "inverseOf")
        return self._links(pl.concat([stated, turned(stated)]), PROPERTY, PROPERTY)

    @cached_property
    def restrictions(self) -> pl.DataFrame:
        """The class `element` has from `least` to `most` (or null) values of `property`.

        They are of the class `other`, if that is named; with `only`, all of its values are.
        """
        axioms, key = self.axioms, ["source", "subject"]
        count = term(self.graph, "object").str.strip_chars().cast(pl.Int32, strict=False)

        def stated(*names: str) -> pl.DataFrame:
            return axioms.stated(*(OWL + name for name in names))

        least = pl.concat(
            [
                stated(*_LEAST).select(*key, least=count),
                stated("someValuesFrom", "hasValue").select(*key, least=pl.lit(1, pl.Int32)),
            ]
        )
        fillers = self._of(stated("someValuesFrom", "allValuesFrom", "onClass"), CLASS, "object", "other")
        nodes = (
            self._of(stated("onProperty"), PROPERTY, "object", "property")
            .join(least, on=key, how="left")
            .join(stated(*_MOST).select(*key, most=count), on=key, how="left")
            .join(fillers.drop("object"), on=key, how="left")
            .join(stated("allValuesFrom").select(*key, only=True), on=key, how="left")
            .drop("object")
        )
        return (
            self._of(self._supers, CLASS)
            .join(nodes, left_on=["source", "object"], right_on=key)
            .select(
                "element", "property", "other", pl.col("least").fill_null(0), "most",
                pl.col("only").fill_null(False),
            )
            .unique()
            .sort(pl.all())
        )  # fmt: skip

    @cached_property
    def functional(self) -> pl.Series:
        """The properties that have one value at most."""
        return self._of(self.axioms.typed(OWL + "FunctionalProperty"), PROPERTY)["element"].unique().sort()

    @cached_property
    def instances(self) -> pl.DataFrame:
        """The class `element` is the stated type of the graph's `term`."""
        typed = self._of(self.axioms.stated(TYPE), CLASS, "object")
        return typed.select("element", term="subject").unique().sort(pl.all())

    @cached_property
    def _supers(self) -> pl.DataFrame:
        """Each class with all that it is stated to be, named or not."""
        axioms = self.axioms
        same = axioms.stated(OWL + "equivalentClass")
        stated = axioms.stated(SUB_CLASS, SKOS + "broader", SKOS + "broaderTransitive")
        links = pl.concat([stated, same, turned(same), axioms.listed(OWL + "intersectionOf")])
        return axioms.opened(links, "intersectionOf")

    def _ends(self, end: str) -> pl.DataFrame:
        certain = self.axioms.opened(self.axioms.stated(RDFS + end), "intersectionOf")
        possible = self._links(self.axioms.opened(certain, "unionOf"), PROPERTY, CLASS)
        marked = self._links(certain, PROPERTY, CLASS).with_columns(certain=True)
        return possible.join(marked, on=LINK, how="left", maintain_order="left").fill_null(False)

    def _of(
        self, links: pl.DataFrame, kind: str, place: str = "subject", name: str = "element"
    ) -> pl.DataFrame:
        """The links that have a term of this kind in that place, with its element."""
        terms = self.terms.select("source", pl.col("term").alias(place), pl.col("element").alias(name))
        return links.join(terms.filter(self.terms["kind"] == kind), on=["source", place])

    def _links(self, links: pl.DataFrame, kind: str, other_kind: str) -> pl.DataFrame:
        return self._of(self._of(links, kind), other_kind, "object", "other")[LINK].unique().sort(LINK)


def ancestors(parents: pl.DataFrame, levels: int | None = None, of: pl.Series | None = None) -> pl.DataFrame:
    """`element`, `other` and the fewest `steps` up to it, within so many levels. Cycles are harmless."""
    first = parents if of is None else parents.filter(pl.col("element").is_in(of.implode()))
    found = new = first[LINK].unique().with_columns(steps=1)
    steps = 1
    while not new.is_empty() and steps != levels:
        steps += 1
        further = new.join(parents[LINK], left_on="other", right_on="element")
        new = further.select("element", other="other_right").unique().join(found, on=LINK, how="anti")
        new = new.with_columns(steps=steps)
        found = pl.concat([found, new])
    return found.filter(pl.col("element") != pl.col("other"))
