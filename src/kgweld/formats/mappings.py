"""Mapping files: SSSOM TSV, and the Alignment API's RDF."""

import csv
import hashlib
import io
import os
import re
from collections.abc import Iterable
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeGuard
from xml.parsers import expat

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats.files import File
from kgweld.formats.options import ReadOptions
from kgweld.formats.sources import require
from kgweld.graph.vocabulary import DEFAULT_BASE, OWL, RDF, RDFS, SKOS, XSD

PathLike = str | os.PathLike[str]

_READ = pl.Schema(
    {"left": pl.String, "right": pl.String, "relation": pl.String, "confidence": pl.Float64, "line": pl.Int32}
)
_BUILT_IN = {
    "owl": OWL,
    "rdf": RDF,
    "rdfs": RDFS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": SKOS,
    "sssom": "https://w3id.org/sssom/",
}
# Relation -> its SSSOM predicates. The first is the one that is written.
_PREDICATES = {
    "=": ("skos:exactMatch", "owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty"),
    "<": ("skos:broadMatch", "rdfs:subClassOf", "rdfs:subPropertyOf"),
    ">": ("skos:narrowMatch",),
    "%": ("owl:disjointWith",),
    "!=": ("owl:differentFrom",),
    "inverse": ("owl:inverseOf",),
}
_JUSTIFICATIONS = {
    "values": "semapv:InstanceBasedMatching",
    "instances": "semapv:InstanceBasedMatching",
    "names": "semapv:LexicalMatching",
    "structure": "semapv:CompositeMatching",
    "meaning": "semapv:SemanticSimilarityThresholdMatching",
    "background": "semapv:BackgroundKnowledgeBasedMatching",
    "logic": "semapv:LogicalReasoning",
    "given": "semapv:ManualMappingCuration",
}
_SSSOM_COLUMNS = (
    *("subject_id", "subject_label", "predicate_id", "object_id", "object_label"),
    *("mapping_justification", "confidence", "other", "comment"),
)
_ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
_HEAD_BYTES = 1 << 16
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def mapping_format(path: PathLike) -> str:
    """The format that a file to be written has, by its ending."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".tsv", ".rdf", ".xml"):
        raise UsageError(
            f'Mappings cannot be written as "{Path(path).name}". '
            "End the name with .sssom.tsv for SSSOM, or with .rdf for the Alignment API."
        )
    return "sssom" if suffix == ".tsv" else "alignment"


def write_mappings(mappings: pl.DataFrame, path: PathLike, *, base_iri: str = DEFAULT_BASE) -> None:
    """Write a frame shaped as `Schema.table` gives it, in the format that the path's ending names."""
    relation = pl.when("inverse").then(pl.lit("inverse")).otherwise("relation")
    rows = mappings.with_columns(relation=relation).to_dicts()
    text = _sssom(rows, base_iri) if mapping_format(path) == "sssom" else _alignment(rows)
    Path(path).write_text(text, encoding="utf-8", newline="\n")


def is_mapping_file(path: object) -> TypeGuard[PathLike]:
    """Whether this is the path of an SSSOM or Alignment API file, by how the file starts."""
    if not isinstance(path, str | os.PathLike) or not Path(path).is_file():
        return False
    head = next(File(Path(path)).blocks(_HEAD_BYTES), b"").replace(b"\0", b"")
    return bool(re.search(rb"heterogeneity/alignment|#\s*curie_map:|\bsubject_id\b.*\bobject_id\b", head))


def read_mappings(path: PathLike) -> pl.DataFrame:
    """`left` and `right` (whole IRIs), `relation`, `confidence` and `line`, from either format.

    The relation is `=`, `<`, `>`, `%` (disjoint), `!=` (denied), `inverse`, or else as it was written.
    """
    require(Path(path))
    file = File(Path(path))
    text = file.text()
    rows = _read_alignment(text, file) if text.lstrip().startswith("<") else _read_sssom(text, file)
    return pl.DataFrame(list(rows), _READ, orient="row")


def _sssom(rows: list[dict[str, Any]], base_iri: str) -> str:
    import yaml

    prefixes = {space: prefix for prefix, space in _BUILT_IN.items()}
    body = io.StringIO()
    table = csv.writer(body, delimiter="\t", lineterminator="\n")
    table.writerow(_SSSOM_COLUMNS)
    for row in rows:
        table.writerow(
            [
                _curie(row["left"], row["left_source"], prefixes),
                _label(row["left_label"]),
                _PREDICATES[row["relation"]][0],
                _curie(row["right"], row["right_source"], prefixes),
                _label(row["right_label"]),
                _JUSTIFICATIONS[row["basis"]],
                row["confidence"],
                "" if row["scale"] == 1 else f"scale={row['scale']:.12g}",
                row["reason"],
            ]
        )
    digest = hashlib.sha256(body.getvalue().encode()).hexdigest()[:16]
    metadata = {
        "curie_map": {prefix: space for space, prefix in prefixes.items()},
        "license": _BUILT_IN["sssom"] + "license/unspecified",
        "mapping_set_id": f"{base_iri.rstrip('/')}/mappings/{digest}",
        "mapping_tool": "kgweld",
    }
    header = yaml.safe_dump(metadata, allow_unicode=True, width=1 << 20).rstrip("\n").split("\n")
    return "".join(f"#{line}\n" for line in header) + body.getvalue()


def _curie(iri: str, source: str, prefixes: dict[str, str]) -> str:
    """Shorten an IRI, naming a new namespace after the source that it was first seen in."""
    cut = max(iri.rstrip("/#:").rfind(mark) for mark in "/#:") + 1
    space = iri[:cut]
    if space not in prefixes:
        stem = re.sub(r"^(?![a-z])", "source_", re.sub(r"[^a-z0-9]+", "_", source.lower()))
        names = (stem if attempt == 1 else f"{stem}_{attempt}" for attempt in count(1))
        prefixes[space] = next(name for name in names if name not in prefixes.values())
    return f"{prefixes[space]}:{iri[cut:]}"


def _label(text: str) -> str:
    """On one line, and never a formula: people review these files in spreadsheets."""
    return re.sub(r"^(?=[=+\-@])", "'", " ".join(text.split()))


def _alignment(rows: list[dict[str, Any]]) -> str:
    from xml.sax.saxutils import escape, quoteattr

    cells = "".join(
        f"""  <map>
    <Cell>
      <entity1 rdf:resource={quoteattr(row["left"])}/>
      <entity2 rdf:resource={quoteattr(row["right"])}/>
      <relation>{escape(row["relation"])}</relation>
      <measure rdf:datatype="{XSD}float">{row["confidence"]}</measure>
      <rdfs:comment>{escape(_NOT_XML.sub(" ", row["reason"]))}</rdfs:comment>
    </Cell>
  </map>
"""
        for row in rows
    )
    return f"""<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="{_ALIGNMENT}" xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>**</type>
{cells}</Alignment>
</rdf:RDF>
"""


_Row = tuple[str, str, str, float | None, int]


def _confidence(text: str | None, file: File, line: int) -> float | None:
    try:
        return float(text.replace(",", ".")) if text and text.strip() else None
    except ValueError:
        raise file.error(f'the confidence "{text}" is not a number.', "Give one from 0 to 1.", line) from None


def _read_sssom(text: str, file: File) -> Iterable[_Row]:
    from kgweld.formats import LINE, read_table

    prefixes = _curie_map(text, file) | _BUILT_IN
    lines = io.StringIO(text, newline=None)
    header = next((n for n, line in enumerate(lines, 1) if "subject_id" in line and line[0] != "#"), None)
    if header is None:
        raise file.error("is neither SSSOM nor Alignment API.", "SSSOM has a header row with subject_id.")
    if not lines.read().strip():
        return
    table = read_table(file.path, ReadOptions(format="csv", header=header))
    for column in ("subject_id", "predicate_id", "object_id"):
        if column not in table.columns:
            raise file.error(f"there is no column {column}.", "SSSOM requires it.", header)

    def expand(curie: str | None, line: int) -> str:
        prefix, colon, rest = (curie or "").strip().partition(":")
        if colon and prefix in prefixes:
            return prefixes[prefix] + rest
        if rest.startswith("//") or (colon and prefix == "urn"):
            return f"{prefix}:{rest}"
        raise file.error(f'"{curie or ""}" has no known prefix.', "Add it to the header's curie_map.", line)

    relations = {expand(curie, 0): relation for relation, curies in _PREDICATES.items() for curie in curies}
    for row in table.iter_rows(named=True):
        line = row[LINE]
        if "sssom:NoTermFound" in (row["subject_id"], row["object_id"]):
            continue
        relation = relations.get(expand(row["predicate_id"], line), row["predicate_id"])
        if row.get("predicate_modifier"):
            relation = "!=" if relation == "=" else f"not {relation}"
        confidence = _confidence(row.get("confidence"), file, line)
        yield expand(row["subject_id"], line), expand(row["object_id"], line), relation, confidence, line


def _curie_map(text: str, file: File) -> dict[str, str]:
    import yaml

    # A spreadsheet pads these lines with separators, and may quote them.
    padded = (line.rstrip("\t;,\n") for line in io.StringIO(text, newline=None) if line.strip())
    lines = (line[1:-1].replace('""', '"') if line.startswith('"#') else line for line in padded)
    header = "\n".join(line[1:] for line in takewhile(lambda line: line.startswith("#"), lines))
    try:
        metadata = yaml.load(header, yaml.BaseLoader)  # Reads only strings: the prefix `no` is no boolean.
    except yaml.YAMLError as error:
        raise file.error(
            f"the header is not YAML: {getattr(error, 'problem', error)}.",
            "Correct the lines that start with #.",
        ) from None
    found = metadata.get("curie_map") if isinstance(metadata, dict) else None
    return {prefix: str(space) for prefix, space in found.items()} if isinstance(found, dict) else {}


def _read_alignment(text: str, file: File) -> list[_Row]:
    """As plain XML, since such files are often not valid RDF, and spell their namespace in several ways."""
    parser = expat.ParserCreate("utf-8")
    rows: list[_Row] = []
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
            confidence = _confidence(cell.get("measure"), file, line)
            rows.append((cell["entity1"], cell["entity2"], cell.get("relation", "="), confidence, line))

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
