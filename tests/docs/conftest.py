"""The pages of the manual, parsed. A test that takes `page` runs once for each."""

import re
from functools import cache
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from kgweld.cli.verbs import app

ROOT = Path(__file__).parents[2]
PATHS = sorted([*ROOT.glob("*.md"), ROOT / "examples" / "README.md", *(ROOT / "docs").rglob("*.md")])


class Page:
    def __init__(self, path):
        self.path, self.text = path, path.read_text("utf-8")
        self.tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        self.inlines = [child for token in self.tokens for child in token.children or ()]
        self.code = [token.content for token in self.inlines if token.type == "code_inline"]

    def links(self):
        return [
            token.attrs.get("href") or token.attrs["src"]
            for token in self.inlines
            if token.type in ("link_open", "image")
        ]

    def sections(self):
        """The rows of each heading's tables, as lists of cells."""
        found, rows = {}, []
        for before, token in zip(self.tokens, self.tokens[1:], strict=False):
            if before.type == "heading_open":
                rows = found.setdefault(token.content, [])
            elif before.type == "tr_open" and token.type == "td_open":
                rows.append([])
            elif before.type == "td_open":
                rows[-1].append(token.content)
        return found

    def anchors(self):
        """As GitHub makes them."""
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in self.sections()}


@cache
def read(path):
    return Page(ROOT / path)


@pytest.fixture(params=PATHS, ids=lambda path: path.relative_to(ROOT).as_posix())
def page(request):
    return read(request.param)


@pytest.fixture
def pages():
    return [read(path) for path in PATHS]


@pytest.fixture
def page_at():
    return read


@pytest.fixture(scope="session")
def verbs():
    """The real command line's commands, by name."""
    return typer.main.get_command(app).commands
