"""Mappings in the Alignment API's RDF."""

from xml.parsers import expat

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.mappings.cells import Cell, read_confidence
from kgweld.graph.vocabulary import RDF, RDFS, XSD

_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_CELL = f"""  <map>
    <Cell>
      <entity1 rdf:resource="{{}}"/>
      <entity2 rdf:resource="{{}}"/>
      <relation>{{}}</relation>
      <measure rdf:datatype="{XSD}float">{{}}</measure>
      <rdfs:comment>{{}}</rdfs:comment>
    </Cell>
  </map>
"""
# Relation -> the other ways in which tools write it, in lower case.
_SPELLINGS = {
    "=": ("≡", "equivalence", "equivrelation"),
    "<": ("⊑", "<=", "subsumedby", "subsumedrelation"),
    ">": ("⊒", ">=", "subsumes", "subsumerelation"),
    "%": ("⊥", "disjointfrom", "incompatrelation"),
}
_RELATIONS = {spelling: relation for relation, spellings in _SPELLINGS.items() for spelling in spellings}


def as_alignment(mappings: pl.DataFrame) -> str:
    parts = (
        pl.col(column).cast(pl.String).str.replace_all(_NOT_XML, " ").str.replace_many(_ESCAPES)
        for column in ("left", "right", "relation", "confidence", "reason")
    )
    cells = mappings.select(pl.format(_CELL, *parts).str.join("")).item()
    return f"""<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="{_ALIGNMENT}" xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>**</type>
{cells}</Alignment>
</rdf:RDF>
"""


def read_alignment(text: str, file: File) -> list[Cell]:
    """As plain XML, since such files are often not valid RDF, and spell their namespace in several ways."""
    parser = expat.ParserCreate("utf-8")
    rows: list[Cell] = []
    cell: dict[str, str] = {}
    content: list[str] = []
    seen: set[str] = set()

    def start(tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        seen.add(name)
        content.clear()
        if name == "Cell":
            cell.clear()
            cell["line"] = str(parser.CurrentLineNumber)
        for attribute, value in attributes.items():
            if name in ("entity1", "entity2") and attribute.rpartition(":")[2] == "resource":
                cell[name] = value

    def end(tag: str) -> None:
        name = tag.rpartition(":")[2]
        if name in ("relation", "measure"):
            cell[name] = "".join(content).strip()
        elif name == "Cell":
            line = int(cell.get("line", 0))
            if "entity1" not in cell or "entity2" not in cell:
                remedy = "Give entity1 and entity2 an rdf:resource each; EDOAL expressions are not read."
                raise file.error("this cell does not name two terms.", remedy, line)
            confidence = read_confidence(cell.get("measure"), file, line)
            written = cell.get("relation", "=")
            relation = _RELATIONS.get(written.rpartition(".")[2].lower(), written)
            rows.append((cell["entity1"], cell["entity2"], relation, confidence, line, None))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = content.append
    try:
        parser.Parse(text.lstrip().encode(), True)
    except expat.ExpatError as error:
        problem = f"this is not well-formed XML: {expat.ErrorString(error.code)}."
        raise file.error(problem, "Correct the file.", error.lineno) from None
    if "Alignment" not in seen:
        raise file.error("holds no Alignment element.", "Give mappings as Alignment API RDF or as SSSOM.")
    return rows
