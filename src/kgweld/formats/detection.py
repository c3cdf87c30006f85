"""Tell a file's format: by its suffix where that is reliable, else by how it opens."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kgweld.errors import InputError
from kgweld.formats.files import File
from kgweld.formats.nested.xml_text import root_tag
from kgweld.graph.vocabulary import RDF

FORMATS = (
    *("ntriples", "nquads", "turtle", "trig", "rdfxml", "jsonld"),
    *("owlxml", "obo", "owlfunctional", "manchester"),
    *("csv", "excel", "parquet", "json", "jsonl", "xml", "triples", "text"),
    *("sqlite", "postgresql"),
)
SUFFIXES = {
    **{".nt": "ntriples", ".nq": "nquads", ".ttl": "turtle", ".n3": "turtle", ".trig": "trig"},
    **{".jsonld": "jsonld", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"},
    **{".obo": "obo", ".ofn": "owlfunctional", ".omn": "manchester"},
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
}
# These say that a file is data, but not exactly which kind.
LOOSE_SUFFIXES = (
    *(".rdf", ".rdfs", ".owl", ".owx", ".xml", ".json", ".geojson", ".txt", ".dat", ".data", ""),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".pq", ".graphml"),
)
_DOCUMENTATION = re.compile(
    r"readme|licen[cs]e|copying|copyright|notice|changelog|citation|authors|_success", re.IGNORECASE
)
MOSTLY_NAMED = 0.9
SQLITE_MAGIC = b"SQLite format 3\0"
_TURTLE = re.compile(
    r"@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s*<|(?:<[^\s<>]*>|_:\S+)\s+(?:<[^\s<>]*:[^\s<>]*>|a)\s.*[.;,]\s*\n"
)
_JSON_LD = re.compile(r'"@context"\s*:\s*\[?\s*\{|"@graph"\s*:|"@id"\s*:.*"https?://[^"]*"\s*:', re.DOTALL)
_JSON_RECORD = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_AS_CSV = "Save its table as CSV."
_RAW_FILE = "Download the raw file, or save the page's table as CSV."
# What people take for a table, and would read as one of nonsense: how it opens, what it is, and the remedy.
_NOT_TABLES = (
    (r"(?i)<!doctype html|<html[\s>]|<table[\s>]", "a web page", _RAW_FILE),
    (r"(?s)<\?xml.{0,300}office:spreadsheet", "an XML workbook of Excel 2003", "Save it as .xlsx."),
    (r"%PDF-", "a PDF document", _AS_CSV),
    (r"\{\\rtf", "formatted text (RTF)", "Save it as plain text."),
    (r"version https://git-lfs", "only a pointer of Git LFS", "Fetch the file with `git lfs pull`."),
)
_OTHER_SUFFIXES = {
    **dict.fromkeys(
        (".zip", ".tar", ".tgz", ".7z"), ("an archive", "Unpack it, and give the folder or the files in it.")
    ),
    **dict.fromkeys((".yaml", ".yml"), ("YAML, which is not read", "Convert it to JSON.")),
    **dict.fromkeys(
        (".doc", ".docx", ".odt"), ("a word processor's document", f"{_AS_CSV} Save prose as plain text.")
    ),
    ".numbers": ("a document of Numbers", "Export it to Excel or CSV."),
    ".sql": ("a script of SQL", "Load it into SQLite or PostgreSQL, and give the database."),
}
_REMOTE_CONTEXT = re.compile(r'"@context"\s*:\s*\[?\s*"')


def suffix_of(file: File) -> str:
    return "." + file.name.rpartition(".")[2].lower() if "." in file.name else ""


def is_sqlite(path: Path) -> bool:
    with suppress(InputError):
        return next(File(path).blocks(len(SQLITE_MAGIC)), b"") == SQLITE_MAGIC
    return False


def is_documentation(file: File) -> bool:
    return bool(_DOCUMENTATION.fullmatch(file.stem))


def data_files(files: Iterable[File]) -> list[File]:
    """A few files without a suffix among many that have one are scripts and notes."""
    data = list(filter(is_data_file, files))
    named = [file for file in data if suffix_of(file) or file.options.format or is_sqlite(file.path)]
    return named if len(named) >= MOSTLY_NAMED * len(data) else data


def is_data_file(file: File) -> bool:
    """Whether a file is read when its folder is a source."""
    is_data = suffix_of(file) in (*SUFFIXES, *LOOSE_SUFFIXES) and not is_documentation(file)
    return bool((is_data or file.options.format or is_sqlite(file.path)) and file.path.stat().st_size)


def detect_format(file: File) -> str:
    """The format that the user set, or the one that the file seems to have."""
    if given := file.options.format:
        if given not in FORMATS:
            raise file.error(f'"{given}" is not a format.', f"Set `format` to one of: {', '.join(FORMATS)}.")
        return given
    suffix, magic = suffix_of(file), next(file.blocks(len(SQLITE_MAGIC)), b"")
    if not magic:
        raise file.error("is empty.", "Give a file that has records, or leave this one out.")
    if suffix in _OTHER_SUFFIXES and magic != SQLITE_MAGIC:
        kind, remedy = _OTHER_SUFFIXES[suffix]
        raise file.error(f"is {kind}.", remedy)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    if magic == SQLITE_MAGIC or suffix in (".sqlite", ".sqlite3", ".db", ".db3"):
        return "sqlite"
    if magic.startswith(b"PAR1") and SUFFIXES.get(suffix) != "csv":
        return "parquet"
    opening = file.opening()
    for mark, kind, remedy in _NOT_TABLES:
        # XML of records may well have a root called `table`.
        if re.match(mark, opening) and not (suffix == ".xml" and opening.lower().startswith("<table")):
            raise file.error(f"is {kind}.", remedy)
    is_misnamed = (
        SUFFIXES.get(suffix) == "csv" and _JSON_RECORD.match(opening) and "\t" not in opening.split("\n")[0]
    )
    return SUFFIXES[suffix] if suffix in SUFFIXES and not is_misnamed else _by_opening(file, suffix, opening)


def _by_opening(file: File, suffix: str, opening: str) -> str:
    uncommented = re.sub(r"\A(?:#.*\n\s*)*", "", opening)
    if _TURTLE.match(uncommented + "\n"):
        return "ntriples"
    if opening.startswith("<") and not re.match(r"<\w+://", opening):
        return _xml_format(file, root_tag(opening))
    if re.match(r'\{\s*["}]|\[\s*(?:[\[{"\]]|\Z)', opening) or suffix in (".json", ".geojson"):
        if _JSON_LD.search(opening) and not _REMOTE_CONTEXT.search(opening):
            return "jsonld"
        return "jsonl" if re.match(r"\{.*\}[ \t\r]*\n\s*\{", opening) else "json"
    if owl := re.match(r"(?:Prefix|Ontology)\s*([(:])", uncommented):
        return "owlfunctional" if owl[1] == "(" else "manchester"
    if re.match(r"format-version:|\[Term\]", uncommented):
        return "obo"
    return {".xml": "xml", ".rdf": "turtle", ".owl": "turtle"}.get(suffix, "csv")


def _xml_format(file: File, root: str) -> str:
    name = re.split(r"[\s/>]", root)[0].lstrip("<").rpartition(":")[2]
    if name == "Ontology" and "rdf:about" not in root and re.search(r"owl#|owl2-xml#|&owl", root):
        return "owlxml"
    if name.lower() == "html":
        raise file.error("is a web page.", _RAW_FILE)
    is_rdf = (
        name == "RDF" or suffix_of(file) in (".rdf", ".rdfs", ".owl") or (RDF in root and "rdf:about" in root)
    )
    return "rdfxml" if is_rdf else "xml"
