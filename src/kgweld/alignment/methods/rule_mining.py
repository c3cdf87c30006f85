"""Rule mining: two records match if their values are equal in each of a few pairs of properties.

Equal labels and redirects give the first matches. EM then alternates. The M-step mines frequent sets of
property equivalences from the matches, and keeps those whose likelihood, components over edges in the graph
of what they match, is high. The E-step matches by those rules, whose confidences combine by Dempster's rule:
their log-odds add up. Two linked records are equal values once they are matched.

Ours: equal labels are dropped if namesakes, going by those inside each source, explain half of all matches.
"""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from kgweld.alignment.evidence.base import Matches
from kgweld.alignment.methods.cotraining import co_train
from kgweld.alignment.methods.frequent import mined_rules
from kgweld.alignment.methods.labels import EQUAL_LABELS, EQUAL_LABELS_ODDS, equal_labels, namesakes
from kgweld.alignment.methods.method import Method, Need, Task
from kgweld.alignment.methods.similarity import Listed, Similarity
from kgweld.alignment.records.sides import Side
from kgweld.errors import check
from kgweld.sparse.arrays import Ints, Pairs, matrix

# One of this many values of a property says little about a record. So does a value of this many properties.
MOST_VALUES = 10
# So many rules are named in a pair's evidence.
MOST_TOPICS = 30
BELIEVED = 0.8


@dataclass(frozen=True)
class RuleMining(Method):
    """A rule has `longest` conditions at most, and needs the `support` of so many matches.

    Without `values`, rules speak of linked records only. The `shown` rules that match most are printed.
    """

    held_out: int = 0
    likelihood: float = 0.8
    support: int = 5
    longest: int = 3
    rounds: int = 8
    values: bool = True
    shown: int = 20

    def __post_init__(self) -> None:
        check(self, "likelihood", 0.5 <= self.likelihood <= 1, "from 0.5 to 1")
        check(self, "longest", 1 <= self.longest <= 10, "from 1 to 10")

    def needs(self) -> Collection[Need]:
        return [Need.START] if self.values else [Need.START, Need.EDGES]

    def compare(self, task: Task) -> Similarity:
        def mined(labelled: Pairs) -> tuple[list[Similarity], Matches]:
            return co_train(task, [lambda found: self._matched(task, found, labelled)], self.rounds, BELIEVED)

        (last,), matches = mined(equal_labels(task.left, task.right))
        if 0 < len(matches.pairs) <= 2 * namesakes(task.left, task.right):
            (last,), _ = mined(Pairs.none())
        return last

    def _matched(self, task: Task, matches: Matches, labelled: Pairs) -> Listed:
        rules, fired = self._rules(task, matches.pairs)
        found = Pairs(fired["left"].to_numpy(), fired["right"].to_numpy())
        pairs, rule = Pairs.union(found, labelled), fired["place"].to_numpy()
        texts = [_text(task, *columns) for columns in rules["left_columns", "right_columns"].iter_rows()]
        topics = [*(f"the rule {text}" for text in texts[:MOST_TOPICS]), "other rules", EQUAL_LABELS]
        odds = ((pl.col("components") + 1) / (pl.col("edges") - pl.col("components") + 1)).log()
        weights = rules.select(odds).to_series().to_numpy()[rule]
        parts = matrix(
            pairs.find(found), rule.clip(max=len(topics) - 2), (len(pairs), len(topics)), weights
        ).toarray()
        parts[pairs.find(labelled), -1] = EQUAL_LABELS_ODDS
        counts = rules["components", "edges"].head(self.shown).iter_rows()
        notes = [
            f"{len(labelled):,} pairs match by equal labels. Rules: {len(rules):,}.",
            *(
                f"{text}: likelihood {a / b:.3f}, {b:,} pairs"
                for text, (a, b) in zip(texts, counts, strict=False)
            ),
        ]
        return Listed(pairs, parts, topics=topics, intercept=0.0, notes=notes)

    def _rules(self, task: Task, matches: Pairs) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rules, those that match most first, and the pairs that they match, with the rule's `place`."""
        values = self._values(task.left, matches.left), self._values(task.right, matches.right)
        levels = list(mined_rules(values, matches, self.support, self.likelihood, self.longest))
        rules = pl.concat(level.rules.with_columns(level=at) for at, level in enumerate(levels))
        fired = pl.concat(level.pairs.with_columns(level=at) for at, level in enumerate(levels))
        rules = rules.sort("components", descending=True, maintain_order=True).with_row_index("place")
        return rules, fired.join(rules["level", "rule", "place"], on=["level", "rule"]).sort("place")

    def _values(self, side: Side, matched: Ints) -> pl.DataFrame:
        """Relations, and the matches that they lead to, are numbered down from -1."""
        match = pl.DataFrame({"neighbour": matched}).with_columns(value=-1 - pl.int_range(pl.len()))
        edges = side.edges.filter(pl.len().over("node", "relation") <= MOST_VALUES).join(
            match.cast(pl.Int32), on="neighbour"
        )
        facts = side.facts.filter(pl.len().over("node", "column") <= MOST_VALUES * self.values)
        facts = facts.filter(pl.len().over("node", "key") <= MOST_VALUES)
        linked = edges.select("node", column=-1 - pl.col("relation"), value="value")
        return pl.concat([facts.select("node", "column", value="key").cast(pl.Int32), linked.cast(pl.Int32)])


def _text(task: Task, left: list[int], right: list[int]) -> str:
    def name(column: int) -> str:
        if column >= 0:
            return task.left.content.names[column]
        return "^" * (~column % 2) + task.left.content.names[~column // 2]

    return " and ".join(f"{name(a)} = {name(b)}" for a, b in zip(left, right, strict=True))
