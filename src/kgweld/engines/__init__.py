"""The dataframe back ends under the relational logic, which is written once with Narwhals."""

from kgweld.engines.engine import Engine, Table
from kgweld.engines.local import LocalEngine
from kgweld.engines.parted import PART, PartEngine
from kgweld.engines.plans import union

__all__ = ["PART", "Engine", "LocalEngine", "PartEngine", "Table", "union"]
