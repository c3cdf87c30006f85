"""The vectors of entities and of relations."""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.errors import UsageError
from kgweld.learn.dataset import Dataset, numbers

SMALL = 1e-3
MOST_CELLS = 1 << 32


class Table(nn.Module):
    """A vector for each term. Tables learn by Adagrad, and outlast a change of the graph's terms."""

    def __init__(self, rows: int, width: int, scale: float = SMALL) -> None:
        super().__init__()
        if rows * width > MOST_CELLS:
            raise UsageError(
                f"{rows:,} vectors of {width:,} numbers need {rows * width * 4 / 1e9:,.0f} GB of memory. "
                "Lower the setting `dimensions`."
            )
        self.weight = nn.Parameter(torch.randn(rows, width).mul_(scale))

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight.index_select(0, ids.flatten()).unflatten(0, ids.shape)


class EntityTable(Table):
    def __init__(self, data: Dataset, width: int, scale: float = SMALL) -> None:
        super().__init__(data.entity_count, width, scale)

    def forward(self, ids: Tensor) -> Tensor:
        """On the CPU, a step then costs the same however many entities there are."""
        if self.weight.is_cpu:
            return nn.functional.embedding(ids, self.weight, sparse=True)
        return super().forward(ids)


class RelationTable(Table):
    """A row for each relation, and then for each inverse."""

    def __init__(self, data: Dataset, width: int, scale: float = SMALL) -> None:
        super().__init__(2 * data.relation_count, width, scale)


class KeyedTable(Table):
    """A row for each of `keys`, such as words or classes."""

    def __init__(self, keys: pl.Series, width: int, scale: float = SMALL) -> None:
        super().__init__(len(keys), width, scale)
        self.keys = keys


def earlier_rows(table: Table, old: Table, data: Dataset, earlier: Dataset) -> Tensor:
    """For each row, that of the same term in the `old` table of an `earlier` graph, or a negative number."""
    if isinstance(table, KeyedTable) and isinstance(old, KeyedTable):
        return torch.tensor(numbers(table.keys, old.keys).fill_null(-1).to_numpy())
    if isinstance(table, EntityTable):
        return torch.tensor(numbers(data.entities, earlier.entities).fill_null(-1).to_numpy())
    rows = numbers(data.relations, earlier.relations).fill_null(-1).to_numpy()
    return torch.tensor(np.concatenate([rows, np.where(rows < 0, rows, rows + earlier.relation_count)]))
