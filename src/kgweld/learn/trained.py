"""A fitted model with all that is needed to use it, and its ranks on held-out facts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Dataset, Ids, Scores, directed, numbered
from kgweld.learn.job import Outcome
from kgweld.learn.predictor import Predictor
from kgweld.learn.ranking import Answers, rank

NO_NAMES = pl.DataFrame(schema={"id": pl.String, "name": pl.String})


@dataclass(frozen=True)
class Trained:
    """name: as in the catalogue.
    valid, test: the held-out facts as text. `given` says that the user held them out.
    names: `id` and `name` of entities and relations. The first name of an id is shown, and any finds it.
    calibration: what turns scores into probabilities.
    """

    name: str
    predictor: Predictor
    valid: pl.DataFrame
    test: pl.DataFrame
    given: bool
    names: pl.DataFrame
    outcome: Outcome
    calibration: Mapping[str, Any]

    @property
    def data(self) -> Dataset:
        return self.predictor.data

    @cached_property
    def known(self) -> pl.DataFrame:
        """The facts of the user's graph, as text. A test split that they gave is not among them."""
        return pl.concat([self.data.named(self.data.train), self.valid, *([] if self.given else [self.test])])

    def ranks(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Each distinct fact with its `tail_rank` and `head_rank`, filtered by all splits and by `facts`.

        An entity that training never saw is a candidate with the lowest score, and all entities tie on a
        query that names one.
        """
        data, held = self.data, pl.concat([self.valid, self.test, facts[TRIPLE]])
        entities = _extended(data.entities, pl.concat([held["head"], held["tail"]]))
        relations = _extended(data.relations, held["relation"])
        asked = numbered(facts, entities, relations)
        known = directed(np.concatenate([data.train, numbered(held, entities, relations)]), len(relations))

        def score(anchors: Ids, directions: Ids) -> Scores:
            is_inverse, forward = np.divmod(directions, len(relations))
            seen = (anchors < data.entity_count) & (forward < data.relation_count)
            own = (forward + is_inverse * data.relation_count)[seen]
            if seen.all() and len(entities) == data.entity_count:
                return self.predictor.scores(anchors, own)
            scores = np.empty((len(anchors), len(entities)), np.float32)
            scores[~seen] = scores[:, data.entity_count :] = -np.inf
            if seen.any():
                scores[seen, : data.entity_count] = self.predictor.scores(anchors[seen], own)
            return scores

        ranks = rank(score, directed(asked, len(relations)), Answers(known), len(entities)).reshape(2, -1)
        ends = entities.gather(asked[:, 0]), relations.gather(asked[:, 1]), entities.gather(asked[:, 2])
        is_seen = (asked < [data.entity_count, data.relation_count, data.entity_count]).all(1)
        return pl.DataFrame(dict(zip(TRIPLE, ends, strict=True))).with_columns(
            tail_rank=ranks[0], head_rank=ranks[1], unseen=~np.asarray(is_seen)
        )


def _extended(terms: pl.Series, ids: pl.Series) -> pl.Series:
    return pl.concat([terms, ids.filter(~ids.is_in(terms.implode())).unique().sort().alias(terms.name)])
