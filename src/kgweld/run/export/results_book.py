"""A run's results as a workbook, for people who will not open anything else."""

from pathlib import Path

import polars as pl

from kgweld.formats.writers.workbook import write_workbook
from kgweld.graph.vocabulary import XSD
from kgweld.run.export.finished import ASSERTED, Finished
from kgweld.run.export.tables import table_batches

_FIGURES = {
    "sources": "Sources",
    "records": "Records read",
    "entities": "Entities",
    "joined_entities": "Entities from several records",
    "statements": "Statements read",
    "shared_properties": "Properties in several sources",
    "real_conflicts": "Real conflicts",
    "unresolved_conflicts": "Unresolved conflicts",
    "contradictions": "Contradictions",
    "skipped_rows": "Rows set aside",
}
_NUMBERS = [
    XSD + name for name in ("integer", "decimal", "double", "float", "int", "long", "nonNegativeInteger")
]


def write_results(run: Finished, path: Path) -> list[str]:
    """Returns the titles of the sheets."""
    entities, counts = run["entities"].collect(), run.manifest["counts"]
    figures = [(words, counts[name]) for name, words in _FIGURES.items() if name in counts]
    sheets = {
        "Summary": pl.DataFrame(figures, ["what", "count"], orient="row"),
        "Entities": entities,
        "Conflicts": run["conflicts"].collect(),
        "Records": run.clusters.join(run.names, on="entity", maintain_order="left").select(
            "entity", "known_as", "source", "id", "probability"
        ),
        "Properties": _properties(run),
    }
    if (found := run.table("contradictions")) is not None and (contradictions := found.collect()).height:
        sheets["Contradictions"] = contradictions
    for graph in run.graphs():
        if graph != ASSERTED:
            sheets[graph.capitalize()] = pl.concat(table_batches(run, "triples", graph))
    write_workbook(sheets, path, {"Entities": _numeric(run)})
    return list(sheets)


def _properties(run: Finished) -> pl.DataFrame:
    """Which column of which source became which property, and what became of its values."""
    statuses = ("accepted", "rejected", "superseded", "unresolved")
    uses = run["facts"].group_by(pl.col("property_name").alias("property"), "source", "source_property")
    counted = uses.agg((pl.col("status") == status).sum().alias(status) for status in statuses)
    return counted.sort(pl.nth(0, 1, 2)).collect(engine="streaming")


def _numeric(run: Finished) -> list[str]:
    """The properties whose values are quantities. A code that is all digits has no such datatype."""
    is_number = pl.col("value_datatype").is_in(_NUMBERS).fill_null(False)
    shares = run["facts"].filter("chosen").group_by("property_name").agg(is_number.mean().alias("share"))
    return shares.filter(pl.col("share") > 0.5).collect(engine="streaming")["property_name"].to_list()
