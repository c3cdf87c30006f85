"""A term dictionary and integer statement columns: the one form that every source takes."""

from kgweld.graph.model import FileReport, Graph, Kind, Source

__all__ = ["FileReport", "Graph", "Kind", "Source"]
