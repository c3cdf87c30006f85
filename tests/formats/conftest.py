from urllib.parse import unquote

import pytest

from kgweld.formats import read_sources
from kgweld.graph import Kind
from kgweld.graph.vocabulary import DEFAULT_BASE


class Read:
    """A graph in short form. A link's object is marked with ">"."""

    def __init__(self, graph):
        self.graph = graph
        self.ids = sorted(graph.records["id"])
        self.files = [file for source in graph.sources for file in source.files]
        self.notes = " ".join(note for file in self.files for note in file.notes)
        kinds = graph.terms["kind"].to_list()
        names = [
            text
            if kind == Kind.LITERAL
            else unquote(text.removeprefix(f"{DEFAULT_BASE}/s/").removeprefix("column/"))
            for kind, text in zip(kinds, graph.terms["text"], strict=True)
        ]
        rows = graph.statements["subject", "predicate", "object", "line"].rows()
        self.lines = {
            (names[s], names[p], ("" if kinds[o] == Kind.LITERAL else ">") + names[o]): line
            for s, p, o, line in rows
        }
        self.facts = set(self.lines)


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    """Read one source, called "s": a name and content, a folder's files by name, or the source itself."""

    def read_source(source, content=None, options=None, **arguments):
        if isinstance(source, dict):
            paths = [write(f"folder/{name}", text) for name, text in source.items()]
            source = paths[0].parent
        elif content is not None:
            source = write(source, content)
        return Read(read_sources({"s": source}, options and {"s": options}, **arguments))

    return read_source
