"""How each column is read: decided once, from a sample of the whole, so that every part reads it alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.engines.held import RECORDS, STATEMENTS, TERMS, HeldGraph, Piece, piece_of
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import local_name
from kgweld.run.config.settings import Settings
from kgweld.run.config.vocabulary import Term, Vocabulary
from kgweld.run.stages.linking import read_values
from kgweld.values import ValueKind, ValueOptions, Values, type_values
from kgweld.values.graph_values import pinned
from kgweld.values.inference import find_counters

# The statements that are sampled: in all, unless the columns are very many, and for one column.
SAMPLE, LEAST_OF_COLUMN, MOST_OF_COLUMN = 100_000, 20, 2000
COMPANY = 100
_PRIME, _MULTIPLIER = 2_147_483_647, 48_271


@dataclass(frozen=True)
class Columns:
    """`table` is `Values.columns` for the whole graph. `terms` has the rows of all its properties.

    A few things are read off a value's neighbours in its column, such as that NA is a code. So each piece is
    typed with some `company`: `source`, `predicate` and the term of a literal.
    """

    table: pl.DataFrame
    terms: pl.DataFrame
    options: Mapping[Term, ValueOptions]
    company: pl.DataFrame

    def typed(self, piece: Piece) -> Values:
        """The values of a piece. It has the columns of all the properties that are among its terms."""
        graph, own = piece.graph, piece.own_terms(self.table["property"])
        columns = self.table.select("source", "property", own=own).drop_nulls()
        options = {(source, own): self.options[source, term] for source, term, own in columns.iter_rows()}
        company = self.company.with_columns(piece.own_terms(self.company["predicate"]))
        company = company.join(
            graph.statements, on=["source", "predicate"], how="semi", maintain_order="left"
        )
        said = company.select("source", "predicate", object=row_number() + len(piece.terms))
        both = replace(
            graph,
            terms=pl.concat([graph.terms, company.select(graph.terms.columns)]),
            statements=pl.concat([graph.statements.select(said.columns), said]),
        )
        cells = type_values(both, options).cells.filter(pl.col("object") < len(piece.terms))
        return Values(self.table.with_columns(own).drop_nulls("property"), cells)


def read_columns(held: HeldGraph, settings: Settings) -> Columns:
    sample, sizes = _sample(held)
    graph = sample.graph
    names = Vocabulary(graph, graph.statements.select("source", "predicate").unique())
    given = {names.find(*name): options for name, options in settings.columns.items()}
    told = dict(settings.columns)
    for source, term in _counters(graph, sizes.with_columns(sample.own_terms(sizes["predicate"]))):
        if (source, term) not in given:
            told[names.sources[source], names.names[source, term]] = ValueOptions(ValueKind.COUNTER.value)
    columns = read_values(graph, replace(settings, columns=told)).columns
    options = {
        (column["source"], sample.terms[column["property"]]): pinned(
            column, given.get((column["source"], column["property"]), ValueOptions())
        )
        for column in columns.iter_rows(named=True)
    }
    properties = graph.terms.with_columns(term=sample.terms)[graph.statements["predicate"].unique().sort()]
    columns = columns.with_columns(property=sample.terms.gather(columns["property"]))
    return Columns(columns, properties.select(TERMS.names()), options, _company(sample))


def _counters(sample: Graph, sizes: pl.DataFrame) -> list[Term]:
    """The key columns that hold row numbers, which lie too far apart in a sample to be seen as such."""
    keys = sizes.filter("literal", pl.col("predicate").is_in(list(sample.keys)))
    headers = [local_name(iri) for iri in sample.terms["text"].gather(keys["predicate"])]
    keys = keys.with_columns(group=row_number(), header=pl.Series(headers, dtype=pl.String))
    cells = sample.statements.join(keys, on=["source", "predicate"])
    found = find_counters(cells.with_columns(item=sample.terms["text"].gather(cells["object"])))
    return keys[found].select("source", "predicate").rows()


def _company(sample: Piece) -> pl.DataFrame:
    cells = sample.graph.statements.select("source", "predicate", "object").unique().sort(pl.all())
    stride = 1 + pl.len() // COMPANY
    cells = cells.filter((pl.int_range(pl.len()) % stride == 0).over("source", "predicate"))
    cells = cells.hstack(sample.graph.terms[cells["object"]]).filter(kind=Kind.LITERAL)
    return cells.with_columns(predicate=sample.terms.gather(cells["predicate"]))


def _sample(held: HeldGraph) -> tuple[Piece, pl.DataFrame]:
    """Some literals of each column, and a statement of each other property. Also the `rows` of each."""
    engine, on = held.engine, ["source", "predicate", "literal"]
    literals = held.terms.filter(nw.col("kind") == int(Kind.LITERAL)).select(nw.col("term").min())
    first = engine.collect(literals).item()
    draw = (nw.col("subject").cast(nw.Int64) * _MULTIPLIER + nw.col("object")) % _PRIME * _MULTIPLIER % _PRIME
    statements = held.statements.with_columns(
        literal=nw.lit(False) if first is None else nw.col("object") >= first, draw=draw
    )
    columns = engine.collect(statements.group_by(on).agg(rows=nw.len(), lowest=nw.col("draw").min()))
    quota = min(MOST_OF_COLUMN, max(LEAST_OF_COLUMN, SAMPLE // max(int(columns["literal"].sum()), 1)))
    stride = pl.when("literal").then(1 + pl.col("rows").cast(pl.Int64) // (quota + 1)).otherwise(_PRIME)
    statements = statements.join(engine.load(columns.select(*on, "lowest", stride=stride)), on=on)
    chosen = statements.filter((nw.col("draw") - nw.col("lowest")) % nw.col("stride") == 0)
    rows = engine.collect(chosen.select(STATEMENTS.names()))
    used = pl.concat([rows["predicate"], rows["object"]]).unique().to_frame("term")
    terms = engine.collect(held.terms.join(engine.load(used), on="term", how="semi"))
    return piece_of(held.sources, held.keys, rows, terms, RECORDS.to_frame()), columns
