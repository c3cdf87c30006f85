"""Score clusters, mappings and truths against gold."""

from kgweld.evaluation.clusters import pairs_within, score_clusters
from kgweld.evaluation.hidden import HiddenKey, hidden_key
from kgweld.evaluation.mappings import score_mappings
from kgweld.evaluation.result import Evaluation
from kgweld.evaluation.truths import score_truths

__all__ = [
    "Evaluation",
    "HiddenKey",
    "hidden_key",
    "pairs_within",
    "score_clusters",
    "score_mappings",
    "score_truths",
]
