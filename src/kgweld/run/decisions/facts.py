"""What decisions and rules mean for the facts: values that are right, and statements that are overruled."""

import polars as pl

from kgweld.conflicts import Status
from kgweld.graph.model import PLACEHOLDER, row_number
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.decisions.model import VALUE, Decisions, erased, is_erased
from kgweld.run.decisions.telling import numbered
from kgweld.run.stages.merge import Merged
from kgweld.run.stages.rulings import RULINGS


def decided_facts(merged: Merged, decisions: Decisions) -> dict[int, int]:
    """By its number, the row of the facts that each decision about a value upholds, if there is one.

    If its record no longer gives the value, another record of the entity may.
    """
    if not (about := decisions.of(VALUE)):
        return {}
    graph, records = merged.graph, numbered(merged.graph, {decision.left for decision in about})
    vocabulary = Vocabulary(graph, merged.uses.select("source", "predicate"))
    attributes = {
        (source, term): a for source, term, a in merged.uses["source", "predicate", "attribute"].rows()
    }
    wanted = pl.DataFrame(
        [
            (d.number, records[d.left], term[0], attributes[term], (d.value or "").strip())
            for d in about
            if d.left in records and (term := vocabulary.find(d.left.source, d.property or ""))
        ],
        {
            "number": pl.Int64,
            **dict.fromkeys(("giver", "origin", "attribute"), pl.Int32),
            "wanted": pl.String,
        },
        orient="row",
    )
    wanted = wanted.with_columns(own=merged.entities.of_record.gather(wanted["giver"]))
    near = pl.col("entity").is_in(wanted["own"].implode()) | pl.col("record").is_in(wanted["giver"].implode())
    facts = merged.facts.with_columns(row=row_number()).filter(near, pl.col("kind") != PLACEHOLDER)
    # For an inverse property, a record's statement is a fact about another entity.
    rivals = pl.concat(
        facts.join(wanted, left_on=["attribute", ours], right_on=["attribute", theirs], coalesce=False)
        for ours, theirs in (("entity", "own"), ("record", "giver"))
    )
    found = rivals.filter(_gives(merged, rivals)).sort("number", pl.col("record") != pl.col("giver"), "row")
    return dict(found.unique("number", keep="first")["number", "row"].iter_rows())


def _gives(merged: Merged, rivals: pl.DataFrame) -> pl.Series:
    """Whether each fact has the `wanted` value. How a source wrote it counts in that source only."""
    graph = merged.graph
    said = graph.with_records(graph.statements.gather(rivals["statement"]), "object", "target")
    cells = merged.cells.select("claimed", "value").gather(rivals["cell"])
    written = graph.records["id"].gather(said["target"]).fill_null(graph.terms["text"].gather(said["object"]))
    texts = cells.with_columns(written=pl.when(said["source"] == rivals["origin"]).then(written))
    texts = texts.with_columns(pl.all().str.strip_chars())
    if any(map(is_erased, rivals["wanted"].unique())):
        texts = texts.hstack(texts.select(pl.all().map_elements(erased, pl.String).name.suffix("_erased")))
    return texts.select(pl.any_horizontal(pl.all() == rivals["wanted"]).fill_null(False)).to_series()


def overruled_statements(merged: Merged) -> pl.DataFrame:
    """Rulings against each owl:sameAs between two entities, and each owl:differentFrom inside one."""
    attribute, one = pl.col("attribute"), pl.col("entity") == pl.col("target")
    wrong = pl.when(one).then(attribute.is_in(merged.attributes_of(DIFFERENT_FROM))).when(~one)
    rows = merged.facts.select(
        wrong.then(attribute.is_in(merged.attributes_of(SAME_AS))).arg_true().alias("row")
    )
    rulings = rows.with_columns(
        stands=False,
        status=pl.lit(Status.REJECTED.value),
        probability=0.0,
        reason=pl.lit("Overruled by a decision, or by a rule of the config."),
    )
    return rulings.cast(RULINGS)
