from collections import defaultdict
from dataclasses import dataclass

import polars as pl
import pytest

from kgweld.formats import read_sources
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name
from kgweld.schema import Schema, match_schema
from kgweld.values import type_values

PREFIXES = """
@prefix : <http://{name}.example/> .
@prefix both: <http://both.example/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


@dataclass
class Matched:
    graph: Graph
    schema: Schema

    @property
    def table(self):
        return self.schema.table(self.graph)

    @property
    def pairs(self):
        return set(self.table["left_label", "right_label"].rows())

    @property
    def properties(self):
        """Each property's row, under `source:label`."""
        sources, texts = self.graph.sources, self.graph.terms["text"]
        return {
            f"{sources[row['source']].name}:{local_name(texts[row['property']])}": row
            for row in self.schema.properties.to_dicts()
        }

    @property
    def groups(self):
        groups = defaultdict(set)
        for name, row in self.properties.items():
            groups[row["fused"]].add(name)
        return sorted((group for group in groups.values() if len(group) > 1), key=sorted)


@pytest.fixture
def matched(tmp_path):
    """Match sources given as columns or as Turtle. Records whose ids end alike are one entity."""

    def source(name, content):
        if isinstance(content, str):
            path = tmp_path / f"{name}.ttl"
            path.write_text(PREFIXES.format(name=name) + content, encoding="utf-8")
            return path
        table = pl.DataFrame(content)
        return table if "id" in table else table.with_row_index("id")

    def run(*, fixed=(), aligned=True, **sources):
        graph = read_sources({name: source(name, content) for name, content in sources.items()})
        ends = pl.col("id").str.extract(r"([^/]*)$").rank("dense").cast(pl.Int32)
        clusters = graph.records.select(record=pl.int_range(pl.len(), dtype=pl.Int32), entity=ends)
        return Matched(graph, match_schema(graph, type_values(graph), clusters if aligned else None, fixed))

    return run
