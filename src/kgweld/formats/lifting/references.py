"""Columns whose cells are the ids of other records. They become links only where that is clear."""

from collections.abc import Sequence

import polars as pl

from kgweld.formats.lifting.id_spaces import Keyed, Space, names_table, words

# The share of a column's distinct values that must be ids.
MIN_FOUND = 0.9
# Without a telling name, it takes this many distinct values.
MIN_DISTINCT = 3
PROBE_CELLS = 50
# With numbers as ids, only its name shows that a column points into its own table.
SELF_REFERENCES = tuple(
    words("parent manager supervisor boss reports mother father spouse successor predecessor")
)


def find_links(keyed: Keyed, spaces: Sequence[Space]) -> dict[str, Space]:
    """The space that each linking column of a table points into."""
    table = keyed.table
    links = {
        column: next(
            s for s in spaces for m in s.members if m.table.file is table.file and m.table.nested == path
        )
        for column, path in table.links.items()
    }
    given = None if table.nested else table.file.options.links
    if given is not None:
        return links | dict(_given_link(entry, keyed, spaces) for entry in given)
    for column in () if table.declared and table.declared.has_all_links else table.columns:
        if column not in (keyed.key, table.classes, *links):
            targets = [space for space in spaces if _points_into(column, keyed, space)]
            named = [space for space in targets if _is_named_for(column, keyed, space)]
            if len(named or targets) == 1:
                links[column] = (named or targets)[0]
    return links


def _given_link(entry: str, keyed: Keyed, spaces: Sequence[Space]) -> tuple[str, Space]:
    table = keyed.table
    column, _, entity = (entry, "", "") if entry in table.columns else entry.rpartition("=")
    targets = [space for space in spaces if entity in ("", space.name)]
    if column not in table.columns or not targets:
        raise table.file.error(
            f'`links` has "{entry}", which names no column or no entity.',
            f"Columns: {', '.join(table.columns)}. Entities: {', '.join(s.name for s in spaces)}.",
        )
    return column, max(targets, key=lambda space: share_found(table.column(column)["value"], space))


def share_found(values: pl.Series, space: Space) -> float:
    distinct = values.unique()
    return int(distinct.is_in(space.ids.implode()).sum()) / max(len(distinct), 1)


def _is_named_for(column: str, keyed: Keyed, space: Space) -> bool:
    if keyed in space.members and words(column)[:1] and words(column)[0] in SELF_REFERENCES:
        return True
    return any(names_table(column, member) for member in space.members if member is not keyed)


def _points_into(column: str, keyed: Keyed, space: Space) -> bool:
    target, cells = space.members[0], keyed.table.column(column)
    is_named = _is_named_for(column, keyed, space)
    if cells.is_empty() or not target.key or (target.is_numbered and not is_named):
        return False
    # Most columns fail on a few cells, which spares hashing all of them.
    if not space.ids.is_in(cells["value"].head(PROBE_CELLS).implode()).any():
        return False
    if share_found(cells["value"], space) < MIN_FOUND or not (
        is_named or cells["value"].n_unique() >= MIN_DISTINCT
    ):
        return False
    # A column that mostly repeats the row's own id is another spelling of it.
    own = cells.join(keyed.ids, on="row")
    return keyed not in space.members or 2 * (own["value"] == own["id"]).sum() < own.height
