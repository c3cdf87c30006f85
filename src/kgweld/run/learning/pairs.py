"""A table with a link on each row, such as an edge list or a log of purchases, as triples."""

import logging
import re

import polars as pl

from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.sources import is_path
from kgweld.graph.vocabulary import local_name
from kgweld.run.dataset import Dataset

# What a table may say of a link, besides its ends.
_OF_A_LINK = re.compile(r"(?i)(?:\w+[ _])?(?:time|timestamp|date|when|weight|rating|score|count|quantity|at)")
# A first header that makes both ends one kind of thing. The last is that of a table without headers.
_STARTS_AN_EDGE = re.compile(r"(?i)source|src|from|head|start|citing|follower|.*\D1$")
_TABLES = "csv", "excel", "parquet", "frame"
_RELATION = "link"

_log = logging.getLogger("kgweld")


def with_pairs_linked(source: SourceLike) -> Dataset:
    """As records, such rows would each be a thing, and the things that they join would never meet."""
    dataset = Dataset(source)
    graph = dataset.graph
    files = [file for own in graph.sources for file in own.files]
    if len(files) != 1 or files[0].format not in _TABLES:
        return dataset
    headers = [local_name(own) for own in graph.terms["text"][graph.statements["predicate"].unique()]]
    if len(_ends(headers)) != 2:
        return dataset
    table = _table(files[0].path) if is_path(source) else read_table(source)
    table = table.drop(LINE).with_columns(pl.all().str.strip_chars())
    ends = _ends(table.columns)
    if len(ends) != 2 or not all(table[end].drop_nulls().is_duplicated().any() for end in ends):
        return dataset
    return Dataset(_triples(table.drop_nulls(ends), *ends))


def _ends(headers: list[str]) -> list[str]:
    return [own for own in headers if not _OF_A_LINK.fullmatch(own)]


def _table(path: str) -> pl.DataFrame:
    """A header that is one of the ids is a link."""
    table = read_table(path)
    is_id = pl.any_horizontal(pl.exclude(LINE).is_in(_ends(table.columns))).any()
    return read_table(path, ReadOptions(header=0), headed=False) if table.select(is_id).item() else table


def _triples(table: pl.DataFrame, start: str, end: str) -> pl.DataFrame:
    is_one_kind, heads, tails = _STARTS_AN_EDGE.match(start), table[start], table[end]
    relation = _RELATION if is_one_kind else end
    _log.warning('Each row is read as a fact "%s", from its "%s" to its "%s".', relation, start, end)
    shared = heads.filter(heads.is_in(tails.implode()))
    if not is_one_kind and len(shared) and shared.str.contains(r"^\d+$").all():
        heads = f"{start}-" + heads
        _log.warning(
            'Both columns count by numbers, so those of "%s" become "%s" and so on. '
            'If they number the same things, head them "source" and "target".',
            *(start, heads[0]),
        )
    return table.drop(start, end).with_columns(head=heads, relation=pl.lit(relation), tail=tails)
