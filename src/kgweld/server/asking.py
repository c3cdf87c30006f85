"""What the routes take from a request."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Query, Request
from starlette.datastructures import QueryParams

from kgweld.api.workbench import View, Workbench

FORM = "application/x-www-form-urlencoded"
MOST_FIELDS = 1000
PAGE = 24


async def _bench(request: Request) -> Workbench:
    bench: Workbench = request.app.state.bench
    return bench


async def _view(request: Request) -> View:
    return (await _bench(request)).view


Bench = Annotated[Workbench, Depends(_bench)]
# One request sees one run, even if a new one arrives meanwhile.
Seen = Annotated[View, Depends(_view)]
Offset = Annotated[int, Query(ge=0, le=2**31, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=200, description="How many to give at most.")]
Words = Annotated[str, Query(max_length=2000)]


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def body_text(request: Request) -> str:
    try:
        return (await request.body()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise HTTPException(400, "The request must be in UTF-8.") from None


async def parameters(request: Request) -> QueryParams:
    """Those of the address, and those of a form that was posted."""
    form = await body_text(request) if request.method == "POST" and media_type(request) == FORM else ""
    try:
        posted = parse_qsl(form, keep_blank_values=True, errors="strict", max_num_fields=MOST_FIELDS)
    except ValueError:
        raise HTTPException(400, f"The form must be in UTF-8, with {MOST_FIELDS} fields at most.") from None
    return QueryParams([*request.query_params.multi_items(), *posted])
