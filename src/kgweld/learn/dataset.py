"""The triples that a model learns from, as integers. The test split is no part of them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.learn.side.statements import NO_SIDE, Features, Side

# Rows of head, relation and tail. In a *directed* row, relation r + R stands for the inverse of r.
Triples = npt.NDArray[np.int64]
Ids = npt.NDArray[np.int64]
Scores = npt.NDArray[np.float32]

TRIPLE = ["head", "relation", "tail"]
NO_FACTS = pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))
_NO_IDS = pl.Series(dtype=pl.String)


@dataclass(frozen=True)
class Dataset:
    """`entities` and `relations` hold the sorted ids of the training split; a term's number is its place.

    `valid` has the validation triples whose terms all occur in training, in a fixed random order, so that
    any start of it is a fair sample. `side` and `features` are empty unless the model reads them.
    """

    entities: pl.Series
    relations: pl.Series
    train: Triples
    valid: Triples
    side: Side = NO_SIDE
    features: Mapping[str, Features] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        train: pl.DataFrame,
        valid: pl.DataFrame = NO_FACTS,
        side: Side = NO_SIDE,
        unlinked: pl.Series = _NO_IDS,
    ) -> Self:
        """From frames of `head`, `relation` and `tail` as text, in any order and with any repeats.

        unlinked: ids that are entities even if no training fact has them.
        """
        entities = pl.concat([train["head"], train["tail"], unlinked]).unique().sort().alias("id")
        relations = train["relation"].unique().sort().alias("id")
        data = cls.numbered(
            entities, relations, *(numbered(own, entities, relations) for own in (train, valid))
        )
        return replace(data, side=side.about(entities, train)) if side else data

    @classmethod
    def numbered(cls, entities: pl.Series, relations: pl.Series, train: Triples, valid: Triples) -> Self:
        """A triple of both splits would only reward learning by heart, so it leaves `valid`."""
        held, taught = (pl.DataFrame(own, TRIPLE, orient="row") for own in (valid, train))
        valid = held.join(taught, on=TRIPLE, how="anti", maintain_order="left").to_numpy().astype(np.int64)
        return cls(entities, relations, train, np.random.default_rng(0).permutation(valid))

    @property
    def entity_count(self) -> int:
        return len(self.entities)

    @property
    def relation_count(self) -> int:
        """Without the inverses."""
        return len(self.relations)

    @cached_property
    def examples(self) -> Triples:
        """The training triples, directed."""
        return directed(self.train, self.relation_count)

    @cached_property
    def degrees(self) -> Ids:
        return np.bincount(self.examples[:, 0], minlength=self.entity_count)

    @cached_property
    def fingerprint(self) -> str:
        """Of the facts and their splits. Models that share it can be blended."""
        digest = hashlib.sha256(pl.concat([self.entities, self.relations]).str.join("\n").item().encode())
        digest.update(self.train.tobytes() + b"\n" + self.valid.tobytes())
        return digest.hexdigest()

    @cached_property
    def whole_fingerprint(self) -> str:
        """Of all that a model learns from."""
        digest = hashlib.sha256((self.fingerprint + self.side.rows.write_ndjson()).encode())
        for name, (entities, values) in sorted(self.features.items()):
            digest.update(name.encode() + entities.tobytes() + values.tobytes())
        return digest.hexdigest()

    def named(self, triples: Triples) -> pl.DataFrame:
        """`head`, `relation` and `tail` as ids."""
        terms = self.entities, self.relations, self.entities
        return pl.DataFrame({end: terms[place].gather(triples[:, place]) for place, end in enumerate(TRIPLE)})


def numbers(ids: pl.Series, terms: pl.Series) -> pl.Series:
    """The place of each id among `terms`, or null."""
    places = terms.to_frame("id").with_row_index("place")
    return ids.to_frame("id").join(places, on="id", how="left", maintain_order="left")["place"].cast(pl.Int64)


def numbered(facts: pl.DataFrame, entities: pl.Series, relations: pl.Series) -> Triples:
    """The distinct facts whose terms are all known, sorted."""
    terms = entities, relations, entities
    found = pl.DataFrame({end: numbers(facts[end], own) for end, own in zip(TRIPLE, terms, strict=True)})
    return np.array(found.drop_nulls().unique().sort(TRIPLE).to_numpy(), np.int64, order="C")


def directed(triples: Triples, relation_count: int) -> Triples:
    """The triples, and then each from its tail: rows of anchor, relation and answer."""
    return np.concatenate([triples, triples[:, ::-1] + np.array([0, relation_count, 0])])
