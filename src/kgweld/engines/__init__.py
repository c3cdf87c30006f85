"""The dataframe back ends under the relational logic, which is written once with Narwhals."""

from kgweld.engines.engine import Engine, Table
from kgweld.engines.local import LocalEngine

__all__ = ["Engine", "LocalEngine", "Table"]
