"""A SPARQL query that is known to be well formed, to change nothing and to call no other endpoint."""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

import pyoxigraph as ox

from kgweld.errors import InputError
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SKOS, XSD
from kgweld.run.background import in_background

STANDARD_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "skos": SKOS}
MOST_CHARACTERS = 200_000
MOST_DEPTH = 200
_STACK_BYTES = 255 << 20

T = TypeVar("T")

_BRACKET = re.compile(r"[][(){}]")
_SERVICE = re.compile(r"service\s*(?:silent\s*)?(?:<[^>]*>|[?$]\w+|[\w-]*:\S*)\s*\{", re.IGNORECASE)
_UPDATE = re.compile(
    r"(?:\s|#.*\n|prefix\s*\S*?:\s*<[^>]*>|base\s*<[^>]*>)*+(?:insert|delete|load|clear|drop|create|add|move|copy|with)\b",
    re.IGNORECASE,
)
_HINTS = {
    "Prefix not found": "A prefix may be undeclared. Known without a PREFIX line: {prefixes}.",
    "variable that is unbound": "Each selected variable must be grouped by, or be inside an aggregate.",
}


@dataclass(frozen=True)
class Query:
    """`file` is where the text came from, for messages. The graphs, if any, take the place of FROM."""

    text: str
    file: str = "the query"
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()

    def check(self, prefixes: Mapping[str, str]) -> None:
        """The parser says whether SERVICE is used as a keyword: only then does misspelling it matter."""
        if len(self.text) > MOST_CHARACTERS:
            raise self.error(
                f"is longer than {MOST_CHARACTERS:,} characters.", "Give long lists as a source."
            )
        # The parser recurses, and would take the process down with it.
        if (
            max(accumulate(1 if mark in "{([" else -1 for mark in _BRACKET.findall(self.text)), default=0)
            > MOST_DEPTH
        ):
            raise self.error(f"has brackets nested more than {MOST_DEPTH} deep.", "Simplify it.")
        harmless = {_misspelt(name): iri for name, iri in prefixes.items()}
        try:
            on_deep_stack(lambda: ox.Store().query(_misspelt(self.text), prefixes=harmless) is None)
        except SyntaxError as error:
            raise self._malformed(str(error), prefixes) from None
        except RuntimeError as error:
            raise self.failed(error) from None

    def computes(self, variable: str) -> bool:
        """Whether the variable is given the result of an expression."""
        return bool(re.search(rf"(?i:\bas)\s*[?$]{re.escape(variable)}\b", self.text))

    def failed(self, error: Exception) -> InputError:
        return self.error(f"cannot be answered: {error}.", "Use the functions of SPARQL 1.1.")

    def error(self, problem: str, remedy: str, line: int | None = None) -> InputError:
        return InputError(problem, file=self.file, line=line, remedy=remedy)

    def _malformed(self, message: str, prefixes: Mapping[str, str]) -> InputError:
        if _UPDATE.match(self.text):
            return self.error(
                "is an update, and kgweld only reads.", "Use SELECT, ASK, CONSTRUCT or DESCRIBE."
            )
        if _SERVICE.search(self.text):
            return self.error(
                "uses SERVICE, and kgweld does not use the network.",
                "Download that data, and give it as a source.",
            )
        place = re.match(r"error at (\d+):(\d+)", message)
        line, column = map(int, place.groups()) if place else (1, 1)
        read = self.text.split("\n")[line - 1][: column - 1][-60:]
        hint = next((hint for sign, hint in _HINTS.items() if sign in message), "Correct the query.")
        return self.error(
            f"not valid SPARQL at or before column {column}" + (f", after: {read}" if read.strip() else "."),
            hint.format(prefixes=", ".join(prefixes)),
            line,
        )


def run_prefixes(manifest: Mapping[str, Any]) -> dict[str, str]:
    """For the IRIs that a run made."""
    base = manifest["entity_namespace"].removesuffix("entity/")
    return {kind: f"{base}{kind}/" for kind in ("entity", "property", "class")}


def on_deep_stack(work: Callable[[], T]) -> T:
    """The engine recurses once for each `||` or UNION. In a thread of its own, Ctrl-C also gets through."""
    usual = threading.stack_size(_STACK_BYTES)
    try:
        result = in_background(work)
    finally:
        threading.stack_size(usual)
    return result.result()


def _misspelt(text: str) -> str:
    """Some builds of the parser read an escaped letter as the letter, even in a keyword."""
    plain = re.sub(r"\\(?:u|U0000)00([4-7][1-9])", lambda escape: chr(int(escape[1], 16)), text)
    return re.sub(r"(?i)(servi)c(e)", r"\1q\2", plain)
