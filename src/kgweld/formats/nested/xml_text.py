"""XML as text, and an expat parser that fetches nothing and says where it fails."""

import re
from xml.parsers import expat

from kgweld.formats.encodings import is_utf8
from kgweld.formats.files import File, unix_lines

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.\-]+)""")
_PROLOG = re.compile(r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!DOCTYPE[^\[>]*(?:>|.*?(?:\]\s*>|\Z))", re.DOTALL)


def xml_text(file: File) -> str:
    """Editors keep the declaration when they save in another encoding, so it counts only if it can hold."""
    data = file.content()
    declared = match[1].decode().lower() if (match := _DECLARED.match(data)) else "utf"
    encoding = None if declared.startswith("utf") or is_utf8(data) else declared
    text = unix_lines(file.decode(data, encoding))
    # Blank lines before the declaration are illegal. Without it they are fine, and still count.
    return re.sub(r"\A(\s+)<\?xml[^>]*\?>", r"\1", text)


def root_tag(opening: str) -> str:
    """The root element's start tag, from the first part of a document."""
    match = re.search(r"<[^\s!?>][^>]*>?", _PROLOG.sub("", opening))
    return match[0] if match else ""


def new_parser(file: File) -> expat.XMLParserType:
    """Expat itself refuses entities that swell a document a hundredfold."""
    parser = expat.ParserCreate()
    parser.buffer_text = True

    def refuse(name: str | None) -> int:
        raise file.error(
            f"the entity {name} is defined outside the file, and kgweld reads nothing else.",
            "Write its text in place.",
            parser.CurrentLineNumber,
        )

    parser.ExternalEntityRefHandler = lambda _context, _base, system, _public: refuse(system)
    parser.SkippedEntityHandler = lambda name, _is_parameter: refuse(f"&{name};")
    return parser


def parse_xml(parser: expat.XMLParserType, text: str, file: File) -> None:
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise file.error(
            f"not well-formed XML: {expat.ErrorString(error.code)}, at column {error.offset + 1}.",
            "Correct it. In text, & is written &amp; and < is written &lt;.",
            error.lineno,
        ) from None
