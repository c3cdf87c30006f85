"""Readers that turn files, frames and graphs into kgweld's graph, and writers of standard formats."""

from kgweld.formats.options import ReadOptions
from kgweld.formats.reading import read_sources, read_table
from kgweld.formats.sources import SourceLike
from kgweld.formats.tables import LINE

__all__ = ["LINE", "ReadOptions", "SourceLike", "read_sources", "read_table"]
