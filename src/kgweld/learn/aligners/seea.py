"""SEEA (Guan et al. 2019)."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.records.sides import Side
from kgweld.alignment.records.tokens import CODES, WORDS
from kgweld.learn.aligners.iterating import Iterating
from kgweld.learn.aligners.joint import Joint, attribute_triples, join
from kgweld.learn.aligners.translations import Tied

# A value that more nodes have says little of any, and would take most of the steps.
MOST_HOLDERS = 50


@dataclass(frozen=True)
class SEEA(Iterating):
    """Embeds relation triples and attribute triples together, and learns on from the pairs that it finds.

    Values belong to both graphs, so it needs no seeds. A pair that is found becomes a relation triple from
    one graph to the other, with the weight `tie`.

    attributes: without them, only relation triples are learned, from seeds.

    Ours: both kinds of triple are translations, and the relation between the graphs is that by zero. Each
    word of a text is a value too. Values that only one graph has, or many nodes, are left out.
    """

    epochs: int = 8
    attributes: bool = True
    tie: float = 0.5

    def needs(self) -> list[Need]:
        return [Need.LITERALS] if self.attributes else [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        joint = join(task, by_name=True)
        space = Tied(_with_values(task, joint) if self.attributes else joint, self, "axis", self.tie)
        return self.iterated(task, space)[0]


def _with_values(task: Task, joint: Joint) -> Joint:
    """Values become entities, and attributes relations."""
    sides = [_values(side) for side in (task.left, task.right)]
    holders = [own.group_by("value").agg(pl.col("node").n_unique()) for own in sides]
    telling = (
        holders[0].join(holders[1], on="value").filter(pl.col("node") + pl.col("node_right") <= MOST_HOLDERS)
    )
    numbers = telling.select("value").sort("value").with_row_index("number", joint.entity_count)
    sides = [own.join(numbers, on="value").drop("value").unique().sort(pl.all()) for own in sides]
    added = [
        triples + np.array([0, joint.relation_count, 0]) for triples in attribute_triples(task, joint, sides)
    ]
    return replace(
        joint,
        triples=list(map(np.concatenate, zip(joint.triples, added, strict=True))),
        entity_count=joint.entity_count + len(numbers),
        relation_count=joint.relation_count + len(task.left.content.names),
    )


def _values(side: Side) -> pl.DataFrame:
    """`node`, `column` and `value`: each whole value, and each word of a text."""
    tokens = side.content.tokens
    words = tokens.pieces[:, np.isin(tokens.family, (WORDS, CODES))][side.texts["text"].to_numpy()].tocoo()
    pieces = side.texts[words.row].select(
        "node", "column", value=pl.Series(words.col + side.content.key_count)
    )
    return pl.concat([side.facts.select("node", "column", value="key"), pieces], how="vertical_relaxed")
