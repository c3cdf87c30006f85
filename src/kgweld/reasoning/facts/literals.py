"""What rules can know of literals, as relations of codes. Each is worked out when a rule first needs it.

known(v)               v is a well-formed literal of a standard datatype
illFormed(v)           v has a standard datatype, which does not allow its text
outOfRange(v)          v is a floating-point number that was rounded to infinity or to zero
twin(v, w)             v and w are different spellings of one value
order(v, scale, n)     v compares with others on its scale as the number n does
sort(v, sort)          `sort` has a bit for each datatype that holds v's value
within(sort, name)     the datatype so named is one of the sort's; outside(sort, name): it is not
family(name, family)   two datatypes of different families share no value
numbered(p)            p is one of rdf:_1, rdf:_2...
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from kgweld.engines import Engine, Table
from kgweld.graph import Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import RDF, XSD
from kgweld.reasoning.facts.datatypes import DATATYPES, TEXT, VALUE, values_of
from kgweld.reasoning.facts.growing import appended
from kgweld.reasoning.facts.store import Chunk, chunk_of, column, compacted
from kgweld.reasoning.facts.terms import Terms

TWIN, KNOWN, ORDER, NUMBERED = "twin", "known", "order", "numbered"
RELATIONS = (TWIN, KNOWN, ORDER, "illFormed", "outOfRange", "sort", "within", "outside", "family", NUMBERED)
# These are about datatypes, and so small that they are made whole each time.
ABOUT_DATATYPES = ("within", "outside", "family")
_SPELLED = ("double", "date", "dateTime")
_FLOATS = ("float", "double")
_SCALES = {"number": 0, "float": 0, "double": 0, "instant": 1, "date": 1, "year": 1}
_FAMILY, _CODE = pl.col("family"), pl.col("code")


class Literals:
    """The relations grow with the terms. No rule need see that, as a new literal comes only in a new fact."""

    def __init__(self, terms: Terms, engine: Engine) -> None:
        self._terms, self._engine = terms, engine
        self._chunks: dict[str, list[Chunk]] = {name: [] for name in RELATIONS}
        self._done = dict.fromkeys(RELATIONS, 0)
        self._valued, self._values = 0, no_values()

    def chunks(self, relation: str) -> list[Chunk]:
        start, stop = self._done[relation], len(self._terms)
        if start < stop:
            if chunk := chunk_of(self._engine, self._made(relation, start)):
                earlier = [] if relation in ABOUT_DATATYPES else self._chunks[relation]
                self._chunks[relation] = compacted([*earlier, chunk])
            self._done[relation] = stop
        return self._chunks[relation]

    def spellings(self, code: int) -> frozenset[int]:
        """A literal and its twins."""
        parts = (chunk.where(column(0), frozenset([code])) for chunk in self.chunks(TWIN))
        return frozenset([code]).union(*(part.values(column(1)) or () for part in parts if part))

    def _made(self, relation: str, start: int) -> Table:
        """What a relation gains by the terms from an id on."""
        if relation in ABOUT_DATATYPES:
            frame = self._families() if relation == "family" else self._holders(holds=relation == "within")
        elif relation == NUMBERED:
            frame = numbered(self._terms.frame.slice(start).with_columns(code=row_number() + start))
        elif relation == TWIN:
            new = self._since(start)
            others = self._values.filter(VALUE.is_in(new["value"].implode())) if start else self._values
            frame = twins(new, others)
        else:
            frame = BY_VALUE[relation](self._since(start))
        return self._engine.load(as_relation(frame))

    def _since(self, start: int) -> pl.DataFrame:
        """The values of the literals from an id on."""
        new = self._terms.frame.slice(self._valued).with_columns(code=-1 - self._valued - row_number())
        if new.height:
            self._values = appended(self._values, values_of(new.filter(pl.col("kind") == Kind.LITERAL)))
            self._valued += new.height
        return self._values.filter(-start > _CODE) if start else self._values

    def _holders(self, *, holds: bool) -> pl.DataFrame:
        sorts = {sort for chunk in self.chunks("sort") for sort in chunk.values(column(1)) or ()}
        names = list(enumerate(self._names()))
        pairs = [(sort, name) for sort in sorts for bit, name in names if sort >> bit & 1 == holds]
        return pl.DataFrame(
            np.array(pairs).reshape(-1, 2), {"sort": pl.Int64, "name": pl.Int32}, orient="row"
        )

    def _families(self) -> pl.DataFrame:
        families = pl.Series([datatype.family or None for datatype in DATATYPES.values()]).rank("dense")
        return pl.DataFrame({"name": self._names(), "family": families}).cast(pl.Int32).drop_nulls()

    def _names(self) -> list[int]:
        """Rules know a datatype by its IRI as a literal, which no equality can rename."""
        return self._terms.constants([f'"{iri}"' for iri in DATATYPES])


def no_values() -> pl.DataFrame:
    return values_of(Terms().frame.with_columns(code=row_number()))


def as_relation(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.rename({name: column(position) for position, name in enumerate(frame.columns)})


def numbered(terms: pl.DataFrame) -> pl.DataFrame:
    own = terms.filter(pl.col("kind") == Kind.IRI, TEXT.str.starts_with(RDF + "_"))
    return own.filter(TEXT.str.contains("#_[1-9][0-9]*$")).select("code")


def twins(new: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    own = new.select("family", "value", "code")
    pairs = own.join(others.select("family", "value", other="code"), on=["family", "value"])
    pairs = pairs.filter(pl.col("other") != _CODE).select("code", "other")
    return pl.concat([pairs, pairs.select(code="other", other="code")]).unique()


def _out_of_range(values: pl.DataFrame) -> pl.DataFrame:
    floats = values.filter(_FAMILY.is_in(_FLOATS))
    is_limit = VALUE.str.strip_prefix("-").is_in(["inf", "0.0"])
    return floats.filter(is_limit, TEXT.str.contains("^[^eE]*[1-9]")).select("code")


def _order(values: pl.DataFrame) -> pl.DataFrame:
    # A table's cells are all text, and compare as the numbers or dates that they spell.
    is_cell = (_FAMILY == "string") & TEXT.str.contains(r"^[+\-.]*[0-9]")
    texts = values.filter(is_cell).drop("family", "value")
    read = (values_of(texts.with_columns(datatype=pl.lit(XSD + name))) for name in _SPELLED)
    ordered = pl.concat([values.filter(_FAMILY.is_in(list(_SCALES))), *read])
    number = VALUE.str.strip_suffix("Z").cast(pl.Float64, strict=False).fill_nan(None)
    # A float is compared as written, so that "0.1" is not more than 0.1.
    return ordered.select("code", _FAMILY.replace_strict(_SCALES, return_dtype=pl.Int32), number).drop_nulls()


def _sorts(values: pl.DataFrame) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={"code": pl.Int32, "sort": pl.Int64})]
    for (family,), own in values.drop_nulls("value").partition_by("family", as_dict=True).items():
        bits = [
            datatype.has.cast(pl.Int64) * (1 << bit)
            for bit, datatype in enumerate(DATATYPES.values())
            if datatype.family in (family, "")
        ]
        parts.append(own.select("code", sort=pl.sum_horizontal(bits)))
    return pl.concat(parts)


# The relations that each literal's own value decides.
BY_VALUE: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    KNOWN: lambda values: values.filter(VALUE.is_not_null()).select("code"),
    "illFormed": lambda values: values.filter(VALUE.is_null()).select("code"),
    "outOfRange": _out_of_range,
    ORDER: _order,
    "sort": _sorts,
}
