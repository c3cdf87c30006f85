"""What follows from decisions about records, and the chain that shows when they contradict each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike

from kgweld.errors import InputError
from kgweld.run.decisions.model import DIFFERENT, SAME, Decision, Name

MOST_SHOWN = 30


class ContradictionError(InputError):
    """Decisions that cannot all hold. `chain` has those of them that are in the log."""

    def __init__(
        self,
        problem: str,
        decisions: Sequence[Decision],
        *,
        file: str | PathLike[str] | None = None,
        otherwise: str = "",
    ) -> None:
        self.chain = [decision for decision in decisions if decision.number]
        lines = [f"  {decision}" for decision in decisions[:MOST_SHOWN]]
        if len(decisions) > MOST_SHOWN:
            lines.append(f"  and {len(decisions) - MOST_SHOWN:,} more")
        remedy = (
            f"Undo the one that is wrong, as in: kgweld decide RUN undo {self.chain[-1].number}."
            if self.chain
            else "Leave out the one that is wrong."
        )
        super().__init__("\n".join([problem, *lines]), file=file, remedy=f"{remedy} {otherwise}".strip())


class Groups:
    """The records that decisions make one, directly or through others, and the groups they keep apart."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._links = defaultdict[Name, list[tuple[Name, Decision]]](list)
        self._bans = []
        for decision in decisions:
            if decision.right and decision.kind == SAME:
                self._links[decision.left].append((decision.right, decision))
                self._links[decision.right].append((decision.left, decision))
            elif decision.right and decision.kind == DIFFERENT:
                self._bans.append((decision.left, decision.right, decision))
        self.first: dict[Name, Name] = {}
        for name in sorted(self._links):
            if name not in self.first:
                self.first |= dict.fromkeys(self._reached_from(name), name)
        self._apart = {frozenset(map(self.of, (left, right))) for left, right, _ in self._bans}

    def of(self, name: Name) -> Name:
        """The first record of this one's group."""
        return self.first.get(name, name)

    def settle(self, left: Name, right: Name) -> bool:
        """Whether the decisions say if these two are one."""
        return len(ends := frozenset(map(self.of, (left, right)))) == 1 or ends in self._apart

    def refuse_contradictions(self, file: str | PathLike[str] | None = None) -> None:
        for left, right, ban in self._bans:
            if self.of(left) == self.of(right):
                raise ContradictionError(
                    "these decisions contradict each other:", [*self.chain(left, right), ban], file=file
                )

    def chain(self, start: Name, end: Name) -> list[Decision]:
        """The fewest decisions that lead from one record of a group to another."""
        steps, chain = self._reached_from(end), []
        while step := steps[start]:
            start, decision = step
            chain.append(decision)
        return chain

    def _reached_from(self, start: Name) -> dict[Name, tuple[Name, Decision] | None]:
        """Each record of the group, with its step back towards `start`."""
        steps: dict[Name, tuple[Name, Decision] | None] = {start: None}
        queue = [start]
        for name in queue:
            for other, decision in self._links.get(name, ()):
                if other not in steps:
                    steps[other] = name, decision
                    queue.append(other)
        return steps
