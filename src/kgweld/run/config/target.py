"""The schema that the user wants the fused graph to have."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, read_sources, read_table
from kgweld.formats.detection import detect_format
from kgweld.formats.files import File
from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDF, RDFS
from kgweld.run.config.settings import Settings
from kgweld.run.folder.output import is_among
from kgweld.schema import Schema
from kgweld.schema.target import graph_terms, header_terms

MOST_LISTED = 10


def read_target(settings: Settings, graph: Graph, places: Mapping[str, Path]) -> pl.DataFrame | None:
    """The terms of one of the sources, by its name or path, or else those of another file."""
    if settings.target_schema is None:
        return None
    path = Path(settings.target_schema)
    for number, source in enumerate(graph.sources):
        place = places[source.name]
        if source.name == settings.target_schema or (place.exists() and is_among(path, [place])):
            return graph_terms(graph, number)
    form = detect_format(File(path)) if path.is_file() else None
    if form in ("csv", "excel"):
        return header_terms(read_table(path).drop(LINE).columns)
    if form == "json" and (fields := _json_schema_fields(path)):
        return header_terms(fields)
    terms = graph_terms(read_sources([path]))
    if terms.is_empty():
        raise InputError(
            "has no class, property or column.",
            file=path,
            remedy="Give an ontology, a JSON Schema or a table.",
        )
    return terms


def _json_schema_fields(path: Path) -> list[str]:
    """The names of the fields that a JSON Schema lists, at any depth. Other JSON has none."""
    fields: list[str] = []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        fields.extend(node["properties"] if isinstance(node.get("properties"), dict) else ())
        return node

    try:
        root = json.loads(File(path).unicode_text(), object_hook=note)
    except (ValueError, RecursionError):  # The reader of JSON says what is wrong with it.
        return []
    is_schema = isinstance(root, dict) and ("$schema" in root or root.get("type") in ("object", "array"))
    return sorted(set(fields)) if is_schema else []


def warn_of_misfits(schema: Schema, graph: Graph) -> None:
    """Nothing is dropped for want of a place in the target, so the user is told what kept its own name."""
    used = schema.properties.filter(
        pl.col("property").is_in(graph.statements["predicate"].unique().implode())
    )
    standard = pl.any_horizontal(pl.col("fused").str.starts_with(space) for space in (RDF, RDFS, OWL))
    names = used.filter(~pl.col("in_target"), ~standard)["name"].unique().sort()
    if len(names):
        more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
        logging.getLogger("kgweld").warning(
            f"no term of the target schema was found for {', '.join(names[:MOST_LISTED])}{more}. "
            "To choose one, give it as the `name` of a mapping in the config."
        )
