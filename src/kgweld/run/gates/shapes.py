"""SHACL validation of the fused graph, by pySHACL.

It is handed graphs that are parsed already, so it fetches no file, context or import.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.formats import read_sources
from kgweld.formats.writers.ntriples import term, write_ntriples
from kgweld.graph.model import row_number
from kgweld.report.wording import counted, shortened
from kgweld.scratch import scratch_folder

SH = "http://www.w3.org/ns/shacl#"
MOST_SHOWN, LONGEST_TEXT = 5, 200
_TARGETS = ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf")
# What pySHACL would pass over in silence, so that the gate would be open without anyone knowing.
_UNSUPPORTED = ("js", "jsFunctionName", "jsLibrary", "rule", "target", "expression")
_REMOTE = {"ServiceGraphPattern", "DatasetClause"}


class Shapes:
    def __init__(self, file: Path) -> None:
        require("shacl", "A gate of SHACL shapes")
        self._file, read = file, read_sources([file])
        spelled = read.terms.select(term(pl.format("b{}", row_number()))).to_series()
        ends = ("subject", "predicate", "object")
        triples = pl.DataFrame({end: spelled.gather(read.statements[end]) for end in ends})
        self._graph = _parsed(lambda path: write_ntriples([triples], path))
        self._refuse_unsafe()
        self._validate(_parsed(Path.touch))

    def violations(self, write_graph: Callable[[Path], object]) -> str | None:
        """What is wrong, in a few lines. Results that are only warnings pass."""
        from rdflib import SH as sh

        report = self._validate(_parsed(write_graph))
        results = [
            r for r in report.objects(None, sh.result) if (r, sh.resultSeverity, sh.Violation) in report
        ]
        if not results:
            return None
        found = sorted(
            (
                str(report.value(result, sh.sourceConstraintComponent)).removeprefix(SH),
                str(report.value(result, sh.resultPath) or ""),
                str(report.value(result, sh.focusNode)),
                str(report.value(result, sh.resultMessage) or ""),
            )
            for result in results
        )
        example = {row[:2]: row[2:] for row in reversed(found)}
        lines = [f"{counted(len(found), 'violation')} of {self._file}, where none is allowed."]
        for kind, count in Counter(row[:2] for row in found).most_common(MOST_SHOWN):
            (constraint, path), (node, message) = kind, example[kind]
            name = constraint.removesuffix("ConstraintComponent") + (f" of {path}" if ":" in path else "")
            lines.append(f"  {count:,} × {name}, as at {node}: {shortened(message, LONGEST_TEXT)}")
        return "\n".join(lines)

    def _validate(self, data: Any) -> Any:
        import pyshacl

        try:
            report = pyshacl.validate(
                data, shacl_graph=self._graph, inplace=True, advanced=False, js=False, do_owl_imports=False
            )[1]
        except Exception as error:  # Faulty shapes raise the errors of pySHACL, rdflib, pyparsing and re.
            report = error
        if isinstance(report, Exception):
            raise self._error(f"these shapes cannot be used: {shortened(str(report), LONGEST_TEXT)}")
        return report

    def _refuse_unsafe(self) -> None:
        from rdflib import OWL, RDF, RDFS, URIRef

        def used(*names: str) -> list[Any]:
            return [found for name in names for found in self._graph.objects(None, URIRef(SH + name))]

        for name in filter(used, _UNSUPPORTED):
            raise self._error(f"sh:{name} is not supported.", "Use SHACL Core and SHACL-SPARQL only.")
        classes = {
            shape for kind in (RDFS.Class, OWL.Class) for shape in self._graph.subjects(RDF.type, kind)
        }
        if not used(*_TARGETS) and classes.isdisjoint(
            self._graph.subjects(RDF.type, URIRef(SH + "NodeShape"))
        ):
            raise self._error("no shape has a target, so nothing would be checked.", "Add sh:targetClass.")
        # pySHACL pastes prefixes in front of a query, so they must not be able to hold one.
        pasted = "".join(used("prefix", "namespace"))
        if set(pasted) & set("<>{}\\ \t\r\n") or any(map(self._reaches_out, used("select", "ask"))):
            raise self._error(
                "a query uses SERVICE or FROM, or has a faulty prefix.", "Query only the graph."
            )

    def _reaches_out(self, query: str) -> bool:
        from rdflib.plugins.sparql.algebra import traverse
        from rdflib.plugins.sparql.parser import parseQuery

        try:
            tree = parseQuery(str(query))
        except Exception as error:  # pyparsing's, or a RecursionError.
            raise self._error(f"a query is not valid SPARQL: {error}") from None
        names: set[object] = set()
        traverse(tree, visitPre=lambda node: names.add(getattr(node, "name", None)))
        return not names.isdisjoint(_REMOTE)

    def _error(self, problem: str, remedy: str = "Correct the shapes.") -> InputError:
        return InputError(problem, file=self._file, remedy=remedy)


def _parsed(write: Callable[[Path], object]) -> Any:
    """The rdflib graph of the N-Triples that `write` puts into a file."""
    import rdflib

    with scratch_folder() as folder:
        write(file := folder / "graph.nt")
        return rdflib.Graph().parse(file, format="nt")
