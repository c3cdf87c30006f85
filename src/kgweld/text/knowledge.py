"""A graph as the reader of a text needs it: things with names, relations with words, and facts."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.records import METACLASSES, W3C
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SAME_AS, SKOS, TYPE, XSD
from kgweld.sparse.keys import Index, paired
from kgweld.text.naming import LONGEST_NAME, find_names, in_words
from kgweld.values import ValueKind, type_values
from kgweld.values.text import text_key


class Sort(IntEnum):
    """What stands at the end of a fact. In a text, a YEAR could be a date or a number."""

    THING = 0
    STRING = 1
    DATE = 2
    NUMBER = 3
    YEAR = 4


FACTS = pl.Schema(
    {
        **dict.fromkeys(("subject", "relation", "object", "sort"), pl.Int32),
        **dict.fromkeys(("text", "key"), pl.String),
        "number": pl.Float64,
        "curated": pl.Boolean,
    }
)
_EXAMPLES = pl.Schema({"text": pl.String, "node": pl.Int32})
ISO_DATE = r"^\d{4}-\d\d(?:-\d\d)?"
_PROPERTIES = [iri for iri in METACLASSES if iri.endswith("Property") and "Annotation" not in iri]
_UNREAD = [ValueKind.URL, ValueKind.COUNTER, ValueKind.BOOLEAN, ValueKind.POINT]
_WORDY = [ValueKind.NAME, ValueKind.PEOPLE, ValueKind.TEXT, ValueKind.CODE]
_NUMERIC = [ValueKind.NUMBER, ValueKind.DURATION, ValueKind.LATITUDE, ValueKind.LONGITUDE]
_MOST_VALUE_WORDS = 8
_RANGES = {
    **dict.fromkeys((XSD + name for name in ("date", "dateTime", "gYear", "gYearMonth")), Sort.DATE),
    **dict.fromkeys((XSD + "string", RDF + "langString"), Sort.STRING),
}


@dataclass(frozen=True)
class Knowledge:
    """Nodes and relations are numbered by their rows. What is not `curated` came from examples.

    nodes: `term` (an IRI, or the text of a string), `sort`, `name`, `curated`.
    names: `node`, `name`, `alias`.
    relations: `iri`, `name`, all its `words`, and whether it is declared `functional`.
    takes: `relation`, and a `sort` declared for its objects.
    facts: `subject`, `relation`, `sort`; `object` for a thing or a string; a value's `text`, `key`, `number`.
    classes: `node`, `class` (an IRI). ends: `relation`, `end` (0 for the domain, 1 for the range), `class`.
    hints: `node`, a `text` whose words tend to stand near its name, and whether that `is_type`.
    examples: the `text` of each example, with each `node` that it is about.
    """

    graph: Graph
    nodes: pl.DataFrame
    names: pl.DataFrame
    relations: pl.DataFrame
    takes: pl.DataFrame
    facts: pl.DataFrame
    classes: pl.DataFrame
    ends: pl.DataFrame
    hints: pl.DataFrame
    examples: pl.DataFrame = field(default_factory=_EXAMPLES.to_frame)

    @cached_property
    def links(self) -> pl.DataFrame:
        """`node` and `other`, for each fact between two nodes, both ways round."""
        joined = self.facts.drop_nulls("object").filter(pl.col("subject") != pl.col("object"))
        ways = (("subject", "object"), ("object", "subject"))
        return pl.concat(joined.select(node=one, other=other) for one, other in ways).unique().sort(pl.all())

    @cached_property
    def neighbours(self) -> Index:
        """Has `paired(node, other)` for each link."""
        return Index(paired(self.links["node"].to_numpy(), self.links["other"].to_numpy()))

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.links["node"].to_numpy(), minlength=self.nodes.height)


def knowledge_of(graph: Graph) -> Knowledge:
    text, kinds = graph.terms["text"], graph.terms["kind"]
    is_literal = (kinds == Kind.LITERAL).gather(graph.statements["object"])
    links, literals = graph.statements.filter(~is_literal), _literals(graph)
    names = find_names(graph, literals.filter(pl.col("wordy")))
    things = _things(graph, links)
    node = things.select(subject="number", node=row_number())

    def own(statements: pl.DataFrame) -> pl.DataFrame:
        """Those about things, whose `subject` is then a node."""
        return statements.join(node, on="subject").with_columns(subject="node").drop("node")

    def said(*iris: str) -> pl.DataFrame:
        return links.filter(text.gather(links["predicate"]).is_in(iris))

    called = names.join(node, left_on="term", right_on="subject", maintain_order="left")
    values = own(literals).join(
        called.select("predicate", subject="node"), on=["subject", "predicate"], how="anti"
    )
    is_long = (pl.col("sort") == Sort.STRING) & (pl.col("text").str.count_matches(" ") >= _MOST_VALUE_WORDS)
    is_long |= pl.col("text").str.len_chars() > LONGEST_NAME
    between = own(links).join(node.rename({"subject": "object"}), on="object")
    facts = pl.concat(
        [between.select("subject", "predicate", object="node", sort=Sort.THING), values.filter(~is_long)],
        how="diagonal_relaxed",
    )
    labels = names.filter(~pl.col("alias")).select("term", "name")
    declared = pl.concat([_typed(graph, said(TYPE), _PROPERTIES), said(RDFS + "domain", RDFS + "range")])
    relations = _relations(graph, pl.concat([facts["predicate"], declared["subject"]]), labels)
    functional = _typed(graph, said(TYPE), [OWL + "FunctionalProperty"])["subject"]
    relations = relations.with_columns(functional=pl.col("number").is_in(functional.implode()))
    relation = relations.select(predicate="number", relation=row_number())
    facts = facts.join(relation, on="predicate").with_columns(curated=True)
    first_names = called.unique("node", keep="first").select("node", "name")
    nodes = things.with_columns(node=row_number()).join(
        first_names, on="node", how="left", maintain_order="left"
    )
    nodes = nodes.select(
        "term", sort=pl.lit(Sort.THING, pl.Int32), name=pl.coalesce("name", "term"), curated=True
    )
    nodes, names_of_nodes, facts = with_strings(nodes, called.select("node", "name", "alias"), facts)
    classes = own(said(TYPE)).select(node="subject", term="object").unique().sort(pl.all())
    schema = declared.join(relation, left_on="subject", right_on="predicate")
    schema = schema.select(
        "relation", said=text.gather(schema["predicate"]), of=text.gather(schema["object"])
    )
    hints = [
        classes.select("node", text=_called(graph, classes["term"], labels), is_type=True),
        values.filter(pl.col("sort") == Sort.STRING).select(node="subject", text="text", is_type=False),
    ]
    return Knowledge(
        graph,
        nodes,
        names_of_nodes,
        relations.drop("number"),
        _takes(schema),
        facts,
        classes.select("node", text.gather(classes["term"]).alias("class")),
        _ends(schema),
        pl.concat(hints),
    )


def with_strings(
    nodes: pl.DataFrame, names: pl.DataFrame, facts: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Make a node of each string that facts have as their value, so that it can be found as a name is."""
    unplaced = (pl.col("sort") == Sort.STRING) & pl.col("object").is_null()
    strings = facts.filter(unplaced).group_by("key").agg(name=pl.min("text")).sort("key")
    strings = strings.with_columns(node=row_number() + nodes.height)
    number = pl.col("key").replace_strict(
        strings["key"], strings["node"], default=None, return_dtype=pl.Int32
    )
    facts = facts.with_columns(object=pl.when(unplaced).then(number).otherwise("object"))
    new = strings.select(term="name", sort=pl.lit(Sort.STRING, pl.Int32), name="name", curated=True)
    return (
        pl.concat([nodes, new]),
        pl.concat([names, strings.select("node", "name", alias=False)]),
        facts.select(FACTS.names()).cast(FACTS).unique().sort(pl.all()),
    )


def _literals(graph: Graph) -> pl.DataFrame:
    """Each literal, or each item of a list, with its `sort`, and whether it is `wordy` as a name is."""
    values = type_values(graph)
    cells = values.cells.join(values.columns.select("source", "property", "kind"), on=["source", "property"])
    cells = cells.filter(pl.col("key").is_not_null(), ~pl.col("kind").is_in(_UNREAD))
    kind, terms = pl.col("kind"), graph.terms[cells["object"]]
    is_date = (kind == ValueKind.DATE) | pl.col("key").str.contains(ISO_DATE) & pl.col("number").is_not_null()
    sort = pl.when(pl.col("number").is_null()).then(Sort.STRING).when(is_date).then(Sort.DATE)
    sort = sort.when(kind.is_in(_NUMERIC) | terms["datatype"].is_not_null()).then(Sort.NUMBER)
    cells = cells.with_columns(
        sort=sort.otherwise(Sort.STRING),
        foreign=~terms["language"].cast(pl.String).str.starts_with("en").fill_null(True),
        whole=terms["text"],
    )
    header = in_words(graph.terms["text"].gather(cells["property"]))
    # "Auburn, Alabama" is one name, even where other labels look like lists.
    is_label = header.str.contains(r"(?i)^(?:pref )?(?:label|name|title)$")
    cells = cells.with_columns(text=pl.when(is_label).then("whole").otherwise("item")).select(
        "source", "object", "sort", "text", "number", "foreign", predicate="property",
        key=pl.when(pl.col("sort") == Sort.STRING).then(text_key(cells["item"])).otherwise("key"),
        wordy=(is_label | kind.is_in(_WORDY)) & pl.col("text").str.contains(r"\p{L}"),
    )  # fmt: skip
    statements = graph.statements.select("source", "subject", "predicate", "object")
    return statements.join(cells, on=["source", "predicate", "object"]).drop("object")


def _things(graph: Graph, links: pl.DataFrame) -> pl.DataFrame:
    """The `number` and `term` of the records, less those that only stand beside a thing as its other IRI."""
    is_same = pl.col("predicate").eq_missing(graph.iri(SAME_AS))
    is_header = pl.col("object").eq_missing(graph.iri(OWL + "Ontology"))
    used = pl.concat([graph.statements["subject"], links.filter(~is_same)["object"]])
    numbers = graph.records["term"].unique().sort()
    numbers = numbers.filter(
        numbers.is_in(used.implode()) & ~numbers.is_in(links.filter(is_header)["subject"].implode())
    )
    things = graph.terms[numbers].with_columns(number=numbers).filter(pl.col("kind") != Kind.BLANK)
    return things.select("number", term="text")


def _typed(graph: Graph, types: pl.DataFrame, classes: list[str]) -> pl.DataFrame:
    return types.filter(graph.terms["text"].gather(types["object"]).is_in(classes))


def _relations(graph: Graph, predicates: pl.Series, labels: pl.DataFrame) -> pl.DataFrame:
    numbers = predicates.unique().sort()
    iris = graph.terms["text"].gather(numbers)
    every = labels.group_by("term").agg(pl.col("name").unique().sort().str.join(" "))
    relations = pl.DataFrame({"number": numbers, "iri": iris, "name": _called(graph, numbers, labels)})
    relations = relations.with_columns(words=pl.col("number").replace_strict(*every, default=pl.col("name")))
    is_standard = pl.any_horizontal(pl.col("iri").str.starts_with(space) for space in (RDF, RDFS, OWL))
    is_standard |= pl.col("iri").str.starts_with(SKOS) & ~pl.col("iri").str.contains(
        "broader|narrower|related$"
    )
    return relations.filter(~is_standard)


def _called(graph: Graph, terms: pl.Series, labels: pl.DataFrame) -> pl.Series:
    """The label of each class or property, else the words of its IRI."""
    distinct = (
        terms.unique().to_frame("term").join(labels.unique("term", keep="first"), on="term", how="left")
    )
    words = in_words(graph.terms["text"].gather(distinct["term"])).str.to_lowercase()
    named = distinct.with_columns(pl.col("name").fill_null(words))
    return terms.to_frame("term").join(named, on="term", maintain_order="left")["name"]


def _takes(schema: pl.DataFrame) -> pl.DataFrame:
    of = pl.col("of")
    sort = pl.when(of == OWL + "ObjectProperty").then(Sort.THING).when(pl.col("said") == RDFS + "range")
    other = pl.when(of.str.starts_with(XSD)).then(Sort.NUMBER).when(~of.str.starts_with(W3C)).then(Sort.THING)
    sorts = schema.select("relation", sort=sort.then(of.replace_strict(_RANGES, default=other)))
    return sorts.drop_nulls().cast(pl.Int32).unique()


def _ends(schema: pl.DataFrame) -> pl.DataFrame:
    ends = schema.filter(pl.col("said") != TYPE, ~pl.col("of").str.starts_with(W3C))
    return ends.select(
        "relation", pl.col("of").alias("class"), end=(pl.col("said") == RDFS + "range").cast(pl.Int32)
    ).unique()
