"""Sources that speak of a graph's entities: those given with `--side`, and the files beside its splits."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import ReadOptions, SourceLike, read_sources
from kgweld.formats.detection import is_data_file
from kgweld.formats.files import File
from kgweld.formats.sources import is_path, name_sources
from kgweld.graph import Graph, Kind
from kgweld.learn.dataset import TRIPLE
from kgweld.learn.side.statements import OF_FACTS, SUBCLASSES
from kgweld.run.folder.layout import read_manifest
from kgweld.run.learning.facts import term_ids
from kgweld.run.learning.side import CLASS_LINKS, GraphSide
from kgweld.run.learning.split_files import ROLES
from kgweld.run.query.dataset import Dataset

# Such as `test_negatives.tsv` and `train2id.txt`: facts or non-facts, and nothing about entities.
_OF_A_SPLIT = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(ROLES)})(?![a-z])|^[.~]")
_SAYS_ID = re.compile(r"(?i)(?<![a-z])(?:id|key)$")

_log = logging.getLogger("kgweld")


def beside_splits(folder: Path) -> list[Path]:
    files = (
        path for path in sorted(folder.iterdir()) if path.is_file() and not _OF_A_SPLIT.search(path.name)
    )
    return [path for path in files if is_data_file(File(path))]


class SideSources:
    """Reads what sources say of the entities of the training facts, of the `kinds` that a model reads."""

    def __init__(self, train: pl.DataFrame, kinds: Collection[str]) -> None:
        self._train, self._kinds = train, kinds
        ids = pl.concat([train["head"], train["tail"]]).unique()
        self._is_bracketed = ids.str.starts_with("<").any()
        values = ids.filter(ids.str.starts_with('"') & ids.str.ends_with('"'))
        self._values = values.filter(~values.str.strip_chars('"').is_in(ids.implode()))
        self._entities = ids.str.strip_chars("<>").implode()

    def of_facts(self) -> Iterator[pl.DataFrame]:
        """The training facts that give types and subclasses."""
        for kind in CLASS_LINKS.keys() & {*self._kinds}:
            rows = self._train.filter(pl.col("relation").str.contains(CLASS_LINKS[kind]))
            yield rows.select(kind=pl.lit(kind), id="head", property="relation", value="tail")

    def of_columns(self, train: SourceLike) -> Iterator[pl.DataFrame]:
        """The sources and times that the training split has in further columns."""
        yield from self._read(train, OF_FACTS & {*self._kinds})

    def given(self, sources: Sequence[SourceLike]) -> Iterator[pl.DataFrame]:
        for number, source in enumerate(sources, 1):
            found = list(self._read(source, self._kinds, f"side{number}"))
            if not any(self._concerns(rows) for rows in found):
                place = source if is_path(source) else f"Side source {number}"
                _log.warning("%s says nothing that this model reads about the graph's entities.", place)
            yield from found

    def found(self, files: Sequence[Path]) -> Iterator[pl.DataFrame]:
        """Nobody asked for these files, so one that is of no use or cannot be read stops nothing."""
        for file in files:
            try:
                yield from filter(self._concerns, self._read(file, {*self._kinds} - OF_FACTS))
            except InputError as error:
                _log.warning("Left out of the side information: %s", error)

    def _concerns(self, rows: pl.DataFrame) -> bool:
        is_known = pl.col("id").str.strip_chars("<>").is_in(self._entities)
        return not rows.filter(is_known | (pl.col("kind") == SUBCLASSES)).is_empty()

    def _read(
        self, source: SourceLike, kinds: Collection[str], name: str = "train"
    ) -> Iterator[pl.DataFrame]:
        if not kinds:
            return
        if is_path(source) and read_manifest(Path(source)):
            dataset = Dataset(source)
            graph, run = dataset.graph, dataset.run
        else:
            graph, run = self._by_entity(self._graph([source] if is_path(source) else {name: source})), None
        yield from GraphSide(graph, run, self._ids(graph)).statements(kinds)

    def _ids(self, graph: Graph) -> pl.Series:
        """Each term as the training facts spell it, or would."""
        kinds, text = graph.terms["kind"], graph.terms["text"]
        ids = text.zip_with(kinds == Kind.LITERAL, term_ids(graph))
        ids = ids.zip_with(ids.is_in(self._entities), ids.str.strip_chars())
        if self._is_bracketed:
            ids = ("<" + ids + ">").zip_with(kinds == Kind.IRI, ids)
        return ids.replace(self._values.str.slice(1).str.strip_suffix('"'), self._values)

    def _graph(self, source: Sequence[SourceLike] | Mapping[str, SourceLike]) -> Graph:
        """Knowing the entities settles what a table alone cannot: if it has a header, and holds triples."""
        graph, names = read_sources(source), [own.name for own in name_sources(source)]
        if term_ids(graph).filter(graph.terms["kind"] == Kind.COLUMN).is_in(self._entities).any():
            graph = read_sources(source, dict.fromkeys(names, ReadOptions(header=0)))
        files = [file for own in graph.sources for file in own.files]
        is_bare = len(files) == 1 and files[0].format == "csv" and files[0].options.get("header") == 0
        columns = (graph.terms["kind"] == Kind.COLUMN).arg_true().to_list()
        if is_bare and len(columns) == len(TRIPLE) and self._id_column(graph) == columns[:1]:
            return read_sources(source, dict.fromkeys(names, ReadOptions(format="triples", header=0)))
        return graph

    def _id_column(self, graph: Graph) -> list[int]:
        """The column with the most ids of entities, if that is more than the rows' own ids have."""
        cells = graph.statements.filter(
            graph.terms["kind"][graph.statements["subject"]] == Kind.ROW,
            graph.terms["text"].is_in(self._entities)[graph.statements["object"]],
        )
        counts = cells.group_by("predicate").agg(count=pl.n_unique("subject"))
        counts = counts.filter(pl.col("count") > graph.records["id"].is_in(self._entities).sum())
        return counts.sort("count", "predicate", descending=[True, False])["predicate"].head(1).to_list()

    def _by_entity(self, graph: Graph) -> Graph:
        """A table may have several rows for an entity, and then its ids are not the rows' own."""
        if not (column := self._id_column(graph)):
            return graph
        is_id = pl.col("predicate").is_in(column)
        owners = graph.statements.filter(is_id).unique("subject")
        ids = pl.col("term").replace_strict(
            owners["subject"], graph.terms["text"][owners["object"]], default="id"
        )
        # The column that tells the rows apart may well be the text or the number that they were written for.
        keys = frozenset(key for key in graph.keys if _SAYS_ID.search(graph.terms["text"][key]))
        statements, records = graph.statements.filter(~is_id), graph.records.with_columns(id=ids)
        return replace(graph, statements=statements, records=records, keys=keys)
