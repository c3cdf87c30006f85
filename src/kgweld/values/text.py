"""Text made comparable: folded for similarity, and keyed for equality."""

import html
import re
from collections.abc import Callable, Iterable

import polars as pl
from anyascii import anyascii

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,9};|#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|nbsp)"
EMAIL = r"^[^\s@]+@[^\s@]+\.\pL+$"
_NOT_ASCII = r"[^\x00-\x7f]"
# Latin letters that Unicode does not decompose, and typographic punctuation.
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
_PLAIN |= {"ς": "σ", "ʻ": "'", "ʼ": "'", "−": "-", "–": "-", "—": "-", "\u200b": "", "\ufeff": ""}
_SEPARATOR = r"[\s\p{P}\p{Cc}`--[#%@*]]"
# After one word, `A` is as likely an initial or a grade.
_SORTED = r"^(.+), (the)$|^(\S+ .+), (an?)$"
LEGAL_FORMS = (
    "inc incorporated corp corporation co ltd limited llc plc ag sa nv bv gmbh spa ab asa oyj se kk pty"
)
# Stand-ins, while the separators around them are removed.
_KEPT_MINUS, _KEPT_POINT = "\ue000", "\ue001"


def rewrite(text: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a costly `change` only to the values that match `pattern`."""
    rows = text.str.contains(pattern).arg_true()
    return text.clone().scatter(rows, change(text.gather(rows))) if len(rows) else text


def _each_distinct(function: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    def change(text: pl.Series) -> pl.Series:
        distinct = text.unique()
        return text.replace_strict(distinct, pl.Series([function(value) for value in distinct.to_list()]))

    return change


def unescape(text: pl.Series) -> pl.Series:
    """Turn HTML entities into their characters."""
    return rewrite(text, _ENTITY, _each_distinct(html.unescape))


def tidy(text: pl.Series) -> pl.Series:
    """The same text to a reader: without outer spaces, and with accents composed."""
    return rewrite(text.str.strip_chars(), _NOT_ASCII, lambda accented: accented.str.normalize("NFC"))


def fold(text: pl.Series) -> pl.Series:
    """Unescape, transliterate to ASCII and lower-case. Different words may fold alike."""
    return rewrite(unescape(text), _NOT_ASCII, _transliterated).str.to_lowercase()


def _transliterated(text: pl.Series) -> pl.Series:
    """anyascii maps each character by itself, so it is asked once for each."""
    letters = set(text.str.join().item())
    return text.str.replace_many({letter: anyascii(letter) for letter in letters if not letter.isascii()})


def plain(text: pl.Series) -> pl.Series:
    """Lower-case, without accents on Latin letters. Other scripts stay: 山西 and 陕西 only sound alike."""
    return rewrite(unescape(text), _NOT_ASCII, _without_accents).str.to_lowercase().str.strip_chars()


def _without_accents(text: pl.Series) -> pl.Series:
    text = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"([a-z])\p{M}+", "${1}")
    return text.str.replace_many(_PLAIN).str.normalize("NFC")


def text_key(text: pl.Series) -> pl.Series:
    """Equal for texts that differ only in case, accents, spacing, punctuation and `X, The` for `The X`.

    Signs that carry meaning stay: `C++`, `C#`, `A-`, `-5`, what stands between two digits, and the
    punctuation of an e-mail address.
    """
    lowered = rewrite(plain(text), ", (?:the|an?)$", lambda moved: moved.str.replace(_SORTED, "$2$4 $1$3"))
    marked = rewrite(
        lowered.str.replace_all("&", "and", literal=True), r"[0-9][^a-z0-9]|-[0-9]|-$", _mark_signs
    )
    key = marked.str.replace_all(_SEPARATOR + "+", "").str.replace_many({_KEPT_MINUS: "-", _KEPT_POINT: "."})
    return key.zip_with((key.fill_null("") != "") & ~lowered.str.contains(EMAIL), lowered)


def _mark_signs(text: pl.Series) -> pl.Series:
    text = text.str.replace_all(r"([0-9])\.([0-9])", "${1}" + _KEPT_POINT + "${2}")
    for _ in range(2):  # Matches cannot overlap, so 1-2-3 takes two passes.
        text = text.str.replace_all(rf"([0-9]){_SEPARATOR}+([0-9])", f"${{1}}{_KEPT_MINUS}${{2}}")
    text = text.str.replace(r"^-([0-9])", _KEPT_MINUS + "${1}")
    return text.str.replace(r"^([a-z]{1,3})-$", "${1}" + _KEPT_MINUS)


def code_key(text: pl.Series) -> pl.Series:
    """As `text_key`, and blind to a code's padding: `004` is `4`, and `978-0-07-351667-7` its digits."""
    key = text_key(rewrite(text, r"^\s*\+[0-9]", lambda signed: signed.str.strip_chars_start("+ ")))
    key = rewrite(key, r"^[0-9][0-9-]{8,}x?$", lambda long: long.str.replace_all("-", "", literal=True))
    return rewrite(key, r"^(?:0[0-9]+|[0-9]+\.0)$", lambda padded: padded.str.extract(r"^0*([0-9]+)"))


def url_key(text: pl.Series) -> pl.Series:
    """Blind to the scheme, `www.`, the case of the host and a closing slash."""
    bare = text.str.strip_chars().str.replace(r"^(?i:https?://)?(?i:www\.)?", "").str.strip_chars_end("/")
    parts = bare.str.splitn("/", 2).struct.unnest()
    host, path = pl.nth(0).str.to_lowercase(), pl.nth(1)
    return parts.select(pl.concat_str(host, path, separator="/", ignore_nulls=True)).to_series()


def singular(word: pl.Expr) -> pl.Expr:
    """An English plural without its ending. It need only treat both sides alike."""
    return (
        word.str.replace(r"^(.{2,})ies$", "${1}y")
        .str.replace(r"(ss|x|ch|sh)es$", "$1")
        .str.replace(r"^(.{2,}[^siu])s$", "$1")
    )


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, which prefers the longest."""
    escaped = (
        re.sub(r"([.$^*+?()|\[\]{}\\])", r"\\\1", word) for word in sorted(words, key=len, reverse=True)
    )
    return f"(?:{'|'.join(escaped)})"
