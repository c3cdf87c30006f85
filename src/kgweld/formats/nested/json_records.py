"""JSON and JSON Lines as a tree, with numbers as written and the line of each object."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from kgweld.formats.files import File
from kgweld.formats.nested.trees import MAX_DEPTH, Node, Number, too_deep

_STRING = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?')
# Half of a surrogate pair, which JSON allows and Unicode does not. The first branches step over what is fine.
_HALF_PAIR = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_SPACE = re.compile(r"[\s\x1e]*")
_NOT_MARKS = bytes(set(range(256)) - set(b"{}[]\n"))


def read_json(file: File, text: str) -> Any:
    """The document's tree. Several documents, one after another, are a list."""
    text = _HALF_PAIR.sub(lambda match: r"\ufffd" if match[1] else match[0], text)
    decoder = _decoder(iter(_object_lines(text, file)))
    documents, position = [], 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise _error(error, file) from None
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents


def read_json_lines(file: File, text: str) -> list[Any]:
    """The value on each line."""
    text = _HALF_PAIR.sub(lambda match: r"\ufffd" if match[1] else match[0], text)
    line = 0
    decoder = _decoder(iter(lambda: line, None))
    items = []
    for line, row in enumerate(text.split("\n"), 1):
        if not row.strip():
            continue
        if row.count("{") + row.count("[") > MAX_DEPTH:
            _object_lines(row, file, line)
        try:
            items.append(decoder.decode(row))
        except json.JSONDecodeError as error:
            file.bad_row(line, _problem(error), "Each line must hold one whole JSON value.", row)
    return items


def load_json(text: str, file: File) -> Any:
    """The document as plain Python values."""
    _object_lines(text, file)
    try:
        return json.loads(text)
    except ValueError as error:
        raise _error(error, file) from None


def _problem(error: json.JSONDecodeError) -> str:
    return f"not valid JSON: {error.msg.lower().removesuffix(' at')} at column {error.colno}."


def _error(error: ValueError, file: File) -> Exception:
    remedy = "Correct it. JSON has no comments, single quotes or commas before a closing bracket."
    if isinstance(error, json.JSONDecodeError):
        return file.error(_problem(error), remedy, error.lineno)
    return file.error(f"not valid JSON: {error}.", remedy)


def _decoder(lines: Iterator[int]) -> json.JSONDecoder:
    def node(pairs: list[tuple[str, Any]]) -> Node:
        made = Node(pairs)
        if len(made) < len(pairs):
            made.clear()
            for name, value in pairs:
                made.add(name, value)
        made.line = next(lines, 0)
        return made

    return json.JSONDecoder(
        object_pairs_hook=node,
        parse_float=Number,
        parse_int=Number,
        parse_constant=lambda name: None if name == "NaN" else name,
        strict=False,
    )


def _object_lines(text: str, file: File, first: int = 1) -> list[int]:
    """The line on which each object opens, in the order in which they close. Refuses deep nesting."""
    marks = np.frombuffer(_STRING.sub("", text).encode().translate(None, _NOT_MARKS), dtype=np.uint8)
    lines = np.cumsum(marks == ord("\n")) + first
    opens, closes = np.isin(marks, list(b"{[")), np.isin(marks, list(b"}]"))
    depth = np.cumsum(opens.astype(np.int32) - closes)
    if depth.max(initial=0) > MAX_DEPTH:
        raise too_deep(file, int(lines[np.argmax(depth > MAX_DEPTH)]))
    starts, ends = np.flatnonzero(marks == ord("{")), np.flatnonzero(marks == ord("}"))
    if len(starts) != len(ends):
        return []
    # At any one depth, the nth object to open is the nth to close.
    opened = np.empty(len(ends), dtype=np.int64)
    opened[np.argsort(depth[ends], kind="stable")] = lines[starts[np.argsort(depth[starts], kind="stable")]]
    return opened.tolist()
