"""The fused graph as the reasoner takes it, and the way back from each triple to the statements for it."""

from functools import cached_property

import polars as pl

from kgweld.conflicts import Status
from kgweld.formats.rdf.ntriples import describe
from kgweld.graph.model import row_number
from kgweld.reasoning.facts.terms import Terms
from kgweld.run.results.triples import Spelling, as_iris, is_written
from kgweld.run.stages.axioms import inverses
from kgweld.run.stages.merge import Merged, identities

TRIPLE = ["subject", "predicate", "object"]


class Premises:
    """`triples` has ids of `terms`, and the `fact` that each one spells: a row of `merged.facts`."""

    def __init__(self, merged: Merged, base_iri: str) -> None:
        self.merged, self.terms, self.spelling = merged, Terms(), Spelling(merged, base_iri)
        facts = merged.facts.with_columns(fact=row_number()).filter(is_written(merged))
        self.triples = self.numbered(self.spelling.triples(facts)).with_columns(facts["fact"])
        turned = inverses(merged.graph, merged.schema)
        self.inverses = self.numbered(as_iris(turned)).with_columns(turned["source"])

    def numbered(self, spelled: pl.DataFrame) -> pl.DataFrame:
        """Three columns of N-Triples terms, as ids."""
        tokens = pl.concat(spelled).unique(maintain_order=True)
        ids = self.terms.number(describe(tokens.alias("token")))
        places = spelled.cast(pl.Enum(tokens)).select(pl.all().to_physical())
        return pl.DataFrame({name: ids.gather(place) for name, place in zip(TRIPLE, places, strict=True)})

    def stated(self) -> pl.DataFrame:
        return pl.concat([self.triples[TRIPLE], self.inverses[TRIPLE]])

    @cached_property
    def backers(self) -> pl.DataFrame:
        """For each chosen `fact`, every `row` of the facts that says the same, with its `source`."""
        merged = self.merged
        standing = pl.col("status").is_in([Status.ACCEPTED.value, Status.UNRESOLVED.value])
        rows = merged.facts.with_columns(row=row_number()).filter(standing)
        meanings = merged.cells.select(pl.coalesce("key", "value").alias("meaning"), "object").gather(
            rows["cell"]
        )
        same = identities(merged, rows).with_columns(
            meanings["meaning"], merged.graph.terms["language"].gather(meanings["object"])
        )
        keys = same.columns
        same = same.with_columns(rows["row"], merged.graph.statements["source"].gather(rows["statement"]))
        chosen = same.filter(rows["chosen"]).select(*keys, fact="row")
        return same.join(chosen, on=keys, nulls_equal=True).select("fact", "row", "source")
