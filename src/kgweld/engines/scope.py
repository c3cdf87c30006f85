"""Which rows an expression must see together. Narwhals knows, though it does not say so in public."""

from collections.abc import Iterable, Iterator

import narwhals as nw


def shared_keys(arguments: Iterable[object]) -> list[str] | None:
    """None if each row can be worked alone. Else the columns, if any, by which the rows can be cut."""
    windows = list(_windows(arguments))
    return sorted(set.intersection(*windows)) if windows else None


def _windows(arguments: Iterable[object]) -> Iterator[set[str]]:
    for argument in arguments:
        if isinstance(argument, list | tuple):
            yield from _windows(argument)
        elif isinstance(argument, nw.Expr):
            pending: list[set[str]] = []
            for node in argument._nodes:
                pending += _windows(node.exprs)
                if node.name == "over":
                    keys = set(node.kwargs["partition_by"])
                    pending = [keys | inner for inner in pending]
                elif not node.kind.is_elementwise:
                    pending.append(set())
            yield from pending
