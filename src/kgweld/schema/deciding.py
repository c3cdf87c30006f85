"""Every matcher proposes, and one selection makes the proposals consistent and coherent."""

import logging
import math
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from kgweld.graph import Graph
from kgweld.schema.cells import sample_cells, shared_records
from kgweld.schema.classes import match_classes
from kgweld.schema.elements import with_sides
from kgweld.schema.fixed import Given
from kgweld.schema.grouping import group_elements
from kgweld.schema.ontology.knowledge import Knowledge
from kgweld.schema.ontology.matcher import match_terms
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.repair import diagnose, repair
from kgweld.schema.ontology.selection import select
from kgweld.schema.ontology.subsumption import implied_subsumptions, named_subsumptions
from kgweld.schema.properties import match_properties
from kgweld.schema.result import BELIEVED, PAIR, PROPOSALS, proposals
from kgweld.schema.units import converted_by_name, in_other_units
from kgweld.values import Values

_log = logging.getLogger("kgweld")
_NONE = pl.DataFrame(schema=PROPOSALS)
# Terms that were this likely to be the same are worth a mapping that says that they cannot be.
_LOOK_ALIKE = 0.75


@dataclass(frozen=True)
class Decided:
    """membership: as `group_elements` gives it. mappings: the proposals that hold, of every relation."""

    membership: pl.DataFrame
    mappings: pl.DataFrame


def observe(
    graph: Graph, values: Values, elements: pl.DataFrame, clusters: pl.DataFrame | None
) -> pl.DataFrame:
    """Proposals from the values and the instances of matched records, or else from the names of columns."""
    records = shared_records(graph, clusters)
    cells = sample_cells(graph, values, elements, records)
    return pl.concat([match_properties(cells, elements), match_classes(graph, elements, records)])


def decide(
    graph: Graph,
    terms: pl.DataFrame,
    elements: pl.DataFrame,
    observed: pl.DataFrame,
    given: Given,
    knowledge: Knowledge | None = None,
    *,
    stated: pl.DataFrame = _NONE,
    implied: bool = False,
) -> Decided:
    """Match the `terms`, which are some of the `elements`, and settle that with what was observed and given.

    `stated` are subsumptions that the user gives. With `implied`, the mappings include the subsumptions that
    follow in one step from the others, and the look-alikes that turn out to be disjoint.
    """
    sources = list(combinations(terms["source"].unique().sort(), 2))
    nested = observed.filter(pl.col("relation") != "=").join(given.pairs, on=PAIR, how="anti")
    observed = observed.filter(relation="=")
    if not sources:
        membership, same = group_elements(elements, observed, given)
        return Decided(membership, _first_of_each_pair([proposals(same), stated, nested]))
    ontologies, knowledge = Ontologies(graph, terms), knowledge or Knowledge()
    certain = pl.concat([_certain(terms, given), stated.with_columns(strength=math.inf)])
    # What the data show about a pair outranks what the ontologies say, and that outranks bare names.
    shown = observed.filter(pl.col("basis") != "names")
    known = pl.concat([certain.filter(relation="="), _selected(shown, elements)])
    named = match_terms(ontologies, sources, known, knowledge).join(shown, on=PAIR, how="anti")
    included, named = named.filter(pl.col("relation") != "="), named.filter(relation="=")
    named = pl.concat([in_other_units(terms, elements), converted_by_name(named, elements)])
    named = named.unique([*PAIR, "inverse"], keep="first", maintain_order=True)
    proposed = pl.concat([observed.join(named, on=PAIR, how="anti"), named])
    proposed, disjoint = _coherent(proposed, certain, given, ontologies, elements)
    membership, same = group_elements(elements, proposed, given)
    same = proposals(same)

    held = pl.concat([certain, same.join(certain, on=PAIR, how="anti")]).with_columns(strength=math.inf)
    guessed = named_subsumptions(held.filter(relation="="), ontologies, knowledge.thesauri)
    guessed = pl.concat([included, guessed]).join(given.pairs, on=PAIR, how="anti")
    if not guessed.is_empty():
        guessed = repair(pl.concat([held, guessed]), ontologies).filter(pl.col("strength").is_finite())
    found = [same, stated, *([implied_subsumptions(same, ontologies), disjoint] if implied else []), guessed]
    return Decided(membership, _first_of_each_pair([*found, nested]))


def _first_of_each_pair(found: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(found).unique(PAIR, keep="first", maintain_order=True)


def _certain(terms: pl.DataFrame, given: Given) -> pl.DataFrame:
    """What the user maps, and each IRI with itself in another source."""
    twins = terms.join(terms, on=["kind", "term"]).filter(pl.col("element") < pl.col("element_right"))
    pairs = [
        twins.select(left="element", right="element_right", inverse=False),
        given.pairs.filter("same")[*PAIR, "inverse"],
    ]
    return proposals(pl.concat(pairs), strength=math.inf, confidence=1.0, basis="given", reason="")


def _selected(proposed: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    believed = with_sides(proposed.filter(pl.col("confidence") >= BELIEVED), elements, "source")
    parts = believed.partition_by("left_source", "right_source")
    return pl.concat([_NONE, *(select(part)[PROPOSALS.names()] for part in parts)])


def _coherent(
    proposed: pl.DataFrame,
    certain: pl.DataFrame,
    given: Given,
    ontologies: Ontologies,
    elements: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The proposals that can hold together, and the look-alikes that cannot be one."""
    if ontologies.disjoint.is_empty():
        return proposed, _NONE
    declared = pl.all_horizontal(pl.col(PAIR).is_in(ontologies.terms["element"].implode()))
    open_ = (
        proposed.filter(declared).join(given.pairs, on=PAIR, how="anti").join(certain, on=PAIR, how="anti")
    )
    checked = diagnose(pl.concat([certain, _selected(open_, elements)]), ontologies)
    faulty = checked.drop_nulls("unsatisfiable").join(given.pairs, on=PAIR, how="semi")
    for row in faulty["left", "right", "unsatisfiable"].rows():
        _log.warning('As "%s" is mapped to "%s", nothing can be "%s".', *elements["label"].gather(list(row)))
    # A second choice has not been checked, so it may not take the place of a first.
    dropped = open_.filter(pl.col("confidence") >= BELIEVED).join(
        checked.filter(pl.col("unsatisfiable").is_null()), on=[*PAIR, "inverse"], how="anti"
    )
    disjoint = checked.filter("disjoint", pl.col("confidence") >= _LOOK_ALIKE, pl.col("strength").is_finite())
    reason = pl.col("reason") + " But by the other mappings they lie under disjoint classes."
    return (
        proposed.join(dropped, on=[*PAIR, "inverse"], how="anti"),
        proposals(
            disjoint.with_columns(reason=reason),
            relation="%",
            basis="logic",
            inverse=False,
            confidence=BELIEVED,
        ),
    )
