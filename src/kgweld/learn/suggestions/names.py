"""From what people type to a model's terms, and back to names."""

from functools import cached_property
from typing import NamedTuple

import polars as pl

from kgweld.errors import InputError
from kgweld.learn.dataset import TRIPLE, Triples, numbers
from kgweld.values.text import plain, tidy

MOST_CHOICES, NEAREST = 10, 5
LONGEST_COMPARED = 200
IDS = [f"{end}_id" for end in TRIPLE]


class Wording(NamedTuple):
    """The text of each entity and of each relation, by number."""

    entities: pl.Series
    relations: pl.Series

    def columns(self, triples: Triples) -> pl.DataFrame:
        terms = self.entities, self.relations, self.entities
        return pl.DataFrame({end: terms[place].gather(triples[:, place]) for place, end in enumerate(TRIPLE)})

    def facts(self, triples: Triples) -> pl.Series:
        """As rules write them: `capital(France, Paris)`."""
        return self.columns(triples).select(pl.format("{}({}, {})", "relation", "head", "tail")).to_series()


class Names:
    """The entities or the relations. `noun` says which, and `names` has `id` and `name`."""

    def __init__(self, ids: pl.Series, names: pl.DataFrame, noun: str) -> None:
        self.ids, self._noun = ids, noun
        self._names = names.select(term=numbers(names["id"], ids), text="name").drop_nulls()
        first = self._names.unique("term", keep="first")
        self.shown = ids.clone().scatter(first["term"], first["text"])

    def find(self, text: str) -> int:
        """The one term that `text` stands for."""
        terms = self.matches(pl.Series([text]))[0].to_list()
        if len(terms) == 1:
            return int(terms[0])
        if terms:
            more = f" and {len(terms) - MOST_CHOICES:,} more" if len(terms) > MOST_CHOICES else ""
            raise InputError(
                f'"{text}" names {len(terms):,} {self._noun}.',
                remedy=f"Give one of their ids: {', '.join(self.ids.gather(terms[:MOST_CHOICES]))}{more}.",
            )
        raise InputError(
            f'"{text}" is not among the {self._noun} that the model has learned.',
            remedy=f"The nearest are: {'; '.join(self._nearest(text))}.",
        )

    def matches(self, texts: pl.Series) -> pl.Series:
        """The terms of each text: by id, else by name, else by either in any case and without accents."""
        wanted = texts.to_frame("text").with_row_index("row")
        found = [wanted.join(self._ids, on="text")]
        for is_loose in (False, True):
            wanted = wanted.join(found[-1], on="row", how="anti")
            if wanted.height:
                asked = wanted.with_columns((_loose if is_loose else tidy)(wanted["text"]))
                found.append(asked.join(self._loose if is_loose else self._names, on="text"))
        terms = pl.concat(found).group_by("row").agg(pl.col("term").unique().sort())
        every = (
            texts.to_frame("text")
            .with_row_index("row")
            .join(terms, on="row", how="left", maintain_order="left")
        )
        return every["term"].fill_null([])

    def _nearest(self, text: str) -> list[str]:
        from rapidfuzz import fuzz, process

        wanted, known = _loose(pl.Series([text]))[0][:LONGEST_COMPARED], self._loose
        # The quick measure finds typing errors, and the search a part of a name. The slow one sorts both.
        near = process.extract(wanted, known["text"].to_list(), scorer=fuzz.ratio, limit=20 * NEAREST)
        holding = known.filter(pl.col("text").str.contains(wanted, literal=True))
        holding = holding.sort(pl.col("text").str.len_chars(), "term").head(20 * NEAREST)
        known = pl.concat([holding, known[[place for *_, place in near]]])
        best = process.extract(wanted, known["text"].to_list(), scorer=fuzz.WRatio, limit=None)
        terms = known["term"].gather([place for *_, place in best]).unique(maintain_order=True).head(NEAREST)
        pairs = zip(self.shown.gather(terms), self.ids.gather(terms), strict=True)
        return [name if name == own else f"{name} ({own})" for name, own in pairs]

    @cached_property
    def _ids(self) -> pl.DataFrame:
        return self.ids.to_frame("text").select(pl.int_range(pl.len()).alias("term"), "text")

    @cached_property
    def _loose(self) -> pl.DataFrame:
        every = pl.concat([self._names, self._ids])
        return every.with_columns(_loose(every["text"]))


def _loose(texts: pl.Series) -> pl.Series:
    """An IRI may come in angle brackets, and an underscore is often typed as a space."""
    return plain(texts).str.strip_chars("<>").str.replace_all(r"[\s_]+", " ")
