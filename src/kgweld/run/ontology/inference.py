"""What follows from the fused graph, and which sources each such fact needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from kgweld.graph import Kind
from kgweld.reasoning import Closure, has_axioms
from kgweld.reasoning.datalog.rules import Rule
from kgweld.run.ontology.coherence import incoherence
from kgweld.run.ontology.keys import MERGING_RULES
from kgweld.run.ontology.premises import TRIPLE, Premises
from kgweld.run.results.triples import as_iris
from kgweld.run.stages.axioms import subsumptions
from kgweld.run.stages.merge import Merged

# In the place of a source, for a subsumption that the matcher found.
_MAPPING, _MAPPING_NAME = -1, "(mapping)"


def infer(merged: Merged, base_iri: str, rules: Sequence[Rule]) -> pl.DataFrame:
    """`subject`, `predicate`, `object` as in N-Triples; `sources`; and `across`: no one source implies it."""
    premises = Premises(merged, base_iri)
    guessed = premises.numbered(as_iris(subsumptions(merged.schema))).with_columns(
        source=pl.lit(_MAPPING, pl.Int32)
    )
    backed = premises.triples.join(premises.backers, on="fact").select(*TRIPLE, "source")
    said = pl.concat([backed, premises.inverses, guessed]).unique(maintain_order=True)
    closure = _closed(premises, said, rules)
    if (faulty := incoherence(premises, closure).axioms).height:
        closure.retract(faulty)
        said = said.join(faulty, on=TRIPLE, how="anti", maintain_order="left")
    facts = _worth_writing(premises, closure.facts().filter("inferred")[TRIPLE]).with_row_index("fact")
    alone = pl.concat(
        [facts.clear().with_columns(source=pl.lit(0, pl.Int32)), *_alone(premises, said, facts, rules)]
    )
    alone = alone.group_by("fact").agg(pl.min("source"))
    across = facts.join(alone, on="fact", how="anti")
    needed = pl.concat([alone, _needed(closure, across, said)], how="vertical_relaxed")
    names = pl.Series([*(source.name for source in merged.graph.sources), _MAPPING_NAME])
    needed = needed.with_columns(sources=names.gather(needed["source"])).sort("source")
    facts = facts.join(needed.group_by("fact").agg(pl.col("sources").str.join(", ")), on="fact", how="left")
    return facts.select(
        *(premises.terms.spell(facts[name]) for name in TRIPLE),
        pl.col("sources").fill_null(""),
        across=pl.col("fact").is_in(across["fact"].implode()),
    ).sort(TRIPLE)


def _closed(premises: Premises, triples: pl.DataFrame, rules: Sequence[Rule]) -> Closure:
    closure = Closure(premises.terms, rules=rules, skip_rules=MERGING_RULES)
    closure.add(triples[TRIPLE])
    return closure


def _worth_writing(premises: Premises, facts: pl.DataFrame) -> pl.DataFrame:
    """Not of an ontology's unnamed classes, nor under a reversed property that the fused one has replaced."""
    terms = premises.terms.frame
    unnamed = (terms["kind"] == Kind.BLANK) & ~("_:" + terms["text"]).is_in(
        premises.spelling.entities.implode()
    )
    return facts.filter(
        ~unnamed.gather(facts["subject"]),
        ~unnamed.gather(facts["object"]),
        ~pl.col("predicate").is_in(premises.inverses["subject"].implode()),
    )


def _alone(
    premises: Premises, said: pl.DataFrame, facts: pl.DataFrame, rules: Sequence[Rule]
) -> Iterator[pl.DataFrame]:
    """The facts that follow from each `source` by itself."""
    for (source,), own in said.filter(pl.col("source") != _MAPPING).group_by("source"):
        if facts.height and (
            rules or has_axioms(replace(premises.merged.graph, terms=premises.terms.frame, statements=own))
        ):
            implied = facts.join(_closed(premises, own, rules).facts(), on=TRIPLE, how="semi")
            yield implied.with_columns(source=pl.lit(source, pl.Int32))


def _needed(closure: Closure, facts: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """`fact`, `source`: those that alone give a premise of its proof, and one for each premise still open."""
    used = closure.supports(facts).join(said, on=TRIPLE)
    used = used.with_columns(facts["fact"].gather(used["fact"]), only=pl.len().over("fact", *TRIPLE) == 1)
    used = used.with_columns(forced=pl.col("only").any().over("fact", "source"))
    best = used.sort(~pl.col("forced"), "source").unique(["fact", *TRIPLE], keep="first")
    return best.select("fact", "source").unique()
