"""String matchers: prefix, suffix, edit distance and n-grams, over names without their empty words.

Ours: a term scores by the closest of all its names, a synonym a little less than a label; and the confidence
of an affix is the share of the longer name that it covers.
"""

import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, scored, whole
from kgweld.schema.methods.names import Comparison, affixed, closest_names, similar_spellings
from kgweld.schema.methods.phrases import grams
from kgweld.schema.methods.sets import Sets, share, union

_CANDIDATES = 8

_OURS, _THEIRS = pl.col("letters"), pl.col("letters_right")
_LONGER = pl.max_horizontal(_OURS.str.len_chars(), _THEIRS.str.len_chars())
_SHORTER = pl.min_horizontal(_OURS.str.len_chars(), _THEIRS.str.len_chars())
_BOTH = pl.format("{} and {}", "shown", "shown_right")


def prefix(job: Job, given: pl.DataFrame) -> Measure:
    return _affix(job, at_end=False)


def suffix(job: Job, given: pl.DataFrame) -> Measure:
    return _affix(job, at_end=True)


def edit(job: Job, given: pl.DataFrame) -> Measure:
    """1 less the edits that turn one name into the other, over the length of the longer."""

    def compare(both: pl.DataFrame) -> pl.DataFrame:
        edits = pl.Series(cpdist(both["letters"], both["letters_right"], scorer=Levenshtein.distance))
        return both.with_columns(edits=edits).with_columns(
            similarity=1 - pl.col("edits") / _LONGER,
            reason=pl.format("{} differ in {} of {} characters.", _BOTH, "edits", _LONGER),
        )

    return _measure(job, similar_spellings(job, _CANDIDATES), compare)


def ngram(job: Job, given: pl.DataFrame, n: int) -> Measure:
    """The n-grams that two names share, over the number that the longer has."""
    # A repeated n-gram is numbered, so that it is shared only as often as both names have it.
    repeat = pl.int_range(pl.len()).over("item", "feature")
    numbered = grams(job.names["letters"], n).with_columns(feature=pl.format("{} {}", "feature", repeat))
    sets = Sets(job.names, numbered)
    most = pl.max_horizontal("left_size", "right_size")

    def compare(both: pl.DataFrame) -> pl.DataFrame:
        return sets.compare(both, "name", "name_right").with_columns(
            similarity=share("shared", most),
            reason=pl.format(f"{{}} share {{}} of {{}} {n}-grams.", _BOTH, whole("shared"), whole(most)),
        )

    return _measure(job, similar_spellings(job, _CANDIDATES), compare)


def _affix(job: Job, at_end: bool) -> Measure:
    def contains(longer: pl.Expr, shorter: pl.Expr) -> pl.Expr:
        return longer.str.ends_with(shorter) if at_end else longer.str.starts_with(shorter)

    said = "{} ends with {}." if at_end else "{} starts with {}."

    def compare(both: pl.DataFrame) -> pl.DataFrame:
        ours, theirs = contains(_OURS, _THEIRS), contains(_THEIRS, _OURS)
        return both.filter(ours | theirs).with_columns(
            similarity=_SHORTER / _LONGER,
            reason=pl.when(ours & theirs)
            .then(pl.format("{} are the same name.", _BOTH))
            .when(ours)
            .then(pl.format(said, "shown", "shown_right"))
            .otherwise(pl.format(said, "shown_right", "shown")),
        )

    ends = "element", "other"
    found = affixed(job.names, at_end).select(left=pl.min_horizontal(ends), right=pl.max_horizontal(ends))
    return _measure(job, union(found), compare)


def _measure(job: Job, candidates: pl.DataFrame, compare: Comparison) -> Measure:
    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        best = closest_names(job, pairs, compare)
        # The empty words tell `valid from` and `valid to` apart when nothing else does.
        written = (best[text].str.to_lowercase() for text in ("text", "text_right"))
        preference = pl.Series(cpdist(*written, scorer=Levenshtein.normalized_similarity))
        return scored(best.with_columns(preference=preference), "names")

    return Measure(candidates, score)
