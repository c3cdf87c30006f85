"""Readers that turn files, frames and graphs into kgweld's graph, and writers of standard formats."""

from kgweld.formats.detection import FORMATS
from kgweld.formats.links import locate_links, read_links
from kgweld.formats.options import ReadOptions
from kgweld.formats.reading import read_sources
from kgweld.formats.sources import SourceLike
from kgweld.formats.tables.reading import read_table
from kgweld.formats.tables.shapes import LINE

__all__ = [
    "FORMATS",
    "LINE",
    "ReadOptions",
    "SourceLike",
    "locate_links",
    "read_links",
    "read_sources",
    "read_table",
]
