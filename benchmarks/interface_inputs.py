"""Made-up sources of awkward shapes, in every format that kgweld reads.

A world is a frame of `id`, `property`, `value`, and whether the value is a `link` to another id. With
`scale`, the world grows in the way that its shape is named for.
"""

import gzip
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pyoxigraph as ox
from generate import SYLLABLES

SPACE, LABEL = "http://data.example/", "http://www.w3.org/2000/01/rdf-schema#label"
VOCABULARY = 5_000


def _words(random: np.random.Generator, count: int, each: int) -> pl.Series:
    syllables = pl.Series(SYLLABLES).gather(random.integers(len(SYLLABLES), size=3 * VOCABULARY))
    words = syllables.reshape((-1, 3)).arr.join("")
    return words.gather(random.integers(VOCABULARY, size=count * each)).reshape((count, each)).arr.join(" ")


def _said(ids: np.ndarray, property: str | pl.Series, values: object, link: bool = False) -> pl.DataFrame:
    name = pl.lit(property) if isinstance(property, str) else property
    frame = pl.DataFrame({"id": ids, "value": values}).cast({"value": pl.String})
    return frame.select("id", property=name, value="value", link=link)


def _things(random: np.random.Generator, count: int) -> list[pl.DataFrame]:
    ids = np.arange(count)
    return [
        _said(ids, "name", _words(random, count, 2).str.to_titlecase()),
        _said(ids, "town", _words(random, 200, 1).gather(random.integers(200, size=count))),
        _said(ids, "founded", random.integers(1800, 2020, count)),
        _said(ids, "parent", random.integers(count, size=count), link=True),
    ]


def _plain(random: np.random.Generator, scale: int) -> list[pl.DataFrame]:
    return _things(random, 2_500 * scale)


def _wide(random: np.random.Generator, scale: int) -> list[pl.DataFrame]:
    ids = np.arange(200)
    columns = (
        _said(
            ids, f"field{n}", _words(random, len(ids), 1) if n % 2 else random.integers(10**6, size=len(ids))
        )
        for n in range(40 * scale)
    )
    return [*_things(random, len(ids)), *columns]


def _texts(random: np.random.Generator, scale: int) -> list[pl.DataFrame]:
    return [*_things(random, 200), _said(np.arange(200), "story", _words(random, 200, 200 * scale))]


def _hubs(random: np.random.Generator, scale: int) -> list[pl.DataFrame]:
    """All things link to the first, which links to all."""
    ids = np.arange(1_500 * scale)
    hub = np.zeros_like(ids)
    return [*_things(random, len(ids)), _said(ids, "country", hub, True), _said(hub, "member", ids, True)]


def _properties(random: np.random.Generator, scale: int) -> list[pl.DataFrame]:
    """Each property is used ten times, for words or for links."""
    count, used = 500 * scale, np.repeat(np.arange(200 * scale), 10)
    ids, linked = random.integers(count, size=(2, len(used)))
    names = pl.Series(used).cast(pl.String)
    words = _said(ids, "about" + names, _words(random, len(ids), 1))
    return [*_things(random, count), words, _said(np.roll(ids, 7), "tie" + names, linked, True)]


SHAPES = {"plain": _plain, "wide": _wide, "texts": _texts, "hubs": _hubs, "properties": _properties}
# The shapes that fit a table.
TABULAR = ("plain", "wide", "texts")


def world(shape: str, scale: int) -> pl.DataFrame:
    return pl.concat(SHAPES[shape](np.random.default_rng(7), scale)).sort("id", maintain_order=True)


def garbled(said: pl.DataFrame, seed: int, share: float = 0.05) -> pl.DataFrame:
    """As another source says it: some values get a wrong end."""
    wrong = pl.Series(np.random.default_rng(seed).random(said.height) < share) & ~pl.col("link")
    return said.with_columns(value=pl.when(wrong).then(pl.col("value").str.head(-1) + "7").otherwise("value"))


def table(said: pl.DataFrame, source: str = "a") -> pl.DataFrame:
    key = pl.lit(f"{source}-")
    cells = said.with_columns(id=key + pl.col("id").cast(pl.String), value=_value(key + pl.col("value")))
    return cells.pivot("property", index="id", values="value", aggregate_function="first")


def _value(link: pl.Expr, text: pl.Expr | str = "value") -> pl.Expr:
    return pl.when("link").then(link).otherwise(text)


def ntriples(said: pl.DataFrame, source: str = "a") -> str:
    thing = f"<{SPACE}{source}/{{}}>"
    is_name = pl.col("property") == "name"
    verb = pl.when(is_name).then(pl.lit(LABEL)).otherwise(f"{SPACE}{source}/terms/" + pl.col("property"))
    value = _value(pl.format(thing, "value"), pl.format('"{}"', "value"))
    return said.select(pl.format(thing + " <{}> {} .\n", "id", verb, value).str.join()).item()


def _rdf(said: pl.DataFrame, path: Path) -> None:
    prefixes = {"thing": f"{SPACE}a/", "term": f"{SPACE}a/terms/"}
    ox.serialize(ox.parse(ntriples(said), ox.RdfFormat.N_TRIPLES), path, prefixes=prefixes)


def _lines(opening: str, link: str, text: str, closing: str = "") -> Callable[[pl.DataFrame, Path], object]:
    """A writer of one line for each statement, from templates for its property, id and value."""
    line = _value(*(pl.format(own + "\n", "property", "id", "value") for own in (link, text)))
    return lambda said, path: path.write_text(opening + said.select(line.str.join()).item() + closing)


def _obo(said: pl.DataFrame, path: Path) -> None:
    link, text = "relationship: {} X:{}", 'property_value: {} "{}" xsd:string'
    clause = _value(*(pl.format(own, "property", "value") for own in (link, text)))
    terms = said.group_by("id", maintain_order=True).agg(clauses=clause.str.join("\n"))
    stanzas = terms.select(pl.format("\n[Term]\nid: X:{}\n{}\n", "id", "clauses").str.join()).item()
    path.write_text("format-version: 1.2\nontology: x\n" + stanzas)


def _manchester(said: pl.DataFrame, path: Path) -> None:
    link, text = "Facts: :{} :e{}", 'Annotations: :{} "{}"'
    clause = _value(*(pl.format(own, "property", "value") for own in (link, text)))
    frames = said.select(pl.format("Individual: :e{}\n  {}\n", "id", clause).str.join()).item()
    path.write_text(f"Prefix: : <{SPACE}>\nOntology: <{SPACE}>\nObjectProperty: :parent\n{frames}")


def _xml(said: pl.DataFrame, path: Path) -> None:
    rows = table(said)
    fields = (pl.format(f"<{name}>{{}}</{name}>", name) for name in rows.columns)
    items = rows.select(pl.concat_str(pl.lit("<item>"), *fields, pl.lit("</item>\n")).str.join()).item()
    path.write_text(f"<items>\n{items}</items>")


def _sqlite(said: pl.DataFrame, path: Path) -> None:
    rows = table(said)
    with closing(sqlite3.connect(path)) as file, file:
        file.execute(f"CREATE TABLE things ({', '.join(rows.columns)})")
        file.executemany(f"INSERT INTO things VALUES ({', '.join('?' * rows.width)})", rows.iter_rows())


_OWL_LINK = (
    '<ObjectPropertyAssertion><ObjectProperty IRI="#{}"/><NamedIndividual IRI="#e{}"/>'
    '<NamedIndividual IRI="#e{}"/></ObjectPropertyAssertion>'
)
_OWL_TEXT = (
    '<DataPropertyAssertion><DataProperty IRI="#{}"/><NamedIndividual IRI="#e{}"/>'
    "<Literal>{}</Literal></DataPropertyAssertion>"
)
GRAPH_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "nt": lambda said, path: path.write_text(ntriples(said)),
    "nt.gz": lambda said, path: path.write_bytes(gzip.compress(ntriples(said).encode(), 1)),
    "nq": lambda said, path: path.write_text(ntriples(said).replace(" .\n", f" <{SPACE}graph> .\n")),
    **dict.fromkeys(("ttl", "trig", "rdf", "jsonld"), _rdf),
    "owx": _lines(
        f'<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="{SPACE}" ontologyIRI="{SPACE}">\n',
        *(_OWL_LINK, _OWL_TEXT, "</Ontology>"),
    ),
    "ofn": _lines(
        f"Prefix(:=<{SPACE}>)\nOntology(\n",
        *("ObjectPropertyAssertion(:{} :e{} :e{})", 'DataPropertyAssertion(:{} :e{} "{}")', ")"),
    ),
    "omn": _manchester,
    "obo": _obo,
    "tsv": _lines("predicate\tsubject\tobject\n", "{}\te{}\te{}", "{}\te{}\t{}"),
}
TABLE_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "csv": lambda said, path: table(said).write_csv(path),
    "parquet": lambda said, path: table(said).write_parquet(path),
    "json": lambda said, path: table(said).write_json(path),
    "jsonl": lambda said, path: table(said).write_ndjson(path),
    "xlsx": lambda said, path: table(said).write_excel(path),
    "xml": _xml,
    "db": _sqlite,
}


def write_pair(said: pl.DataFrame, shape: str, folder: Path) -> list[Path]:
    """Two sources of one world, and beside them their gold, claims, an ontology and texts."""
    folder.mkdir(exist_ok=True)
    first = folder / ("a.csv" if shape in TABULAR else "a.nt")
    (GRAPH_WRITERS | TABLE_WRITERS)[first.suffix[1:]](said, first)
    (folder / "b.nt").write_text(ntriples(garbled(said, 0), "b"))
    ids = said["id"].unique().cast(pl.String)
    left = ("a-" if shape in TABULAR else f"{SPACE}a/") + ids
    gold = pl.select(
        left_source=pl.lit("a"), left_id=left, right_source=pl.lit("b"), right_id=f"{SPACE}b/" + ids
    )
    gold.write_csv(folder / "gold.csv")
    claims = pl.concat(garbled(said, n, 0.1 * n).with_columns(source=pl.lit(f"s{n}")) for n in range(3))
    claims.select("source", entity="id", attribute="property", value="value").write_csv(folder / "claims.csv")
    axioms = said.select("property", "link").filter("link").unique(maintain_order=True)
    axiom = f"<{SPACE}b/terms/{{}}> <http://www.w3.org/2000/01/rdf-schema#range> <{SPACE}Thing> .\n"
    (folder / "axioms.nt").write_text(axioms.select(pl.format(axiom, "property").str.join()).item())
    _news(said).write_ndjson(folder / "news.jsonl")
    return [first, folder / "b.nt"]


def _news(said: pl.DataFrame) -> pl.DataFrame:
    """A sentence for every tenth thing, and its story if it has one."""
    rows = table(said.filter(pl.col("id") % 10 == 0, pl.col("property").is_in(["name", "town", "story"])))
    story = pl.col("story").str.replace_all(r"((?:\S+ ){11}\S+) ", "$1. ") if "story" in rows else pl.lit("")
    return rows.select("id", text=pl.format("{} is based in {}. {}", "name", "town", story))
