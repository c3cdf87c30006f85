"""The usual stages, run on the statements of some entities with what the last full run learned."""

from dataclasses import replace

import polars as pl

from kgweld.graph import Graph
from kgweld.run.config.settings import Settings
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.stages.entities import Entities
from kgweld.run.stages.linking import read_values
from kgweld.run.stages.merge import merge
from kgweld.run.stages.verdicts import Verdicts, resolve_conflicts
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.memory import Memory
from kgweld.values import ValueOptions, Values
from kgweld.values.graph_values import pinned

# A few things are read off a value's neighbours in its column: that NA is a code, that USA is an alias.
COMPANY, LEAST_RECURRENCE, WITNESSES = 500, 3, 6
_COLUMN = ["source", "property"]


def with_company(wanted: pl.Series, entities: Entities, conflicts: pl.DataFrame) -> pl.Series:
    """The `wanted` entities, an even sample, and some of each difference in wording that recurs."""
    wordings = conflicts.filter(kind="format").filter(pl.len().over("property", "value") >= LEAST_RECURRENCE)
    witnesses = wordings.group_by("property", "value", maintain_order=True).head(WITNESSES)["entity"]
    company = entities.table["id"].is_in(witnesses.head(4 * COMPANY).implode())
    return wanted | company | (pl.int_range(len(wanted), eager=True) % (1 + len(wanted) // COMPANY) == 0)


def type_part(graph: Graph, rows: pl.Series, columns: pl.DataFrame, settings: Settings) -> Values:
    """Each column is read as it was. One that read in two ways is read whole, since it may no longer."""
    doubtful = columns.drop_nulls("ambiguity")
    statements = graph.statements.filter(rows | pl.col("predicate").is_in(doubtful["property"].implode()))
    part = replace(graph, statements=statements)
    present = statements.select("source", property="predicate").unique()
    vocabulary = Vocabulary(graph, columns.select(_COLUMN))
    given = {vocabulary.find(*name): options for name, options in settings.columns.items()}
    told = {}
    for column in columns.join(present, on=_COLUMN).iter_rows(named=True):
        source, term = column["source"], column["property"]
        options = given.get((source, term), ValueOptions())
        if not column["ambiguity"]:
            options = pinned(column, options)
        told[vocabulary.sources[source], graph.terms["text"][term]] = options
    values = read_values(part, replace(settings, columns=told))
    if doubtful.join(values.columns, on=columns.columns, how="anti", nulls_equal=True).height:
        raise FullRunNeeded("a column that could be read in two ways has changed")
    return Values(columns, values.cells)


def fuse_part(
    graph: Graph,
    values: Values,
    entities: Entities,
    rows: pl.Series,
    wanted: pl.Series,
    memory: Memory,
    settings: Settings,
) -> Verdicts:
    """The verdicts on the `wanted` entities, whose statements are among the `rows`. The rest keep names."""
    named = entities.table.join(
        memory.tables["names"], left_on="id", right_on="entity", how="left", maintain_order="left"
    )
    named = named.with_columns(name=pl.when(~wanted).then("name"))
    merged = merge(graph, values, memory.schema, replace(entities, table=named), rows)
    ranks = memory.tables["ranks"].rename({"attribute": "name"})
    attributes = merged.attributes.drop("rank").join(ranks, on="name", how="left", maintain_order="left")
    merged = replace(merged, attributes=attributes)
    verdicts = resolve_conflicts(merged, settings, learned=memory.state.under("conflicts/"))
    facts, ids = verdicts.merged.facts, entities.table["id"].filter(wanted)
    return replace(
        verdicts,
        merged=replace(verdicts.merged, facts=facts.filter(wanted.gather(facts["entity"]))),
        conflicts=verdicts.conflicts.filter(pl.col("entity").is_in(ids.implode())),
        trust=memory.tables["trust"],
        copying=memory.tables["copying"],
        attributes=memory.tables["attributes"],
    )
