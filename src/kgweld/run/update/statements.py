"""A graph's statements in the forms that let them be compared with those of another run."""

from functools import cached_property

import numpy as np
import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS
from kgweld.run.stages.axioms import fused_terms
from kgweld.run.stages.merge import fused_attributes
from kgweld.schema import Schema
from kgweld.values import ValueKind


class Statements:
    """Term numbers shift with every change, so terms are known by their `hashes`.

    ends: for each statement, the `record` that is its subject and the `other` that is its object, or null.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.hashes = graph.terms.with_columns(pl.col("datatype", "language").cast(pl.String)).hash_rows()
        ends = graph.statements.select("source", "subject", "object")
        ends = graph.with_records(graph.with_records(ends, "subject", "record"), "object", "other")
        self.ends = ends.select("record", "other")

    @cached_property
    def keys(self) -> pl.Series:
        """A different one for each statement, and the same wherever in its source it stands."""
        statements = self.graph.statements
        terms = {
            name: self.hashes.gather(statements[name]) for name in ("subject", "predicate", "object", "graph")
        }
        keys = statements.select("source", **terms).hash_rows().alias("key")
        ordered = np.sort(keys.to_numpy())
        repeated = keys.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()).arg_true()
        copy = row_number().over("key").cast(pl.UInt64)
        return keys.scatter(
            repeated, keys.gather(repeated).to_frame().select(pl.col("key") ^ copy).to_series()
        )

    @cached_property
    def vocabulary(self) -> str:
        """A hash of each source's properties, the sorts of object that they have, and its classes."""
        statements = self.graph.statements
        literal = (self.graph.terms["kind"] == Kind.LITERAL).gather(statements["object"])
        term = pl.when(~literal & self.ends["other"].is_null()).then("object")
        uses = statements.select("source", "predicate", literal=literal, term=term).unique()
        uses = uses.with_columns(self.hashes.gather(uses[name]).alias(name) for name in ("predicate", "term"))
        return str(uses.hash_rows().bitwise_xor())

    def uses(self, schema: Schema) -> pl.DataFrame:
        """For each statement: its fused `attribute`, and the record that it is `about` and its `target`."""
        uses = fused_attributes(schema)[1].select("source", "predicate", "attribute", "inverse")
        found = self.graph.statements.select("source", "predicate").join(
            uses, on=["source", "predicate"], how="left", maintain_order="left"
        )
        swapped = pl.col("inverse") & pl.col("record").is_not_null() & pl.col("other").is_not_null()
        return found.hstack(self.ends).select(
            "attribute",
            about=pl.when(swapped).then("other").otherwise("record"),
            target=pl.when(swapped).then("record").otherwise("other"),
        )

    def said(
        self, uses: pl.DataFrame, schema: Schema, columns: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.Series]:
        """What the finder's index is made of. Row numbers and stated links are no evidence."""
        graph, classes = self.graph, fused_terms(schema)
        counters = columns.filter(pl.col("kind") == ValueKind.COUNTER.value)["property"]
        ignored = [
            *counters,
            *(term for term in map(graph.iri, (SAME_AS, DIFFERENT_FROM)) if term is not None),
        ]
        said = uses.with_columns(graph.statements["object"]).filter(
            pl.col("about").is_not_null(),
            pl.col("attribute").is_not_null(),
            ~graph.statements["predicate"].is_in(ignored),
        )
        term = pl.when(pl.col("target").is_null()).then(
            pl.col("object").replace(classes["term"], classes["first"])
        )
        said = said.select("attribute", record="about", neighbour="target", text=term)
        used = np.zeros(graph.terms.height, bool)
        used[said["text"].drop_nulls().to_numpy()] = True
        numbers = pl.Series(np.cumsum(used, dtype=np.int32) - 1)
        return said.with_columns(text=numbers.gather(said["text"])), graph.terms["text"].filter(used)
