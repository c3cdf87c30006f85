"""Looking new records up in a finished run, from its folder alone."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from kgweld.errors import InputError
from kgweld.formats.writers.spreadsheet import as_written
from kgweld.graph.model import CLASS, LINK, PLACEHOLDER, row_number
from kgweld.graph.vocabulary import local_name
from kgweld.run.config.vocabulary import suggest
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.finder.candidates import CANDIDATES, Grouping, find_candidates
from kgweld.run.finder.features import SAME_SOURCE, main_attributes
from kgweld.run.finder.index import Described, Index
from kgweld.run.finder.learning import fit, probabilities, take_out
from kgweld.run.folder.layout import ENTITIES, FACTS
from kgweld.sparse.arrays import Pairs
from kgweld.values import ValueKind

# A name, or values by property.
Record = str | Mapping[str, object]

# The properties that entities are known by count as one, since a name may be looked up without saying which.
NAME = 2**31 - 1
NAMING_SHARE = 0.3
# However complete the overlap of the sources was, one in so many lookups is of something else.
STRANGERS = 4
_NO_EVIDENCE = [ValueKind.COUNTER.value, PLACEHOLDER, CLASS]
_KEYS = ("property_name", "property", "source_property")
_LINKS = pl.Schema(dict.fromkeys(("record", "attribute", "neighbour"), pl.Int32))


class Directory:
    """The index of a run, and weights that were fitted to its matches."""

    def __init__(self, run: RunFolder) -> None:
        records = run.clusters.select(
            "source", "id", "entity", record=row_number(), group=pl.col("entity").rle_id().cast(pl.Int32)
        )
        names = run.read(ENTITIES, lambda table: table.select("entity", name=as_written(pl.col("known_as"))))
        self._entities = records.unique("entity", keep="first", maintain_order=True).join(
            names, on="entity", how="left", maintain_order="left"
        )
        columns = "entity", "source", "id", "value", "source_value", "kind", "chosen", *_KEYS
        facts = run.read(FACTS, lambda table: table.select(columns))
        self._classes = facts.filter("chosen", kind=CLASS).select("entity", "value")
        facts = _with_attributes(facts.join(records.drop("entity", "group"), on=["source", "id"]), names)
        self._attributes = _attributes_by_key(facts) | {"known_as": NAME}
        self._linking = set(facts.filter(kind=LINK)["attribute"].unique())
        said, texts = _said(facts.filter(~pl.col("kind").is_in(_NO_EVIDENCE)), self._entities)
        group, source = (
            records["group"].to_numpy(),
            records["source"].rank("dense").to_numpy().astype(int) - 1,
        )
        self._index = Index(said, texts, group, main_attributes(said, source))
        self._grouping = Grouping(group, source)
        # A new record may come from anywhere, so it is no matter which sources an entity has.
        self._exclusive = np.zeros(source.max(initial=0) + 1, bool)
        lessons = take_out(self._index, self._grouping, self._exclusive, self._thinned)
        lessons.candidates.features[:, SAME_SOURCE] = 0
        self._weights = fit(lessons.with_strangers(STRANGERS))

    def look_up(self, records: Sequence[Record], limit: int, classes: Collection[str]) -> pl.DataFrame:
        """`record` (its position), `entity`, `name`, `probability` and `score`, the likeliest first."""
        wanted = self._of_classes(tuple(classes)) if classes else None
        found = find_candidates(
            self._index,
            self._grouping,
            self._described(records),
            Pairs.none(),
            self._exclusive,
            most=max(limit, CANDIDATES),
            among=wanted,
        )
        scores = found.features @ self._weights
        matches = self._entities[found.pairs.right].select(
            pl.Series("record", found.pairs.left),
            "entity",
            "name",
            probability=probabilities(found.pairs.left, scores).round(6),
            score=scores.round(6),
        )
        matches = matches.sort("record", "score", "entity", descending=[False, True, False])
        return matches.filter(row_number().over("record") < limit)

    def _thinned(self, whole: Described) -> Described:
        """What is looked up is often a name alone, or only some of a record's values."""
        thing, name = pl.col("thing"), pl.col("attribute") == NAME
        kept = name | (thing % 3 == 1) | ((thing % 3 == 2) & (pl.col("token").hash(0) % 2 == 0))
        cells = whole.cells.filter(kept)
        values = cells.select("attribute", record="thing", text=row_number())
        return self._index.describe(whole.tokens.shape[0], values, cells["text"], _LINKS.to_frame())

    def _described(self, records: Sequence[Record]) -> Described:
        values, links, texts = [], [], list[str]()
        for number, record in enumerate(records):
            for attribute, text in self._cells(record):
                if attribute in self._linking and (group := self._groups.get(text.lower())) is not None:
                    links.append((number, attribute, group))
                else:
                    values.append((number, attribute, len(texts)))
                    texts.append(text)
        schema = dict.fromkeys(("record", "attribute", "text"), pl.Int32)
        return self._index.describe(
            len(records),
            pl.DataFrame(values, schema, orient="row"),
            pl.Series(texts, dtype=pl.String),
            pl.DataFrame(links, _LINKS, orient="row"),
        )

    def _cells(self, record: Record) -> list[tuple[int, str]]:
        cells = []
        for key, given in record.items() if hasattr(record, "items") else [("known_as", record)]:
            if (attribute := self._attributes.get(str(key).lower())) is None:
                known = [key for key in self._attributes if "://" not in key]
                raise InputError(
                    f'this run has no property "{key}".', remedy=suggest(str(key).lower(), known)
                )
            values = given if isinstance(given, list | tuple | set) else [given]
            # NaN, which is unequal to itself, is how pandas leaves a cell empty.
            cells += [(attribute, _spelled(v)) for v in values if v is not None and v == v]
        return [cell for cell in cells if cell[1].strip()]

    @cached_property
    def _groups(self) -> dict[str, int]:
        """The entities that a link may point at, by id or by a name that only one has."""
        named = self._entities.select(pl.col("name").str.to_lowercase(), "group").filter(
            pl.col("name").is_unique()
        )
        return dict(named.iter_rows()) | dict(self._entities.select("entity", "group").iter_rows())

    def _of_classes(self, classes: tuple[str, ...]) -> np.ndarray:
        iris = [iri for iri in self._classes["value"].unique() if {iri, local_name(iri)} & set(classes)]
        members = self._classes.filter(pl.col("value").is_in(iris))["entity"]
        return self._entities["entity"].is_in(members.implode()).to_numpy()


def _spelled(value: object) -> str:
    """A whole number is one, though a column with gaps may have made a float of it."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _with_attributes(facts: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    facts = facts.join(names, on="entity", how="left")
    attributes = (
        facts.group_by("property").agg(names=(pl.col("value") == pl.col("name")).mean()).sort("property")
    )
    attribute = pl.when(pl.col("names") >= NAMING_SHARE).then(pl.lit(NAME, pl.Int32)).otherwise(row_number())
    return facts.join(attributes.select("property", attribute=attribute), on="property")


def _attributes_by_key(facts: pl.DataFrame) -> dict[str, int]:
    """By fused name, IRI, or a source's own header, in that order of precedence."""
    uses = facts.group_by(*_KEYS, "attribute").len().sort("len", *_KEYS)
    return {
        key.lower(): attribute
        for column in reversed(_KEYS)
        for key, attribute in uses.select(column, "attribute").iter_rows()
    }


def _said(facts: pl.DataFrame, entities: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """For the `Index`. A value may be asked for as its source wrote it, or as the fused graph does."""
    links = facts.filter(kind=LINK).join(entities.select(value="entity", neighbour="record"), on="value")
    facts = facts.filter(pl.col("kind") != LINK)
    unnamed = entities.join(facts.filter(attribute=NAME), on="entity", how="anti")
    end = pl.col("name").str.replace("^.*[/#:]", "").str.replace_all("_", " ")
    cells = pl.concat(
        [
            facts.select("record", "attribute", "value"),
            facts.filter(pl.col("value") != pl.col("source_value")).select(
                "record", "attribute", value="source_value"
            ),
            unnamed.select("record", attribute=pl.lit(NAME, pl.Int32), value=end).drop_nulls(),
        ]
    )
    values = cells.select("record", "attribute", text=row_number())
    return pl.concat([values, links.select(_LINKS.names())], how="diagonal"), cells["value"]
