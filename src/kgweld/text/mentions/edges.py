"""Where names begin and end: by rules of thumb, corrected by how the graph's names stand in the corpus."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgweld.sparse.arrays import Floats, Ints, Mask, column_counts
from kgweld.text.arrays import count_in, covered, mixed
from kgweld.text.fitting import FEATURE_BITS, Feature, fit_logistic, hashed
from kgweld.text.prose import words
from kgweld.text.prose.tokens import Tokens
from kgweld.text.prose.usage import Usage

# Over the letters of `Shapes`. A word takes in what is glued to it: `O'Neill`, `T-55AGM`, `J. R.`.
_WORD = r"(?:[COI]|N[CIg])(?:-?[gn]|-[COI]|[.]I)*"
_RUN = rf"(?:[IA][.])*{_WORD}(?:pt{_WORD})?(?:(?:[IA][.])+{_WORD}|(?:&|pp?)?{_WORD})*N?(?:[.]n)?"
# What a sentence defines: `Rock of Ages is ...`, `1946 Walraven was ...`.
_DEFINED = r"\|T?[COIFN][COIFNngptf&.:!'-]{0,14}[COINng!][v(]"
_QUOTED = r"\[[COIFN][^\[\]|]{0,14}\]|\{[^}|]{1,20}\}"
# In log-odds, for and against; and how far learning may move that, and a feature.
_RULE, _RULE_SPREAD, _SPREAD = 3.0, 0.5, 0.5
_MOST_GAPS = 30_000
_MOST_TOKENS = 16
# In a corpus of this many words, an opening word that it never has in lower case is a name.
_ENOUGH_WORDS = 5_000


class Shapes:
    """A letter for each token, and what the rules make of them. `joins` marks tokens that continue a name."""

    def __init__(self, tokens: Tokens, usage: Usage) -> None:
        self.tokens, letters = tokens, _letters(tokens, usage)
        self.letters = tokens.lettered(letters)
        self.is_seed, self.is_opening = np.isin(self.letters, list(b"COI")), self.letters == ord("O")
        first, last = tokens.matches(self.letters, _QUOTED)
        self.quoted = first + 1, last - 1 - tokens.among([",", "."])[last - 1]
        first, last = tokens.matches(self.letters, _DEFINED)
        first, last = first + letters["T"][first], last - 1
        # Two names joined by "and" are not one, and neither is a phrase that opens with "In".
        is_loose = tokens["function"] & ~letters["I"] & ~tokens.among(words.TITLE_OPENERS)
        loose = (count_in(tokens.among(words.CONJUNCTIONS), first, last) > 0) | is_loose[first]
        self._defined = covered(len(tokens), first + 1, last)
        spans = [tokens.matches(self.letters, _RUN), (first[~loose], last[~loose])]
        self.joins = np.logical_or(*(covered(len(tokens), starts + 1, ends) for starts, ends in spans))

    def features(self, places: Ints) -> Iterator[Feature]:
        """Of the gap before each of these tokens."""
        size = len(self.tokens)
        near = {step: (places + step) % size for step in range(-3, 4)}
        shape, stem = (
            {step: values[at] for step, at in near.items()} for values in (self.letters, self.tokens["stem"])
        )
        rule, defined, glued = self.joins[places], self._defined[places], self.tokens["glued"][places]
        for parts in (
            (shape[-1], shape[0], glued), (shape[-1], shape[0], defined, self.tokens.opens[near[-1]]),
            (shape[-1], shape[0], shape[1]), (shape[-2], shape[-1], shape[0]),
            [shape[step] for step in (-2, -1, 0, 1)], [shape[step] for step in (-1, 0, 1, 2)],
            [shape[step] for step in (-3, -2, -1, 0)],
            (stem[-1], shape[0]), (shape[-1], stem[0]), (stem[-1], stem[0]), (shape[-1], stem[0], shape[1]),
            (shape[-2], stem[-1], shape[0]), (stem[0], stem[1]), (stem[-2], stem[-1]),
            (shape[-1], shape[0], stem[1]), (stem[-2], shape[-1], shape[0]),
        ):  # fmt: skip
            yield None, mixed(rule, *parts)


class Edges:
    """Learns from the gaps inside and around sure mentions whether a name goes on across a gap."""

    def __init__(self, shapes: Shapes, firsts: Ints, lasts: Ints) -> None:
        size = len(shapes.tokens)
        self._rule, self._weights = _RULE, np.zeros(1 << FEATURE_BITS, np.float32)
        named = count_in(shapes.is_seed, firsts, lasts) > 0
        firsts, lasts = firsts[named], np.minimum(lasts[named], size - 2)
        # A name that is written a thousand times teaches no more than one that is written once.
        spelling = np.append(np.uint64(0), np.cumsum(shapes.tokens["stem"]))
        once = np.unique(spelling[lasts + 2] - spelling[firsts], return_index=True)[1]
        firsts, lasts = firsts[once], lasts[once]
        places = np.flatnonzero(covered(size, firsts, lasts + 1) & ~shapes.tokens.opens)[:_MOST_GAPS]
        if not len(places):
            return
        features = hashed(shapes.features(places), len(places))
        used = np.flatnonzero(column_counts(features) > 1)
        weights = fit_logistic(
            sparse.hstack([sparse.csr_matrix(_signs(shapes, places)[:, None]), features[:, used]], "csr"),
            covered(size, firsts + 1, lasts)[places],
            np.ones((len(places), 1), np.float32),
            np.append(_RULE, np.zeros(len(used))),
            np.append(_RULE_SPREAD, np.full(len(used), _SPREAD)),
        )[:, 0]
        self._rule, self._weights[used] = weights[0], weights[1:]

    def names(self, shapes: Shapes, taken: Mask) -> tuple[Ints, Ints]:
        """The first and last tokens of the names that grow from capitals, and stop at `taken` tokens."""
        tokens, size = shapes.tokens, len(shapes.tokens)
        # A name does not reach back to the "Though" that opens its sentence.
        taken = taken | (
            tokens.opens & tokens["function"] & ~tokens.among(words.ARTICLES) & ~np.roll(shapes.joins, -1)
        )
        may_join = ~taken & ~np.roll(taken, 1) & ~tokens.opens
        inside, joins, tried = shapes.is_seed & ~taken, np.zeros(size, bool), np.zeros(size, bool)
        for _ in range(_MOST_TOKENS):
            places = np.flatnonzero((inside | np.roll(inside, 1)) & may_join & ~tried)
            if not len(places):
                break
            scores = (
                self._rule * _signs(shapes, places)
                + hashed(shapes.features(places), len(places)) @ self._weights
            )
            tried[places], joins[places] = True, scores > 0
            inside |= joins | np.roll(joins, -1)
        # A name does not end in "of", or start with a comma.
        may_end = inside & (
            (tokens["is_word"] & ~(tokens["function"] & tokens["lower"])) | tokens.among(["!", "+"])
        )
        places = np.flatnonzero(may_end)
        run = np.cumsum(~joins)[places]
        first, last = places[np.diff(run, prepend=-1) != 0], places[np.diff(run, append=-1) != 0]
        return first[last - first < _MOST_TOKENS], last[last - first < _MOST_TOKENS]


def _signs(shapes: Shapes, places: Ints) -> Floats:
    return np.where(shapes.joins[places], 1, -1).astype(np.float32)


def _letters(tokens: Tokens, usage: Usage) -> dict[str, Mask]:
    lower, capital = usage.counts(tokens)
    glued = tokens["glued"] & ~tokens.opens
    is_month, is_name = tokens.among(words.MONTH_NAMES), tokens["capital"] & ~tokens["function"]
    # `May` is a month, but not in `Brian May`.
    is_date = is_month & (np.roll(tokens["digits"], -1) | ~(np.roll(is_name, 1) | np.roll(is_name, -1)))
    is_noun = tokens.is_german & np.roll(tokens.among(words.GERMAN_DETERMINERS), 1)
    has_capital = tokens["capital"] & ~is_date & ~is_noun
    opens_a_name = np.roll(has_capital & ~tokens["function"], -1)
    is_defined = np.roll(tokens.among(["is", "was", "("]), -1)
    is_unknown = (capital == 0) & (usage.words < _ENOUGH_WORDS) & ~is_defined
    is_common = (
        tokens.leads
        & ~tokens["mixed"]
        & (tokens["function"] | (((lower > 2 * capital) | is_unknown) & ~opens_a_name))
    )
    mark, follows_word = tokens.among(['"']), glued & ~np.roll(tokens.among([*"(["]), 1)
    return {
        "T": tokens.opens & tokens.among(words.ARTICLES),
        "I": tokens["initial"] & has_capital & ~(tokens.leads & tokens["function"]),
        "A": has_capital & tokens.among(["st", "mt", "ft"]),
        "F": has_capital & is_common,
        "O": has_capital & tokens.leads & ~tokens["mixed"],
        "C": has_capital,
        "M": is_month,
        "n": tokens["digits"] & glued & ~np.roll(tokens.among([*'("“']), 1),
        "N": tokens["digits"],
        "g": tokens["lower"] & glued & np.roll(tokens["is_word"], 1),
        "v": tokens.among(["is", "was", "are", "were"]),
        "p": tokens.among([word for word in words.PARTICLES if word not in ("do", "am", "zu")]),
        "t": tokens.among(["the"]),
        "f": tokens["function"] & tokens["lower"] & ~tokens.among(["that", "which", "who"]),
        "l": tokens["lower"],
        "-": tokens.inner & (tokens.among(["-", "/"]) | tokens.among(["'", "’"]) & np.roll(has_capital, -1)),
        "[": tokens.among([*"“«„"]) | (mark & ~follows_word),
        "]": tokens.among([*"”»"]) | mark,
        "{": tokens.among(["《"]),
        "}": tokens.among(["》"]),
        "'": tokens.among(["'", "’"]) & glued,
        **{sign: tokens.among([sign]) for sign in "&.:!(),"},
    }
