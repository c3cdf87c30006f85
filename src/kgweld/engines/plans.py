"""Tables that only note what is asked of them, so that an engine can choose where each query runs.

A round of reasoning asks hundreds of questions of tables of a few rows, and a Spark job for each would take
minutes. So small tables stay in this process, and a query leaves it only if it reads a large one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, cast

import narwhals as nw
import polars as pl

from kgweld.engines.engine import Table
from kgweld.engines.scope import shared_keys

_UNARY = frozenset({"select", "with_columns", "filter", "rename", "drop", "drop_nulls", "cast", "explode"})


@dataclass(frozen=True)
class Step:
    """A call of Narwhals on some tables. With `keys`, only rows that agree in those columns meet."""

    name: str
    call: Callable[..., Table]
    inputs: tuple["Plan", ...]
    keys: tuple[list[str], ...] = ()
    how: str = ""
    # Each row is worked alone.
    is_by_row: bool = False


@dataclass(frozen=True)
class Stored:
    """A folder of Parquet files."""

    folder: str


@dataclass(frozen=True, eq=False)
class Plan:
    """Stands in for a Narwhals lazy frame. `twin` is the query on Polars, with every stored table empty."""

    twin: Table
    origin: pl.DataFrame | Stored | Step
    # The rows of the tables that it reads.
    rows: int
    is_small: bool
    # What a back end keeps of it.
    memo: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(frame: pl.DataFrame) -> "Plan":
        return Plan(nw.from_native(frame.lazy()), frame, frame.height, is_small=True)

    @cached_property
    def types(self) -> pl.Schema:
        """Polars decides the types, wherever the query runs."""
        return cast(pl.LazyFrame, self.twin.to_native()).collect_schema()

    @property
    def columns(self) -> list[str]:
        return self.types.names()

    def collect_schema(self) -> nw.Schema:
        return self.twin.collect_schema()

    def __getattr__(self, name: str) -> Callable[..., "Plan"]:
        if name not in _UNARY:
            raise AttributeError(f"An engine's table has no `{name}`.")
        return partial(self._unary, name)

    def _unary(self, name: str, /, *given: Any, **named: Any) -> "Plan":
        arguments = _kept(given)
        keys = [] if name == "head" else shared_keys([*arguments, *named.values()])

        def call(table: Table) -> Any:
            return getattr(table, name)(*arguments, **named)

        return _made(Step(name, call, (self,), (keys,) if keys else (), is_by_row=keys is None))

    def pipe(self, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        return function(self, *given, **named)

    def head(self, n: int) -> "Plan":
        return self._unary("head", n)

    def unique(self, subset: str | Sequence[str] | None = None, **named: Any) -> "Plan":
        keys = _names(subset) or self.columns
        name = "unique" if subset or named else "distinct"
        return _made(Step(name, lambda table: table.unique(keys, **named), (self,), (keys,)))

    def group_by(self, *keys: str | Sequence[str]) -> "_Groups":
        return _Groups(self, [name for key in keys for name in _names(key)])

    def join(
        self,
        other: "Plan",
        on: str | Sequence[str] | None = None,
        how: str = "inner",
        *,
        left_on: str | Sequence[str] | None = None,
        right_on: str | Sequence[str] | None = None,
        suffix: str = "_right",
    ) -> "Plan":
        left, right = _names(on or left_on), _names(on or right_on)
        options = {"how": how, "left_on": left or None, "right_on": right or None, "suffix": suffix}
        return _made(Step("join", lambda a, b: a.join(b, **options), (self, other), (left, right), how))


@dataclass(frozen=True)
class _Groups:
    plan: Plan
    keys: list[str]

    def agg(self, *given: Any, **named: Any) -> Plan:
        keys, arguments = self.keys, _kept(given)
        return _made(
            Step("agg", lambda table: table.group_by(keys).agg(*arguments, **named), (self.plan,), (keys,))
        )


def union(tables: Sequence[Table]) -> Table:
    """All the rows of tables that have the same columns. Use it in place of Narwhals' `concat`."""
    if len(tables) == 1:
        return tables[0]
    if not isinstance(cast(object, tables[0]), Plan):
        return nw.concat(tables)
    return as_table(_made(Step("union", lambda *each: nw.concat(each), tuple(map(as_plan, tables)))))


def as_plan(table: Table) -> Plan:
    return cast(Plan, table)


def as_table(plan: Plan) -> Table:
    return cast(Table, plan)


def _made(step: Step) -> Plan:
    twin = step.call(*(each.twin for each in step.inputs))
    return Plan(
        twin, step, sum(each.rows for each in step.inputs), all(each.is_small for each in step.inputs)
    )


def _kept(arguments: Sequence[Any]) -> list[Any]:
    """A step is run more than once, and a generator would be spent after the first."""
    return [list(each) if isinstance(each, Iterator) else each for each in arguments]


def _names(columns: str | Sequence[str] | None) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())
