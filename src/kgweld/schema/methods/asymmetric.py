"""Four asymmetric similarities: each is the share of one term that the other has."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgweld.schema.elements import CLASS
from kgweld.schema.methods.anchors import node
from kgweld.schema.methods.contexts import context_words
from kgweld.schema.methods.extents import features
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.names import similar_spellings
from kgweld.schema.methods.sets import Sets, share, tf_idf, union

SIMILARITIES = ("string", "neighbours", "context", "instances")

_CANDIDATES = 3
_LONGEST_LABEL = 64
_PAIRS_AT_ONCE = 4096


class Similarities:
    """The longest common substring of the labels, and the overlap of neighbours, context and instances.

    Neighbours count as one where `anchors` pairs them. The instances of a property are its values.
    """

    def __init__(self, job: Job, anchors: pl.DataFrame) -> None:
        self._job = job
        labels = job.names.unique("element", keep="first")["element", "letters"]
        self._labels = job.terms.join(labels, on="element", how="left", maintain_order="left")["letters"]
        classes = job.links.filter(job.of("other", "kind") == CLASS)
        instances = features(job.extents.members, "entity"), features(job.extents.facts, "value")
        self._sets = {
            "neighbours": Sets(job.terms, classes.select(item="element", feature=node("other", anchors))),
            "context": Sets(job.terms, tf_idf(context_words(job))),
            "instances": Sets(job.terms, pl.concat(instances)),
        }

    def candidates(self) -> pl.DataFrame:
        """The pairs that are closest in any one respect."""
        nearest = (sets.nearest(_CANDIDATES) for sets in self._sets.values())
        return union(similar_spellings(self._job, _CANDIDATES), *nearest)

    def compare(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add `left_NAME`, the similarity of left to right, and `right_NAME`, that of right to left."""
        ours, theirs = (self._labels.gather(pairs[side]).fill_null("") for side in ("left", "right"))
        sizes = {"left_size": ours.str.len_chars(), "right_size": theirs.str.len_chars()}
        overlaps = {"string": pl.DataFrame({"shared": common_substrings(ours, theirs), **sizes})}
        overlaps |= {name: sets.compare(pairs) for name, sets in self._sets.items()}
        return pairs.with_columns(
            overlap.select(share("shared", f"{side}_size").round(6)).to_series().alias(f"{side}_{name}")
            for name, overlap in overlaps.items()
            for side in ("left", "right")
        )


def common_substrings(left: pl.Series, right: pl.Series) -> NDArray[np.uint8]:
    """The length of each pair's longest common substring, by dynamic programming on many pairs at once."""
    longest = np.zeros(len(left), np.uint8)
    order = np.lexsort([texts.str.len_chars().to_numpy() for texts in (right, left)])
    for start in range(0, len(order), _PAIRS_AT_ONCE):
        rows = order[start : start + _PAIRS_AT_ONCE]
        ours, theirs = _code_points(left.gather(rows)), _code_points(right.gather(rows))
        runs = np.zeros((len(theirs) + 1, len(rows)), np.uint8)
        for character in ours:
            runs[1:] = (runs[:-1] + 1) * ((theirs == character) & (character != 0))
            longest[rows] = np.maximum(longest[rows], runs.max(axis=0))
    return longest


def _code_points(texts: pl.Series) -> NDArray[np.uint32]:
    """A row for each place and a column for each text, with 0 after its end."""
    fixed = texts.str.tail(_LONGEST_LABEL).to_numpy().astype(str)
    return np.ascontiguousarray(fixed.view(np.uint32).reshape(len(texts), -1).T)
