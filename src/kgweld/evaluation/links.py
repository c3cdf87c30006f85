"""Scoring a model on telling true links from absent ones, as work on network embedding does."""

import numpy as np
import polars as pl

from kgweld.evaluation.result import Evaluation, share
from kgweld.learn.dataset import TRIPLE, Ids, Scores, directed, numbered
from kgweld.learn.ranking import Answers, rank
from kgweld.learn.trained import Trained
from kgweld.sparse.arrays import Floats, Mask

CHANCE = 0.5


def score_links(trained: Trained, facts: pl.DataFrame) -> Evaluation:
    """AUC: the chance that a link outscores an absent one with the same anchor, from either end.

    It is computed over all absent links, and a tie counts half. `auc` is among the entities that have a
    training link, as published figures are. `auc_all` counts every fact, at chance if a term is unknown.
    """
    data, facts = trained.data, facts[TRIPLE].unique()
    asked = numbered(facts, data.entities, data.relations)
    held = numbered(pl.concat([trained.valid, trained.test, facts]), data.entities, data.relations)
    known = directed(np.unique(np.concatenate([data.train, held]), axis=0), data.relation_count)
    is_linked = data.degrees > 0
    among = asked[is_linked[asked[:, ::2]].all(1)]
    linked = _aucs(trained, among, known, is_linked)
    every = linked if is_linked.all() else _aucs(trained, asked, known, np.ones_like(is_linked))
    figures = {
        "auc": share(float(linked.sum()), len(among)) if len(among) else CHANCE,
        "auc_all": share(float(every.sum()) + CHANCE * (facts.height - len(asked)), facts.height),
        "triples": facts.height,
        "linked": len(among),
    }
    lines = (
        "AUC {auc:.4f} on the {linked:,} triples whose ends both have a link in training.".format_map(
            figures
        ),
        "AUC {auc_all:.4f} on all {triples:,} triples.".format_map(figures),
    )
    errors = (
        data.named(among).with_columns(auc=linked, error=pl.lit("outscored")).filter(pl.col("auc") < CHANCE)
    )
    return Evaluation("links", figures, errors, lines)


def _aucs(trained: Trained, triples: Ids, known: Ids, is_rival: Mask) -> Floats:
    """For each triple, the mean over both directions of the share of rivals that it beats."""
    data = trained.data
    examples, answers = directed(triples, data.relation_count), Answers(known[is_rival[known[:, 2]]])

    def score(anchors: Ids, relations: Ids) -> Scores:
        scores = trained.predictor.scores(anchors, relations)
        # Kept finite, so that no true answer ties with those who are no rivals.
        return np.where(is_rival, np.nan_to_num(scores, nan=float(np.finfo(np.float32).min)), -np.inf)

    ahead = rank(score, examples, answers, data.entity_count) - 1
    filtered = np.bincount(answers.of(examples[:, 0], examples[:, 1])[0], minlength=len(examples))
    rivals = is_rival.sum() - filtered
    aucs: Floats = np.where(rivals > 0, 1 - ahead / np.maximum(rivals, 1), CHANCE).reshape(2, -1).mean(0)
    return aucs
