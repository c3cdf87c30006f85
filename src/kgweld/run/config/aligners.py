"""The alignment methods by name, and the table `[align]` of the config."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple

from kgweld.alignment.methods.method import Method
from kgweld.errors import UsageError, require_among
from kgweld.extras import require
from kgweld.learn.settings import with_changes


class Entry(NamedTuple):
    """`home` is the method's class, whose module is imported when it is asked for."""

    home: str
    description: str
    neural: bool = False


def _plain(home: str, description: str) -> Entry:
    return Entry(f"alignment.methods.{home}", description)


def _neural(home: str, description: str) -> Entry:
    return Entry(f"learn.aligners.{home}", description, neural=True)


DEFAULT = "weld"
ALIGNERS = {
    DEFAULT: Entry("", "Values, names and neighbours, weighed for each job without labels"),
    "rule-mining": _plain("rule_mining.RuleMining", "Rules of equal values, mined by EM and printed"),
    "tags": _plain("tags.Tags", "A weighted sum of attribute, category and keyword similarity"),
    "enali": _plain("enali.EnAli", "LSH blocking and a mixture fitted by EM, over any number of sources"),
    "colink": Entry("learn.aligners.colink.CoLink", "Co-training of an attribute and a relationship model"),
    "relation-context": _neural(
        "relation_context.RelationContext", "Head and tail contexts along the relations that seeds choose"
    ),
    "mtranse": _neural("mtranse.MTransE", "TransE for each graph, and a transition between the two"),
    "iptranse": _neural("iptranse.IPTransE", "PTransE, with soft alignments added as it learns"),
    "jape": _neural("jape.JAPE", "Structure embedding, refined by attribute correlations"),
    "gcn-align": _neural("gcn_align.GCNAlign", "Graph convolutions over structure and attributes"),
    "rsn4ea": _neural("rsn4ea.RSN4EA", "A recurrent skipping network over walks across the graphs"),
    "attre": _neural("attre.AttrE", "TransE joined by character embeddings of values"),
    "kdcoe": _neural("kdcoe.KDCoE", "Co-training of MTransE and a description encoder"),
    "seea": _neural("seea.SEEA", "Relation and attribute triples, with self-learning"),
}


@dataclass(frozen=True)
class Aligning:
    """A `method`, and changes to its `settings`."""

    method: str = DEFAULT
    settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_among(self.method, ALIGNERS, "method")
        if self.is_default and self.settings:
            raise UsageError(f"{DEFAULT} has no settings to change. They belong to the other methods.")

    @property
    def is_default(self) -> bool:
        return self.method == DEFAULT

    def changed(self, method: str | None, settings: Mapping[str, object]) -> "Aligning":
        """With what was given beside the config. Another method does not inherit these settings."""
        kept = self.settings if method in (None, self.method) else {}
        changed = Aligning(method or self.method, {**kept, **settings})
        # A wrong setting or a missing extra is told of before any source is read.
        changed.create()
        return changed

    def create(self) -> Method | None:
        """None for the default."""
        if self.is_default:
            return None
        entry = ALIGNERS[self.method]
        if entry.neural:
            require("learn", f"The method {self.method}")
        module, _, member = entry.home.rpartition(".")
        plain = getattr(import_module(f"kgweld.{module}"), member)()
        method: Method = with_changes(plain, self.settings, self.method)
        return method
