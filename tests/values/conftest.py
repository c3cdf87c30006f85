import polars as pl
import pytest

from kgweld.formats import read_sources
from kgweld.values import ValueOptions, type_values


class Column:
    """One column of a table, typed through the public path."""

    def __init__(self, cells, header="value", others=None, **options):
        table = pl.DataFrame({"id": [f"row {n}x" for n in range(len(cells))], header: cells})
        graph = read_sources({"a": table, **(others or {})})
        term = graph.terms["text"].str.ends_with(f"/a/column/{header}").arg_true()[0]
        values = type_values(graph, {(0, term): ValueOptions(**options)} if options else None)
        self.found = values.columns.filter(property=term).row(0, named=True)
        self.kind = self.found["kind"]
        rows = values.cells.filter(property=term)
        rows = rows.with_columns(text=graph.terms["text"].gather(rows["object"]))
        self.rows = pl.concat(rows.filter(text=cell) for cell in cells)
        self.items, self.keys, self.numbers = (
            self.rows[name].to_list() for name in ("item", "key", "number")
        )


@pytest.fixture
def column():
    return Column
