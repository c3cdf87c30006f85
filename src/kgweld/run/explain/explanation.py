"""Why records were or were not joined, and where each value came from, in words."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.graph.model import LINK, PLACEHOLDER
from kgweld.graph.vocabulary import local_name
from kgweld.report.wording import LONGEST_VALUE, counted, inline, percent
from kgweld.run.decisions import DecisionLog
from kgweld.run.documents.lookup import extracted_facts
from kgweld.run.documents.telling import from_text
from kgweld.run.explain.lookup import Found, RunFolder, reference
from kgweld.run.ontology import CONTRADICTION, FORBIDDEN, KEY

MOST_PAIRS = 10
MOST_RIVALS = 3
MOST_VALUES = 12
MOST_DECISIONS = 30
# In log-odds; less than this changes no decision.
LEAST_WEIGHT = 0.05

CERTAIN = {
    "same IRI": "they have the same IRI",
    "owl:sameAs": "a source says owl:sameAs",
    "seed": "they were given as a seed",
    "copy": "one is an exact copy of the other",
    certain.EDGE_END: "a list of edges refers to the other by its id",
    "banned": "a source says owl:differentFrom",
    certain.DECIDED_SAME: "it was decided that they are the same",
    certain.DECIDED_DIFFERENT: "it was decided that they are not the same",
    certain.RULE_SAME: "they share a key on which the config always merges",
    certain.RULE_DIFFERS: "their entities differ in a key, and the config never merges such",
    KEY: "they share a key that the ontology declares",
    CONTRADICTION: "as one they would contradict the ontology",
}
Row = dict[str, Any]


class Inquiry:
    """What a run holds on one or two entities."""

    def __init__(self, run: RunFolder, asked: Sequence[Found]) -> None:
        self.asked = asked
        self.threshold = run.manifest["min_probability"]
        self.entities = list(dict.fromkeys(found.entity for found in asked))
        self.records = run.records_of(self.entities)
        self.pairs, self.evidence = run.pairs(self.records), run.evidence(self.records)
        self.facts, self.conflicts = run.facts(self.entities), run.conflicts(self.entities)
        self.extracted = extracted_facts(run, self.entities)
        self._decisions = DecisionLog(run.folder).about(self.records)
        self._applied = run.manifest.get("decisions", 0)
        self._partings = run.partings(self.records)
        self._pairs = self.pairs.with_columns(left=reference("left_"), right=reference("right_")).to_dicts()
        ends = [pair[side] for pair in self._pairs for side in ("left", "right")]
        near = run.records_where(reference().is_in(ends) | pl.col("entity").is_in(self.entities))
        self._entity_of = dict(near.select(reference(), "entity").iter_rows())
        self._names = run.names([*near["entity"], *self.facts.filter(kind=LINK)["value"]])

    def lines(self) -> Iterator[str]:
        yield from (found.redirect for found in self.asked if found.redirect)
        if len(self.asked) == 1:
            yield from self._one_entity()
        else:
            sides = [found.records.select(reference()).to_series().to_list() for found in self.asked]
            yield from self._joined(*sides) if len(self.entities) == 1 else self._apart(*sides)
        yield from self._contradictions()
        if self._decisions:
            yield "\nDecisions"
        for decision in self._decisions[-MOST_DECISIONS:]:
            waits = "; not applied yet: run kgweld fuse again" if decision.number > self._applied else ""
            yield f"  {inline(str(decision), 5 * LONGEST_VALUE)}{waits}"
        shown = self._compared() if len(self.asked) > 1 else self.facts
        for entity in self.entities:
            yield f"\nValues of {self._entity(entity)}"
            yield from self._values(shown.filter(entity=entity), entity)
        if len(self.asked) == 1:
            yield from from_text(self.extracted)
        if shown.height < self.facts.height:
            yield "\nThese are the properties that both have. Give one id to see them all."

    def _contradictions(self) -> Iterator[str]:
        for _, rows in islice(self._partings.group_by("contradiction", maintain_order=True), MOST_RIVALS):
            problem = inline(rows["problem"][0], 3 * LONGEST_VALUE)
            yield f"\nA merge was undone, since it cannot be that {problem}."
            for row in rows.head(MOST_VALUES).iter_rows(named=True):
                yield f"  {inline(row['said'])}  [{row['source']}: {_place(row)}]"

    def _compared(self) -> pl.DataFrame:
        """The facts of the properties that both sides have, or all if there are none."""
        sides = (self.facts.join(found.records, on=["source", "id"], how="semi") for found in self.asked)
        shared = set.intersection(*(set(side["property"]) for side in sides))
        return self.facts.filter(pl.col("property").is_in(list(shared))) if shared else self.facts

    def _one_entity(self) -> Iterator[str]:
        yield f"{self._entity(self.entities[0])} has {counted(self.records.height, 'record')}:"
        for record, probability in self.records.select(reference(), "probability").iter_rows():
            yield f"  {record}" + ("" if probability is None else f", {percent(probability)} sure")
        joined = [pair for pair in self._pairs if pair["joined"]]
        if joined:
            yield "\nWhy they were joined" + (
                f" (the surest {MOST_PAIRS} of {len(joined):,} pairs)" if joined[MOST_PAIRS:] else ""
            )
            for pair in joined[:MOST_PAIRS]:
                yield from self._pair(pair)
        if rivals := [pair for pair in self._pairs if not pair["joined"]][:MOST_RIVALS]:
            yield "\nThe closest that were not joined"
            for pair in rivals:
                yield from self._pair(pair)

    def _joined(self, ours: list[str], theirs: list[str]) -> Iterator[str]:
        yield f"Joined: both are {self._entity(self.entities[0])}."
        chain = self._chain(ours, theirs)
        if len(chain) > 1:
            yield "They were joined by way of other records."
        for pair in chain or [pair for pair in self._pairs if pair["joined"]][:MOST_PAIRS]:
            yield from self._pair(pair)

    def _apart(self, ours: list[str], theirs: list[str]) -> Iterator[str]:
        one, other = map(self._entity, self.entities)
        yield f"Not joined: one is {one}, the other {other}."
        across = [
            pair
            for pair in self._pairs
            if {self._entity_of[pair["left"]], self._entity_of[pair["right"]]} == set(self.entities)
        ]
        direct = [pair for pair in across if {pair["left"], pair["right"]} <= {*ours, *theirs}]
        if any(pair["basis"] in FORBIDDEN for pair in across):
            yield "They may not be joined."
            direct = [pair for pair in across if pair["basis"] in FORBIDDEN]
        elif not direct:
            yield "Neither was among the other's closest candidates."
        elif direct[0]["probability"] < self.threshold:
            yield f"They are less likely to be one than the threshold of {percent(self.threshold)}."
        else:
            yield "This pair is likely, but the other records of the two entities do not bear it out."
        for pair in (direct or across)[:MOST_RIVALS]:
            yield from self._pair(pair)
        if instead := [
            pair for own, other in ((ours, theirs), (theirs, ours)) for pair in self._partners(own, other)
        ]:
            yield "\nJoined instead"
            for pair in instead:
                yield from self._pair(pair)

    def _partners(self, ours: list[str], theirs: list[str]) -> list[Row]:
        """Our best match within the other side's sources."""
        sources = set(self.records.filter(reference().is_in(theirs))["source"])
        return [
            pair
            for pair in self._pairs
            if pair["joined"]
            and any(
                pair[a] in ours and pair[f"{b}_source"] in sources
                for a, b in (("left", "right"), ("right", "left"))
            )
        ][:1]

    def _chain(self, ours: list[str], theirs: list[str]) -> list[Row]:
        """The fewest likely pairs that lead from one side to the other."""
        steps: dict[str, list[tuple[str, Row]]] = {}
        for pair in self._pairs:
            if pair["joined"] and pair["probability"] >= self.threshold:
                steps.setdefault(pair["left"], []).append((pair["right"], pair))
                steps.setdefault(pair["right"], []).append((pair["left"], pair))
        chains: dict[str, list[Row]] = {record: [] for record in ours}
        queue = deque(ours)
        while queue:
            record = queue.popleft()
            if record in theirs:
                return chains[record]
            for other, pair in steps.get(record, []):
                if other not in chains:
                    chains[other] = [*chains[record], pair]
                    queue.append(other)
        return []

    def _pair(self, pair: Row) -> Iterator[str]:
        both = " and ".join(self._record(pair[side], named=not pair["joined"]) for side in ("left", "right"))
        if pair["basis"] != "evidence":
            yield f"  {both}: {CERTAIN.get(pair['basis'], pair['basis'])}"
            return
        yield f"  {both}: {percent(pair['probability'])}"
        own = self.evidence.filter(reference("left_") == pair["left"], reference("right_") == pair["right"])
        own = own.filter(pl.col("weight").abs() >= LEAST_WEIGHT).sort("weight", "evidence", descending=True)
        yield from (
            f"    {weight:+6.1f}  {evidence}"
            for evidence, weight in own.select("evidence", "weight").iter_rows()
        )

    def _values(self, facts: pl.DataFrame, entity: str) -> Iterator[str]:
        facts = facts.sort(
            pl.col("property_name").str.to_lowercase(), ~pl.col("chosen"), "status", "value", "source", "id"
        )
        reasons = self.conflicts.filter(entity=entity).rows_by_key("property", named=True)
        if facts.is_empty():
            yield "  none: it is only pointed at"
        for name, rows in facts.rows_by_key("property_name", named=True).items():
            yield f"  {inline(name)}"
            by_value: dict[tuple[str, str | None, str], list[Row]] = {}
            for row in rows:
                by_value.setdefault((row["value"], row["language"], row["status"]), []).append(row)
            for said in list(by_value.values())[:MOST_VALUES]:
                yield f"    {self._value(said)}"
                # A key is repeated in each file of a folder; once for each record is enough.
                origins = {(row["source"], row["id"], row["source_value"]): _origin(row) for row in said}
                yield from (f"        {origin}" for origin in list(origins.values())[:MOST_VALUES])
            if len(by_value) > MOST_VALUES:
                yield f"    and {len(by_value) - MOST_VALUES:,} more, in facts.parquet"
            yield from (
                f"    Why: {row['reason']}"
                for row in reasons.get(name, [])[:1]
                if row["kind"] in ("real", "outdated")
            )

    def _value(self, said: list[Row]) -> str:
        row = said[0]
        value = self._entity(row["value"]) if row["kind"] == LINK else inline(row["value"])
        verdict = (
            "says there is no value"
            if row["kind"] == PLACEHOLDER
            else f"{row['status']}, {percent(row['probability'])}"
        )
        return f"{value}{'@' + row['language'] if row['language'] else ''}  [{verdict}]"

    def _entity(self, entity: str) -> str:
        return f"{inline(self._names[entity])} ({entity})" if self._names.get(entity) else entity

    def _record(self, record: str, named: bool) -> str:
        name = self._names.get(self._entity_of[record], record)
        return f"{record} ({inline(name)})" if named and not record.endswith(name) else record


def _origin(fact: Row) -> str:
    written = (
        ""
        if fact["source_value"] == fact["value"] or fact["kind"] == LINK
        else f' = "{inline(fact["source_value"])}"'
    )
    return f"{fact['source']}: {_place(fact)}, {inline(_end(fact['source_property']))}{written}"


def _place(row: Row) -> str:
    return Path(row["file"]).name + ("" if row["line"] is None else f", line {row['line']}")


def _end(name: str) -> str:
    return local_name(name) if "://" in name else name
