"""What a full run learned, kept in a form that a later graph can use."""

from dataclasses import asdict
from functools import cached_property

import polars as pl

from kgweld.graph.model import row_number
from kgweld.run.finder.candidates import Grouping
from kgweld.run.finder.features import main_attributes
from kgweld.run.finder.index import Index
from kgweld.run.finder.learning import error_rate, fit, take_out
from kgweld.run.pipeline import Inputs
from kgweld.run.state import State
from kgweld.run.tables import Tables
from kgweld.run.update.limits import MOST_ERROR, Drift, obstacle, setup
from kgweld.run.update.statements import Statements
from kgweld.schema import Schema

OBSTACLE = "obstacle"
# The columns that hold term numbers, which are kept as hashes.
_TERMS = {
    "mappings": ("left", "right"),
    "properties": ("property",),
    "classes": ("class",),
    "columns": ("property",),
}


def remember(tables: Tables, inputs: Inputs) -> State:
    """What updates of a full run need, or why there can be none."""
    run, verdicts = tables.run, tables.run.verdicts
    if reason := obstacle(inputs):
        return State(notes={OBSTACLE: reason})
    if "copy" in run.alignment.pairs["basis"]:
        return State(notes={OBSTACLE: "one source is a copy of another"})
    if run.alignment.precision is None:
        return State(notes={OBSTACLE: "the last run joined no records to learn from"})
    statements = Statements(run.graph)
    finder = _teach_finder(tables, statements)
    if finder["error"] > MOST_ERROR:
        return State(notes={OBSTACLE: "only a full run can match these records reliably"})
    by_term = {**vars(run.schema), "columns": run.values.columns}
    learned = {
        **{
            name: table.with_columns(statements.hashes.gather(table[c]).alias(c) for c in _TERMS[name])
            for name, table in by_term.items()
        },
        **{f"conflicts/{name}": table for name, table in verdicts.learned.items()},
        **{name: getattr(verdicts, name) for name in ("trust", "copying", "attributes")},
        "ranks": tables.merged.attributes.select("rank"),
    }
    notes = {
        "setup": setup(inputs),
        "vocabulary": statements.vocabulary,
        "finder": finder,
        "headers": list(tables.headers.items()),
    }
    return State(learned, notes) | standing(tables, statements, Drift())


def standing(tables: Tables, statements: Statements, drift: Drift) -> State:
    """The part of the state that each update renews."""
    rows = tables.ledger["statement"]
    ledger = tables.ledger.drop("statement").hstack(statements.ends.gather(rows))
    return State(
        {
            "ledger": ledger.with_columns(statements.keys.gather(rows)),
            "names": tables.names,
            "probabilities": tables.run.alignment.clusters.select("probability"),
        },
        {"drift": asdict(drift)},
    )


def _teach_finder(tables: Tables, statements: Statements) -> dict[str, object]:
    run = tables.run
    group, source = run.alignment.clusters["entity"].to_numpy(), run.graph.records["source"].to_numpy()
    said, texts = statements.said(statements.uses(run.schema), run.schema, run.values.columns)
    index, grouping = Index(said, texts, group, main_attributes(said, source)), Grouping(group, source)
    lessons = take_out(index, grouping, grouping.exclusive)
    return {
        "main": index.main,
        "exclusive": grouping.exclusive.tolist(),
        "weights": fit(lessons).tolist(),
        "error": round(error_rate(lessons, run.settings.min_probability), 4),
    }


class Memory:
    """A state, read for a graph that has the same vocabulary."""

    def __init__(self, state: State, statements: Statements) -> None:
        self.state, self.tables, self.notes, self._hashes = (
            state,
            state.tables,
            state.notes,
            statements.hashes,
        )

    @cached_property
    def schema(self) -> Schema:
        return Schema(*map(self._by_term, ("mappings", "properties", "classes")))

    @cached_property
    def columns(self) -> pl.DataFrame:
        """As in `Values`."""
        return self._by_term("columns")

    def _by_term(self, name: str) -> pl.DataFrame:
        table, terms = self.tables[name], self._hashes.to_frame("hash").with_columns(term=row_number())
        for column in _TERMS[name]:
            used = terms.filter(pl.col("hash").is_in(table[column].implode()))
            found = table.select(hash=column).join(used, on="hash", how="left", maintain_order="left")
            table = table.with_columns(found["term"].alias(column))
        return table
