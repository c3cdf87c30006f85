"""The W3C Reconciliation Service API 0.2."""

from importlib.metadata import version
from typing import Annotated, Any, Literal, Self

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, model_validator
from starlette.datastructures import QueryParams

from kgweld.api.reconciling import THING, Wanted, candidates, property_values
from kgweld.api.workbench import View
from kgweld.run.browsing.cards import Card, cards
from kgweld.run.browsing.search import MOST_HITS
from kgweld.server import reading
from kgweld.server.asking import Offset, Seen, Words, parameters
from kgweld.server.guards import MANIFEST, PREVIEW, TOKEN
from kgweld.server.rendering import page

router = APIRouter()

BATCH, MOST_QUERIES, MOST_IDS = 50, 1000, 10_000
CANDIDATES, MOST_CANDIDATES, SUGGESTIONS = 5, 100, 20
_ANYTHING = {"id": THING, "name": "Any entity"}

Text = Annotated[str, Field(max_length=10_000)]


class _Reference(BaseModel):
    id: Text
    name: Text | None = None


_Value = Text | bool | int | FiniteFloat | _Reference | None


class _Condition(BaseModel):
    pid: Text
    v: _Value | list[_Value]


class _Query(BaseModel):
    query: Text | None = None
    type: Text | list[Text] | None = None
    type_strict: Literal["any", "should", "all"] = "any"
    limit: int = Field(CANDIDATES, ge=0)
    properties: list[_Condition] = []

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.query is None and not self.properties:
            raise ValueError("a query needs `query` or `properties`")
        return self

    def wanted(self, view: View) -> Wanted:
        values: dict[str, list[Any]] = {}
        for condition in self.properties:
            for value in condition.v if isinstance(condition.v, list) else [condition.v]:
                if isinstance(value, _Reference):
                    value = value.id if view.index.names([value.id]) else value.name
                values.setdefault(condition.pid, []).extend([] if value is None else [value])
        classes = [self.type] if isinstance(self.type, str) else self.type or []
        limit = min(self.limit or CANDIDATES, MOST_CANDIDATES)
        return Wanted(self.query or "", values, list(filter(None, classes)), self.type_strict == "all", limit)


class _Settings(BaseModel):
    limit: Annotated[int, Field(ge=0)] | Literal[""] = 0


class _Asked(BaseModel):
    id: Text
    settings: _Settings = _Settings()


class _Extension(BaseModel):
    ids: list[Text] = Field(max_length=MOST_IDS)
    properties: list[_Asked] = Field(max_length=MOST_CANDIDATES)


_QUERIES = TypeAdapter(dict[str, _Query])


@router.api_route("/reconcile", methods=["GET", "POST"], response_model=None)
def service(request: Request, view: Seen, given: Annotated[QueryParams, Depends(parameters)]) -> object:
    if "queries" in given:
        return _answers(view, _QUERIES.validate_json(given["queries"]))
    if "extend" in given:
        return _extended(view, _Extension.model_validate_json(given["extend"]))
    if request.method == "POST":
        raise HTTPException(400, "Post a form with `queries` or `extend`.")
    return _manifest(request, view)


def _manifest(request: Request, view: View) -> dict[str, object]:
    root, access = str(request.base_url).rstrip("/"), request.app.state.access
    # It is given without the token too, and then says nothing of the run.
    known = not getattr(request.state, "anonymous", False)
    aids = root + (access.aids if known else MANIFEST)
    manifest = {
        "versions": ["0.2"],
        "name": f"{view.name} (kgweld)" if known else "kgweld",
        "identifierSpace": view.manifest["entity_namespace"] if known else f"{root}/entity/",
        "schemaSpace": THING,
        "serviceVersion": version("kgweld"),
        "defaultTypes": [_ANYTHING, *(_listed(view.index.classes, "")[:SUGGESTIONS] if known else [])],
        "view": {"url": f"{root}/entity/{{{{id}}}}"},
        "preview": {"url": f"{aids}/preview?id={{{{id}}}}", "width": 420, "height": 180},
        "suggest": {
            kind: {"service_url": aids, "service_path": f"/suggest/{kind}"}
            for kind in ("entity", "property", "type")
        },
        "extend": {
            "propose_properties": {"service_url": aids, "service_path": "/properties"},
            "property_settings": [
                {
                    "name": "limit",
                    "label": "Limit",
                    "type": "number",
                    "default": 0,
                    "help_text": "The most values for each row; 0 for all.",
                }
            ],
        },
        "batchSize": BATCH,
    }
    if access.token:
        manifest["authentication"] = {"type": "apiKey", "name": TOKEN, "in": "query"}
    return manifest


def _answers(view: View, queries: dict[str, _Query]) -> dict[str, object]:
    if len(queries) > MOST_QUERIES:
        raise HTTPException(413, f"A batch may have {MOST_QUERIES:,} queries.")
    found = candidates(view, [query.wanted(view) for query in queries.values()])
    return {
        key: {
            "result": [
                _entity(one.card, "type") | {"score": round(100 * one.probability, 2), "match": one.sure}
                for one in own
            ]
        }
        for key, own in zip(queries, found, strict=True)
    }


def _extended(view: View, asked: _Extension) -> dict[str, object]:
    names, values = property_values(view, asked.ids, [one.id for one in asked.properties])
    return {
        "meta": [{"id": one.id, "name": names[one.id]} for one in asked.properties],
        "rows": {
            id: {
                one.id: values.get((id, one.id), [])[: one.settings.limit or None] for one in asked.properties
            }
            for id in asked.ids
        },
    }


@router.get("/reconcile/suggest/entity")
def suggest_entity(view: Seen, prefix: Words = "", cursor: Offset = 0) -> dict[str, object]:
    found = reading.search(view, prefix, None, min(cursor, MOST_HITS), SUGGESTIONS).items
    return {"result": [_entity(card, "notable") for card in found]}


@router.get("/reconcile/suggest/property")
def suggest_property(view: Seen, prefix: Words = "", cursor: Offset = 0) -> dict[str, object]:
    return {"result": _listed(view.index.properties, prefix)[cursor : cursor + SUGGESTIONS]}


@router.get("/reconcile/suggest/type")
def suggest_type(view: Seen, prefix: Words = "", cursor: Offset = 0) -> dict[str, object]:
    return {"result": _listed(view.index.classes, prefix)[cursor : cursor + SUGGESTIONS]}


@router.get("/reconcile/properties")
def propose_properties(view: Seen, type: Words = THING, limit: Offset = 0) -> dict[str, object]:
    proposed = _listed(view.index.properties_of(type), "")[: limit or MOST_CANDIDATES]
    return {"type": type, "properties": proposed} | ({"limit": limit} if limit else {})


@router.get(PREVIEW)
def preview(request: Request, view: Seen, id: Words) -> Response:
    return page(request, "preview", card=cards(view.index, {reading.resolve(view, id): None})[0])


def _entity(card: Card, classes_key: str) -> dict[str, object]:
    classes = [{"id": one.id, "name": one.name} for one in card.classes] or [_ANYTHING]
    description = "; ".join(f"{detail.property}: {detail.value}" for detail in card.details)
    return {"id": card.id, "name": card.name, "description": description, classes_key: classes}


def _listed(terms: pl.DataFrame, text: str) -> list[dict[str, str]]:
    """Properties or classes with this IRI, or with this text in their name, those that start so first."""
    name, wanted = pl.col("name").str.to_lowercase(), text.strip().lower()
    found = terms.filter(name.str.contains(wanted, literal=True) | (pl.col("iri") == text))
    found = found.sort(name != wanted, ~name.str.starts_with(wanted), maintain_order=True)
    return found.select("name", id="iri").head(MOST_HITS).to_dicts()
