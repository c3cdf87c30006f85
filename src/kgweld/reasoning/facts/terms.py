"""The dictionary of terms, which grows as rules and updates bring new ones."""

from collections.abc import Sequence

import polars as pl

from kgweld.formats.rdf.ntriples import describe
from kgweld.formats.writers.ntriples import term
from kgweld.graph import Kind
from kgweld.graph.building import IDENTITY
from kgweld.graph.model import row_number
from kgweld.graph.parts import TERM_SCHEMA
from kgweld.reasoning.facts.growing import appended

_SCHEMA = pl.Schema({name: TERM_SCHEMA[name] for name in IDENTITY})
_IS_MINTED = pl.col("kind").is_in([Kind.ROW, Kind.COLUMN, Kind.EDGE])
# An IRI is the same term whether a file wrote it or kgweld made it for a table.
_KIND = pl.when(_IS_MINTED).then(pl.lit(Kind.IRI, pl.Int8)).otherwise("kind").alias("kind")
_LABEL = r"^[A-Za-z0-9_]([A-Za-z0-9_.\-]*[A-Za-z0-9_\-])?$"


class Terms:
    """A graph's terms under the same ids, and those added since.

    Rules work on *codes*: a literal's is the bitwise complement of its id, so its sign tells its kind.
    """

    def __init__(self, frame: pl.DataFrame | None = None) -> None:
        self.frame = _SCHEMA.to_frame() if frame is None else frame.select(IDENTITY).cast(_SCHEMA)
        self._codes, self._constants = _codes(self.frame, 0), dict[str, int]()
        minted = self.frame.with_columns(id=row_number()).filter(_IS_MINTED)
        if minted.height:
            first = self.find(minted)
            self._codes.scatter(minted["id"], first)

    def __len__(self) -> int:
        return self.frame.height

    def find(self, terms: pl.DataFrame) -> pl.Series:
        """The id of each term, or null."""
        places = self.frame["text"].is_in(terms["text"].implode()).arg_true().cast(pl.Int32)
        known = self.frame[places].with_columns(_KIND, id=places).unique(IDENTITY, keep="first")
        wanted = _described(terms).with_columns(_KIND)
        return wanted.join(known, on=IDENTITY, how="left", nulls_equal=True, maintain_order="left")["id"]

    def number(self, terms: pl.DataFrame) -> pl.Series:
        """The id of each term. New ones are added."""
        ids = self.find(terms)
        if not ids.has_nulls():
            return ids
        missing = _described(terms).with_columns(_KIND).filter(ids.is_null())
        new = missing.unique(maintain_order=True).with_columns(id=row_number() + self.frame.height)
        self._codes = pl.concat([self._codes, _codes(new, self.frame.height)], rechunk=True)
        self.frame = appended(self.frame, new.drop("id"))
        found = missing.join(new, on=IDENTITY, nulls_equal=True, maintain_order="left")["id"]
        return ids.scatter(ids.is_null().arg_true(), found)

    def parse(self, tokens: Sequence[str]) -> pl.Series:
        """The id of each term that is spelled as in N-Triples."""
        return self.number(describe(pl.Series("token", tokens, pl.String)))

    def constants(self, tokens: Sequence[str]) -> list[int]:
        """The codes of a few such terms, which are remembered."""
        if new := sorted(set(tokens) - self._constants.keys()):
            codes = self.encode(self.parse(new))
            self._constants.update(zip(new, codes, strict=True))
        return [self._constants[token] for token in tokens]

    def iri(self, text: str) -> int:
        return self.constants([f"<{text}>"])[0]

    def encode(self, ids: pl.Series) -> pl.Series:
        return self._codes.gather(ids).alias(ids.name)

    def spell(self, ids: pl.Series) -> pl.Series:
        """Each term as N-Triples spells it."""
        return spellings(self.frame[ids], ids)


def spellings(terms: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """Rows of terms that have these ids, as N-Triples spells them."""
    is_label = pl.when(pl.col("kind") == Kind.BLANK).then("text").str.contains(_LABEL)
    label = pl.when(is_label).then("text").otherwise(pl.format("b{}", "id"))
    return terms.with_columns(id=ids).select(term(label).alias(ids.name)).to_series()


def decode(codes: pl.Expr) -> pl.Expr:
    """The ids of codes."""
    return pl.when(codes < 0).then(-1 - codes).otherwise(codes).name.keep()


def _codes(terms: pl.DataFrame, start: int) -> pl.Series:
    ids = row_number() + start
    return terms.select(pl.when(pl.col("kind") == Kind.LITERAL).then(-1 - ids).otherwise(ids)).to_series()


def _described(terms: pl.DataFrame) -> pl.DataFrame:
    """With all the columns of a term, which a frame of IRIs alone may lack."""
    return terms.select(
        (pl.col(name) if name in terms else pl.lit(None).alias(name)) for name in IDENTITY
    ).cast(_SCHEMA)
