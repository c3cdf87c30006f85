"""The facts as text: every input statement, with what became of it and where it came from."""

from pathlib import Path

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import local_name
from kgweld.run.results.triples import is_written
from kgweld.run.stages.entities import PROBABILITY_DIGITS, source_names
from kgweld.run.stages.merge import Merged

ROW_GROUP = 100_000


def facts_table(merged: Merged) -> pl.LazyFrame:
    """The text is looked up a batch at a time, so the whole of it need never be in memory."""
    speller = Speller(merged)
    facts = merged.facts.with_columns(graph_line=graph_lines(is_written(merged)))

    def spell(rows: pl.DataFrame) -> pl.DataFrame:
        return speller(rows).with_columns(rows["graph_line"])

    return facts.lazy().map_batches(spell, schema=spell(facts.clear()).schema, streamable=True)


def write_facts(facts: pl.LazyFrame, path: Path) -> None:
    with path.open("wb") as file:
        facts.sink_parquet(file, compression_level=1, row_group_size=ROW_GROUP)


def terms_as_written(graph: Graph) -> pl.Series:
    """A table's columns and rows are given back as they were written, not as the IRIs made for them."""
    columns = (graph.terms["kind"] == Kind.COLUMN).arg_true()
    headers = pl.Series([local_name(iri) for iri in graph.terms["text"].gather(columns)], dtype=pl.String)
    rows = graph.records.filter(graph.terms["kind"].gather(graph.records["term"]) == Kind.ROW)
    return graph.terms["text"].clone().scatter(columns, headers).scatter(rows["term"], rows["id"])


def file_paths(graph: Graph, statements: pl.DataFrame) -> pl.Series:
    """The file of each of the statements."""
    files = pl.Series([file.path for source in graph.sources for file in source.files], dtype=pl.String)
    counts = pl.Series([len(source.files) for source in graph.sources], dtype=pl.Int32)
    return files.gather((counts.cum_sum() - counts).gather(statements["source"]) + statements["file"])


def graph_lines(written: pl.Expr) -> pl.Expr:
    """The line of graph.nt for each fact that is `written` there."""
    return pl.when(written).then(written.cum_sum().cast(pl.Int32))


class Speller:
    """Turns rows of the facts into text."""

    def __init__(self, merged: Merged) -> None:
        self.merged, self.as_written = merged, terms_as_written(merged.graph)

    def __call__(self, facts: pl.DataFrame) -> pl.DataFrame:
        merged, graph = self.merged, self.merged.graph
        said = graph.statements.gather(facts["statement"])
        cells = merged.cells.select("value", "item", "datatype").gather(facts["cell"])
        attributes = merged.attributes.gather(facts["attribute"])
        ids, text = merged.entities.table["id"], graph.terms["text"]
        subject = self.as_written.gather(said["subject"])
        return pl.DataFrame(
            {
                "entity": ids.gather(facts["entity"]).fill_null(subject),
                "property": attributes["iri"],
                "value": cells["value"]
                .fill_null(ids.gather(facts["target"]))
                .fill_null(text.gather(said["object"])),
                "status": facts["status"].cast(pl.String),
                "probability": facts["probability"].cast(pl.Float64).round(PROBABILITY_DIGITS),
                "source": source_names(graph, said["source"]).cast(pl.String),
                "id": graph.records["id"].gather(facts["record"]).fill_null(subject),
                "source_property": self.as_written.gather(said["predicate"]),
                "source_value": self.as_written.gather(said["object"]),
                "line": said["line"],
                "datatype": graph.terms["datatype"].gather(said["object"]).cast(pl.String),
                "language": graph.terms["language"].gather(said["object"]).cast(pl.String),
                "graph": text.gather(said["graph"]),
                "file": file_paths(graph, said),
                "property_name": attributes["name"],
                "kind": facts["kind"].cast(pl.String),
                "item": cells["item"],
                "chosen": facts["chosen"],
                "value_datatype": cells["datatype"].cast(pl.String),
            }
        )
