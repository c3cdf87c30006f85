"""Typed values: what a cell means, decided column by column, beside the cell as it was written."""

from kgweld.values.graph_values import Values, type_values
from kgweld.values.kinds import ValueKind, ValueOptions
from kgweld.values.numbers import converted, number_key

__all__ = ["ValueKind", "ValueOptions", "Values", "converted", "number_key", "type_values"]
