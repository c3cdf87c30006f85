"""Subgraph matching by filtering and joining, after GPsense (Tran and Cambria 2018).

Filtering visits the query's edges outward from the most selective one, and keeps the data edges whose ends
are still candidates. A pass back refines them. Joining counts each row's matches, takes the prefix sum, and
writes them all at once. As in SPARQL, and unlike the paper, two variables may match the same term.
"""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from kgweld.errors import InputError
from kgweld.subgraphs.devices import Array, Device
from kgweld.subgraphs.edges import LOOK_UP, Edges, Pattern

# A column of ids for each variable. It may also have them for terms.
Table = dict[str | int, Array]

MOST_CELLS = 500_000_000


def solutions(edges: Edges, patterns: Sequence[Pattern], terms: int) -> tuple[int, Table]:
    """How many ways there are to match all patterns, and those ways. Ids are below `terms`."""
    tables = _filtered(edges, patterns, terms)
    # A pattern without a variable has one match or none, which filtering has settled.
    is_met = all(_height(table) for table in tables)
    left: list[Table] = [{name: ids for name, ids in own.items() if isinstance(name, str)} for own in tables]
    left = [table for table in left if table]
    if not is_met or not left:
        return int(is_met), {name: ids[:0] for table in left for name, ids in table.items()}
    rows: Table = {}
    # Filtering has also settled a pattern of one variable, if another pattern has that variable.
    while left := [table for table in left if len(table) > 1 or not table.keys() <= rows.keys()]:
        merits = [(len(rows.keys() & table.keys()), len(table) > 1, -_height(table)) for table in left]
        table = left.pop(merits.index(max(merits)))
        rows = _joined(edges.device, rows, table) if rows else table
    return _height(rows), rows


def _filtered(edges: Edges, patterns: Sequence[Pattern], terms: int) -> list[Table]:
    """The candidate edges of each pattern."""
    device, tables = edges.device, list[Table]()
    candidates: Table = {
        node: device.put([node]) for pattern in patterns for node in pattern if isinstance(node, int)
    }
    sizes = {pattern: edges.cheapest(pattern, candidates, terms).size for pattern in patterns}

    def cost(pattern: Pattern) -> int:
        ends = [node for node in pattern[::2] if isinstance(node, str) and node in candidates]
        return min([sizes[pattern], *(LOOK_UP * len(candidates[node]) for node in ends)])

    def narrow(table: Table) -> Table:
        marks = [
            ids == node if isinstance(node, int) else device.bitmap(candidates[node], terms)[ids]
            for node, ids in table.items()
            if node in candidates and candidates[node] is not ids
        ]
        table = _kept(device, table, marks)
        candidates.update((node, ids) for node, ids in table.items() if isinstance(node, str))
        return table

    while sizes:
        pattern = min(sizes, key=cost)
        del sizes[pattern]
        columns = edges.gather(edges.cheapest(pattern, candidates, terms))
        table = dict(zip(pattern, columns, strict=True))
        # A node that stands twice in a pattern is one term.
        same = [
            ids == table[node] for node, ids in zip(pattern, columns, strict=True) if ids is not table[node]
        ]
        tables.append(narrow(_kept(device, table, same)))
    return [narrow(table) for table in reversed(tables)]


def _joined(device: Device, left: Table, right: Table) -> Table:
    xp, shared = device.xp, [name for name in left if name in right]
    small, large = sorted([left, right], key=_height)
    keys, wanted = _keys(small, shared), _keys(large, shared)
    order = xp.argsort(keys, stable=True)
    keys = keys[order]
    starts = xp.searchsorted(keys, wanted)
    counts = xp.searchsorted(keys, wanted, side="right") - starts
    if (total := int(counts.sum())) * len(left | right) > MOST_CELLS:
        raise InputError(
            f"a join in this query has {total:,} rows, which is more than {MOST_CELLS:,} terms.",
            remedy="Make its patterns more specific, or leave out --method gpsense and add a LIMIT.",
        )
    places = order[device.places(starts, counts)]
    rows = device.repeat(xp.arange(len(counts), device=device.name), counts)
    joined = {name: ids[rows] for name, ids in large.items()}
    joined |= {name: ids[places] for name, ids in small.items() if name not in large}
    return _kept(device, joined, [joined[name] == small[name][places] for name in shared[2:]])


def _keys(table: Table, names: Sequence[str | int]) -> Array:
    """Two ids fit in a key. With no name, all keys are equal."""
    keys = next(iter(table.values())) * 0
    for name in names[:2]:
        keys = keys << 32 | table[name]
    return keys


def _kept(device: Device, table: Table, marks: Sequence[Array]) -> Table:
    if not marks:
        return table
    rows = device.xp.where(reduce(and_, marks))[0]
    return table if len(rows) == _height(table) else {name: ids[rows] for name, ids in table.items()}


def _height(table: Table) -> int:
    return len(next(iter(table.values())))
