"""Side information as text, before entities have numbers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.errors import InputError

NAMES, DESCRIPTIONS, NUMBERS, IMAGES = "names", "descriptions", "numbers", "images"
TYPES, SUBCLASSES, SOURCES, TIMES = "types", "subclasses", "sources", "times"
TEXTS = frozenset({NAMES, DESCRIPTIONS})
# These are about a training triple, and the rest about an entity or a class.
OF_FACTS = frozenset({SOURCES, TIMES})
WORDING = {
    NAMES: "names",
    DESCRIPTIONS: "descriptions",
    NUMBERS: "numbers or dates",
    IMAGES: "image files",
    TYPES: "types (rdf:type)",
    SUBCLASSES: "subclasses (rdfs:subClassOf)",
    SOURCES: "sources of facts",
    TIMES: "times of facts",
}

STATEMENT = ["id", "property", "value"]
COLUMNS = pl.Schema(
    {**dict.fromkeys(["kind", *STATEMENT], pl.String()), "number": pl.Float64(), "detail": pl.String()}
)
# The text of a literal as N-Triples writes it.
_QUOTED = r'(?s)^"(.*)"(?:\^\^\S+|@[\w-]+)?$'


class Features(NamedTuple):
    """A row of `values` for each of `entities`, made once from files or by a pretrained encoder."""

    entities: npt.NDArray[np.int64]
    values: npt.NDArray[np.generic]


@dataclass(frozen=True)
class Side:
    """Distinct, sorted statements: `kind`, and `id`, `property` and `value` as the graph has them.

    number: of a number; of a date or a time, in days since 1970; of an image, a checksum of its file.
    detail: an image's absolute path; the name of a source.
    """

    rows: pl.DataFrame

    @classmethod
    def of(cls, kinds: Mapping[str, pl.DataFrame]) -> Self:
        """From a frame for each kind, which may lack the columns that it has no use for."""
        return cls.gathered(*(own.with_columns(kind=pl.lit(kind)) for kind, own in kinds.items()))

    @classmethod
    def gathered(cls, *frames: pl.DataFrame) -> Self:
        rows = pl.concat([COLUMNS.to_frame(), *frames], how="diagonal_relaxed").select(*COLUMNS).cast(COLUMNS)
        return cls(rows.unique().sort(*COLUMNS))

    def __getitem__(self, kind: str) -> pl.DataFrame:
        return self.rows.filter(kind=kind).drop("kind")

    def __bool__(self) -> bool:
        return not self.rows.is_empty()

    def has(self, *kinds: str) -> bool:
        """Whether it has any of them."""
        return self.rows["kind"].is_in(kinds).any()

    def require(self, *kinds: str, by: str) -> None:
        """Refuse to go on with none of these kinds."""
        if not self.has(*kinds):
            raise InputError(
                f"{by} learns from {' or '.join(WORDING[kind] for kind in sorted(kinds))}, "
                "and the graph's entities have none.",
                remedy="Give a source that has them with --side, or choose another model.",
            )

    def only(self, kinds: Collection[str]) -> Self:
        return type(self)(self.rows.filter(pl.col("kind").is_in(list(kinds))))

    def without(self, held: pl.DataFrame) -> Self:
        """Less all that joins the two ends of a held-out fact, by any property and in either direction."""
        ends = held.select(_bare("head"), _bare("tail"))
        pairs = pl.concat([ends, ends.select(head="tail", tail="head")]).unique()
        keyed = self.rows.with_columns(head=_bare("id"), tail=_bare("value"))
        keyed = keyed.with_columns(pl.when(~pl.col("kind").is_in(OF_FACTS)).then("head"))
        kept = keyed.join(pairs, on=["head", "tail"], how="anti", maintain_order="left")
        return type(self)(kept.select(*COLUMNS))

    def beyond(self, train: pl.DataFrame) -> Self:
        """Less the texts that are facts too, such as a table's categories, if their kind has others.

        A model would learn to read the answer off the text, where it is missing just when it is asked for.
        """
        is_fact = pl.col("kind").is_in(TEXTS) & pl.col("property").is_in(train["relation"].unique().implode())
        is_fact = is_fact.fill_null(False)
        return type(self)(self.rows.filter(~is_fact | is_fact.all().over("kind")))

    def telling(self, facts: pl.DataFrame) -> int:
        """How many statements would give one of these facts away."""
        return self.rows.height - self.without(facts).rows.height if self else 0

    def over(self, earlier: "Side") -> Self:
        """With the properties that only `earlier` has."""
        return self.gathered(self.rows, earlier.rows.join(self.rows, on=["kind", "property"], how="anti"))

    def about(self, entities: pl.Series, train: pl.DataFrame) -> Self:
        """What concerns these entities, these facts, or classes."""
        kind, rows = pl.col("kind"), self.rows
        facts = train.select(id="head", property="relation", value="tail")
        is_wanted = (kind == SUBCLASSES) | pl.col("id").is_in(entities.implode())
        return self.gathered(
            rows.filter(~kind.is_in(OF_FACTS), is_wanted),
            rows.filter(kind.is_in(OF_FACTS)).join(facts, on=STATEMENT, how="semi"),
        )

    def described(self) -> pl.Series:
        """The ids that have a text, less those of classes and properties."""
        rows, kind = self.rows, pl.col("kind")
        classes = rows.filter(kind.is_in([TYPES, SUBCLASSES]))["value"], self[SUBCLASSES]["id"]
        apart = pl.concat([*classes, rows["property"]]).drop_nulls().unique()
        return rows.filter(kind.is_in(TEXTS), ~pl.col("id").is_in(apart.implode()))["id"].unique()


NO_SIDE = Side(COLUMNS.to_frame())


def _bare(name: str) -> pl.Expr:
    """One term may be written with quotes or angle brackets in one file, and without in another."""
    return pl.coalesce(pl.col(name).str.extract(_QUOTED), name).str.strip_chars("<> ")
