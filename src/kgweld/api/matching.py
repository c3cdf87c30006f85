"""`match`: which classes, properties and columns of two sources mean the same."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kgweld.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

    from kgweld.formats import SourceLike

METHODS = {"weld": "Names, synonyms and structure, with the values of matched records where there are any."}


@dataclass(frozen=True)
class Matching:
    """The mappings between two sources. `left` is always of the first.

    mappings: `left_source`, `left` (an IRI), `left_label`, the same for `right`, then `kind`, `relation`,
        `inverse`, `scale` (right's numbers times this are left's), `confidence`, `basis` and `reason`.
    matched_entities: how many things both sources describe; None where they hold no records to align.
    """

    mappings: pl.DataFrame
    matched_entities: int | None

    def summary(self) -> str:
        """What the command prints."""
        classes = len(self.mappings.filter(kind="class"))
        properties = len(self.mappings) - classes
        counts = f"Mappings found: {properties:,} of properties or columns, {classes:,} of classes."
        if self.matched_entities is None:
            return counts
        if self.matched_entities == 0:
            return f"{counts} No records matched, so only names were compared."
        return f"{counts} Entities in both sources, whose values were compared: {self.matched_entities:,}."


def match(
    a: SourceLike,
    b: SourceLike,
    output: str | os.PathLike[str] | None = None,
    *,
    seeds: SourceLike | None = None,
    method: str = "weld",
) -> Matching:
    """Match two tables, graphs or ontologies, and write the mappings to `output` if it is given.

    `output` ends in `.sssom.tsv` for SSSOM or `.rdf` for the Alignment API. `seeds` are known pairs: of
    records, of terms, or of both.
    """
    from kgweld.api.match_job import find_mappings
    from kgweld.formats.mappings import mapping_format, write_mappings
    from kgweld.run.output import check_output, replacing

    if method not in METHODS:
        raise UsageError(f'There is no matching method "{method}". The methods are: {", ".join(METHODS)}.')
    if output is not None:
        mapping_format(output)
        check_output(output, a, b, seeds)
    matching = Matching(*find_mappings(a, b, seeds))
    if output is not None:
        with replacing(output) as path:
            write_mappings(matching.mappings, path)
    return matching
