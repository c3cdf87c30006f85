"""Fuse knowledge graphs and tables from many sources into one graph you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgweld.errors import GateError, InputError, KgweldError, UsageError

if TYPE_CHECKING:
    from kgweld.api.aligned import Aligned
    from kgweld.api.aligning import align
    from kgweld.api.annotating import Annotated, annotate
    from kgweld.api.catalogue import Methods, methods
    from kgweld.api.composing import Matcher, Parallel, Sequential
    from kgweld.api.constraints import Constrained
    from kgweld.api.deciding import Decided, decide
    from kgweld.api.diffing import Diff, diff
    from kgweld.api.embedding import Embeddings, embeddings
    from kgweld.api.evaluating import evaluate
    from kgweld.api.explaining import Explanation, explain
    from kgweld.api.exporting import Exported, export
    from kgweld.api.fused import Fused
    from kgweld.api.fusing import fuse
    from kgweld.api.matching import Matching, match
    from kgweld.api.opening import OpenedRun, open_run
    from kgweld.api.partitioning import Partitioned, partition
    from kgweld.api.predicting import Predicted, Suggester, predict
    from kgweld.api.querying import Answered, Querier, query
    from kgweld.api.reasoning import Proof, Reasoner, reason
    from kgweld.api.resolving import resolve
    from kgweld.api.reviewing import Reviewed, review
    from kgweld.api.training import Model, train
    from kgweld.conflicts import Policy
    from kgweld.evaluation import Evaluation
    from kgweld.run.decisions.consistency import ContradictionError
    from kgweld.server import serve

    __version__: str

__all__ = [
    "Aligned",
    "Annotated",
    "Answered",
    "Constrained",
    "ContradictionError",
    "Decided",
    "Diff",
    "Embeddings",
    "Evaluation",
    "Explanation",
    "Exported",
    "Fused",
    "GateError",
    "InputError",
    "KgweldError",
    "Matcher",
    "Matching",
    "Methods",
    "Model",
    "OpenedRun",
    "Parallel",
    "Partitioned",
    "Policy",
    "Predicted",
    "Proof",
    "Querier",
    "Reasoner",
    "Reviewed",
    "Sequential",
    "Suggester",
    "UsageError",
    "align",
    "annotate",
    "decide",
    "diff",
    "embeddings",
    "evaluate",
    "explain",
    "export",
    "fuse",
    "match",
    "methods",
    "open_run",
    "partition",
    "predict",
    "query",
    "reason",
    "resolve",
    "review",
    "serve",
    "train",
]

# Each is imported on first use, so that `import kgweld` and `kgweld --help` are quick.
_HOMES = {
    "api.aligned": ("Aligned",),
    "api.aligning": ("align",),
    "api.partitioning": ("Partitioned", "partition"),
    "api.catalogue": ("Methods", "methods"),
    "api.composing": ("Matcher", "Parallel", "Sequential"),
    "api.constraints": ("Constrained",),
    "api.evaluating": ("evaluate",),
    "api.explaining": ("Explanation", "explain"),
    "api.fused": ("Fused",),
    "api.fusing": ("fuse",),
    "api.matching": ("Matching", "match"),
    "api.querying": ("Answered", "Querier", "query"),
    "api.reasoning": ("Proof", "Reasoner", "reason"),
    "api.resolving": ("resolve",),
    "api.annotating": ("Annotated", "annotate"),
    "api.deciding": ("Decided", "decide"),
    "api.diffing": ("Diff", "diff"),
    "api.exporting": ("Exported", "export"),
    "api.opening": ("OpenedRun", "open_run"),
    "api.predicting": ("Predicted", "Suggester", "predict"),
    "api.embedding": ("Embeddings", "embeddings"),
    "api.reviewing": ("Reviewed", "review"),
    "run.decisions.consistency": ("ContradictionError",),
    "server": ("serve",),
    "api.training": ("Model", "train"),
    "conflicts": ("Policy",),
    "evaluation": ("Evaluation",),
}

if not TYPE_CHECKING:  # so that type checkers still report a name that does not exist

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("kgweld")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"kgweld.{home}"), name)
        raise AttributeError(f"module 'kgweld' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
