"""Triples that come already split into `train`, `valid` and `test`."""

import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.files import COMPRESSIONS
from kgweld.formats.lifting.edge_names import CLEAR_ENDS, PREDICATES, SOURCE_ENDS
from kgweld.formats.lifting.triple_tables import INITIALS
from kgweld.formats.sources import is_path
from kgweld.learn.dataset import NO_FACTS, TRIPLE
from kgweld.learn.splitting import NO_SPLITS, Splits, hold_out

ROLES = {"train": "train", "valid": "valid", "validation": "valid", "dev": "valid", "test": "test"}
_ENDING = re.compile(rf"(?:tsv|txt|csv|parquet)(?:{'|'.join(map(re.escape, COMPRESSIONS))})?")
# The first is how `predict` writes facts, beside their names.
_HEADERS = [
    ("head_id", "relation_id", "tail_id"),
    *((head, relation, tail) for head, tail in (*CLEAR_ENDS, *SOURCE_ENDS) for relation in PREDICATES),
    *INITIALS,
]
_SHAPE = "Give a head, a relation and a tail on each line."


def split_files(folder: Path) -> dict[str, Path]:
    """The file of each split, if the folder has a training file."""
    found: dict[str, Path] = {}
    unread: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        stem, _, ending = file.name.lower().partition(".")
        if not (role := ROLES.get(stem)) or not ending:
            continue
        if not _ENDING.fullmatch(ending):
            unread[role] = file
        elif found.setdefault(role, file) != file:
            raise InputError(
                f"both {found[role].name} and {file.name} could be the {role} split.",
                file=folder,
                remedy="Move one of them away.",
            )
    roles = unread | found
    if "train" in roles and len(roles) > 1 and (missed := sorted(unread.keys() - found.keys())):
        # Read as one source, the folder would put its test facts into training.
        raise InputError(
            f"this looks like the {missed[0]} split, but is in no format that splits are read from.",
            file=unread[missed[0]],
            remedy="Save the splits as .tsv, .csv or .parquet, or give the training file alone.",
        )
    return found if "train" in found else {}


def read_splits(parts: Mapping[str, SourceLike], earlier: Splits = NO_SPLITS) -> Splits:
    """Without a validation split, one is held out of the training split."""
    if "train" not in parts or not set(parts) <= set(ROLES):
        raise UsageError('Splits are named "train", "valid" and "test", and "train" is needed.')
    facts = {ROLES[name]: read_triples(source) for name, source in parts.items()}
    if "valid" not in facts:
        facts["train"], facts["valid"] = hold_out(facts["train"], earlier.train, earlier.valid)
    return Splits(facts["train"], facts["valid"], facts.get("test", NO_FACTS), given=True)


def has_further_columns(source: SourceLike) -> bool:
    return read_table(source, ReadOptions(header=0), headed=False).drop(LINE).width > len(TRIPLE)


def read_triples(source: SourceLike) -> pl.DataFrame:
    """`head`, `relation` and `tail`: the columns so named, else the three that there are."""
    place = source if is_path(source) else "the frame"
    table = read_table(source, ReadOptions(header=0), headed=False)
    table = table.with_columns(pl.exclude(LINE).str.strip_chars())
    columns = [name for name in table.columns if name != LINE]
    if order := _named_order(columns, columns):
        columns = order
    elif table.height and (order := _named_order(columns, table.select(columns).row(0))):
        columns, table = order, table[1:]
    elif len(columns) != len(TRIPLE):
        raise InputError(f"has {len(columns)} columns, and triples have 3.", file=place, remedy=_SHAPE)
    elif _has_relation_last(*(table[name] for name in columns)):
        raise InputError(
            "the second column looks like the tails, and the third like the relations.",
            file=place,
            remedy="Add a header that names the columns: head, relation and tail, in their order here.",
        )
    for line in table.filter(pl.any_horizontal(pl.col(columns).is_null()))[LINE].head(1):
        raise InputError("a cell is empty.", file=place, line=line, remedy=_SHAPE)
    if table.is_empty():
        raise InputError("holds no triple.", file=place, remedy=_SHAPE)
    return table.select(**dict(zip(TRIPLE, columns, strict=True)))


def _named_order(columns: list[str], names: list[str] | tuple[str | None, ...]) -> list[str] | None:
    by_name = {(name or "").lower(): column for name, column in zip(names, columns, strict=True)}
    return next(([by_name[name] for name in own] for own in _HEADERS if set(own) <= set(by_name)), None)


def _has_relation_last(first: pl.Series, second: pl.Series, third: pl.Series) -> bool:
    """Numbered relations share their numbers with entities, so they say nothing."""
    heads = first.unique().implode()
    return second.is_in(heads).sum() * 2 > len(second) and not third.is_in(heads).any()
