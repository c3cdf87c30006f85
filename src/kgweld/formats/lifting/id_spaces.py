"""Which tables of a source describe the same things. Customer 17 is not order 17."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgweld.formats.lifting.keys import choose_keys, row_ids
from kgweld.formats.tables.shapes import Cells

# A table is compared with this many tables of each space.
MAX_WITNESSES = 3
# Keys under different names are one key if this share of the fewer ids is in the other.
SAME_IDS = 0.8
# Numbers that lie this close together, on average, are a counter with gaps.
MAX_COUNTER_STEP = 10


@dataclass(eq=False)
class Keyed:
    """A table with the `row` and `id` of its rows."""

    table: Cells
    key: str
    ids: pl.DataFrame

    @property
    def entity(self) -> str | None:
        return self.table.entity or (None if self.table.nested else self.table.file.options.entity)

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the ids are numbers, which any two tables have in common by chance."""
        return bool(self.key) and self.table.column(self.key)["value"].str.contains(r"^\d+$").all()

    @cached_property
    def is_counted(self) -> bool:
        """Whether the ids count rows, as 1, 2, 3 and r1, r2, r3 do: another table may start over."""
        parts = self.table.column(self.key)["value"].str.extract_groups(r"^(\D*)(\d{1,18})$").struct.unnest()
        prefixes, numbers = parts.to_series(0), parts.to_series(1).cast(pl.Int64, strict=False).to_numpy()
        if prefixes.null_count() or prefixes.n_unique() != 1:
            return False
        return bool(numbers.max() - numbers.min() < MAX_COUNTER_STEP * len(numbers))

    def refers_to(self, other: "Keyed") -> bool:
        if other.table.nested in self.table.links.values() and self.table.file is other.table.file:
            return True
        return any(names_table(column, other) for column in self.table.columns if column != self.key)


@dataclass(eq=False)
class Space:
    """Tables in which one id is one record. `prefix` keeps their ids apart from another space's."""

    members: list[Keyed] = field(default_factory=list)
    prefix: str = ""
    name: str = ""

    @cached_property
    def ids(self) -> pl.Series:
        return pl.concat(member.ids["id"] for member in self.members).unique()


def words(name: str) -> list[str]:
    """The words of a name, in lower case and roughly singular."""
    found = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\dA-Za-z_]+", name)
    return [re.sub(r"(?:ies|ie|y|es|e|s)$", "", word.lower()) or word.lower() for word in found]


def names_table(column: str, target: Keyed) -> bool:
    """Whether a column is named after a table, as customer_id is after customers, or after its key."""
    own, table = words(column), words(target.entity or target.table.name)
    if own == words(target.key) != ["id"]:
        return True
    return bool(table) and (
        own in (table, table[-1:]) or own[-2:] in ([table[-1], end] for end in ("id", "ke", "no"))
    )


def find_spaces(tables: Sequence[Cells]) -> list[Space]:
    """Give every row an id, and group the tables whose ids mean the same."""
    keyed = [Keyed(t, key, row_ids(t, key)) for t, key in zip(tables, choose_keys(tables), strict=True)]
    spaces: list[Space] = []
    # The first table of a space names it, and a database's keys say best which that should be.
    for table in sorted(
        keyed, key=lambda k: (k.table.nested is not None, not (k.table.declared and k.entity))
    ):
        space = next((s for s in spaces if _belongs(table, s, keyed)), None)
        if space is None:
            spaces.append(space := Space(name=_free_name(table, spaces)))
        space.members.append(table)
    _keep_apart(spaces)
    return spaces


def _free_name(table: Keyed, spaces: Sequence[Space]) -> str:
    name = table.entity or table.table.nested or table.table.name
    return name if all(space.name != name for space in spaces) else f"{name}{len(spaces) + 1}"


def _belongs(table: Keyed, space: Space, everything: Sequence[Keyed]) -> bool:
    if table.entity and any(member.entity for member in space.members):
        return table.entity == space.name
    verdicts = [_same_things(table, member, everything) for member in space.members[:MAX_WITNESSES]]
    return True in verdicts and False not in verdicts


def _same_things(table: Keyed, other: Keyed, everything: Sequence[Keyed]) -> bool | None:
    """True or False where the two tables show whether they share their ids, else None."""
    if not (table.key and other.key):
        return None
    declared = [one.table.declared for one in (table, other) if one.table.declared]
    if len(declared) == 2 and table.table.file.path != other.table.file.path:
        return False
    common = table.ids.join(other.ids, on="id")
    same_name = words(table.key) == words(other.key)
    if common.is_empty():
        return (same_name and set(table.table.columns) == set(other.table.columns)) or None
    is_mostly_common = common["id"].n_unique() >= SAME_IDS * min(
        t.ids["id"].n_unique() for t in (table, other)
    )
    is_by_chance = any(t.is_counted or (t.is_numbered and not is_mostly_common) for t in (table, other))
    if not is_by_chance:
        return same_name or is_mostly_common or None
    if (agree := _agree(table, other, common)) is not None:
        return agree and same_name
    if table.table.nested or other.table.nested:
        return (
            is_mostly_common
            if len(table.table.columns) == 1 and names_table(table.table.name, other)
            else None
        )
    if table.refers_to(other) or other.refers_to(table):
        return False
    if words(table.key) == ["id"] and (
        # A database that declares its keys would have said so.
        (len(declared) == 2 and same_name and any(one.key for one in declared))
        or any(third.refers_to(table) and third.refers_to(other) for third in everything)
    ):
        return False
    return same_name or names_table(table.key, other) or names_table(other.key, table) or None


def _agree(table: Keyed, other: Keyed, common: pl.DataFrame) -> bool | None:
    """Whether rows with one id mostly agree in the most telling column that both tables have."""
    names = set(table.table.columns) & set(other.table.columns) - {table.key, other.key}
    best, agree = 0, None
    for name in sorted(names):
        left, right = (t.table.column(name).select("row", "value") for t in (table, other))
        pairs = common.join(left, on="row").join(right.rename({"row": "row_right"}), on="row_right")
        if pairs.height:
            same = pairs.group_by("id").agg((pl.col("value") == pl.col("value_right")).any())["value"]
            found = (pairs["value"].n_unique(), 2 * same.sum() > len(same))
            best, agree = max((best, bool(agree)), found)
    return agree


def _keep_apart(spaces: Sequence[Space]) -> None:
    """An id is the key as written, unless another kind of record of the source has the same."""
    if len(spaces) == 1:
        return
    tables = [space.members[0].table for space in spaces]
    ids = pl.concat(
        space.ids.to_frame().with_columns(space=number, nested=tables[number].nested is not None)
        for number, space in enumerate(spaces)
    )
    # A nested record yields to any other, and a row only to other rows.
    clashing = ids.filter(pl.col("id").is_duplicated()).filter(
        pl.col("nested") | pl.struct("id", "nested").is_duplicated()
    )
    for number in clashing["space"].unique().sort():
        space, table = spaces[number], tables[number]
        space.prefix = f"{space.name}/"
        if not (table.declared and table.entity):
            table.file.notes.append(
                f'Other things have the same ids, so these start with "{space.prefix}".'
                + ("" if table.nested else " Files with the same `entity` form one record.")
            )
