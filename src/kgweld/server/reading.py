"""The JSON API for looking around in a run. The pages show what these routes give."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from fastapi import APIRouter, HTTPException

from kgweld.api.predicted import Prediction
from kgweld.api.workbench import View
from kgweld.run.browsing import disputes, pairs
from kgweld.run.browsing.cards import Card, cards
from kgweld.run.browsing.entity import Entity, describe
from kgweld.run.browsing.mappings import Mapped
from kgweld.run.browsing.search import MOST_HITS
from kgweld.server.asking import PAGE, Bench, Limit, Offset, Seen, Words

T = TypeVar("T")

router = APIRouter(tags=["Reading"])

MODEL_SECONDS = 60
Kind = Literal["real", "outdated", "rounding", "format"]


@dataclass(frozen=True)
class Listing(Generic[T]):
    """`next` is the offset of the following page, if there is one. A search does not count its `total`."""

    items: list[T]
    total: int | None
    next: int | None


def listing(total: int, items: list[T], offset: int) -> Listing[T]:
    end = offset + len(items)
    return Listing(items, total, end if items and end < total else None)


def resolve(view: View, id: str) -> str:
    if (entity := view.resolve(id)) is None:
        raise HTTPException(404, f'"{id}" is not the id of one entity or record of this run.')
    return entity


@router.get("/run")
def run(view: Seen) -> dict[str, Any]:
    """The run's name, sources, counts and estimates, with its classes and properties."""
    return {
        "name": view.name,
        "sources": view.sources,
        **{key: view.manifest[key] for key in ("entity_namespace", "counts", "estimates")},
        "classes": view.index.classes.to_dicts(),
        "properties": view.index.properties.to_dicts(),
    }


@router.get("/search")
def search(
    view: Seen, q: Words = "", type: str | None = None, offset: Offset = 0, limit: Limit = PAGE
) -> Listing[Card]:
    """Entities by an id, a name or any other text, best first. `type` is the IRI of a class."""
    end = min(offset + limit, MOST_HITS)
    found = list(view.search.find(q, end + 1, type).items())
    more = end < min(len(found), MOST_HITS)
    return Listing(cards(view.index, dict(found[offset:end])), None, end if more else None)


@router.get("/entities/{id:path}")
def entity(view: Seen, id: str, property: str | None = None, offset: Offset = 0) -> Entity:
    """An entity's values with their sources. `id` may also be an IRI, `SOURCE:ID`, or an id of an older run.

    With `property`, only that one, and its values from `offset` on.
    """
    return describe(view.index, resolve(view, id), property, offset)


@router.get("/compare")
def compare(view: Seen, left_source: str, left_id: str, right_source: str, right_id: str) -> pairs.Comparison:
    """Two records side by side, with the evidence if the run weighed them."""
    return pairs.compare(view.index, (left_source, left_id), (right_source, right_id))


@router.get("/conflicts")
def conflicts(
    view: Seen,
    kind: Kind | None = None,
    property: str | None = None,
    undecided: bool = False,
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Listing[disputes.Conflict]:
    """Properties of entities whose values differ. With `undecided`, those that the evidence leaves open."""
    return listing(*view.conflicts.page(kind, property, undecided, offset, limit), offset)


@router.get("/contradictions")
def contradictions(
    view: Seen, outcome: str | None = None, offset: Offset = 0, limit: Limit = PAGE
) -> Listing[disputes.Contradiction]:
    """What the ontology does not allow, with the statements that prove it."""
    return listing(*disputes.contradictions(view.index, outcome, offset, limit), offset)


@router.get("/mappings")
def mappings(view: Seen, q: Words = "", offset: Offset = 0, limit: Limit = PAGE) -> Listing[Mapped]:
    """The columns, properties and classes that mean the same, the least sure first."""
    return listing(*view.mappings.page(q, offset, limit), offset)


@router.get("/predictions")
def predictions(
    bench: Bench,
    view: Seen,
    entity: str | None = None,
    suspect: bool = False,
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Listing[Prediction]:
    """Facts that the model finds missing, of one `entity` or of all; or stated ones that are `suspect`."""
    found = bench.predicted.facts(view.index, entity and resolve(view, entity), suspect, MODEL_SECONDS)
    if found is None:
        raise HTTPException(503, "The model is still at work. Ask again.")
    return listing(len(found), found[offset : offset + limit], offset)
