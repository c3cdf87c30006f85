"""`evaluate` for a model."""

from dataclasses import replace
from typing import Any

from kgweld.api.training import open_model
from kgweld.errors import UsageError
from kgweld.evaluation import Evaluation
from kgweld.evaluation.links import score_links
from kgweld.evaluation.ranks import score_ranks
from kgweld.formats import SourceLike
from kgweld.learn.dataset import TRIPLE
from kgweld.progress import step
from kgweld.run.learning.split_files import read_triples


def evaluate_model(
    model: Any,
    gold: SourceLike | None,
    labels: SourceLike | None,
    device: str,
    *,
    classifier: str | None = None,
    auc: bool = False,
) -> Evaluation:
    """Rank the model's test split, or the triples of `gold`."""
    if labels is None and classifier is not None:
        raise UsageError("--classifier needs --labels FILE.")
    if labels is not None and auc:
        raise UsageError("--auc scores links, and --labels classes. Give one of them.")
    trained = open_model(model, device)
    if labels is not None:
        from kgweld.api.classifying import evaluate_classes

        return evaluate_classes(trained, labels, gold, classifier)
    facts = trained.test if gold is None else read_triples(gold)
    if facts.is_empty():
        raise UsageError("This model has no test split. Give the triples to rank with --gold FILE.")
    with step("Rank"):
        found = score_links(trained, facts) if auc else score_ranks(trained.ranks(facts))
    if learned := trained.data.named(trained.data.train).join(facts, on=TRIPLE, how="semi").height:
        note = f"{learned:,} of them are training facts, which the model has learned"
    elif told := trained.data.side.telling(facts):
        note = f"{told:,} of them are in the side information, which the model has read"
    else:
        return found
    return replace(found, lines=(*found.lines, f"{note}, so the figures are too high."))
