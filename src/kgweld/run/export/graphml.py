"""GraphML, as Gephi, Cytoscape, igraph and NetworkX read it."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from kgweld.formats.tables.headers import distinct_names
from kgweld.formats.writers.ntriples import LITERAL_ESCAPES
from kgweld.formats.writers.pieces import ends, joined, piece, starts, write_pieces
from kgweld.run.export.elements import DATE, STRING, Elements
from kgweld.run.export.property_graph import PropertyGraph

# XML cannot hold most control characters even as references, so each becomes Unicode's picture of it.
_ESCAPES = {
    **{chr(code): chr(0x2400 + code) for code in range(0x20)},
    **{char: f"&#{ord(char)};" for char in "\t\n\r"},
    **{"&": "&amp;", "<": "&lt;", ">": "&gt;", "\ufffe": "\ufffd", "\uffff": "\ufffd"},
}
# The first columns of each are attributes of its tag.
_TAGS = {"node": ("id",), "edge": ("source", "target")}


def write_graphml(graph: PropertyGraph, path: Path) -> None:
    parts = {"node": graph.nodes, "edge": graph.edges}
    with path.open("wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for tag, elements in parts.items():
            file.write(_keys(tag, elements).encode())
        file.write(b'<graph edgedefault="directed">\n')
        for tag, elements in parts.items():
            _write_elements(tag, elements, file)
        file.write(b"</graph>\n</graphml>\n")


def _keys(tag: str, elements: Elements) -> str:
    escapes = str.maketrans({**_ESCAPES, '"': "&quot;"})
    names = distinct_names([column.name.translate(escapes) for column in elements.columns])
    return "".join(
        f'<key id="{tag[0]}{place}" for="{tag}" attr.name="{names[place]}" '
        f'attr.type="{STRING if column.many or column.type == DATE else column.type}"/>\n'
        for place, column in enumerate(elements.columns)
        if place >= len(_TAGS[tag])
    )


def _write_elements(tag: str, elements: Elements, file: BinaryIO) -> None:
    """GraphML has no lists, so a list is the text of a JSON array."""
    in_tag = [f'{f"<{tag}" * (not place)} {name}="' for place, name in enumerate(_TAGS[tag])]
    openings, closings = in_tag, [*['"'] * (len(in_tag) - 1), '">']
    for place, column in list(enumerate(elements.columns))[len(in_tag) :]:
        openings.append(f'<data key="{tag[0]}{place}">{"[" * column.many}')
        closings.append(f"{']' * column.many}</data>")
    value, is_text = pl.col("value"), pl.col("type").is_in([STRING, DATE])
    item = '"' + pl.when(pl.col("many") & is_text).then(value).str.replace_many(LITERAL_ESCAPES) + '"'
    opening, closing = (pl.lit(pl.Series(texts)).gather(pl.col("column")) for texts in (openings, closings))
    for cells in elements.cells():
        write_pieces(
            cells,
            file,
            pl.when(starts("row", "column")).then(opening).otherwise(pl.lit(", ")),
            pl.coalesce(item, value).str.replace_many(_ESCAPES),
            joined(piece(ends("row", "column"), closing), piece(ends("row"), f"</{tag}>\n")),
        )
