"""What the sure mentions near a span say of it: things that the graph links are named together."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Ints, Mask, matrix, row_sums
from kgweld.sparse.keys import Index, paired
from kgweld.text.arrays import ends_of, mixed
from kgweld.text.knowledge import Knowledge
from kgweld.text.prose.tokens import Tokens

# How many mentions to either side count as a span's company.
_REACH = 6
# In log-odds. A companion is often met in the corpus, and a cousin is a neighbour's neighbour.
_NEIGHBOUR, _SECOND_NEIGHBOUR, _COMPANION, _COUSIN = 3.0, 0.7, 2.0, 1.0
_NAMED_IN_FULL = 4.0
_WELL_SPELLED = 1.5
_FEWEST_MEETINGS = 2
_MOST_NEIGHBOURS, _HUB = 8, 200


class Company:
    def __init__(self, knowledge: Knowledge) -> None:
        self._neighbours, self._companions = knowledge.neighbours, Index(np.empty(0, np.int64))
        # Sharing a neighbour says most where that neighbour has few others.
        links = knowledge.links.with_columns(degree=knowledge.degrees[knowledge.links["other"].to_numpy()])
        links = links.filter(
            pl.col("degree").rank("ordinal").over("node") <= _MOST_NEIGHBOURS, pl.col("degree") <= _HUB
        )
        size = knowledge.nodes.height
        self._adjacent = matrix(links["node"].to_numpy(), links["other"].to_numpy(), (size, size))

    def study(self, sure: pl.DataFrame, tokens: Tokens) -> None:
        """Note which things are named together in several passages."""
        (rows, others), nodes = _near(sure, sure, tokens), sure["node"].to_numpy()
        passage = tokens.passage[sure["first"].to_numpy()[rows]]
        met = pl.DataFrame({"pair": paired(nodes[rows], nodes[others]), "passage": passage}).unique()
        often = met.group_by("pair").len().filter(pl.col("len") >= _FEWEST_MEETINGS)
        self._companions = Index(often["pair"].to_numpy())

    def __call__(self, spans: pl.DataFrame, sure: pl.DataFrame, tokens: Tokens) -> tuple[Floats, Mask]:
        """The log-odds that each span gains, and whether a neighbour of its node stands near."""
        rows, others = _near(spans, sure, tokens)
        nodes, company = spans["node"].to_numpy()[rows], sure["node"].to_numpy()[others]
        pairs, first, pair = np.unique(paired(nodes, company), return_index=True, return_inverse=True)
        once = np.unique(paired(rows, pair), return_index=True)[1]
        rows, pair, nodes, company = rows[once], pair[once], nodes[first], company[first]

        def meetings(holds: Mask) -> Ints:
            return np.bincount(rows[(holds & (nodes != company))[pair]], minlength=spans.height)

        neighbours, companions = meetings(self._neighbours.has(pairs)), meetings(self._companions.has(pairs))
        cousins = meetings(row_sums(self._adjacent[nodes].multiply(self._adjacent[company])) > 0)
        gain = np.select([neighbours > 0, companions > 0, cousins > 0], [_NEIGHBOUR, _COMPANION, _COUSIN])
        gain += _SECOND_NEIGHBOUR * (neighbours > 1)
        # After the full name, it is no chance that a part of it comes up.
        gain += (_NAMED_IN_FULL + spans["chance"].to_numpy()) * _named_in_full(spans, sure, tokens)
        return gain, neighbours > 0


def _near(spans: pl.DataFrame, sure: pl.DataFrame, tokens: Tokens) -> tuple[Ints, Ints]:
    """Rows of `spans`, each with the rows of `sure` that stand near it or first in its passage."""
    if sure.is_empty():
        return np.empty(0, int), np.empty(0, int)
    (first, last), (starts, ends) = ends_of(spans), ends_of(sure)
    near = np.searchsorted(starts, first)[:, None] + np.arange(-_REACH, _REACH + 1)
    near[:, 0] = np.searchsorted(tokens.passage[starts], tokens.passage[first])
    near = near.clip(0, len(starts) - 1)
    apart = (ends[near] < first[:, None]) | (starts[near] > last[:, None])
    rows, columns = np.nonzero(apart & (tokens.passage[starts][near] == tokens.passage[first][:, None]))
    return rows, near[rows, columns]


def _named_in_full(spans: pl.DataFrame, sure: pl.DataFrame, tokens: Tokens) -> Mask:
    """Whether a span with a capital comes after another, clearer name for its node in the passage."""
    full, first = sure.filter(pl.col("spelling") > _WELL_SPELLED), spans["first"].to_numpy()
    if full.is_empty():
        return np.zeros(spans.height, bool)
    named = Index(mixed(tokens.passage[full["first"].to_numpy()], full["node"].to_numpy()))
    earliest = named.first(mixed(tokens.passage[first], spans["node"].to_numpy()))
    before = full[np.maximum(earliest, 0)]
    follows = ((before["last"] < spans["first"]) & (before["surface"] != spans["surface"])).to_numpy()
    return np.asarray((earliest >= 0) & follows & ~tokens["lower"][first])
