"""Published files have language tags that no store will load. Keep the text, and the tag in a legal form."""

import re
from typing import TYPE_CHECKING

from kgweld.formats.files import File

if TYPE_CHECKING:
    from pyoxigraph import Quad

MAX_SUBTAG_CHARACTERS = 8
NOTE = "Ill-formed language tags were respelled"


def is_about_language(error: SyntaxError) -> bool:
    return "subtag" in error.msg or "language" in error.msg


def mended(quad: "Quad", file: File) -> "Quad":
    """Check a statement that was parsed leniently, and respell its language tag if that is ill-formed."""
    import pyoxigraph as ox

    value = quad.object
    try:
        for term in (*quad, getattr(value, "datatype", None)):
            if isinstance(term, ox.NamedNode):
                ox.NamedNode(term.value)
    except ValueError as error:
        raise SyntaxError(f"{term} is not an IRI: {error}") from None
    if not isinstance(value, ox.Literal) or not value.language:
        return quad
    tag = _legal(value.language)
    if tag == value.language:
        return quad
    if not any(note.startswith(NOTE) for note in file.notes):
        file.notes.append(f'{NOTE}: "{value.language}", for one, was read as "{tag}".')
    return ox.Quad(quad.subject, quad.predicate, ox.Literal(value.value, language=tag), quad.graph_name)


def _legal(tag: str) -> str:
    """The tag itself if it is legal, else with hyphens, else as a private-use tag."""
    import pyoxigraph as ox

    pieces = re.findall("[a-z0-9]+", tag.lower())
    try:
        return ox.Literal("", language="-".join(pieces)).language or tag
    except ValueError:
        return "-".join(
            ["x", *(re.findall(f"[a-z0-9]{{1,{MAX_SUBTAG_CHARACTERS}}}", tag.lower()) or ["und"])]
        )
