"""How likely a span is to be a name, from its spelling and its place alone. Scores are log-odds."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Mask
from kgweld.text.arrays import count_in, covered, ends_of
from kgweld.text.mentions.lexicon import Form, Lexicon
from kgweld.text.prose.tokens import Tokens
from kgweld.text.prose.usage import Usage
from kgweld.text.prose.words import GERMAN_DETERMINERS, PREFIXES

_EXACT = {Form.WHOLE: 3.5, Form.ALIAS: 2.0, Form.BARE: 2.0, Form.INITIALS: -2.5}
_NOTHING_COVERED, _COVERED = -7.0, 9.5
_FURTHER_WORD, _MOST_FURTHER_WORDS = 0.7, 3
_FURTHER_INITIAL, _CROWD = 3.0, 200
_GAP, _COMMA, _STOP = -1.2, -1.5, -4.0
# A name in lower case: a single word, and more than one.
_COMMON_WORD, _COMMON_WORDS = -7.5, -2.0
_NEVER = -12.0
_SHORT_CODE = 3
_OPENING_WORD = -1.0
_INSIDE_A_NAME, _ANOTHER_NAME, _NEARLY_ALL = -5.0, -6.0, 0.85
_ALL, _MOSTLY = 0.99, 4


def with_likelihood(spans: pl.DataFrame, tokens: Tokens, lexicon: Lexicon, usage: Usage) -> pl.DataFrame:
    """`first`, `last`, `size`, `node`, `score`, and `surface`: a hash of the words and their case."""
    forms = lexicon.forms.drop("size").rename({"form": "kind"}).with_columns(words=lexicon.forms["size"])
    spans = spans.hstack(forms[spans["form"]])
    spans = spans.with_columns(**_capitals(spans, tokens, usage), **_neighbours(spans, tokens, usage))
    spelled_out = pl.col("exact") & (pl.col("kind") == Form.WHOLE)
    is_whole = spelled_out | ((pl.col("coverage") > _ALL) & (pl.col("gaps") > 0))
    score = _spelling() + _case() + _setting()
    scored = spans.select(
        "first", "last", "size", "node", "surface", "exact", "coverage", score=score, is_whole=is_whole
    )
    scored = scored.sort("first", "last", "node", "score", descending=[False, False, False, True])
    return scored.unique(["first", "last", "node"], keep="first", maintain_order=True)


def _spelling() -> pl.Expr:
    form = pl.col("kind").replace_strict(_EXACT, return_dtype=pl.Float64)
    loose = _NOTHING_COVERED + _COVERED * pl.col("coverage") + (form - _EXACT[Form.WHOLE]) / 2
    further = pl.when("unspaced").then(pl.col("size") // 2).otherwise(pl.min_horizontal("size", "words")) - 1
    # Initials agree by chance, the more so the shorter they are and the more names have as many.
    telling = _FURTHER_INITIAL * (pl.col("text").str.len_chars() > 2) - (pl.col("crowd") / _CROWD).log1p()
    form += pl.when(pl.col("kind") == Form.INITIALS).then(telling).otherwise(0)
    extra_commas = pl.col("commas") > pl.col("text").str.count_matches(r"[,(:]")
    extra_stops = pl.col("stops") > pl.col("text").str.count_matches(r"[.!?]")
    return (
        pl.when("exact").then(form).otherwise(loose + _NEVER * (pl.col("unspaced") & (pl.col("size") == 1)))
        + _FURTHER_WORD * further.clip(0, _MOST_FURTHER_WORDS)
        + _GAP * pl.col("gaps")
        + _COMMA * extra_commas
        + _STOP * extra_stops
    )


def _setting() -> pl.Expr:
    """Capitals to either side show a longer name. If the span lacks words too, it is another name."""
    lacking = pl.col("coverage") < _NEARLY_ALL
    renumbered = ~pl.col("exact") & pl.col("text").str.contains(r"\d") & pl.col("beside_digits")
    return (
        pl.when(renumbered | (lacking & (pl.col("beside") | (pl.col("gaps") > 0))))
        .then(_ANOTHER_NAME)
        .when("inside", (pl.col("size") == 1) | ~pl.col("cased"))
        .then(_INSIDE_A_NAME)
        .when("inside")
        .then(_INSIDE_A_NAME / 2)
        .otherwise(0)
    )


def _case() -> pl.Expr:
    single = (pl.col("words") == 1) | (pl.col("content") <= 1)
    is_short_code = (pl.col("kind") == Form.INITIALS) | (pl.col("text").str.len_chars() <= _SHORT_CODE)
    return (
        pl.when(pl.col("upper"), pl.col("lettered") > 0)
        .then(
            pl.when(is_short_code)
            .then(_NEVER)
            .when(pl.col("capitals") == 0)
            .then(_COMMON_WORD)
            .otherwise(_COMMON_WORDS)
        )
        .when(pl.col("content") == 0, pl.col("own_capitals") == 0)
        .then(_NEVER)
        .when(pl.col("uncased") | ((pl.col("lettered") == 0) & (pl.col("capitals") == 0)))
        .then(0)
        .when(pl.col("capitals") == 0)
        .then(
            pl.when(single, pl.col("cased") | ~pl.col("exact"), ~pl.col("mostly_capital"))
            .then(_COMMON_WORD)
            .otherwise(_COMMON_WORDS)
        )
        .when(~pl.col("exact"), "cased", "starts_lower")
        .then(_COMMON_WORDS * 2)
        .when(pl.col("own_capitals") == 0, single, "cased")
        .then(_COMMON_WORD * pl.col("commonness") + _OPENING_WORD * ~pl.col("mostly_capital"))
        .otherwise(0)
    )


def _capitals(spans: pl.DataFrame, tokens: Tokens, usage: Usage) -> dict[str, np.ndarray]:
    """How each span is cased, and how the corpus cases its first word."""
    first, last = ends_of(spans)
    lower, capital = (counts[first] for counts in usage.counts(tokens))
    letters = np.append(np.uint64(0), np.cumsum(tokens.hashes[0][tokens.word] * tokens["is_word"]))
    capitals = count_in(tokens["capital"], first, last)
    return {
        "content": count_in(tokens["is_word"] & ~tokens["function"], first, last),
        "capitals": capitals,
        "own_capitals": count_in(_has_own_capital(tokens), first, last),
        "lettered": count_in(tokens["lower"] | (tokens["capital"] & ~tokens["upper"]), first, last),
        "commonness": lower / (lower + capital + 0.5),
        "mostly_capital": capital > _MOSTLY * lower,
        "starts_lower": tokens["lower"][first],
        "uncased": np.full(len(first), usage.is_uncased),
        "surface": letters[last + 1] - letters[first] + (capitals > 0).astype(np.uint64),
    }


def _neighbours(spans: pl.DataFrame, tokens: Tokens, usage: Usage) -> dict[str, Mask]:
    """Whether a span is `inside` a run of capitals, or `beside` a word that may be a name, or digits."""
    lower, capital = usage.counts(tokens)
    is_content, own = tokens["is_word"] & ~tokens["function"], _has_own_capital(tokens)
    is_noun = tokens.is_german & np.roll(tokens.among(GERMAN_DETERMINERS) | (tokens["lower"] & is_content), 1)
    named = spans.filter("exact", "cased", pl.col("kind") != Form.INITIALS)
    unexplained = ~covered(len(tokens), *ends_of(named)) & ~is_noun
    has_capital = is_content & tokens["capital"]
    is_numbering = tokens["digits"] & (tokens["glued"] | np.roll(tokens["capital"], 1))
    (first, last), hyphen, end = ends_of(spans), tokens.inner & tokens.among(["-"]), len(tokens) - 1
    before, after = first - 1, np.minimum(last + 1, end)
    before, after = before - hyphen[before], np.minimum(after + hyphen[after], end)

    def touches(marks: Mask) -> Mask:
        ahead = marks[after] & ~tokens.opens[after] & (after > last)
        return np.asarray((marks[before] & ~tokens.opens[first]) | ahead)

    return {
        "inside": touches(unexplained & has_capital & (own | (capital > lower) | tokens.among(PREFIXES))),
        "beside": touches(unexplained & ((has_capital & (own | (capital >= lower))) | is_numbering)),
        "beside_digits": touches(tokens["digits"]),
    }


def _has_own_capital(tokens: Tokens) -> Mask:
    """Whether a word has a capital that its place does not account for."""
    return np.asarray(tokens["capital"] & (~tokens.leads | (tokens["upper"] & ~tokens["initial"])))
