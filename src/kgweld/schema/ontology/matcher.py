"""The default matcher of ontologies: find candidates by their names, and judge them by their places."""

import polars as pl

from kgweld.schema.elements import CLASS, PROPERTY
from kgweld.schema.ontology.candidates import find_candidates
from kgweld.schema.ontology.classes import judge_classes
from kgweld.schema.ontology.knowledge import Knowledge
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.properties import judge_properties
from kgweld.schema.ontology.ranking import confidence
from kgweld.schema.ontology.structure import Structure
from kgweld.schema.result import PAIR, PROPOSALS, proposals

_WORTH_KEEPING = 0.05
# A match of properties rests on matches of classes, so it is the one to go if they clash.
_DEPENDENT = 0.15


def match_terms(
    ontologies: Ontologies, sources: list[tuple[int, int]], known: pl.DataFrame, knowledge: Knowledge
) -> pl.DataFrame:
    """Proposals between each of these pairs of sources. `known` pairs support their neighbours."""
    structure, found = Structure(ontologies), [pl.DataFrame(schema=PROPOSALS)]
    for left, right in sources:
        ours, theirs = ontologies.names.filter(source=left), ontologies.names.filter(source=right)
        if ours.is_empty() or theirs.is_empty():
            continue
        own = [ontologies.terms.filter(source=source)["element"].implode() for source in (left, right)]
        anchors = known[PAIR].filter(pl.col("left").is_in(own[0]), pl.col("right").is_in(own[1]))
        pairs = find_candidates(ours, theirs, anchors, structure, knowledge)
        classes = judge_classes(pairs.filter(kind=CLASS), anchors, structure)
        found.append(_proposals(classes))
        if PROPERTY in pairs["kind"]:
            found.append(
                _proposals(judge_properties(pairs.filter(kind=PROPERTY), classes, anchors, structure))
            )
    return pl.concat(found)


def _proposals(pairs: pl.DataFrame) -> pl.DataFrame:
    supported = (pl.col("basis") == "names") & pl.col("support").is_not_null()
    return proposals(
        pairs.filter(confidence() >= _WORTH_KEEPING).with_columns(
            strength=pl.col("score") - _DEPENDENT * (pl.col("kind") == PROPERTY),
            confidence=confidence(),
            basis=pl.when(supported).then(pl.lit("structure")).otherwise("basis"),
            reason=pl.concat_str("reason", "support", separator=", and ", ignore_nulls=True) + ".",
        )
    )
