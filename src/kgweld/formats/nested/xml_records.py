"""Record-style XML as a tree. Attributes and child elements are fields alike, without their prefixes."""

from dataclasses import dataclass
from typing import Any

from kgweld.formats.files import File
from kgweld.formats.nested.trees import MAX_DEPTH, Node, node_at, too_deep
from kgweld.formats.nested.xml_text import new_parser, parse_xml, xml_text

# Attributes that speak about the XML, not about the record.
_MARKUP = ("xmlns", "xsi:")
# Database dumps write <field name="town">Lima</field> for <town>Lima</town>.
_GENERIC = ("field", "column", "property", "attribute")


@dataclass(slots=True)
class _Open:
    """An element being read. Its text and its descendants' start at `first` among the pieces."""

    name: str
    node: Node
    first: int
    has_text: bool = False


def read_xml(file: File) -> Any:
    """The root element's tree. An element's own text is the field named ""."""
    parser = new_parser(file)
    stack = [_Open("", node_at(1), 0)]
    pieces: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise too_deep(file, parser.CurrentLineNumber)
        node = node_at(parser.CurrentLineNumber)
        for key, value in attributes.items():
            if not key.startswith(_MARKUP):
                node.add(key.rpartition(":")[2], value)
        stack.append(_Open(name.rpartition(":")[2], node, len(pieces)))

    def characters(text: str) -> None:
        pieces.append(text)
        if not text.isspace():
            stack[-1].has_text = True

    def end(_: str) -> None:
        element = stack.pop()
        node, parent = element.node, stack[-1]
        text = "".join(pieces[element.first :]).strip() if element.has_text else None
        if text and element.name in _GENERIC and len(node) == 1 and isinstance(name := node.get("name"), str):
            parent.node.add(name, text)
            return
        if node and text:
            node[""] = text
        if node and element.name not in parent.node and _is_plural(parent.name, element.name):
            parent.node[element.name] = []
        parent.node.add(element.name, node or text)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parse_xml(parser, xml_text(file), file)
    # The parser and its handlers form a cycle, which would keep the text and the tree alive.
    pieces.clear()
    (root,) = stack.pop().node.values()
    return root


def _is_plural(parent: str, child: str) -> bool:
    """XML has no lists, but <movies> around one <movie> is a list of one."""
    return parent.lower() in (child.lower() + "s", child.lower() + "es", child.lower()[:-1] + "ies")
