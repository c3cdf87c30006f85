"""The contradictions of a fused graph: finding them, and writing them down with their statements."""

import re
from collections.abc import Sequence
from functools import cached_property

import polars as pl

from kgweld.alignment import Alignment
from kgweld.graph.vocabulary import OWL, RDF, TYPE, local_name
from kgweld.reasoning import Closure
from kgweld.reasoning.datalog.rules import Rule
from kgweld.run.ontology import CONTRADICTIONS, FORBIDDEN
from kgweld.run.ontology.coherence import incoherence
from kgweld.run.ontology.keys import KEY_RULES
from kgweld.run.ontology.premises import TRIPLE, Premises
from kgweld.run.results.facts import Speller
from kgweld.run.results.triples import as_iris
from kgweld.run.stages.rulings import disputed_values
from kgweld.run.stages.verdicts import Verdicts

# A table's text is no xsd:date, and that is no reason to throw it away.
_DATATYPE_RULES = ("dt-ill-formed", "dt-not-type", "dt-out-of-range")
_TERM = re.compile(r'("(?:[^"\\]|\\.)*")(?:\^\^\S*[^\s,]|@[\w-]+)?|<[^<>\s]*>|_:\w+')
AXIOM, FACT, LOST = "axiom", "fact", "lost"


class Check:
    """A fused graph, closed under its ontology. Its entities are taken to be different things."""

    def __init__(
        self, verdicts: Verdicts, alignment: Alignment, base_iri: str, rules: Sequence[Rule]
    ) -> None:
        self.merged, self.premises = verdicts.merged, Premises(verdicts.merged, base_iri)
        bans, entity = (
            alignment.pairs.filter(pl.col("basis").is_in(FORBIDDEN)),
            self.merged.entities.of_record,
        )
        self._apart = pl.DataFrame(
            {"entity": entity.gather(bans["left"]), "other": entity.gather(bans["right"])}
        )
        skipped = _DATATYPE_RULES if bans.height else (*KEY_RULES, *_DATATYPE_RULES)
        self.closure = Closure(self.premises.terms, rules=rules, skip_rules=skipped, unique_names=True)
        self.closure.add(self.premises.stated())
        # A policy that allows several values outranks an axiom that allows one.
        many = verdicts.attributes.filter("many_valued")["attribute"].cast(pl.String)
        iris = self.merged.attributes.filter(pl.col("name").is_in(many.implode()))["iri"]
        functional = iris.to_frame("s").with_columns(p=pl.lit(TYPE), o=pl.lit(OWL + "FunctionalProperty"))
        self.closure.retract(self.premises.numbered(as_iris(functional)))
        self.incoherence = incoherence(self.premises, self.closure)
        if self.incoherence.axioms.height:
            self.closure.retract(self.incoherence.axioms)

    def cases(self) -> pl.DataFrame:
        """`contradiction`, `rule`, `problem`, and each `fact` of its proof, which may be an `axiom`."""
        found = self.closure.contradictions
        if not len(found):
            return pl.DataFrame()
        facts = found.supports().join(self.premises.triples, on=TRIPLE).join(found.table, on="contradiction")
        listing = self.merged.attributes_of(RDF + "first", RDF + "rest")
        facts = facts.hstack(self.merged.facts.select("entity", "attribute").gather(facts["fact"]))
        # To share a key is a contradiction only for entities that may not be one.
        named = facts.select("contradiction", "entity")
        banned = named.join(self._apart, on="entity").join(
            named.rename({"entity": "other"}), on=["contradiction", "other"]
        )
        facts = facts.filter(
            ~pl.col("rule").is_in(KEY_RULES)
            | pl.col("contradiction").is_in(banned["contradiction"].implode())
        )
        in_list = pl.col("attribute").is_in(listing)
        return facts.select("contradiction", "rule", "problem", "fact", axiom=pl.col("axiom") | in_list).sort(
            "contradiction", "fact"
        )

    def withdraw(self, facts: Sequence[int]) -> None:
        self.closure.retract(self.premises.triples.filter(pl.col("fact").is_in(facts)))

    def restore(self, facts: Sequence[int]) -> None:
        self.closure.add(self.premises.triples.filter(pl.col("fact").is_in(facts)))

    def in_words(self, problem: str) -> str:
        """The reasoner's sentence, with names for IRIs."""

        def name(term: re.Match[str]) -> str:
            unnamed = "an unnamed class" if term[0].startswith("_:") else local_name(term[0][1:-1])
            return term[1] or self._names.get(term[0], unnamed)

        return _TERM.sub(name, problem)

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(zip(self.premises.spelling.entities, self.merged.names, strict=True))

    def written(self, cases: pl.DataFrame) -> pl.DataFrame:
        """The statements for the facts of `cases`, which also have an `outcome` and a `role`."""
        rows = cases.join(self.premises.backers, on="fact").sort("contradiction", "axiom", "row")
        said = Speller(self.merged)(self.merged.facts.gather(rows["row"]))
        named = disputed_values(self.merged, rows["row"], rows["row"])
        ends = pl.col("name", "property", "value").str.replace(r"^\w+://\S*[/#](\S)", "$1")
        rows = rows.join(
            named.select("row", said=pl.concat_str(ends, separator=" ")), on="row", maintain_order="left"
        )
        problems = {problem: self.in_words(problem) for problem in rows["problem"].unique()}
        return (
            rows.select(
                "contradiction", "outcome", "role", "said", "rule", pl.col("problem").replace(problems)
            )
            .hstack(
                said.select("source", "id", "file", "line", property="source_property", value="source_value")
            )
            .select(CONTRADICTIONS.names())
            .cast(CONTRADICTIONS)
        )


def role() -> pl.Expr:
    return pl.when("axiom").then(pl.lit(AXIOM)).otherwise(pl.lit(FACT)).alias("role")
