"""The query operation of the SPARQL 1.1 Protocol."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import anyio
import pyoxigraph as ox
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import RedirectResponse, Response

from kgweld.api.workbench import Workbench
from kgweld.run.query.answers import Answer
from kgweld.run.query.endpoint.pool import WORKERS
from kgweld.run.query.endpoint.worker import as_document
from kgweld.run.query.sparql import Query
from kgweld.server.asking import FORM, body_text, media_type, parameters, wants_page

T = TypeVar("T")

router = APIRouter()

# The first of each is the default, and the first type of a format is the one that it is sent as.
TABLES = {
    "json": ("application/sparql-results+json", "application/json"),
    "xml": ("application/sparql-results+xml", "application/xml"),
    "csv": ("text/csv",),
    "tsv": ("text/tab-separated-values",),
}
GRAPHS = {
    "ttl": ("text/turtle", "application/turtle"),
    "nt": ("application/n-triples", "text/plain"),
    "rdf": ("application/rdf+xml", "application/xml"),
    "jsonld": ("application/ld+json", "application/json"),
}
_DIRECT, _UPDATE = "application/sparql-query", "application/sparql-update"
_DESCRIPTION = """
@prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
@prefix format: <http://www.w3.org/ns/formats/> .
[] a sd:Service ; sd:endpoint <sparql> ; sd:supportedLanguage sd:SPARQL11Query ;
  sd:resultFormat format:SPARQL_Results_JSON, format:SPARQL_Results_XML, format:SPARQL_Results_CSV,
    format:SPARQL_Results_TSV, format:Turtle, format:N-Triples, format:RDF_XML, format:JSON-LD .
"""


def limiter() -> anyio.CapacityLimiter:
    """Queries wait their turn without a thread, so that pages never wait for them."""
    return anyio.CapacityLimiter(WORKERS)


async def ask(request: Request, query: Query, shape: Callable[[Answer], T]) -> T:
    asked, state = time.monotonic(), request.app.state
    bench: Workbench = state.bench
    return await anyio.to_thread.run_sync(
        lambda: bench.view.endpoint.answer(query, shape, asked), limiter=state.workers
    )


@router.api_route("/sparql", methods=["GET", "HEAD", "POST"])
async def sparql(request: Request) -> Response:
    given, kind = await parameters(request), media_type(request)
    if kind == _UPDATE or "update" in given:
        raise HTTPException(403, "This endpoint only reads. Use SELECT, ASK, CONSTRUCT or DESCRIBE.")
    texts = given.getlist("query")
    if request.method == "POST" and kind != FORM:
        if kind != _DIRECT:
            raise HTTPException(415, f"Post the query as {_DIRECT}, or as {FORM}.")
        texts.append(await body_text(request))
    accept, named = request.headers.get("accept", ""), given.get("format", "")
    table, graph = (named if named in sort else _preferred(accept, sort) for sort in (TABLES, GRAPHS))
    if not texts and request.method != "POST":
        return RedirectResponse("/query") if wants_page(request) else _description(request, graph)
    if len(texts) != 1:
        raise HTTPException(400, "Give exactly one `query`.")
    graphs = (tuple(given.getlist(f"{role}-graph-uri")) for role in ("default", "named"))
    query = Query(texts[0], "the query", *(tuple(filter(None, iris)) for iris in graphs))
    format, content = await ask(request, query, partial(as_document, table=table, graph=graph))
    headers = {"Vary": "Accept"}
    if wants_page(request) and named:
        headers["Content-Disposition"] = f'attachment; filename="answer.{format}"'
    return Response(content, headers=headers, media_type=(TABLES | GRAPHS)[format][0])


def _preferred(accept: str, formats: Mapping[str, Sequence[str]]) -> str:
    """The format of the highest quality; of equals, the one listed first."""
    qualities: dict[str, float] = {}
    for offer in accept.lower().split(","):
        quality = re.search(r";\s*q\s*=\s*([01](?:\.\d*)?)", offer)
        qualities.setdefault(offer.partition(";")[0].strip(), float(quality[1]) if quality else 1)
    order = list(qualities)

    def liking(format: str) -> tuple[float, int]:
        types = formats[format]
        ranges = (*types, types[0].partition("/")[0] + "/*", "*/*")
        return next(((qualities[name], -order.index(name)) for name in ranges if name in qualities), (0, 0))

    return max(formats, key=liking)


def _description(request: Request, format: str) -> Response:
    triples = ox.parse(_DESCRIPTION, ox.RdfFormat.TURTLE, base_iri=str(request.base_url), lenient=True)
    return Response(
        ox.serialize(triples, format=ox.RdfFormat.from_extension(format)), media_type=GRAPHS[format][0]
    )
