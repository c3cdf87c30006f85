"""The ontology's verdict on new facts: their ends' classes, and the contradictions that they would bring."""

import polars as pl

from kgweld.formats.writers.ntriples import iri
from kgweld.graph.vocabulary import SAME_AS, SUB_CLASS
from kgweld.reasoning import Closure, close, has_axioms
from kgweld.text.facts.claims import FACT
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.naming import in_words

_TRIPLE = ["subject", "predicate", "object"]
_MOST_ROUNDS = 20
FAULTS = pl.Schema({"fact": pl.UInt32, "reason": pl.String})


class Constraints:
    """Each check takes facts numbered in `fact`, and gives a `reason` for each one that fails."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, graph = knowledge, knowledge.graph
        self._closure: Closure | None = None
        if has_axioms(graph):
            statements = graph.statements.filter(pl.col("predicate").ne_missing(graph.iri(SAME_AS)))
            # Two things of the graph are two things: a fact from a text may not make them one.
            self._closure = close(graph, statements[_TRIPLE], unique_names=True)

    def misfits(self, facts: pl.DataFrame) -> pl.DataFrame:
        """An end has classes, and none is above or below the declared one, or is seen there in the graph."""
        knowledge, faults = self._knowledge, [FAULTS.to_frame()]
        if knowledge.ends.is_empty() or knowledge.classes.is_empty():
            return faults[0]
        related = self._related_classes()
        for number, end in enumerate(("subject", "object")):
            declared, classes = knowledge.ends.filter(end=number), knowledge.classes.rename({"node": end})
            seen = knowledge.facts.filter("curated").join(classes, on=end)
            kin = declared.join(related, on="class").select("relation", pl.col("kin").alias("class"))
            allowed = pl.concat(found.select("relation", "class") for found in (declared, seen, kin)).unique()
            typed = facts.join(declared.rename({"class": "wanted"}), on="relation").join(classes, on=end)
            wrong = typed.join(typed.join(allowed, on=["relation", "class"]), on="fact", how="anti").sort(
                "class", "wanted"
            )
            words = {column: in_words(wrong[column]) for column in ("class", "wanted")}
            reason = pl.format(
                f'The {end} of "{{}}" must be of the class {{}}, and {{}} is of the class {{}}.',
                "predicate_name",
                "wanted",
                f"{end}_name",
                "class",
            )
            faults.append(wrong.with_columns(**words).select("fact", reason=reason))
        return pl.concat(faults)

    def contradictions(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Of the new links that a contradiction rests on, the least likely goes."""
        closure, faults = self._closure, [FAULTS.to_frame()]
        links = facts.filter(sort=Sort.THING)
        if closure is None or links.is_empty():
            return faults[0]
        spelled = links.select(iri(pl.col(place)).alias(place) for place in FACT)
        ids = {
            place: closure.terms.parse(column.to_list())
            for place, column in zip(_TRIPLE, spelled, strict=True)
        }
        new = links.select("fact", "probability", **ids)
        closure.add(new[_TRIPLE])
        for _ in range(_MOST_ROUNDS):
            found = closure.contradictions
            blamed = found.supports().join(new, on=_TRIPLE) if len(found) else new.clear()
            if blamed.is_empty():
                break
            losers = (
                blamed.sort("probability", "fact")
                .unique("contradiction", keep="first")
                .join(found.table, on="contradiction")
            )
            faults.append(
                losers.sort("contradiction").select(
                    "fact", reason=pl.format("By the ontology, it cannot be that {}.", "problem")
                )
            )
            closure.retract(losers[_TRIPLE].unique())
        return pl.concat(faults)

    def _related_classes(self) -> pl.DataFrame:
        """Each `class` with each of its `kin` above and below."""
        if self._closure is None:
            return pl.DataFrame(schema={"class": pl.String, "kin": pl.String})
        terms = self._closure.terms
        below = self._closure.facts((None, terms.iri(SUB_CLASS), None))
        one, other = (terms.frame["text"].gather(below[end]) for end in ("subject", "object"))
        return pl.DataFrame({"class": pl.concat([one, other]), "kin": pl.concat([other, one])})
