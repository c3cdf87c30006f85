"""The IRIs that kgweld makes for the rows, columns, edges and classes of tables."""

from dataclasses import dataclass
from urllib.parse import quote

import polars as pl

from kgweld.formats.rdf.ntriples import describe_with
from kgweld.graph import Kind
from kgweld.graph.parts import Part, batch_of, part_of

# A token is one of these letters and then the name as written, or a literal as N-Triples writes it.
ROW, COLUMN, EDGE, FILE, CLASS, IRI, TEXT = "r", "p", "e", "f", "c", "i", "t"
_KINDS = {
    ROW: Kind.ROW,
    COLUMN: Kind.COLUMN,
    EDGE: Kind.EDGE,
    # Like an edge, a file is described without being a record.
    FILE: Kind.EDGE,
    CLASS: Kind.IRI,
    IRI: Kind.IRI,
    TEXT: Kind.LITERAL,
}
_FOLDERS = {ROW: "", COLUMN: "column/", EDGE: "edge/", FILE: "file/", CLASS: "class/"}


@dataclass(frozen=True)
class Mint:
    """Makes the terms of one source."""

    base_iri: str
    source: str

    @property
    def prefix(self) -> str:
        base = self.base_iri if self.base_iri.endswith(("/", "#")) else self.base_iri + "/"
        return f"{base}{quote(self.source, safe='')}/"

    @property
    def columns(self) -> str:
        return self.prefix + _FOLDERS[COLUMN]

    def part(self, tokens: pl.DataFrame, key: str = "") -> Part:
        """Encode statements whose positions hold tokens. `key` is the column that gave the ids."""
        part = part_of([batch_of(tokens)], lambda distinct: describe_with(distinct, self._minted))
        keys = [self.columns + quote(key, safe="")] if key else []
        return Part(part.terms, part.statements, frozenset(keys))

    def rows(self, ids: pl.Series) -> pl.Series:
        """The IRIs of the rows with these ids."""
        return self._minted(ROW + ids)["text"]

    def _minted(self, tokens: pl.Series) -> pl.DataFrame:
        tags, names = tokens.str.head(1), tokens.str.slice(1)
        prefixes = tags.replace_strict(
            {t: self.prefix + folder for t, folder in _FOLDERS.items()}, default=""
        )
        unsafe = ((prefixes != "") & names.str.contains(r"[^A-Za-z0-9._~\-]")).arg_true()
        quoted = pl.Series([quote(name, safe="") for name in names.gather(unsafe)], dtype=pl.String)
        return pl.select(
            kind=tags.replace_strict({tag: int(kind) for tag, kind in _KINDS.items()}, return_dtype=pl.Int8),
            text=prefixes + names.clone().scatter(unsafe, quoted),
            id=pl.when(tags == ROW).then(names),
        )
