"""Put RDF/XML and JSON-LD in a form from which pyoxigraph refuses and loses nothing."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from kgweld.formats.files import File
from kgweld.formats.nested.json_records import load_json
from kgweld.formats.nested.xml_text import new_parser, parse_xml, xml_text

MAX_ENTITY_CHARACTERS = 1_000_000
_NOT_IN_IRIS = re.compile(r'[\s<>"{}|\\^`%#\[\]]')
_DOCTYPE = re.compile(r"""<!DOCTYPE(?:[^\[>"']|"[^"]*"|'[^']*')*\[.*?\]\s*>""", re.DOTALL)


def plain_xml(file: File) -> str:
    """Well-formed XML in the one form that pyoxigraph takes: UTF-8, with double-quoted entities."""
    text = xml_text(file)
    entities: dict[str, str] = {}
    parser = new_parser(file)
    parser.EntityDeclHandler = lambda name, parameter, value, *_: (
        None if parameter or value is None else entities.setdefault(name, value)
    )
    parse_xml(parser, text, file)
    _refuse_expansion(entities, file)
    declared = "".join(f'<!ENTITY {name} "{_quotable(value)}">' for name, value in entities.items())
    text = _DOCTYPE.sub(lambda old: f"<!DOCTYPE RDF [{declared}]>" + "\n" * old[0].count("\n"), text, 1)
    return re.sub(r"\A<\?xml[^>]*\?>", lambda old: "\n" * old[0].count("\n"), text)


def _quotable(value: str) -> str:
    return value.replace('"', "&#34;").replace("\n", "&#10;")


def _refuse_expansion(entities: dict[str, str], file: File) -> None:
    """pyoxigraph expands every entity where it is declared, even one that expat never saw used."""
    sizes: dict[str, int] = {}
    for name, value in entities.items():
        sizes[name] = len(value) + sum(sizes.get(inner, 0) for inner in re.findall(r"&([^;&]+);", value))
        if sum(sizes.values()) > MAX_ENTITY_CHARACTERS:
            raise file.error(
                f"its entities expand to more than {MAX_ENTITY_CHARACTERS:,} characters.",
                "Write their text in place.",
            )


def with_vocabulary(file: File, vocabulary: str) -> str:
    """JSON-LD drops every key that its context does not define. With a default vocabulary it drops none."""
    document = load_json(file.text(), file)
    if remote := _remote_context(document):
        raise file.error(
            f"its @context is at {remote}, and kgweld fetches nothing.",
            'Put the context itself in the file, or set `format = "json"` to read it as plain JSON.',
        )
    unsafe = {key for key in _keys(document) if not re.search("[:/]|^@", key) and _NOT_IN_IRIS.search(key)}
    default = {"@vocab": vocabulary, **{key: vocabulary + quote(key) for key in unsafe}}
    for node in document if isinstance(document, list) else [document]:
        if isinstance(node, dict):
            own = node.get("@context") or []
            node["@context"] = [default, *(own if isinstance(own, list) else [own])]
    return json.dumps(document)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(child)


def _remote_context(document: Any) -> str | None:
    """The address of a context that the document names but does not hold."""
    for node in document if isinstance(document, list) else [document]:
        context = node.get("@context") if isinstance(node, dict) else None
        for entry in context if isinstance(context, list) else [context]:
            if isinstance(entry, str):
                return entry
    return None
