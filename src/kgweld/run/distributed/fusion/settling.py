"""What every part must do alike, as the usual stages find it on the sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from kgweld.conflicts.estimation.learned import Learned
from kgweld.formats import SourceLike
from kgweld.run.config.settings import Settings
from kgweld.run.config.target import warn_of_misfits
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.distributed.fusion.pieces import Portion
from kgweld.run.distributed.fusion.sampling import Census
from kgweld.run.distributed.linking.columns import Columns
from kgweld.run.pipeline import Clock
from kgweld.run.results.golden import common_headers
from kgweld.run.stages.known import read_known
from kgweld.run.stages.mapping import map_schema
from kgweld.run.stages.merge import Merged, merge
from kgweld.run.stages.verdicts import Verdicts, policies_by_name, resolve_conflicts
from kgweld.schema import Schema
from kgweld.values import Values


@dataclass(frozen=True)
class Settled:
    """It goes to every task. Terms have their numbers in the whole, and `terms` has all that are used here.

    settings: with what the ontologies declare among the policies. attributes: as in `Merged`.
    dating: the properties that `as_of` names.
    """

    settings: Settings
    columns: Columns
    terms: pl.DataFrame
    schema: Schema
    attributes: pl.DataFrame
    headers: dict[int, str]
    learned: Learned
    known: pl.DataFrame | None
    dating: list[int]

    def inverses(self) -> pl.DataFrame:
        return self.schema.properties.filter("inverse").select("source", way="property")

    def naming(self) -> pl.DataFrame:
        """The sources' properties that may give an entity its name."""
        return self.schema.properties.join(self.attributes.drop_nulls("rank"), on="name", how="semi")


def settle(
    sample: Portion,
    census: Census | None,
    columns: Columns,
    settings: Settings,
    known: SourceLike | None,
    target: pl.DataFrame | None,
    clock: Clock,
) -> tuple[Settled, Values, Verdicts]:
    """Also gives the sample's own values and verdicts."""
    graph, whole = sample.graph, sample.piece.terms
    with clock.stage("values"):
        values = columns.typed(sample.piece)
    with clock.stage("schema"):
        schema = map_schema(
            graph, values, sample.alignment, settings, target, census.uses if census else None
        )
    if target is not None:
        warn_of_misfits(schema, graph)
    with clock.stage("resolve"):
        merged = merge(graph, values, schema, sample.entities)
        verdicts = resolve_conflicts(own_facts(merged), settings, known)
    declared = dict(verdicts.attributes.filter("declared").select("attribute", "many_valued").iter_rows())
    used = pl.concat(
        [
            schema.properties["property"],
            schema.classes["class"],
            schema.mappings["left"],
            schema.mappings["right"],
        ]
    )
    vocabulary = Vocabulary(graph, merged.uses.select("source", "predicate"))
    dating = (vocabulary.find(name, by) for name, by in settings.as_of.items() if isinstance(by, str))
    settled = Settled(
        replace(settings, policies=policies_by_name(merged, settings, declared)),
        columns,
        graph.terms.gather(used.unique()),
        with_terms(schema, whole.gather),
        merged.attributes,
        (census.headers if census else common_headers)(verdicts.merged),
        verdicts.learned,
        None if known is None else read_known(known).drop("line"),
        [whole[term[1]] for term in dating if term],
    )
    return settled, values, verdicts


def own_facts(merged: Merged) -> Merged:
    """Without the facts about entities that are only linked to."""
    is_own = merged.entities.table["own"].gather(merged.facts["entity"]).fill_null(True)
    return replace(merged, facts=merged.facts.filter(is_own))


def with_terms(schema: Schema, renumber: Callable[[pl.Series], pl.Series]) -> Schema:
    def renumbered(table: pl.DataFrame, *names: str) -> pl.DataFrame:
        return table.with_columns(renumber(table[name]).alias(name) for name in names)

    return Schema(
        renumbered(schema.mappings, "left", "right"),
        renumbered(schema.properties, "property"),
        renumbered(schema.classes, "class"),
    )
