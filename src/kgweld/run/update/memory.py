"""What a full run learned, kept in a form that a later graph can use."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.run.decisions.model import VALUE, Decisions
from kgweld.run.decisions.telling import numbered
from kgweld.run.finder.candidates import Grouping
from kgweld.run.finder.features import main_attributes
from kgweld.run.finder.index import Index
from kgweld.run.finder.learning import error_rate, fit, take_out
from kgweld.run.folder.state import State
from kgweld.run.pipeline import Inputs
from kgweld.run.results.tables import Tables
from kgweld.run.stages.merge import fused_attributes
from kgweld.run.update import FullRunNeeded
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
    """What updates of a full run need, or why there can be none. Attributes go by name."""
    run, verdicts, attributes = tables.run, tables.run.verdicts, tables.merged.attributes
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
    learned = {
        **{f"conflicts/{name}": table for name, table in verdicts.learned.items()},
        **{name: getattr(verdicts, name) for name in ("trust", "copying", "attributes")},
        "ranks": attributes.select("rank", attribute="name"),
    }
    headers = {attributes["name"][attribute]: header for attribute, header in tables.headers.items()}
    state = State(learned, {"setup": setup(inputs), "finder": finder, "headers": headers})
    return state | _terms(statements, run.schema, run.values.columns) | standing(tables, statements, Drift())


def standing(tables: Tables, statements: Statements, drift: Drift) -> State:
    """The part of the state that each update renews."""
    rows, decisions = tables.ledger["statement"], tables.run.settings.decisions
    ledger = tables.ledger.drop("statement").hstack(statements.ends.gather(rows))
    return State(
        {
            "ledger": ledger.with_columns(statements.keys.gather(rows)),
            "names": tables.names,
            "probabilities": tables.run.alignment.clusters.select("probability"),
        },
        {
            "drift": asdict(drift),
            "decisions": [d.number for d in decisions.standing],
            "upheld": upheld(tables.graph, decisions),
        },
    )


def upheld(graph: Graph, decisions: Decisions) -> list[int]:
    """The records that give a value which was decided to be right."""
    return sorted(numbered(graph, {decision.left for decision in decisions.of(VALUE)}).values())


def _terms(statements: Statements, schema: Schema, columns: pl.DataFrame) -> State:
    hashed = {
        name: table.with_columns(statements.hashes.gather(table[c]).alias(c) for c in _TERMS[name])
        for name, table in {**vars(schema), "columns": columns}.items()
    }
    return State(hashed, {"vocabulary": statements.vocabulary})


def _teach_finder(tables: Tables, statements: Statements) -> dict[str, Any]:
    run = tables.run
    group, source = run.alignment.clusters["entity"].to_numpy(), run.graph.records["source"].to_numpy()
    said, texts = statements.said(statements.uses(run.schema), run.schema, run.values.columns)
    index, grouping = Index(said, texts, group, main_attributes(said, source)), Grouping(group, source)
    lessons = take_out(index, grouping, grouping.exclusive)
    return {
        "main": [tables.merged.attributes["name"][attribute] for attribute in index.main],
        "exclusive": grouping.exclusive.tolist(),
        "weights": fit(lessons).tolist(),
        "error": round(error_rate(lessons, run.settings.min_probability), 4),
    }


class Memory:
    """A state, read for a later graph. The terms that this graph lacks are left out."""

    def __init__(self, state: State, statements: Statements) -> None:
        self.state, self.tables, self.notes = state, state.tables, state.notes
        self._statements = statements
        self.schema = Schema(*map(self._by_term, ("mappings", "properties", "classes")))
        self.columns = self._by_term("columns")
        self._attributes = {name: a for a, name in enumerate(fused_attributes(self.schema)[0]["name"])}

    def with_terms(self, schema: Schema, columns: pl.DataFrame) -> "Memory":
        """With another schema, and nothing of the attributes that it no longer has."""
        known = pl.col("attribute").is_in(schema.properties["name"].implode()).fill_null(True)
        kept = {name: table.filter(known) for name, table in self.tables.items() if "attribute" in table}
        return Memory(self.state | State(kept) | _terms(self._statements, schema, columns), self._statements)

    @cached_property
    def uses(self) -> pl.DataFrame:
        return self._statements.uses(self.schema)

    @property
    def headers(self) -> dict[int, str]:
        """The columns of entities.csv."""
        if not self.notes["headers"].keys() <= self._attributes.keys():
            raise FullRunNeeded("the schema changed")
        return {self._attributes[name]: header for name, header in self.notes["headers"].items()}

    def index(self, groups: pl.Series) -> Index:
        """The finder's index of all records, whose neighbours are known by their `groups`."""
        said, texts = self._statements.said(self.uses, self.schema, self.columns)
        main = [self._attributes.get(name, -1) for name in self.notes["finder"]["main"]]
        return Index(said, texts, groups.to_numpy(), main)

    def _by_term(self, name: str) -> pl.DataFrame:
        table, terms = self.tables[name], self._statements.hashes.to_frame("hash")
        for column in _TERMS[name]:
            used = terms.with_columns(term=row_number()).filter(pl.col("hash").is_in(table[column].implode()))
            found = table.select(hash=column).join(used, on="hash", how="left", maintain_order="left")
            table = table.with_columns(found["term"].alias(column)).drop_nulls(column)
        return table
