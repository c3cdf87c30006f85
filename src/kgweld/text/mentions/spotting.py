"""The spans of a text that could be names in the graph: spelled alike, or sharing words in order."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Ints, Mask
from kgweld.sparse.keys import Index, paired
from kgweld.text.arrays import count_in, covered, ends_of
from kgweld.text.mentions.lexicon import MOST_WORDS, Form, Lexicon
from kgweld.text.prose import words
from kgweld.text.prose.tokens import Tokens

_LEAST_COVERAGE = 0.3
_MOST_SKIPS = 2
_BARRIERS = [*';"“”@|<>{}=。、，；']


def spot(tokens: Tokens, lexicon: Lexicon) -> pl.DataFrame:
    """The `first` and `last` token of each span, and a row of the lexicon's `forms` that it may be.

    A span that is not `exact` has a `coverage` of the form's words, and `gaps`: words that the form lacks.
    """
    places = np.flatnonzero(tokens["is_word"])
    barrier = tokens.is_first | tokens["new_block"] | tokens.among(_BARRIERS)
    stretch = np.cumsum(barrier)[places]
    exact = _exact(tokens, lexicon, places, stretch)
    whole = exact.filter(pl.col("last") > pl.col("first"))
    whole = whole.filter(lexicon.forms["form"].gather(whole["form"]) == Form.WHOLE)
    settled = covered(len(places), *ends_of(whole))
    # A name that is spelled out in full is no part of a loose one.
    apart = np.cumsum(barrier | tokens.opens)[places] + np.cumsum(settled | np.roll(settled, 1))
    loose = _Aligner(tokens, lexicon, places, apart).spans(settled)
    spans = pl.concat([exact.with_columns(exact=True, coverage=1.0, gaps=0), loose], how="diagonal_relaxed")
    spans = spans.unique(["first", "last", "form"], keep="first", maintain_order=True)
    first, last = (places[spans[end].to_numpy()] for end in ("first", "last"))
    following = np.minimum(last + 1, len(tokens) - 1)
    closes = tokens.words["text"].gather(tokens.word[following]) == lexicon.forms["closing"].gather(
        spans["form"]
    )
    closed = closes.fill_null(False).to_numpy() & tokens["glued"][following] & ~tokens.is_first[following]
    return spans.with_columns(
        pl.col("exact").fill_null(False),
        size=pl.col("last") - pl.col("first") + 1,
        first=first,
        last=np.where(closed, following, last),
        commas=count_in(tokens.among([",", "(", ":"]), first, last),
        stops=count_in(tokens.opens, first + 1, last),
    )


def _exact(tokens: Tokens, lexicon: Lexicon, places: Ints, stretch: Ints) -> pl.DataFrame:
    """Spans with the letters and digits of a form, however they are spaced and punctuated."""
    own, shift = (values[tokens.word[places]] for values in tokens.hashes)
    found, hashes = [], own
    for extra in range(MOST_WORDS):
        if extra:
            hashes = hashes[:-1] * shift[extra:] + own[extra:]
        firsts = np.flatnonzero(lexicon.sieve[lexicon.sifted(hashes)])
        firsts = firsts[stretch[firsts] == stretch[firsts + extra]]
        asked, forms = lexicon.by_hash.all(hashes[firsts])
        found.append(pl.DataFrame({"first": firsts[asked], "last": firsts[asked] + extra, "form": forms}))
    return pl.concat(found)


class _Aligner:
    """Starts at each rare word of a name, and takes in the name's other words to either side."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon, places: Ints, stretch: Ints) -> None:
        self.lexicon, self.stretch = lexicon, stretch
        self.word = tokens.word[places]
        self.is_function = (tokens["function"] | tokens.among(words.MONTH_NAMES))[places]
        self.is_free = tokens.among([*words.PARTICLES, "the", "s"])[places]
        self.may_skip = self.is_free | (tokens["capital"] & ~tokens["function"])[places]
        readers, self.reading, self.likeness = lexicon.readings(tokens.words["key"])
        self.by_word = Index(readers)
        self.has_reading = np.bincount(readers, minlength=tokens.words.height)[self.word] > 0
        self.slots, self.shares = (lexicon.parts[name].to_numpy() for name in ("slot", "share"))

    def spans(self, settled: Mask) -> pl.DataFrame:
        starts = np.flatnonzero(self.has_reading & ~self.is_function & ~settled)
        asked, readings = self.by_word.all(self.word[starts])
        read, rows = self.lexicon.by_key.all(self.reading[readings])
        anchors, keys = starts[asked][read], self.lexicon.keys[rows]
        forms, slots = keys["form"].to_numpy(), keys["slot"].to_numpy()
        (first, before, left_gaps), (last, after, right_gaps) = (
            self._extended(anchors, forms, slots, step) for step in (-1, 1)
        )
        coverage = keys["share"].to_numpy() * self.likeness[readings][read] + before + after
        spans = pl.DataFrame(
            {
                "first": first,
                "last": last,
                "form": forms,
                "coverage": coverage,
                "gaps": left_gaps + right_gaps,
            }
        )
        return spans.filter(pl.col("coverage") >= _LEAST_COVERAGE).sort(
            "coverage", descending=True, maintain_order=True
        )

    def _extended(self, anchors: Ints, forms: Ints, slots: Ints, step: int) -> tuple[Ints, Floats, Ints]:
        """The farthest word of the form in one direction, the shares gained, and the words skipped."""
        edge, slots = anchors.copy(), slots.copy()
        gained, gaps, pending = np.zeros(len(edge)), np.zeros(len(edge), int), np.zeros(len(edge), int)
        live = np.arange(len(edge))
        for distance in range(1, MOST_WORDS):
            at = anchors[live] + step * distance
            inside = (at >= 0) & (at < len(self.word))
            live, at = live[inside], at[inside]
            inside = self.stretch[at] == self.stretch[anchors[live]]
            live, at = live[inside], at[inside]
            slot, share = self._part(forms[live], at)
            fits = (share > 0) & ((slot - slots[live]) * step > 0)
            taken = live[fits]
            edge[taken], slots[taken] = at[fits], slot[fits]
            gained[taken] += share[fits]
            gaps[taken] += pending[taken]
            pending[live] = np.where(fits, 0, pending[live] + ~self.is_free[at])
            live = live[fits | (self.may_skip[at] & (np.abs(at - edge[live]) <= _MOST_SKIPS))]
            if not len(live):
                break
        return edge, gained, gaps

    def _part(self, forms: Ints, at: Ints) -> tuple[Ints, Floats]:
        """Which word of its form the word at each place is, and its share of the form. 0 if it is none."""
        tried = np.flatnonzero(self.has_reading[at])
        asked, readings = self.by_word.all(self.word[at[tried]])
        parts = self.lexicon.by_part.first(paired(forms[tried][asked], self.reading[readings]))
        order = np.flatnonzero(parts >= 0)
        order = order[np.argsort(self.likeness[readings[order]], kind="stable")]
        slot, share = np.zeros(len(at), int), np.zeros(len(at))
        slot[tried[asked[order]]] = self.slots[parts[order]]
        share[tried[asked[order]]] = self.shares[parts[order]] * self.likeness[readings[order]]
        return slot, share
