"""What each property says about a sample of the entities that several sources describe."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import LINK, row_number
from kgweld.schema.elements import PROPERTY, term
from kgweld.schema.matrices import number, scrambled
from kgweld.schema.units import property_units
from kgweld.values import Values
from kgweld.values.text import fold
from kgweld.values.units import UNITS

WORDY_KINDS = ["name", "people", "text"]

_ENTITIES_PER_FIELD = 1000
_OVERDRAW = 20
# Finding candidates costs, for each entity, the square of the number of fields that describe it.
_PAIR_BUDGET = 60_000_000
_FEWEST_ENTITIES = 100
_DISTINCT_SHARE = 0.98
_LONGEST_TEXT = 300
_LINE_DIGITS = 8
_TELEPHONE = rf"^[0-9]{{{_LINE_DIGITS},15}}$"
# An e-mail address is one word: it is made from a name, and is not one.
_WORD = r"[^\s@]+@[^\s@]+\.[a-z]+|[a-z0-9]+"


@dataclass(frozen=True)
class Cells:
    """A field is a property read forwards (2 * element) or, for links, backwards (2 * element + 1).

    cells: `cell`, `field`, `entity`, `number` (if it holds one), `languages`; sorted by field and entity.
    items: `cell`, `key` (equal for equal values), `text` (as written) and, for a link, `target` (an entity).
    words: `cell`, `word`, `weight` (less for words that are common in the field).
    presence: `entity`, `source` of every entity that several sources describe.
    """

    cells: pl.DataFrame
    items: pl.DataFrame
    words: pl.DataFrame
    presence: pl.DataFrame


def shared_records(graph: Graph, clusters: pl.DataFrame | None) -> pl.DataFrame:
    """`source`, `term`, `entity` of the records whose entity is in more than one source."""
    records = graph.records.select("source", "term")
    if clusters is None:
        records = records.with_columns(entity="term")
    else:
        records = records.with_columns(record=row_number()).join(clusters["record", "entity"], on="record")
    source = pl.col("source")
    shared = source.min().over("entity") != source.max().over("entity")
    return records.filter(shared).select("source", "term", pl.col("entity").cast(pl.Int32))


def with_value_kinds(elements: pl.DataFrame, graph: Graph, values: Values) -> pl.DataFrame:
    """Add `holds`, the kind of each property's values (`link` if most are), `is_key` and `is_distinct`.

    A quantity also has the `unit` of its numbers, if its values or its name say, and their `typical` size.
    """
    links = (
        graph.statements.filter(term(graph, "object", "kind") != Kind.LITERAL)
        .group_by("source", term="predicate")
        .agg(links=pl.len())
    )
    # Values that carry a unit are already numbers of its base unit.
    bases = {name: unit.base for name, unit in UNITS.items()}
    kinds = values.columns.select(
        "source",
        term="property",
        holds=pl.col("kind").cast(pl.String),
        unit=pl.col("unit").replace_strict(bases, default=None, return_dtype=pl.String),
    )
    distinct = values.cells.group_by("source", term="property").agg(
        distinct=pl.len(), typical=pl.col("number").abs().median()
    )
    unit = pl.coalesce("unit", property_units(elements))
    holds = pl.when(2 * pl.col("links") > pl.col("uses")).then(pl.lit(LINK)).otherwise("holds")
    return (
        elements.join(kinds, on=["source", "term"], how="left", maintain_order="left")
        .join(links, on=["source", "term"], how="left", maintain_order="left")
        .join(distinct, on=["source", "term"], how="left", maintain_order="left")
        .with_columns(
            is_distinct=(pl.col("distinct") >= _DISTINCT_SHARE * pl.col("uses")).fill_null(False),
            holds=pl.when(pl.col("kind") == PROPERTY).then(holds),
            is_key=pl.col("term").is_in(sorted(graph.keys)),
            unit=pl.when((pl.col("holds") == "number") | (pl.col("uses") == 0))
            .then(unit)
            .when(holds="duration")
            .then("unit"),
        )
        .with_columns(reserved=pl.col("reserved") | pl.col("holds").eq_missing("counter"))
        .drop("links", "distinct")
    )


def sample_cells(graph: Graph, values: Values, elements: pl.DataFrame, records: pl.DataFrame) -> Cells:
    """Entities are drawn by which fields they fill and never by their values, so agreement is unbiased."""
    claims = _claims(graph, elements, records)
    claims = claims.join(_sample(claims), on="entity", how="semi")
    claims = claims.with_columns(holds=elements["holds"].gather(claims["field"] // 2))
    literals = claims.filter(pl.col("target").is_null()).join(
        values.cells.filter(pl.col("key").is_not_null()).select(
            "source", "object", "key", "number", predicate="property", text="item"
        ),
        on=["source", "predicate", "object"],
    )
    literals = literals.with_columns(key=_comparable_key(), language=term(graph, "object", "language"))
    links = claims.filter(pl.col("target").is_not_null())
    items = (
        pl.concat(
            [literals.with_columns(key=-1 - number("key")), links.with_columns(key="target")], how="diagonal"
        )
        .sort("field", "entity", "key", "text")
        .unique(["field", "entity", "key"], keep="first", maintain_order=True)
        .with_columns(cell=pl.struct("field", "entity").rle_id().cast(pl.Int32))
    )
    cells = items.group_by("cell", maintain_order=True).agg(
        pl.col("field", "entity").first(),
        number=pl.when(pl.len() == 1).then(pl.col("number").first()),
        languages=pl.col("language").n_unique(),
    )
    return Cells(
        cells.with_columns(number=pl.when(pl.col("number").is_finite()).then("number")),
        items["cell", "key", "text", "target"],
        _words(items.filter(pl.col("holds").is_in(WORDY_KINDS))),
        records["entity", "source"].unique(),
    )


def _claims(graph: Graph, elements: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Statements about shared entities; links only where they also end at one, and in both directions."""
    properties = elements.filter(pl.col("holds").is_not_null() & ~pl.col("reserved")).select(
        "source", predicate="term", field=2 * pl.col("element"), link=pl.col("holds") == LINK
    )
    about = (
        graph.statements.lazy()
        .select("source", "subject", "predicate", "object")
        .join(properties.lazy(), on=["source", "predicate"])
        .join(records.lazy().rename({"term": "subject"}), on=["source", "subject"])
        .drop("subject")
        .collect()
    )
    links = about.filter("link").join(
        records.select("source", object="term", target="entity"), on=["source", "object"]
    )
    backwards = links.with_columns(entity="target", target="entity", field=pl.col("field") + 1)
    return pl.concat([about.filter(~pl.col("link")), links, backwards], how="diagonal")


def _sample(claims: pl.DataFrame) -> pl.DataFrame:
    """Each field's first entities in one shuffled order, so that rare fields are covered as well."""
    draw, field = scrambled("entity"), claims["field"].to_numpy()
    # Only entities early in that order can be among a field's first, which spares sorting the rest.
    shares = pl.Series(_OVERDRAW * _ENTITIES_PER_FIELD / np.bincount(field)[field])
    early = claims.filter(draw <= shares).select("field", "entity").unique()
    places = (
        early.with_columns(place=draw.rank("ordinal").over("field")).group_by("entity").agg(pl.min("place"))
    )
    places = places.filter(pl.col("place") <= _ENTITIES_PER_FIELD)
    costs = claims.join(places, on="entity").group_by("place", "entity").agg(cost=pl.n_unique("field"))
    within_budget = (pl.col("cost").cast(pl.Int64) ** 2).cum_sum() <= _PAIR_BUDGET
    return costs.sort("place", "entity").filter(within_budget | (row_number() < _FEWEST_ENTITIES))


def _comparable_key() -> pl.Expr:
    """A leading dot is noise within a column, but it tells the domain `.af` from the code `AF`.

    Where some telephone numbers have their country's code, all are compared by how they end.
    """
    key, text = pl.col("key"), pl.col("text")
    dialled = key.str.contains(_TELEPHONE) & ~key.str.ends_with("000")
    abroad = (dialled & text.str.contains(r"^(?:tel:)?\(?(?:\+|00)")).any()
    return (
        pl.when(text.str.contains(r"^\.\pL"))
        .then("." + key)
        .when(dialled & abroad)
        .then(key.str.tail(_LINE_DIGITS))
        .otherwise(key)
    )


def _words(items: pl.DataFrame) -> pl.DataFrame:
    texts = items["text"].unique().to_frame()
    words = fold(texts["text"].str.head(_LONGEST_TEXT)).str.extract_all(_WORD)
    split = texts.with_columns(word=words).explode("word").drop_nulls().with_columns(word=number("word"))
    share = pl.len().over("field", "word") / (pl.col("cell").n_unique().over("field") + 1)
    return (
        items["cell", "field", "text"]
        .join(split, on="text")
        .unique(["cell", "word"])
        .select("cell", "word", weight=-share.log())
        .sort("cell", "word")
    )
