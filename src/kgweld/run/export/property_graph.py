"""The asserted facts as a property graph: entities with attributes, and the links between them."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from kgweld.graph.model import CLASS, LINK, row_number
from kgweld.graph.vocabulary import local_name
from kgweld.run.export.elements import DOUBLE, STRING, Column, Elements
from kgweld.run.export.facts import SAYING, with_lines
from kgweld.run.export.finished import Finished

NODE = (
    Column("entity", STRING),
    Column("known_as", STRING),
    Column("records", STRING, many=True),
    Column("classes", STRING, many=True),
)
EDGE = (
    Column("subject", STRING),
    Column("object", STRING),
    Column("property", STRING),
    Column("probability", DOUBLE),
    Column("sources", STRING, many=True),
)
BATCH_ENTITIES = 50_000

_KIND, _NAME, _LANGUAGE = pl.col("kind"), pl.col("property_name"), pl.col("language")
_WRITTEN = pl.col("graph_line").is_not_null()
_VALUES = ("entity", "property_name", "language", "value", "value_datatype", "kind")


class PropertyGraph:
    """Both `nodes` and `edges` are read from the facts anew, a range of entities at a time."""

    def __init__(self, run: Finished) -> None:
        self._run, self._facts = run, run["facts"]
        self.nodes, self.edges = Elements(NODE, self._nodes), Elements(EDGE, self._edges)

    def _ranges(self) -> Iterator[tuple[pl.DataFrame, pl.Expr]]:
        """One or more ranges: the entities with their `row`, and a test that lets a reader skip others."""
        names = self._run.names
        for start in range(0, max(names.height, 1), BATCH_ENTITIES):
            own = names.slice(start, BATCH_ENTITIES).with_columns(row=row_number())
            first, last = (pl.lit(end, pl.String) for end in (own["entity"].first(), own["entity"].last()))
            yield own, pl.col("entity").is_between(first, last)

    def _nodes(self) -> Iterator[pl.DataFrame]:
        for own, within in self._ranges():
            rows = own.select("entity", "row")
            records = self._run.clusters.filter(within).join(rows, on="entity", maintain_order="left")
            facts = self._facts.filter(within, _WRITTEN, _KIND != LINK).select(_VALUES).collect()
            facts = facts.join(rows, on="entity", maintain_order="left")
            classes = facts.filter(_KIND == CLASS)
            names = {iri: local_name(iri) or iri for iri in classes["value"].unique()}
            classes = classes.select("row", classes=pl.col("value").replace(names)).unique(
                maintain_order=True
            )
            yield pl.concat(
                [
                    *_fixed(own, "entity", "known_as"),
                    *_fixed(records.with_columns(records=pl.col("source") + ":" + pl.col("id")), "records"),
                    *_fixed(classes, "classes"),
                    self._attributes(facts.filter(_KIND != CLASS), NODE),
                ]
            )

    def _edges(self) -> Iterator[pl.DataFrame]:
        columns = *SAYING, "property_name", "probability", "source", "graph", "graph_line", "status"
        for own, within in self._ranges():
            links = with_lines(self._facts.filter(within, _KIND == LINK).select(columns).collect())
            links = links.filter(_WRITTEN).join(own, on="entity", how="semi", maintain_order="left")
            edges = _edges_of(links, self._on_edges["entity"])
            sources = links.select("graph_line", sources="source").unique().sort("sources")
            sources = sources.join(edges["graph_line", "row"], on="graph_line", maintain_order="left")
            described = edges.select("row", entity="edge").drop_nulls()
            attributes = self._on_edges.join(described, on="entity", maintain_order="left")
            yield pl.concat(
                [
                    *_fixed(edges, "subject", "object", "property", "probability"),
                    *_fixed(sources, "sources"),
                    self._attributes(attributes, EDGE),
                ]
            )

    @cached_property
    def _on_edges(self) -> pl.DataFrame:
        """The facts about edges. An edge is the graph that its own statement is in."""
        edges = self._facts.filter(_KIND == LINK).select(entity="graph").drop_nulls().unique().collect()
        facts = self._facts.filter(_WRITTEN, pl.col("entity").is_in(edges["entity"].implode())).select(
            _VALUES
        )
        return (facts if edges.height else facts.clear()).collect()

    @cached_property
    def _main_languages(self) -> pl.DataFrame:
        """The `main` language of each property: the commonest, and English among equals."""
        used = self._facts.filter(_WRITTEN, _LANGUAGE.is_not_null()).group_by(_NAME, _LANGUAGE).len()
        ranked = used.sort("len", _LANGUAGE == "en", _LANGUAGE, descending=[True, True, False])
        return ranked.unique("property_name", keep="first").select(_NAME, main=_LANGUAGE).collect()

    def _attributes(self, facts: pl.DataFrame, fixed: tuple[Column, ...]) -> pl.DataFrame:
        """Values in another language than the main one go under a name of their own, as in `label@fr`."""
        is_taken = _NAME.is_in([column.name for column in fixed])
        name = pl.when(is_taken).then(_NAME + " (property)").otherwise(_NAME)
        values = facts.join(
            self._main_languages, on="property_name", how="left", maintain_order="left"
        ).select(
            "row",
            name=pl.when(pl.col("main") != _LANGUAGE).then(name + "@" + _LANGUAGE).otherwise(name),
            value="value",
            datatype="value_datatype",
        )
        # One text may have come both with and without its language.
        return (
            values.unique(["row", "name", "value"], keep="first", maintain_order=True)
            if facts["language"].count()
            else values
        )


def _fixed(elements: pl.DataFrame, *names: str) -> Iterator[pl.DataFrame]:
    for name in names:
        yield elements.drop_nulls(name).select(
            "row", name=pl.lit(name), value=pl.col(name).cast(pl.String), datatype=pl.lit(None, pl.String)
        )


def _edges_of(links: pl.DataFrame, described: pl.Series) -> pl.DataFrame:
    """An edge for each link of the fused graph, or one for each of its statements that has attributes."""
    graph, line, edge = pl.col("graph"), pl.col("graph_line"), pl.col("edge")
    links = links.with_columns(edge=pl.when(graph.is_in(described.implode())).then(graph))
    links = links.filter(edge.is_not_null() | ~line.is_in(line.filter(edge.is_not_null()).implode()))
    edges = links.unique(["graph_line", "edge"], keep="first", maintain_order=True)
    return edges.select(
        line, edge, "probability", subject="entity", object="value", property=_NAME, row=row_number()
    )
