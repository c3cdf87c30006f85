"""What a worker does. Even checking a query can take long, so that is done here too."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import polars as pl

from kgweld.run.query.answers import Answer, as_frame, serialised
from kgweld.run.query.sparql import Query, on_deep_stack
from kgweld.run.query.store import Store

T = TypeVar("T")


@dataclass(frozen=True)
class Excerpt:
    """The first rows of an answer, as plain values."""

    columns: list[str]
    rows: list[tuple[object, ...]]
    total: int
    is_graph: bool


@cache
def _store(folder: Path) -> Store:
    return Store.open(folder)


def warm_up(folder: Path) -> None:
    _store(folder)


def answer(
    folder: Path, query: Query, prefixes: Mapping[str, str], megabytes: float, shape: Callable[[Answer], T]
) -> T:
    query.check(prefixes)
    store = _store(folder)
    return shape(on_deep_stack(lambda: store.answer(query, prefixes, megabytes)))


def as_document(found: Answer, *, table: str, graph: str) -> tuple[str, bytes]:
    """The one of the two formats that suits the answer, and the answer in it."""
    format = graph if isinstance(found, pl.Series) else table
    return format, serialised(found, format)


def as_excerpt(found: Answer, *, most: int) -> Excerpt:
    rows = as_frame(found if isinstance(found, bool) else found.head(most))
    total = 1 if isinstance(found, bool) else len(found)
    return Excerpt(rows.columns, rows.rows(), total, isinstance(found, pl.Series))
