"""The routes put together, and errors turned into answers."""

import uuid
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kgweld.api.workbench import Workbench
from kgweld.errors import KgweldError
from kgweld.run.children import StoppedError
from kgweld.run.decisions import ContradictionError
from kgweld.server import deciding, pages, reading, reconcile, sparql
from kgweld.server.asking import wants_page
from kgweld.server.guards import Access, Guard
from kgweld.server.rendering import page

MOST_PROBLEMS = 5


def make_app(bench: Workbench, access: Access) -> ASGIApp:
    # FastAPI's own pages of documentation load their scripts from elsewhere.
    app = FastAPI(title="kgweld", version=version("kgweld"), docs_url=None, redoc_url=None)
    app.state.bench, app.state.access, app.state.workers = bench, access, sparql.limiter()
    app.state.name = uuid.uuid4().hex
    for module in reading, deciding:
        app.include_router(module.router, prefix="/api")
    for module in sparql, reconcile, pages:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in KgweldError, HTTPException, RequestValidationError, ValidationError:
        app.add_exception_handler(kind, _refusal)
    shared = CORSMiddleware(Guard(app, access), access.origins, ("GET", "POST", "DELETE"), ["*"])
    return shared if access.origins else shared.app


def _refusal(request: Request, error: Exception) -> Response:
    status, message, headers = _explained(error)
    path = request.url.path
    if path == "/sparql":
        return PlainTextResponse(message + "\n", status, headers)
    if wants_page(request) and not path.startswith(("/api/", "/reconcile")):
        return page(request, "error", status=status, message=message)
    body: dict[str, object] = {"error": message}
    if isinstance(error, ContradictionError):
        body["chain"] = [deciding.Logged.of(decision).model_dump() for decision in error.chain]
    return JSONResponse(body, status, headers)


def _explained(error: Exception) -> tuple[int, str, dict[str, str]]:
    match error:
        case HTTPException():
            return error.status_code, error.detail, dict(error.headers or {})
        case RequestValidationError() | ValidationError():
            problems = (
                f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:MOST_PROBLEMS]
            )
            return 400, _encodable("\n".join(problem.removeprefix(": ") for problem in problems)), {}
        case StoppedError():
            return 503, str(error), {}
        case _:
            return 409 if isinstance(error, ContradictionError) else 400, _encodable(str(error)), {}


def _encodable(message: str) -> str:
    """JSON can spell half a character, and a message may quote it."""
    return message.encode(errors="replace").decode()
