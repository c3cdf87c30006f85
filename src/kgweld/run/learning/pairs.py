"""A table with a link on each row, such as an edge list or a log of purchases, as triples."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.detection import detect_format
from kgweld.formats.files import File
from kgweld.formats.sources import is_path
from kgweld.graph.vocabulary import local_name
from kgweld.run.query.dataset import Dataset

# What a table may say of a link, besides its ends.
_OF_A_LINK = re.compile(
    r"(?:\w+[ _]|\w*[a-z](?=[A-Z]))?(?i:time|timestamp|date|when|weight|rating|score|count|quantity|at)"
)
# A first header that makes both ends one kind of thing. The last is that of a table without headers.
_STARTS_AN_EDGE = re.compile(r"(?i)source|src|from|head|start|citing|follower|.*\D1$")
_ENDS_AN_EDGE = re.compile(r"(?i)(?:target|dst|to|tail|end|cited)$")
# These make a table one of links, whatever else it has.
_NAMED_ENDS = "source", "target"
_KIND_OF_LINK = re.compile(r"(?i)(?:edge|link)?[ _]?(?:type|kind|label|relation(?:ship)?|interaction)")
_ONE_TABLE = "csv", "parquet", "jsonl", "frame"
_TABLES = *_ONE_TABLE, "excel", "json"
_SPACED = re.compile(r" *[^\s,;|]+ +[^\s,;|]+ *")
# A weight or a time, or the attributes that NetworkX writes.
_NUMBER = r"^(?:[-+]?[\d.,]+(?:[eE][-+]?\d+)?|\{.*\})$"
_RELATION = "link"

_log = logging.getLogger("kgweld")


def with_pairs_linked(source: SourceLike) -> Dataset:
    """As records, such rows would each be a thing, and the things that they join would never meet."""
    if is_path(source) and _is_spaced(Path(source)):
        return _linked(_table(str(source), ReadOptions(delimiter=" "))) or Dataset(source)
    dataset = Dataset(source)
    graph = dataset.graph
    files = [file for own in graph.sources for file in own.files]
    if len(files) != 1 or files[0].format not in _TABLES or files[0].has_triples:
        return dataset
    headers = [local_name(own) for own in graph.terms["text"][graph.statements["predicate"].unique()]]
    is_lone = graph.edge_lists and files[0].format in _ONE_TABLE
    if is_lone or len(_ends(headers)) == 2:
        table = _table(files[0].path, ReadOptions()) if is_path(source) else read_table(source)
        is_named = {own.lower() for own in table.columns}.issuperset(_NAMED_ENDS)
        return (_linked(table) if is_named or not is_lone else None) or dataset
    if len(headers) > 2 and files[0].options.get("header") == 0:
        _refuse_bare_links(files[0].path)
    return dataset


def _is_spaced(path: Path) -> bool:
    """Two words on a line are one cell to all other commands, as they may be a name."""
    if not path.is_file() or detect_format(File(path)) != "csv":
        return False
    lines = File(path).opening().splitlines()[:-1]
    rows = [line for line in lines if line.strip() and not line.startswith("#")]
    return 2 * sum(bool(_SPACED.fullmatch(row)) for row in rows) > len(rows)


def _linked(table: pl.DataFrame) -> Dataset | None:
    table = table.drop(LINE).with_columns(pl.all().str.strip_chars())
    ends = _ends(table.columns)
    if len(ends) != 2 or not _recur(table[ends]):
        return None
    ends = ends[::-1] if _ENDS_AN_EDGE.match(ends[0]) and _STARTS_AN_EDGE.match(ends[1]) else ends
    return Dataset(_triples(table.drop_nulls(ends), *ends))


def _recur(table: pl.DataFrame) -> bool:
    return all(column.drop_nulls().is_duplicated().any() for column in table)


def _refuse_bare_links(path: str) -> None:
    table = read_table(path, ReadOptions(header=0), headed=False).drop(LINE)
    if _recur(table[:, :2]) and all(
        own.str.strip_chars().str.contains(_NUMBER).all() for own in table[:, 2:]
    ):
        raise InputError(
            f"has no header, and its {table.width} columns may be links with weights, triples or records.",
            file=path,
            remedy="Add one, such as source,target,weight or user,film,rating,time or head,relation,tail.",
        )


def _ends(headers: list[str]) -> list[str]:
    named = [own for own in headers if own.lower() in _NAMED_ENDS]
    return named if len(named) == 2 else [own for own in headers if not _OF_A_LINK.fullmatch(own)]


def _table(path: str, options: ReadOptions) -> pl.DataFrame:
    """A header that is one of the ids is a link."""
    table = read_table(path, options)
    is_id = pl.any_horizontal(pl.exclude(LINE).is_in(_ends(table.columns))).any()
    return read_table(path, replace(options, header=0), headed=False) if table.select(is_id).item() else table


def _triples(table: pl.DataFrame, start: str, end: str) -> pl.DataFrame:
    is_one_kind, heads, tails = _STARTS_AN_EDGE.match(start), table[start], table[end]
    relation = _RELATION if is_one_kind else end
    kinds = [
        own for own in table.drop(start, end) if _KIND_OF_LINK.fullmatch(own.name) and own.n_unique() > 1
    ]
    relations = kinds[0].replace("", None).fill_null(relation) if kinds else pl.lit(relation)
    named = f'named by its "{kinds[0].name}"' if kinds else f'"{relation}"'
    _log.warning('Each row is read as a fact %s, from its "%s" to its "%s".', named, start, end)
    shared = heads.filter(heads.is_in(tails.implode()))
    if not is_one_kind and len(shared) and shared.str.contains(r"^\d+$").all():
        heads = f"{start}-" + heads
        _log.warning(
            'Both columns count by numbers, so those of "%s" become "%s" and so on. '
            'If they number the same things, head them "source" and "target".',
            *(start, heads[0]),
        )
    further = [own for own in table.columns if _OF_A_LINK.fullmatch(own)]
    return table.select(*further, head=heads, relation=relations, tail=tails)
