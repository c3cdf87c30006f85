"""Making decisions about a finished run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import polars as pl

from kgweld.alignment.constraints.certain import SAME_IRI
from kgweld.errors import InputError
from kgweld.run.decisions.consistency import ContradictionError, Groups
from kgweld.run.decisions.log import DecisionLog
from kgweld.run.decisions.model import DIFFERENT, SAME, VALUE, WRONG_MAPPING, Decision, Name, names_frame
from kgweld.run.decisions.naming import Given, Names, stated_value, with_entities
from kgweld.run.explain.lookup import RunFolder

PENDING, APPLIED, DORMANT, UNDONE = "pending", "applied", "dormant", "undone"
_TEXTS = "time by decision left_source left_id right_source right_id property value note state text"
TABLE = pl.Schema({"number": pl.Int64, **dict.fromkeys(_TEXTS.split(), pl.String)})


@dataclass(frozen=True)
class _OneIri(Decision):
    """A link that nobody decided, and that no decision can cut."""

    def claim(self) -> str:
        return f"{self.left} and {self.right} are one IRI"


class Decider:
    """`same`, `different`, `value` and `wrong_mapping` only put a decision into words; `append` saves it."""

    def __init__(self, run: RunFolder) -> None:
        self.run, self.names, self.log = run, Names(run), DecisionLog(run.folder)

    def same(self, left: Given, right: Given) -> Decision:
        return _pair(SAME, self._record(left), self._record(right))

    def different(self, left: Given, right: Given) -> Decision:
        return _pair(DIFFERENT, self._record(left), self._record(right))

    def among(self, kind: str, things: Sequence[Given]) -> list[Decision]:
        """That these are all the same, or all different. An entity stands for each of its records."""
        groups = [self.names.records(thing) for thing in things]
        for (one, first), (other, second) in combinations(zip(things, groups, strict=True), 2):
            if not set(first).isdisjoint(second):
                raise InputError(
                    f"{_shown(one)} and {_shown(other)} name the same record.",
                    remedy="Name two records, each as SOURCE:ID, as `kgweld explain` shows them.",
                )
        if kind == SAME:
            return [Decision(kind, *pair) for pair in pairwise(name for group in groups for name in group)]
        return [Decision(kind, *pair) for two in combinations(groups, 2) for pair in product(*two)]

    def value(self, entity: Given, property_: str, value: str) -> Decision:
        fact = self.names.fact(entity, property_, value)
        return Decision(
            VALUE, Name(fact["source"], fact["id"]), None, fact["source_property"], fact["stated"]
        )

    def wrong_mapping(self, left: Given, right: Given) -> Decision:
        one, other = self.names.term(left), self.names.term(right)
        mapped = {name for *names, _ in self.names.mappings() for name in names}
        if one.id == other.id and "://" in one.id and one not in mapped:
            raise InputError(
                f"{one} and {other} are one IRI, which needs no mapping and cannot be parted.",
                remedy="Give one of them another IRI in its source.",
            )
        return _pair(WRONG_MAPPING, one, other)

    def append(
        self,
        decisions: Sequence[Decision],
        undo: Collection[int] = (),
        by: str | None = None,
        note: str | None = None,
    ) -> list[Decision]:
        """As `DecisionLog.append`, for decisions that fit this run."""
        self.names.entities({name for decision in decisions for name in decision.records()})
        return self.log.append(decisions, undo, by, note, self._check)

    def table(self) -> pl.DataFrame:
        """Every decision that was ever made, with its `state`."""
        log, manifest = self.log.read(), self.run.manifest
        dormant = set(manifest.get("dormant_decisions", ()))

        def state(number: int) -> str:
            if number in log.undone:
                return UNDONE
            return (
                PENDING
                if number > manifest.get("decisions", 0)
                else DORMANT
                if number in dormant
                else APPLIED
            )

        def row(d: Decision) -> tuple[object, ...]:
            said = d.kind, *d.left, *(d.right or (None, None)), d.property, d.value
            return d.number, d.time, d.by, *said, d.note, state(d.number), d.claim()

        rows = list(map(row, log.decisions.values()))
        return pl.DataFrame(rows, TABLE, orient="row")

    def _record(self, given: Given) -> Name:
        records = self.names.records(given)
        if len({record.id for record in records}) > 1:
            raise InputError(
                f'"{given}" is an entity of {len(records):,} records.',
                remedy=f"Say which, as SOURCE:ID: {', '.join(map(str, records[:8]))}.",
            )
        return records[0]

    def _check(self, standing: Sequence[Decision], new: Sequence[Decision]) -> None:
        decisions = [*standing, *new]
        if links := self._shared_iris(decisions):
            try:
                Groups([*links, *decisions]).refuse_contradictions()
            except ContradictionError as error:
                if error.chain:
                    raise
                remedy = "One IRI is one thing. Give one of the records another IRI in its source."
                raise InputError(error.problem, remedy=remedy) from None
        if any(decision.kind == VALUE for decision in new):
            self._refuse_rival_values([decision for decision in decisions if decision.kind == VALUE])

    def _shared_iris(self, decisions: Sequence[Decision]) -> list[Decision]:
        records = names_frame(name for decision in decisions for name in decision.records())
        alike = records.filter(pl.col("id").is_duplicated(), pl.col("id").str.contains(":"))
        if alike.is_empty():
            return []
        pairs = self.run.pairs(alike).filter(basis=SAME_IRI)
        ends = pairs["left_source", "left_id", "right_source", "right_id"].iter_rows()
        return [_OneIri(SAME, Name(*row[:2]), Name(*row[2:])) for row in ends]

    def _refuse_rival_values(self, decisions: Sequence[Decision]) -> None:
        """Two values are rivals if the run did not accept both."""
        entities = with_entities({decision.left for decision in decisions}, self.run.clusters)
        facts = self.run.facts(set(entities.values())).with_columns(stated=stated_value())
        said = facts.rows_by_key(["source", "id", "source_property", "stated"], named=True, unique=True)
        rivals = defaultdict[tuple[str, ...], list[tuple[Decision, dict[str, str]]]](list)
        for decision in decisions:
            if not (fact := said.get((*decision.left, decision.property, decision.value))):
                continue
            earlier = rivals[fact["entity"], fact["property"], fact["language"]]
            for other, theirs in () if decision.number else earlier:
                if fact["value"] != theirs["value"] and {fact["status"], theirs["status"]} != {"accepted"}:
                    raise ContradictionError(
                        f"{fact['property_name']} takes one value, and these decisions give it two:",
                        [other, decision],
                        otherwise="If it takes several, set many_valued = true for it under [policies].",
                    )
            earlier.append((decision, fact))


def _pair(kind: str, left: Name, right: Name) -> Decision:
    if left == right:
        raise InputError(f"{left} is named twice.", remedy="Name two different ones.")
    return Decision(kind, left, right)


def _shown(given: Given) -> str:
    return given if isinstance(given, str) else str(Name(*map(str, given)))
