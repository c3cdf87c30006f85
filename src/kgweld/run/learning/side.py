"""Drawing side information from a graph as it is."""

import hashlib
import logging
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import polars as pl

from kgweld.formats.lifting.minting import Mint
from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import DEFAULT_BASE, RDF
from kgweld.learn.modalities.images import MOST_BYTES
from kgweld.learn.side.statements import (
    DESCRIPTIONS,
    IMAGES,
    NAMES,
    NUMBERS,
    SOURCES,
    STATEMENT,
    SUBCLASSES,
    TEXTS,
    TIMES,
    TYPES,
)
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import FACTS
from kgweld.run.learning.facts import declared, described, term_ids, with_headers
from kgweld.run.results.facts import file_paths
from kgweld.run.results.naming import SAYS_NAME, WORDY, is_foreign
from kgweld.run.stages.entities import source_names
from kgweld.values import ValueKind, type_values

# As properties end, Wikidata's among them, or as a table's header spells them.
CLASS_LINKS = {
    TYPES: r"(?i)(?:^|[#/:])(?:type|instance[ _-]?of|P31)>?$",
    SUBCLASSES: r"(?i)(?:^|[#/:])(?:sub[ _-]?class[ _-]?of|P279)>?$",
}
_IMAGE = r"(?i)\.(?:png|jpe?g|avif|gif|bmp|webp|tiff?)$"
_SAYS_TIME = r"(?i)time|date|when|order|position|sequence|step"
_SAYS_SOURCE = r"(?i)^source$"
_ENDS = "subject", "predicate", "object"

_log = logging.getLogger("kgweld")


class GraphSide:
    """`run` is the folder whose fused graph this is. `ids` respells the id of each term."""

    def __init__(self, graph: Graph, run: RunFolder | None, ids: pl.Series | None = None) -> None:
        self._graph, self._run = graph, run
        self._ids = term_ids(graph) if ids is None else ids

    def statements(self, kinds: Collection[str]) -> Iterator[pl.DataFrame]:
        """Frames for `Side.gathered`. Only `kinds` are worked out."""
        things = described(self._graph).filter(~pl.col("predicate").is_in(self._keys()) | _says(SAYS_NAME))
        values = self._values() if {*TEXTS, NUMBERS, TIMES} & {*kinds} else pl.DataFrame()
        for kind in kinds:
            if kind in TEXTS:
                found = self._texts(things, values, kind)
            elif kind == NUMBERS:
                found = self._as_written(things.join(_numbers(values), on=["predicate", "object"]), "number")
            elif kind in CLASS_LINKS:
                found = self._spelled(things.filter(_says(CLASS_LINKS[kind])))
            elif kind == IMAGES:
                found = self._images()
            else:
                found = self._sources() if kind == SOURCES else self._times(values)
            yield found.with_columns(kind=pl.lit(kind))

    def _keys(self) -> list[int]:
        """The properties that hold the ids of rows. A row's number says nothing about it."""
        if not self._run:
            return list(self._graph.keys)
        is_key = (pl.col("source_value") == pl.col("id")).all()
        keys = self._run.read(FACTS, lambda facts: facts.group_by("property").agg(is_key=is_key))
        iris = keys.filter("is_key")["property"].cast(pl.String)
        return self._graph.terms["text"].is_in(iris.implode()).arg_true().to_list()

    def _spelled(self, rows: pl.DataFrame, *others: str) -> pl.DataFrame:
        ends = (self._ids[rows[end]].alias(name) for end, name in zip(_ENDS, STATEMENT, strict=True))
        return rows.select(*ends, *others)

    def _as_written(self, rows: pl.DataFrame, *others: str) -> pl.DataFrame:
        return self._spelled(rows, *others).with_columns(value=self._graph.terms["text"][rows["object"]])

    def _values(self) -> pl.DataFrame:
        """`predicate`, `object`, `type` and `number` of each literal that is no placeholder and no image."""
        values = type_values(self._graph)
        cells = values.cells.drop_nulls("key").join(values.columns, on=["source", "property"])
        cells = cells.filter(~self._graph.terms["text"][cells["object"]].str.contains(_IMAGE))
        return cells.select("object", "number", predicate="property", type="kind").unique()

    def _texts(self, things: pl.DataFrame, values: pl.DataFrame, kind: str) -> pl.DataFrame:
        """An entity's foreign texts count only if it has no others."""
        rows = things.join(values, on=["predicate", "object"])
        # An ontology labels classes and properties that nothing uses, and those must not become entities.
        links = things.filter(~pl.col("is_value"))
        is_linked = pl.col("subject").is_in(pl.concat([links["subject"], links["object"]]).implode())
        rows = rows.filter(is_linked | ~pl.col("subject").is_in(declared(self._graph).implode()))
        terms = self._graph.terms[rows["object"]]
        is_wordy = pl.col("type").is_in(WORDY) | terms["language"].is_not_null()
        rows = rows.with_columns(is_foreign=is_foreign(terms["language"])).filter(
            _says(SAYS_NAME) if kind == NAMES else ~_says(SAYS_NAME) & is_wordy,
            *(~_says(pattern) for pattern in CLASS_LINKS.values() if kind == DESCRIPTIONS),
        )
        return self._as_written(rows.filter(pl.col("is_foreign") == pl.min("is_foreign").over("subject")))

    def _images(self) -> pl.DataFrame:
        rows = _run_images(self._run) if self._run else self._named_images()
        places = rows.select("value", "file", "source").unique()
        paths = [_local_path(*row) for row in places.iter_rows()]
        places = places.with_columns(
            detail=pl.Series([path and str(path) for path in paths], dtype=pl.String),
            number=pl.Series([path and _checksum(path) for path in paths], dtype=pl.Float64),
        )
        if remote := places["detail"].null_count():
            _log.warning("Images that are named by a URL are not fetched: %s of them.", f"{remote:,}")
        return rows.join(places.drop_nulls("detail"), on=["value", "file", "source"])

    def _named_images(self) -> pl.DataFrame:
        graph = self._graph
        rows = graph.statements.filter(graph.terms["text"].str.contains(_IMAGE)[graph.statements["object"]])
        sources = source_names(graph, rows["source"]).cast(pl.String)
        return self._as_written(rows).with_columns(file=file_paths(graph, rows), source=sources)

    def _sources(self) -> pl.DataFrame:
        """A column of a table of triples may name their sources, in place of the table."""
        graph, named = self._graph, self._attributes().filter(_says(_SAYS_SOURCE))
        told = self._spelled(named).with_columns(detail=graph.terms["text"][named["said"]])
        rows = graph.statements.filter(graph.terms["kind"][graph.statements["subject"]] != Kind.EDGE)
        rows = rows.join(named, on=_ENDS, how="anti")
        if self._run:
            rows = rows.join(
                self._run.places("source").rename({"source": "detail"}), left_on="line", right_on="graph_line"
            )
        else:
            rows = rows.with_columns(detail=source_names(graph, rows["source"]).cast(pl.String))
        return pl.concat([told, self._spelled(rows, "detail")])

    def _times(self, values: pl.DataFrame) -> pl.DataFrame:
        """Each relation's edges go by one attribute: a date, else a number that says it is a time."""
        rows = self._attributes().join(
            _numbers(values), left_on=["attribute", "said"], right_on=["predicate", "object"]
        )
        rows = rows.filter(pl.col("is_date") | _says(_SAYS_TIME))
        first = pl.col("attribute").sort_by(~pl.col("is_date"), "property").first().over("predicate")
        return self._spelled(rows.filter(pl.col("attribute") == first), "number")

    def _attributes(self) -> pl.DataFrame:
        """The ends of each edge or reified statement, with an `attribute`, its header and what is `said`."""
        graph, statements = self._graph, self._graph.statements
        edges = statements.filter(graph.terms["kind"].gather(statements["graph"]) == Kind.EDGE)
        reified = pl.concat(
            [
                statements.filter(pl.col("predicate").eq_missing(graph.iri(RDF + end))).select(
                    pl.col("object").alias(end), edge="subject"
                )
                for end in _ENDS
            ],
            how="align_inner",
        )
        edges = pl.concat([edges.select(*_ENDS, edge="graph"), reified.select(*_ENDS, "edge")])
        about = with_headers(graph, statements.filter(pl.col("subject").is_in(edges["edge"].implode())))
        said = about.select("property", edge="subject", attribute="predicate", said="object")
        return edges.join(said, on="edge")


def _says(pattern: str) -> pl.Expr:
    return pl.col("property").str.contains(pattern)


def _numbers(values: pl.DataFrame) -> pl.DataFrame:
    numbers = values.filter(pl.col("number").is_finite(), pl.col("type") != ValueKind.POINT)
    return numbers.select("predicate", "object", "number", is_date=pl.col("type") == ValueKind.DATE)


def _run_images(run: RunFolder) -> pl.DataFrame:
    """The fused graph does not say which file named an image, but the run's facts do."""
    base = (run.manifest.get("job") or {}).get("base", "")
    rows = run.read(FACTS, lambda facts: facts.filter(pl.col("source_value").str.contains(_IMAGE)))
    files = rows["file"].unique()
    return rows.filter(pl.col("status") != "superseded").select(
        "property",
        "source",
        id=run.manifest["entity_namespace"] + pl.col("entity"),
        value="source_value",
        file=pl.col("file").replace(files, [str(Path(base, file)) for file in files]),
    )


def _local_path(value: str, file: str, source: str) -> Path | None:
    """None for what is elsewhere than on this machine. A relative IRI was read as one under its source."""
    for prefix, steps in (Mint(DEFAULT_BASE, source).prefix, ""), (f"{DEFAULT_BASE}/", "../"):
        if value.startswith(prefix):
            value = steps + unquote(value.removeprefix(prefix))
    if value.startswith(("file:///", "file://localhost/")):
        value = unquote(urlsplit(value).path)
    return None if "://" in value else Path(file).absolute().parent / value.replace("\\", "/")


def _checksum(path: Path) -> float | None:
    """So that a changed picture changes the fingerprint. Whoever decodes the file reports what is amiss."""
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            return None
        with path.open("rb") as file:
            return float(int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:6]))
    except OSError:
        return None
