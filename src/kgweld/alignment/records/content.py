"""What each record says about itself, in the three forms that evidence is drawn from."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from kgweld.alignment.records.tokens import Tokens, tokenise
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS, local_name
from kgweld.values import Values

# How many unnamed nodes may lie between a record and a literal that describes it.
HELPER_DEPTH = 2
# A relation leads to helper nodes when few of its objects are shared.
HELPER_SHARING = 1.5
# Paths multiply with each step, so only this many of each length are followed in one source.
MOST_PATHS = 500
# A record that holds more than one in this many of its source's is their list, not their owner.
LIST_SHARE = 5
OWN_IRI = -1
_LABEL = r"(?i)label$|^name$|title$"


@dataclass(frozen=True)
class Content:
    """A column is a property, or a path of properties through helper nodes; `names` has their names.

    texts: `record`, `column`, `text` (a row of `tokens`)
    facts: `record`, `column`, `key` (below `key_count`; equal for values that mean the same), `number`
    edges: `record`, `column`, `neighbour`
    parts: the records that only hold part of another's description
    owned: the blank nodes among them that hang from a record
    subjects: the records of which their source says something
    keys: the columns that hold records' own ids
    labels: the columns that hold records' own names
    direct: the columns that are no path
    """

    texts: pl.DataFrame
    facts: pl.DataFrame
    edges: pl.DataFrame
    names: list[str]
    parts: pl.Series
    owned: pl.Series
    subjects: pl.Series
    keys: list[int]
    labels: list[int]
    direct: list[int]
    key_count: int
    tokens: Tokens


def gather_content(graph: Graph, values: Values, hide: Collection[int]) -> Content:
    statements = _usable(graph, values, hide)
    edges = statements.drop_nulls("neighbour").filter(pl.col("record") != pl.col("neighbour"))
    edges = edges.select("record", "property", "neighbour").unique()
    cells = _cells(graph, values, statements.filter(pl.col("neighbour").is_null()))
    properties = pl.concat([cells["property"], edges["property"]]).unique().sort()
    name_of = dict(zip(properties, map(local_name, graph.terms["text"].gather(properties)), strict=True))
    labels = properties.filter(pl.Series(name_of.values(), dtype=pl.String).str.contains(_LABEL))
    named = cells.filter(pl.col("property").is_in(labels.implode()))["record"]
    cells = pl.concat([cells, _iri_names(graph, named)])
    name_of[OWN_IRI] = "id"

    steps = [f"step{depth}" for depth in range(HELPER_DEPTH)]
    helpers = _helper_edges(graph, edges, named)
    owned = _owned_blanks(graph, edges).unique()
    cells = _with_inherited(graph, cells, helpers, steps)
    edges = edges.with_columns(pl.lit(None, pl.Int32).alias(step) for step in steps)
    path = [*reversed(steps), "property"]
    columns = pl.concat([cells.select(path), edges.select(path)]).unique().sort(path)
    names = ["/".join(name_of[term] for term in row if term is not None) for row in columns.iter_rows()]
    columns = columns.with_columns(column=row_number())
    direct = columns.filter(pl.col(steps[0]).is_null())
    cells, edges = (frame.join(columns, on=path, nulls_equal=True) for frame in (cells, edges))

    strings = cells.select(pl.col("string").drop_nulls().unique().sort()).with_columns(text=row_number())
    keys = cells.select(pl.col("key").unique().sort()).with_columns(code=row_number())
    facts = cells.join(keys, on="key").group_by("record", "column", key="code").agg(pl.col("number").min())
    return Content(
        texts=cells.join(strings, on="string").select("record", "column", "text").unique(),
        facts=facts,
        edges=edges.select("record", "column", "neighbour"),
        names=names,
        key_count=len(keys),
        keys=columns.filter(pl.col("property").is_in([*graph.keys, OWN_IRI]))["column"].to_list(),
        labels=direct.filter(pl.col("property").is_in([*labels, OWN_IRI]))["column"].to_list(),
        direct=direct["column"].to_list(),
        parts=pl.concat([helpers["neighbour"], owned]).unique(),
        owned=owned,
        subjects=statements["record"].unique(),
        tokens=tokenise(strings["string"]),
    )


def _usable(graph: Graph, values: Values, hide: Collection[int]) -> pl.DataFrame:
    """Statements about records, less those that are no evidence."""
    links = [term for term in map(graph.iri, (SAME_AS, DIFFERENT_FROM)) if term is not None]
    counters = values.columns.filter(pl.col("kind") == "counter").select("source", "property")
    statements = (
        graph.statements.select("source", "subject", "object", property="predicate")
        .filter(~pl.col("property").is_in([*hide, *links]))
        .join(counters, on=["source", "property"], how="anti")
    )
    statements = graph.with_records(statements, "subject", "record").drop_nulls("record")
    return graph.with_records(statements, "object", "neighbour")


def _cells(graph: Graph, values: Values, statements: pl.DataFrame) -> pl.DataFrame:
    """`record`, `property`, `string`, `key`, `number` for literals, and for classes, which have no text."""
    on = ["source", "property", "object"]
    text = pl.lit(graph.terms["text"]).gather(pl.col("object"))
    number = pl.col("number")
    # The digits of a measurement are noise; its size is compared as a number.
    measured = number.is_not_null() & text.str.contains(r"^[-+]?\d*[.,]\d{3,}$")
    # A short number that serves as a key is evidence only once the other columns have vouched for it.
    key = pl.col("property").is_in(list(graph.keys))
    opaque = key & text.str.contains(r"^\d{1,8}$")
    literals = statements.join(values.cells.drop_nulls("key"), on=on).select(
        "record",
        "property",
        string=pl.when(opaque)
        .then(None)
        .when(measured)
        .then(number.round_sig_figs(4).cast(pl.String))
        .otherwise(text),
        key="key",
        number=pl.when(number.is_finite() & ~key).then(number),
    )
    classes = statements.filter(pl.lit(graph.terms["kind"]).gather(pl.col("object")) != Kind.LITERAL)
    return pl.concat([literals, classes.select("record", "property", key=text)], how="diagonal")


def _iri_names(graph: Graph, named: pl.Series) -> pl.DataFrame:
    """The end of an unlabelled record's IRI, where that reads as a name and not as a serial number."""
    end = pl.col("end")
    terms = graph.terms[graph.records["term"]].with_columns(term=graph.records["term"], record=row_number())
    # A row's id is in its key column, unless it came from a file of plain triples.
    keyed = graph.statements.filter(pl.col("predicate").is_in(list(graph.keys)))["subject"]
    bare = (pl.col("kind") == Kind.ROW) & ~pl.col("term").is_in(keyed.implode())
    ends = (
        terms.filter((pl.col("kind") == Kind.IRI) | bare, ~pl.col("record").is_in(named.implode()))
        .select("record", end=pl.col("text").str.extract(r"([^/#:]+)[/#]?$"))
        .with_columns(letters=end.str.replace_all(r"%[0-9A-F]{2}", "xx").str.replace_all(r"[\d\W_]", ""))
        .filter(pl.col("letters").str.contains("(?i)[^a-f]"), pl.col("letters").str.len_bytes() > 2)
        .filter(~end.str.contains(r"^m\.0|(?:\d[A-Za-z]+){2}\d") | end.str.contains("%"))
    )
    serial = (
        end.str.contains(r"\d") & (end.n_unique().over("letters") > 2) & ~end.str.contains("[_% ]..*[_% ]")
    )
    ends = ends.filter(~serial)
    strings = pl.Series([local_name(text).replace("_", " ") for text in ends["end"]], dtype=pl.String)
    return ends.select(
        "record",
        property=pl.lit(OWN_IRI, pl.Int32),
        string=strings,
        key=strings.str.to_lowercase(),
        number=pl.lit(None, pl.Float64),
    )


def _helper_edges(graph: Graph, edges: pl.DataFrame, named: pl.Series) -> pl.DataFrame:
    """Edges to nodes that only hold part of their subject's description: an address, an event, a value."""
    neighbour = pl.col("neighbour")
    kind = pl.lit(graph.terms["kind"].gather(graph.records["term"])).gather(neighbour)
    private = (pl.len() <= HELPER_SHARING * neighbour.n_unique()).over("property")
    return edges.filter((kind == Kind.BLANK) | (private & ~neighbour.is_in(named.implode()))).filter(
        pl.len().over("record", "property") <= 10
    )


def _owned_blanks(graph: Graph, edges: pl.DataFrame) -> pl.Series:
    """Blank nodes that hang from a record, unless that is the list which holds most of their source."""
    blank = graph.terms["kind"].gather(graph.records["term"]) == Kind.BLANK
    size = graph.records.select(pl.len().over("source")).to_series()
    owned = edges.filter(blank.gather(edges["neighbour"]))
    return owned.filter(pl.len().over("record", "property") * LIST_SHARE < size.gather(owned["record"]))[
        "neighbour"
    ]


def _with_inherited(
    graph: Graph, cells: pl.DataFrame, helpers: pl.DataFrame, steps: list[str]
) -> pl.DataFrame:
    layers, path = [cells], ["property"]
    layer = cells.drop_nulls("string").filter(pl.col("property") != OWN_IRI)
    for step in steps:
        inner, path = layer.rename({"record": "neighbour"}), [*path, step]
        layer = helpers.rename({"property": step}).join(inner, on="neighbour").drop("neighbour")
        layer = _most_varied(graph, layer, path)
        layers.append(layer)
    return pl.concat(layers, how="diagonal")


def _most_varied(graph: Graph, cells: pl.DataFrame, path: list[str]) -> pl.DataFrame:
    """The cells of each source's paths that have the most different values."""
    on, cells = ["source", *path], cells.with_columns(source=graph.records["source"].gather(cells["record"]))
    paths = cells.group_by(on).agg(pl.col("key").n_unique(), pl.len())
    paths = paths.sort("key", "len", *path, descending=True).group_by("source").head(MOST_PATHS)
    return cells.join(paths, on=on, how="semi").drop("source")
