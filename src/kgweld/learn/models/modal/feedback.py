"""Which relation of a graph is its users' feedback, and which entities are items."""

import numpy as np
import polars as pl

from kgweld.graph.vocabulary import local_name
from kgweld.learn.dataset import TRIPLE, Dataset, Triples
from kgweld.learn.suggestions.names import Names
from kgweld.sparse.arrays import Floats, matrix, row_sums

# The least chance of being an item, and that of an entity without any link.
LEAST_CHANCE, UNLINKED_CHANCE = 1e-6, 0.5


def likeliest(data: Dataset, facts: Triples) -> str:
    """The relation with the most facts that join many of one kind of entity to many of another."""
    head, tail = pl.col("head"), pl.col("tail")
    spare = pl.len() - pl.max_horizontal(head.n_unique(), tail.n_unique())
    apart = 1 - tail.is_in(head.implode()).mean()
    found = pl.DataFrame(facts, TRIPLE, orient="row").group_by("relation").agg(pl.len(), fit=spare * apart)
    return str(data.relations[found.sort("fit", "len", "relation")["relation"][-1]])


def named(data: Dataset, name: str) -> int:
    """The number of a relation, by its id or the readable end of that."""
    names = pl.DataFrame({"id": data.relations, "name": [local_name(own) for own in data.relations]})
    return Names(data.relations, names, "relations").find(name)


def item_chances(data: Dataset, feedback: int) -> Floats:
    """1 for an entity with feedback. For another, the share of items among those with a relation of its."""
    entities, relations, _ = data.examples.T
    holds = matrix(entities, relations, (data.entity_count, 2 * data.relation_count))
    is_item = holds[:, feedback + data.relation_count].toarray()[:, 0]
    shares = holds.T @ is_item / row_sums(holds.T)
    chances = holds.multiply(shares).max(1).toarray()[:, 0]
    found: Floats = np.where(data.degrees > 0, np.maximum(chances, LEAST_CHANCE), UNLINKED_CHANCE)
    return found
