"""The records of the sources that are graphs of named things, and what is said of them."""

from collections.abc import Collection
from functools import cached_property

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import local_name
from kgweld.values.text import text_key

LONGEST_NAME = 120
# Where more names than this repeat exactly, a name does not say which thing is meant.
MOST_NAMESAKES, MOST_OF_ONE_NAME = 0.05, 3
LEAST_LINKED = 0.3
# Longer values are prose, which no two passages share.
LONGEST_TRAIT = 40
KIND, RELATIONS, NEIGHBOURS, VALUES = "their kinds", "their relations", "their neighbours", "their values"
NUMBERS, _NUMBER = "their numbers and dates", r"^-?\d[\d.,/\-]*$"
# These are matched against the keys of properties' names, which have no case or punctuation.
_NAME = r"^(?:pref|entity|node|display|canonical)?(?:name|label|title)$"
_KIND = r"^(?:entity|node)?(?:type|category|class|kind)s?$|^labels$|^isan?$|^instanceof$"
# What an extractor notes of its own work differs between any two nodes.
_BOOKKEEPING = (
    r"ids?$|(?:confidence|score|weight|degree|frequency|count|rank|community|level|createdat|timestamp)$"
    r"|^[xy]$|source|file|chunk|description|context|evidence|summary"
)
_ALIAS = (
    r"(?:alias(?:es)?|synonyms?|abbreviation|acronym|(?:full|short|alt|alternative|other)names?)(?:of|for)?$"
    r"|^(?:is)?(?:(?:also)?(?:knownas|called)|aka|standsfor|shortfor|abbreviated(?:as|to)|sameas|altlabel)$"
)


class Things:
    """`names` has the `record`, `source` and `name` of each thing.

    Tables that only refer to one another are left out: a customer is not known by name. So is RDF beside
    other sources, whose IRIs differ on purpose.
    """

    def __init__(self, graph: Graph, hide: Collection[int] = ()) -> None:
        self._graph = graph
        statements = graph.statements.filter(pl.col("source").is_in(_graphs(graph)))
        statements = statements.filter(~pl.col("predicate").is_in(list(hide)))
        said = graph.with_records(statements, "subject", "record").drop_nulls("record")
        predicates = said["predicate"].unique()
        spelled = pl.Series(map(local_name, graph.terms["text"].gather(predicates)), dtype=pl.String)
        properties = pl.DataFrame({"predicate": predicates, "property": text_key(spelled)})
        said = graph.with_records(said, "object", "neighbour").join(properties, on="predicate")
        self._said = said.select("record", "property", "object", "neighbour")
        self.names = self._identifying(self._names(said["source"].unique()))

    def keep(self, sources: list[int]) -> None:
        self.names = self.names.filter(pl.col("source").is_in(sources))

    @cached_property
    def links(self) -> pl.DataFrame:
        """`record`, `neighbour`, `property`, and whether the link `is_alias`."""
        links = self._said.drop_nulls("neighbour").filter(pl.col("record") != pl.col("neighbour"))
        return links.select(
            "record", "neighbour", "property", is_alias=pl.col("property").str.contains(_ALIAS)
        )

    @cached_property
    def aliases(self) -> pl.DataFrame:
        """`record`, and another `name` that the source states for it."""
        linked = self.links.filter("is_alias").join(self.names, left_on="neighbour", right_on="record")
        return pl.concat([self._values(_ALIAS).rename({"value": "name"}), linked["record", "name"]])

    @cached_property
    def kinds(self) -> pl.DataFrame:
        """`record` and the `value` of each of its types, as a key."""
        typing = self._said.filter(pl.col("property").str.contains(_KIND))
        ends = self._graph.terms["text"].gather(typing["object"]).str.extract(r"([^/#]*)$")
        return typing.select("record", value=text_key(ends))

    @cached_property
    def traits(self) -> pl.DataFrame:
        """`record`, `topic`, `trait` and `value`: all that two things can agree in, but for neighbours."""
        property_, links = pl.col("property"), self.links.filter(~pl.col("is_alias"))
        values = self._said.filter(
            pl.col("neighbour").is_null(),
            ~property_.str.contains(f"{_NAME}|{_KIND}|{_ALIAS}|{_BOOKKEEPING}"),
        ).select("record", trait="property", value=self._text)
        is_short = (pl.col("value").str.len_chars().median() <= LONGEST_TRAIT).over("trait")
        roles = [
            links.select("record", value=property_),
            links.select(record="neighbour", value="^" + property_),
        ]
        is_number = pl.col("value").str.contains(_NUMBER)
        parts = {KIND: self.kinds, RELATIONS: pl.concat(roles)}
        parts |= {VALUES: values.filter(is_short, ~is_number), NUMBERS: values.filter(is_number)}
        each = (part.with_columns(topic=pl.lit(topic)) for topic, part in parts.items())
        return pl.concat(each, how="diagonal").with_columns(pl.col("trait").fill_null(pl.col("topic")))

    @property
    def _text(self) -> pl.Expr:
        return pl.lit(self._graph.terms["text"]).gather(pl.col("object"))

    def _values(self, pattern: str) -> pl.DataFrame:
        said = self._said.filter(pl.col("neighbour").is_null(), pl.col("property").str.contains(pattern))
        return said.select("record", value=self._text)

    def _names(self, sources: pl.Series) -> pl.DataFrame:
        """A thing goes by its label, else by its id."""
        labels = self._values(_NAME).group_by("record").agg(label=pl.col("value").min())
        records = self._graph.records.with_columns(
            record=row_number(), kind=self._graph.terms["kind"].gather(self._graph.records["term"])
        )
        records = records.filter(pl.col("source").is_in(sources.implode()), pl.col("kind") != Kind.BLANK)
        iris = (records["kind"] == Kind.IRI).arg_true()
        ends = pl.Series(map(local_name, records["id"].gather(iris)), dtype=pl.String)
        records = records.with_columns(id=records["id"].scatter(iris, ends))
        records = records.join(labels, on="record", how="left", maintain_order="left")
        # Some tools put a node's type under `label`, and its name under `id`.
        label = pl.col("label")
        is_name = (2 * label.n_unique() > label.count()).over("source")
        name = pl.coalesce(pl.when(is_name).then(label), "id").str.replace_all(r"[\s_]+", " ")
        names = records.select("record", "source", name=name.str.strip_chars(' "'))
        return names.filter(
            pl.col("name").str.contains(r"\pL"), pl.col("name").str.len_chars() <= LONGEST_NAME
        )

    def _identifying(self, names: pl.DataFrame) -> pl.DataFrame:
        ends = pl.concat([self.links["record"], self.links["neighbour"]])
        names = names.filter(
            (pl.col("name").n_unique() >= (1 - MOST_NAMESAKES) * pl.len()).over("source"),
            (pl.col("record").is_in(ends.implode()).mean() >= LEAST_LINKED).over("source"),
        )
        return names.filter(pl.len().over("source", "name") <= MOST_OF_ONE_NAME)


def _graphs(graph: Graph) -> list[int]:
    """The sources that are triples or nodes and edges in tables, and RDF that is given alone."""
    is_rdf = len(graph.sources) == 1 and Kind.IRI in graph.terms["kind"].gather(graph.records["term"])
    return [0] if is_rdf else graph.edge_lists
