"""Fuse knowledge graphs and tables from many sources into one graph you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgweld.errors import InputError, KgweldError, UsageError

if TYPE_CHECKING:
    from kgweld.api.aligning import Aligned, align
    from kgweld.api.catalogue import Methods, methods
    from kgweld.api.composing import Matcher, Parallel, Sequential
    from kgweld.api.constraints import Constrained
    from kgweld.api.evaluating import evaluate
    from kgweld.api.explaining import Explanation, explain
    from kgweld.api.fusing import Fused, fuse
    from kgweld.api.matching import Matching, match
    from kgweld.api.querying import Answered, query
    from kgweld.api.reasoning import Proof, Reasoner, reason
    from kgweld.api.resolving import resolve
    from kgweld.conflicts import Policy
    from kgweld.evaluation import Evaluation

    __version__: str

__all__ = [
    "Aligned",
    "Answered",
    "Constrained",
    "Evaluation",
    "Explanation",
    "Fused",
    "InputError",
    "KgweldError",
    "Matcher",
    "Matching",
    "Methods",
    "Parallel",
    "Policy",
    "Proof",
    "Reasoner",
    "Sequential",
    "UsageError",
    "align",
    "evaluate",
    "explain",
    "fuse",
    "match",
    "methods",
    "query",
    "reason",
    "resolve",
]

# Each is imported on first use, so that `import kgweld` and `kgweld --help` are quick.
_HOMES = {
    "api.aligning": ("Aligned", "align"),
    "api.catalogue": ("Methods", "methods"),
    "api.composing": ("Matcher", "Parallel", "Sequential"),
    "api.constraints": ("Constrained",),
    "api.evaluating": ("evaluate",),
    "api.explaining": ("Explanation", "explain"),
    "api.fusing": ("Fused", "fuse"),
    "api.matching": ("Matching", "match"),
    "api.querying": ("Answered", "query"),
    "api.reasoning": ("Proof", "Reasoner", "reason"),
    "api.resolving": ("resolve",),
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
