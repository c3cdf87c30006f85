"""What the pairs of a sample can teach. That the graph lacks a pair does not always make it false."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Ints, Mask, ranks
from kgweld.text.arrays import mixed
from kgweld.text.facts.agreement import stated
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.phrasing import Phrasing
from kgweld.text.knowledge import Sort

# With fewer known pairs than this, none can be spared to test on.
FEWEST_TO_TEST = 40
# An example lists about this share of what its sentence says of its subject.
_LISTED = 0.3


def lessons(sample: Pairs, exemplary: Mask) -> Floats:
    """For each distinct pair, how much it means that it is known, or that it is not.

    exemplary: which passages are examples.
    """
    return np.where(sample.is_known, 1, _judged(sample, exemplary) * ~_unjudged(sample))


def listed_share(sample: Pairs) -> float:
    """How much of what their sentences state the known pairs are, as far as examples lower that."""
    curated = stated(sample.distinct, sample.knowledge.facts.filter("curated"))
    return _LISTED + (1 - _LISTED) * curated.height / sample.known.height if sample.known.height else 1.0


def some_of_each(pairs: Pairs, wanted: Mask, each: int, most: int, merit: Floats | None = None) -> Ints:
    """Rows of the `wanted` distinct pairs: the best few of each, and of as many pairs as make `most` rows."""
    rows = np.flatnonzero(wanted[pairs.pair])
    chance = (mixed(rows) >> np.uint64(40)).astype(np.float32) if merit is None else merit[rows]
    rows = rows[ranks(pairs.pair[rows], chance) < each]
    # Distinct pairs are in the order of their hashes, so the first are a fair sample.
    return rows[np.argsort(pairs.pair[rows], kind="stable")[:most]]


def _unjudged(pairs: Pairs) -> Mask:
    """The distinct pairs that are worded just as a known fact is, of a relation on which the graph is silent
    for their subject, or that stand in a list with a known one. That the graph lacks them says nothing."""
    phrase, is_worded = Phrasing(pairs, np.arange(len(pairs))).phrase()
    worded = pl.DataFrame({"row": pairs.pair, "pattern": phrase}).filter(is_worded).unique()
    worded = worded.cast({"row": pl.UInt32})
    meant = worded.join(pairs.known, on="row").group_by("pattern").agg(pl.col("relation").mode().min())
    alike = worded.join(meant, on="pattern")
    alike = alike.with_columns(subject=pairs.distinct["subject"].gather(alike["row"]))
    silent = alike.join(pairs.knowledge.facts, on=["subject", "relation"], how="anti")
    beside_known = np.bincount(pairs.listed, pairs.is_known[pairs.pair])[pairs.listed] > 0
    rows = np.append(silent["row"].to_numpy(), pairs.pair[beside_known])
    return np.bincount(rows, minlength=pairs.distinct.height) > 0


def _judged(sample: Pairs, exemplary: Mask) -> Floats:
    """For each distinct pair, how surely the graph or an example would have it if it were true."""
    curated = sample.knowledge.nodes["curated"]
    subject, object_ = (
        curated.gather(sample.distinct[end]).fill_null(False).to_numpy() for end in ("subject", "object")
    )
    in_example = np.bincount(sample.pair, exemplary[sample.tokens.passage[sample.place]], len(subject)) > 0
    in_graph = subject & (object_ | (sample.distinct["sort"].to_numpy() >= Sort.DATE))
    is_described = (
        sample.distinct["subject"]
        .is_in(sample.knowledge.facts["subject"].implode())
        .fill_null(False)
        .to_numpy()
    )
    # Of a thing that is only a name in the graph, nothing is denied.
    is_linked = (
        np.append(sample.knowledge.degrees, 0)[sample.distinct["subject"].fill_null(-1).to_numpy()] > 0
    )
    return np.select(
        [in_graph & (is_described | is_linked), in_example & is_described, in_example], [1, _LISTED, 1]
    )
