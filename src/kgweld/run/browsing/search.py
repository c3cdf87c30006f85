"""Finding entities by an id, a name or any text that a source gives them."""

from collections.abc import Iterator

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgweld.run.browsing.index import RunIndex
from kgweld.values import ValueKind
from kgweld.values.text import fold, rewrite

MOST_HITS = 1000
MOST_WORDS = 12
LONGEST_TEXT = 500
# Labels are sorted best first, so a search that has enough after a slice of them can stop.
_SLICE = 250_000
_WORDY = [ValueKind.NAME, ValueKind.TEXT, ValueKind.PEOPLE, ValueKind.CODE, ValueKind.URL]
# One typing error is forgiven for each so many letters, up to MOST_TYPOS.
LETTERS_A_TYPO, MOST_TYPOS = 4, 2


class Search:
    """Blind to case, accents, script, punctuation and the order of words."""

    def __init__(self, index: RunIndex) -> None:
        self._index, facts = index, index.facts.frame
        weights = facts.group_by("entity").len("weight")
        names = index.entities.frame.join(weights, on="entity", how="left", maintain_order="left")
        names = names.sort("weight", descending=True, nulls_last=True, maintain_order=True)
        names = names.select("entity", text="name").with_row_index("place")
        self._fullest = names["entity"].head(MOST_HITS + 1)
        wordy = facts.lazy().filter(pl.col("kind").is_in(list(map(str, _WORDY))))
        wordy = wordy.join(names.lazy(), on="entity").filter(pl.col("value") != pl.col("text"))
        values = wordy.select("place", "entity", text="value").unique().collect()
        labels = pl.concat([names.with_columns(is_name=True), values.with_columns(is_name=False)])
        texts = labels.select(pl.col("text").unique().drop_nulls())
        labels = labels.join(texts.with_columns(key=_keys(texts["text"].cast(pl.String))), on="text")
        labels = labels.with_columns(length=pl.col("key").str.len_bytes())
        labels = labels.sort(~pl.col("is_name"), "length", "place").drop("place")
        # This also writes the keys out in their new order, in which they are scanned four times as fast.
        self._labels = labels.with_columns(key=" " + pl.col("key")).rechunk()
        self._names = self._labels.filter("is_name")

    def find(self, text: str, enough: int, class_iri: str | None = None) -> dict[str, str | None]:
        """Entities, best first, each with the value that matched unless that is its name or id.

        Without text, those of the most facts, or the first of the class.
        """
        members = self._index.members_of(class_iri)["entity"] if class_iri else None
        if not (text := text.strip()):
            return dict.fromkeys((self._fullest if members is None else members).head(enough))
        found: dict[str, str | None] = dict.fromkeys(self._index.identified(text))
        key = _keys(pl.Series([text])).item()
        if not key:
            return found
        for hits in self._tiers(key):
            _add(found, hits, members)
            if len(found) >= enough:
                break
        if not found:
            _add(found, self._misspelt(key), members)
        return dict(list(found.items())[:enough])

    def _tiers(self, key: str) -> Iterator[pl.DataFrame]:
        """The whole text; then all its words, as starts of words before anywhere within them."""
        yield self._labels.filter(key=f" {key}")
        words = sorted(set(key.split()), key=lambda word: (-len(word), word))[:MOST_WORDS]
        within = []
        for labels in self._labels.iter_slices(_SLICE):
            labels = labels.filter(labels["key"].str.contains(words[0], literal=True))
            if labels.height:
                within.append(labels.filter(_has(word) for word in words))
                yield within[-1].filter(_has(f" {word}") for word in words)
        yield from within

    def _misspelt(self, key: str) -> pl.DataFrame:
        typos = min(len(key) // LETTERS_A_TYPO, MOST_TYPOS)
        start, end = map(
            self._names["length"].search_sorted, (max(len(key) - typos, 0), len(key) + typos + 1)
        )
        near = self._names[start:end].filter(pl.col("key").str.starts_with(f" {key[0]}"))
        close = process.extract(
            f" {key}", near["key"].to_list(), scorer=OSA.distance, score_cutoff=typos, limit=50
        )
        places: list[int] = [int(place) for _, _, place in close]
        return near[places]


def _has(text: str) -> pl.Expr:
    return pl.col("key").str.contains(text, literal=True)


def _add(found: dict[str, str | None], hits: pl.DataFrame, members: pl.Series | None) -> None:
    if members is not None and hits.height:
        hits = hits.filter(pl.col("entity").is_in(members.implode()))
    for entity, text, is_name in hits.head(2 * MOST_HITS)["entity", "text", "is_name"].iter_rows():
        found.setdefault(entity, None if is_name else text)


def _keys(texts: pl.Series) -> pl.Series:
    """Words of ASCII letters and digits, with a space between them."""
    folded = fold(texts.str.head(LONGEST_TEXT))
    spaced = rewrite(folded, "[^a-z0-9 ]|  ", lambda rough: rough.str.replace_all("[^a-z0-9]+", " "))
    return spaced.str.strip_chars()
