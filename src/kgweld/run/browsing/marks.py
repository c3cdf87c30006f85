"""The decisions that stand on what is shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kgweld.run.browsing.disputes import Conflict, Rival
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.mappings import Term
from kgweld.run.browsing.pairs import Side
from kgweld.run.decisions.model import DIFFERENT, SAME, VALUE, WRONG_MAPPING, Decision, Name

_UNIT = re.compile(r"^(-?[0-9.]+) \S+$")


@dataclass(frozen=True)
class Mark:
    """Whether a choice was `made`, and the decisions to `undo` to take it back, or else to make it."""

    made: bool
    undo: list[int]


class Marks:
    """Decisions name records and their own spellings, and pages show entities and fused properties."""

    def __init__(self, index: RunIndex, standing: Sequence[Decision]) -> None:
        self._index, self._standing = index, {decision.meaning(): decision for decision in standing}
        values = [decision for decision in standing if decision.kind == VALUE]
        records = index.records.rows((decision.left.id for decision in values), "source", "id", "entity")
        entities = {Name(source, id): entity for source, id, entity in records.iter_rows()}
        self._values: dict[str | None, list[Decision]] = {}
        for decision in values:
            self._values.setdefault(entities.get(decision.left), []).append(decision)

    def pair(self, kind: str, left: Side, right: Side) -> Mark:
        names = Name(left.source, left.id), Name(right.source, right.id)
        return Mark(bool(self._numbers([kind], *names)), self._numbers([SAME, DIFFERENT], *names))

    def mapping(self, *terms: Term) -> Mark:
        numbers = self._numbers([WRONG_MAPPING], *(Name(term.source or "", term.term) for term in terms))
        return Mark(bool(numbers), numbers)

    def values(self, conflict: Conflict) -> list[tuple[Rival, Mark]]:
        """Choosing a value takes back the others, unless the run accepts both."""
        chosen, marked = self._chosen(conflict), []
        for rival in conflict.values:
            spelled = {rival.value, _UNIT.sub(r"\1", rival.value)}
            own = [number for number, (spellings, _) in chosen.items() if spelled & spellings]
            others = [
                number for number, (_, status) in chosen.items() if {status, rival.status} != {"accepted"}
            ]
            marked.append((rival, Mark(bool(own), own or others)))
        return marked

    def _numbers(self, kinds: Sequence[str], left: Name, right: Name) -> list[int]:
        found = (self._standing.get(Decision(kind, left, right).meaning()) for kind in kinds)
        return [decision.number for decision in found if decision]

    def _chosen(self, conflict: Conflict) -> dict[int, tuple[set[str], str]]:
        """The spellings and the status of each value that was decided on, by the decision's number."""
        if conflict.entity not in self._values:
            return {}
        facts = self._index.facts.rows([conflict.entity]).filter(property_name=conflict.property)
        names = self._index.names(facts["value"])
        said = facts.rows_by_key(["source", "id", "source_property"], named=True)
        return {
            decision.number: (
                {decision.value or "", fact["value"], names.get(fact["value"], fact["value"])},
                fact["status"],
            )
            for decision in self._values[conflict.entity]
            for fact in said.get((*decision.left, decision.property), [])
            if decision.value in (fact["source_value"], fact["value"])
        }
