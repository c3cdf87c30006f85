"""The pages of the workbench."""

import shlex
import time
from functools import partial
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.concurrency import run_in_threadpool

from kgweld.errors import KgweldError
from kgweld.extras import installed
from kgweld.run.browsing.cards import cards
from kgweld.run.browsing.entity import describe
from kgweld.run.browsing.pairs import compare, sides_of
from kgweld.run.folder.layout import REPORT
from kgweld.run.query.endpoint.worker import as_excerpt
from kgweld.run.query.sparql import Query
from kgweld.server import deciding, reading, sparql
from kgweld.server.asking import PAGE, Bench, Offset, Seen, Words, wants_page
from kgweld.server.guards import STYLE
from kgweld.server.rendering import address, page

router = APIRouter()

MOST_ROWS = 500
COMING = 6
# After this the page says that the model is at work, and asks again by itself.
MODEL_SECONDS = 0.15
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


@router.get("/")
def home(request: Request, view: Seen) -> Response:
    return page(request, "home", found=reading.search(view, limit=9).items, questions=len(view.questions()))


@router.get("/search")
def search(
    request: Request, view: Seen, q: Words = "", type: str = "", like: str = "", offset: Offset = 0
) -> Response:
    """With `like`, each result leads to a comparison with that entity."""
    found = reading.search(view, q, type, offset)
    other = cards(view.index, {reading.resolve(view, like): None})[0] if like else None
    return page(request, "search", found=found, q=q, type=type, like=other, offset=offset)


@router.get("/entity/{id:path}")
def entity(request: Request, view: Seen, id: str, property: str = "", offset: Offset = 0) -> Response:
    if (now := reading.resolve(view, id)) != id:
        return RedirectResponse(address(f"/entity/{now}", property=property, offset=offset))
    shown = describe(view.index, id, property, offset)
    return page(request, "entity", entity=shown, only=property, offset=offset, marks=view.marks())


@router.get("/compare")
def comparison(request: Request, view: Seen, left: str, right: str) -> Response:
    """Each side is `SOURCE:ID`, or an entity, which its first record stands for."""
    shown = compare(
        view.index, *(view.record(given, reading.resolve(view, given)) for given in (left, right))
    )
    return page(request, "compare", shown=shown, marks=view.marks())


@router.get("/review")
def review(request: Request, view: Seen, offset: Offset = 0) -> Response:
    queue = deciding.review(view, offset, COMING)
    sides = (queue.items[0].pair.left, queue.items[0].pair.right) if queue.items else ()
    shown = compare(view.index, *((side.source, side.id) for side in sides)) if sides else None
    return page(request, "review", queue=queue, shown=shown, offset=offset, marks=view.marks())


@router.get("/conflicts")
def conflicts(
    request: Request,
    view: Seen,
    kind: reading.Kind | None = None,
    property: str = "",
    undecided: bool = False,
    offset: Offset = 0,
) -> Response:
    found = reading.conflicts(view, kind, property, undecided, offset)
    asked = {"kind": kind, "property": property, "undecided": undecided, "offset": offset}
    return page(request, "conflicts", 200, found=found, marks=view.marks(), **asked)


@router.get("/contradictions")
def contradictions(request: Request, view: Seen, outcome: str = "", offset: Offset = 0) -> Response:
    found = reading.contradictions(view, outcome, offset)
    outcomes = view.index.contradictions.unique("contradiction")["outcome"].value_counts().sort("outcome")
    return page(
        request, "contradictions", found=found, outcomes=outcomes.rows(), outcome=outcome, offset=offset
    )


@router.get("/mappings")
def mappings(request: Request, view: Seen, q: Words = "", offset: Offset = 0) -> Response:
    found = reading.mappings(view, q, offset)
    return page(request, "mappings", found=found, q=q, offset=offset, marks=view.marks())


@router.get("/predictions")
def predictions(
    request: Request, bench: Bench, view: Seen, entity: str = "", suspect: bool = False, offset: Offset = 0
) -> Response:
    about = cards(view.index, {reading.resolve(view, entity): None})[0] if entity else None
    try:
        facts, problem = (
            bench.predicted.facts(view.index, about.id if about else None, suspect, MODEL_SECONDS),
            None,
        )
    except KgweldError as error:
        facts, problem = None, str(error)
    return page(
        request,
        "predictions",
        found=None if facts is None else reading.listing(len(facts), facts[offset : offset + PAGE], offset),
        problem=problem,
        about=about,
        suspect=suspect,
        offset=offset,
        has_model=bench.predicted.folder.is_dir(),
        has_extra=installed("learn"),
        command=shlex.join(["kgweld", "train", str(bench.folder), "-o", str(bench.predicted.folder)]),
    )


@router.get("/decisions")
def decisions(request: Request, view: Seen, offset: Offset = 0) -> Response:
    found = deciding.decisions(view, offset)
    sides = sides_of(
        view.index, (row[end] for row in found.items for end in ("left_id", "right_id") if row[end])
    )
    return page(request, "decisions", found=found, sides=sides, offset=offset)


@router.get("/query")
async def editor(request: Request, view: Seen, query: str = "") -> Response:
    answer = problem = None
    start = time.perf_counter()
    loaded = view.endpoint.copy.folder().done()  # Loading starts while the query is being typed.
    try:
        if query.strip():
            answer = await sparql.ask(request, Query(query), partial(as_excerpt, most=MOST_ROWS))
    except KgweldError as error:
        problem = str(error)
    space = view.manifest["entity_namespace"]
    cells = (str(cell) for row in (answer.rows if answer else ()) for cell in row)
    names = view.index.names(cell.removeprefix(space) for cell in cells if cell.startswith(space))
    shown = {"query": query, "answer": answer, "problem": problem, "names": names, "loaded": loaded}
    return await run_in_threadpool(page, request, "query", 200, seconds=time.perf_counter() - start, **shown)


@router.get("/api")
@router.get("/api/openapi.json")
def api(request: Request) -> Response:
    """For a person, how to connect; for a program, the OpenAPI document."""
    document = request.app.openapi()
    if not wants_page(request) or request.url.path != "/api":
        return JSONResponse(document)
    root = str(request.base_url).rstrip("/")
    return page(request, "connect", paths=document["paths"], root=root, access=request.app.state.access)


@router.get("/report")
def report(bench: Bench) -> Response:
    if not (bench.folder / REPORT).is_file():
        raise HTTPException(404, f"The run folder has no {REPORT}.")
    return FileResponse(bench.folder / REPORT, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get(STYLE)
def style() -> Response:
    """The report's, and then the workbench's own."""
    sheets = (
        (files(f"kgweld.{home}") / "templates" / "style.css").read_bytes() for home in ("report", "server")
    )
    return Response(b"".join(sheets), media_type="text/css", headers={"Cache-Control": "max-age=600"})
