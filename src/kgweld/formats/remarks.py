"""Tell the user what the readers remarked on and set aside."""

import logging
from typing import Protocol

from kgweld.graph import Source

MOST_WARNINGS = 5


class Read(Protocol):
    @property
    def sources(self) -> tuple[Source, ...]: ...


def warn_of_reading(graph: Read) -> None:
    files = [file for source in graph.sources for file in source.files]
    notes = [f"{file.path}: {note}" for file in files for note in file.notes]
    rows = [f"{file.path}, line {line}: set aside: {why}" for file in files for line, why, _ in file.skipped]
    for messages in (notes, rows):
        more = [f"and {len(messages) - MOST_WARNINGS:,} more like these."] if messages[MOST_WARNINGS:] else []
        for message in (*messages[:MOST_WARNINGS], *more):
            logging.getLogger("kgweld").warning(message)
