"""Filling the pages' templates. They have the report's filters and charts."""

from functools import cache
from pathlib import PurePath
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment

from kgweld.graph.vocabulary import local_name
from kgweld.report.page import templates
from kgweld.run.explain.explanation import CERTAIN
from kgweld.server.asking import PAGE
from kgweld.server.showing import contrasted, neighbours, prefixed


def page(request: Request, name: str, /, status: int = 200, **shown: object) -> HTMLResponse:
    """Every page has the run's name and counts, and what waits to be applied."""
    bench = request.app.state.bench

    def here(**changes: object) -> str:
        """This page with other parameters. Unless it is given, `offset` starts again."""
        return address(request.url.path, **{**request.query_params, "offset": None, **changes})

    template = _environment().get_template(f"pages/{name}.html")
    shared = {
        "page": name,
        "view": bench.view,
        "progress": bench.progress(),
        "server": request.app.state.name,
    }
    text = template.render(shared, here=here, **shown)
    return HTMLResponse(text, status)


def address(path: str, /, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


@cache
def _environment() -> Environment:
    environment = templates("kgweld.server")
    environment.auto_reload = False
    environment.globals |= {"address": address, "neighbours": neighbours, "CERTAIN": CERTAIN, "PAGE": PAGE}
    environment.filters |= {
        "end": lambda name: local_name(name) if "://" in name else name,
        "file_name": lambda path: PurePath(path or "").name,
        "contrasted": contrasted,
        "prefixed": prefixed,
    }
    return environment
