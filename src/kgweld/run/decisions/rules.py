"""The config's rules about keys: `[[never_merge]]` and `[[always_merge]]`."""

from dataclasses import dataclass

from kgweld.errors import UsageError

Columns = tuple[str, ...]


@dataclass(frozen=True)
class NeverMerge:
    """Records that differ in the `key` are never one entity. It lists the key's columns, as `hide` does."""

    key: Columns

    def __post_init__(self) -> None:
        _require_columns("key", self.key)


@dataclass(frozen=True)
class AlwaysMerge:
    """Records that are equal in the `key`, and in the columns of `and_key` if there are any, are one entity.

    A value that more than `most_records` have is more likely a filler than a key, so it stops the run.
    """

    key: Columns
    and_key: Columns = ()
    most_records: int = 50

    def __post_init__(self) -> None:
        _require_columns("key", self.key)
        if self.most_records < 2:
            raise UsageError(f"most_records must be 2 or more, not {self.most_records}.")


def _require_columns(name: str, columns: Columns) -> None:
    if not columns:
        raise UsageError(f'{name} names no column. Write {name} = ["COLUMN"] or ["SOURCE:COLUMN", ...].')
