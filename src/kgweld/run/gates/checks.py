"""Hold a finished run against its gates."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kgweld.errors import GateError
from kgweld.report.wording import counted, percent
from kgweld.run.gates.limits import Gates
from kgweld.run.identity.changes import tell_counts
from kgweld.run.results.tables import Tables

if TYPE_CHECKING:
    from kgweld.run.gates.shapes import Shapes


class Gatekeeper:
    """Made before the run, so that a faulty file of shapes is found before any work is done."""

    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._shapes: Shapes | None = None
        if gates.shapes:
            from kgweld.run.gates import shapes

            self._shapes = shapes.Shapes(Path(gates.shapes))

    def check(self, tables: Tables) -> None:
        if failures := dict(self._failures(tables)):
            raise GateError(failures)

    def _failures(self, tables: Tables) -> Iterator[tuple[str, str]]:
        gates, precision = self._gates, tables.run.alignment.precision
        if gates.min_precision is not None and precision is not None and precision < gates.min_precision:
            short = gates.min_precision - precision
            yield (
                "min_precision",
                f"the estimated precision is {precision:g}, or {short:.2g} below {gates.min_precision:g}.",
            )
        for name, limit, count, noun in (
            ("max_unresolved", gates.max_unresolved, "unresolved_conflicts", "unresolved conflict"),
            ("max_contradictions", gates.max_contradictions, "contradictions", "contradiction"),
        ):
            if limit is not None and (found := tables.counts.get(count, 0)) > limit:
                yield name, f"{counted(found, noun)}, which is {found - limit:,} more than {limit:,}."
        if gates.max_change is not None and tables.run.lineage:
            changes, before = tables.change_counts()
            if (share := sum(changes.values()) / max(before, 1)) > gates.max_change:
                yield (
                    "max_change",
                    f"{tell_counts(changes)}. That is {percent(share, 2)} of the last run's {before:,}, "
                    f"where {percent(gates.max_change, 2)} may change.",
                )
        if self._shapes and (violations := self._shapes.violations(tables.write_graph)):
            yield "shapes", violations
