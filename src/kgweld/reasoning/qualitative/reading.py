"""Constraints from tables, and from RDF that uses OWL-Time or GeoSPARQL."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_sources, read_table
from kgweld.formats.detection import LOOSE_SUFFIXES, SUFFIXES, detect_format, suffix_of
from kgweld.formats.files import File
from kgweld.formats.rdf.parsing import RDF_FORMATS
from kgweld.formats.sources import files_in, name_sources
from kgweld.formats.tables.frames import library_of
from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import SAME_AS, local_name
from kgweld.reasoning.qualitative.calculi import Calculus
from kgweld.values.text import tidy

_RELATION_HEADERS = ("relation", "relations", "rel", "predicate", "constraint", "p")
_END_HEADERS = (("left", "right"), ("subject", "object"), ("from", "to"), ("source", "target"), ("s", "o"))
_LAYOUT = "Give a table with the columns left, relation and right."


@dataclass(frozen=True)
class Constraints:
    """The stated constraints, on nodes that are numbered in the order of their `names`.

    rows: `left`, `right`, `mask`, `source`, `file`, `line`.
    graph: the sources that are RDF, if any.
    """

    names: pl.Series
    rows: pl.DataFrame
    graph: Graph | None


def read_constraints(
    sources: Sequence[SourceLike] | Mapping[str, SourceLike], calculus: Calculus
) -> Constraints:
    """A name is one node in every source. A blank node goes by `_:` and its label."""
    frames, rdf = [], {}
    for source in name_sources(sources):
        for content in _contents(source.content):
            if _is_rdf(content):
                rdf[source.name] = source.content
            else:
                file = str(content) if isinstance(content, Path) else source.name
                table = _from_table(content, file, calculus)
                frames.append(table.with_columns(source=pl.lit(source.name), file=pl.lit(file)))
    graph = read_sources(rdf) if rdf else None
    if graph:
        frames.append(_from_graph(graph, calculus))
    if not any(frame.height for frame in frames):
        example = next(iter(calculus.vocabularies[0]))
        raise InputError(
            f"the sources state no constraint of the {calculus.name} calculus.",
            remedy=f"{_LAYOUT} In RDF, use properties such as <{example}>.",
        )
    rows = pl.concat(frames, how="diagonal_relaxed")
    names = pl.concat([rows["left"], rows["right"]]).unique().sort()
    numbered = rows.with_columns(pl.col("left", "right").cast(pl.Enum(names)).to_physical().cast(pl.Int32))
    return Constraints(names, numbered, graph)


def _contents(content: SourceLike) -> Iterator[SourceLike]:
    if not (isinstance(content, Path) and content.is_dir()):
        yield content
        return
    endings = {*SUFFIXES, *LOOSE_SUFFIXES} - {"", ".txt"}
    yield from (path for path in files_in(content) if suffix_of(File(path)) in endings)


def _is_rdf(content: SourceLike) -> bool:
    if isinstance(content, Path):
        return detect_format(File(content)) in RDF_FORMATS
    return "rdflib" in library_of(content)


def parse_relation(text: str, calculus: Calculus) -> int | None:
    """The mask of one relation or of several alternatives; None if any of it is not understood."""
    properties = {iri: basics for family in calculus.vocabularies for iri, basics in family.items()}
    words = {_squashed(local_name(iri)): basics for iri, basics in properties.items()}
    words |= {_squashed(basic): basic for basic in calculus.basics} | dict(calculus.synonyms)
    meant = []
    for piece in re.split(r"[|,;]|\s+or\s+", text.strip().strip("{}[]()")):
        name = piece.strip().strip("'\"")
        if basics := properties.get(name.strip("<>")) or words.get(_squashed(name.rpartition(":")[2])):
            meant.append(basics)
            continue
        # Some authors write the converse of `o` as `O`, so a lone capital is not guessed at.
        short = [word if len(word) == 1 else word.lower() for word in name.split()]
        if not short or not all(word in calculus.abbreviations for word in short):
            return None
        meant += [calculus.abbreviations[word] for word in short]
    return calculus.mask(" ".join(meant))


def _squashed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _from_table(content: SourceLike, file: str, calculus: Calculus) -> pl.DataFrame:
    table = read_table(content)
    if isinstance(content, Path) and _lacks_header(table.drop(LINE).columns, calculus):
        table = read_table(content, ReadOptions(header=0))
    named = _roles(table.drop(LINE), file, calculus)
    rows = pl.DataFrame(
        {role: tidy(table[name]).str.replace_all("\u00a0", " ", literal=True) for role, name in named.items()}
        | {"line": table[LINE]}
    )
    for role in named:
        for line in rows.filter(pl.col(role).is_null())["line"].head(1):
            raise InputError(
                f"the {role} cell is empty.", file=file, line=line, remedy="Fill in or delete the row."
            )
    masks = {}
    for text, line in rows.unique("relation", keep="first", maintain_order=True)[
        "relation", "line"
    ].iter_rows():
        masks[text] = parse_relation(text, calculus)
        if masks[text] is None:
            raise InputError(
                f'"{text[:100]}" is not a relation of the {calculus.name} calculus.',
                file=file,
                line=line,
                remedy=f"Use {', '.join(calculus.basics)}, or several of them joined by |.",
            )
    return rows.select(
        "left", "right", "line", mask=pl.col("relation").replace_strict(masks, return_dtype=pl.Int16)
    )


def _lacks_header(headers: list[str], calculus: Calculus) -> bool:
    lower = {header.lower() for header in headers}
    if lower & set(_RELATION_HEADERS[:-1]) or lower >= {"s", "p", "o"}:
        return False
    return any(parse_relation(header, calculus) for header in headers)


def _roles(table: pl.DataFrame, file: str, calculus: Calculus) -> dict[str, str]:
    """The columns by their headers. Of three, the relation is the one that looks it, or the middle one."""
    headers = {header.lower(): header for header in table.columns}
    relation = next((headers[name] for name in _RELATION_HEADERS if name in headers), None)
    if relation is None and table.width == 3:
        relation = max(
            (table.columns[place] for place in (1, 2, 0)),
            key=lambda name: sum(
                bool(parse_relation(t, calculus)) for t in table[name].drop_nulls().head(50)
            ),
        )
    named = [[headers[name] for name in pair] for pair in _END_HEADERS if headers.keys() >= set(pair)]
    sides = named[0] if named else [name for name in table.columns if name != relation]
    if relation is None or len(sides) != 2:
        raise InputError(
            f"it is not clear which of the columns {', '.join(table.columns)} hold the constraint.",
            file=file,
            remedy=_LAYOUT,
        )
    return {"left": sides[0], "relation": relation, "right": sides[1]}


def _from_graph(graph: Graph, calculus: Calculus) -> pl.DataFrame:
    meanings = {iri: basics for family in calculus.vocabularies for iri, basics in family.items()}
    terms = graph.terms.select("text", "kind").with_row_index("predicate").cast({"predicate": pl.Int32})
    masks = {iri: calculus.mask(basics) for iri, basics in (meanings | {SAME_AS: calculus.identity}).items()}
    properties = terms.filter(pl.col("kind") == Kind.IRI, pl.col("text").is_in(list(masks))).select(
        "predicate",
        mask=pl.col("text").replace_strict(masks, return_dtype=pl.Int16),
        same=pl.col("text") == SAME_AS,
    )
    said = graph.statements.join(properties, on="predicate", maintain_order="left")
    said = pl.concat([said.filter(~pl.col("same")), _identities(said)])
    files = pl.DataFrame(
        [
            (s, f, source.name, file.path)
            for s, source in enumerate(graph.sources)
            for f, file in enumerate(source.files)
        ],
        {"source": pl.Int32, "file": pl.Int32, "name": pl.String, "path": pl.String},
        orient="row",
    )
    said = said.join(files, on=["source", "file"], maintain_order="left")
    for path, line in said.filter(terms["kind"].gather(said["object"]) == Kind.LITERAL)[
        "path", "line"
    ].iter_rows():
        raise InputError(
            "a constraint has a literal where an interval or a region is needed.",
            file=path,
            line=line,
            remedy="Give an IRI or a blank node.",
        )
    names = terms.select(pl.when(pl.col("kind") == Kind.BLANK).then("_:" + pl.col("text")).otherwise("text"))
    left, right = (names.to_series().gather(said[end]) for end in ("subject", "object"))
    return said.select("line", "mask", left=left, right=right, source="name", file="path")


def _identities(said: pl.DataFrame) -> pl.DataFrame:
    """The owl:sameAs statements that reach, in any number of steps, something that is constrained."""
    same, reached, count = said.filter("same"), said.filter(~pl.col("same")), -1
    found = same.clear()
    while same.height and count != (count := found.height):
        nodes = pl.concat(
            [frame[end] for frame in (reached, found) for end in ("subject", "object")]
        ).implode()
        found = same.filter(pl.col("subject").is_in(nodes) | pl.col("object").is_in(nodes))
    return found
