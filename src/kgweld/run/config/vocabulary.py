"""The names by which a config refers to the columns, properties and classes of each source."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from kgweld.errors import InputError, likely_meant
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name

# A source and one of its terms.
Term = tuple[int, int]


class Vocabulary:
    """A term goes by its header or the end of its IRI, or by the whole IRI where that end is ambiguous."""

    def __init__(self, graph: Graph, *terms: pl.DataFrame) -> None:
        """Each of `terms` has two columns: a source and a term."""
        self.sources = [source.name for source in graph.sources]
        pairs: list[Term] = sorted({row for frame in terms for row in frame.iter_rows()})
        iris = graph.terms["text"].gather(pl.Series([term for _, term in pairs], dtype=pl.Int32)).to_list()
        ends = [(self.sources[source], local_name(iri)) for (source, _), iri in zip(pairs, iris, strict=True)]
        uses = Counter(ends)
        self.names: dict[Term, str] = {}
        self._terms: dict[tuple[str, str], Term] = {}
        for pair, iri, (source, end) in zip(pairs, iris, ends, strict=True):
            self.names[pair] = end if end and uses[source, end] == 1 else iri
            self._terms[source, iri] = self._terms[source, self.names[pair]] = pair

    def find(self, source: str, name: str) -> Term | None:
        return self._terms.get((source, name))

    def require(self, source: str, name: str, config: str | None) -> Term:
        if found := self.find(source, name):
            return found
        known = [known for (number, _), known in self.names.items() if self.sources[number] == source]
        raise InputError(
            f'{source} has no column or property "{name}".', file=config, remedy=suggest(name, known)
        )


def suggest(name: str, known: Iterable[str], most: int = 30) -> str:
    """A remedy for a name that is not known: the likely one, and what there is to choose from."""
    choices = list(known)
    listed = ", ".join(choices[:most]) + (f" and {len(choices) - most} more" if len(choices) > most else "")
    return f"{likely_meant(name, choices)} Allowed: {listed or 'none'}.".lstrip()
