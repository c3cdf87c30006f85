"""What records say, in the forms that they are searched and compared by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.sparse.arrays import (
    Floats,
    Ints,
    Pairs,
    Sparse,
    binary,
    column_counts,
    matrix,
    row_sums,
    unit_rows,
    with_data,
)
from kgweld.sparse.keys import spread
from kgweld.sparse.searching import Postings
from kgweld.values.text import fold

# A token's family is in its lowest bits. A role is a relation together with the entity that it leads to.
FAMILIES = WORD, VALUE, NEIGHBOUR, ROLE = range(4)
LONGEST_TEXT = 300
MOST_LINKS = 200
# Records found for each search, and the look-ups that it may spend.
FOUND, BUDGET = 40, 4000
# The ends of a word count as words too: a typing error leaves one of them whole.
WORD_END = 4
# Tokens are hashed into this many times as many columns as there are statements, so few collide.
SPARSITY, LEAST_COLUMNS = 4, 1 << 16


@dataclass(frozen=True)
class Described:
    """Some things, each a record or several. `cells` has `thing`, `attribute`, `text` and its `token`."""

    tokens: Sparse
    cells: pl.DataFrame


class Index:
    """The records of a run.

    said: `record`, `attribute`, and either `text` (a row of `texts`) or `neighbour` (a record).
    entity: of each record.
    main: the attributes that get weights of their own.
    """

    def __init__(self, said: pl.DataFrame, texts: pl.Series, entity: Ints, main: Sequence[int]) -> None:
        self.size, self.main = len(entity), main
        self._columns = 1 << max(SPARSITY * len(said), LEAST_COLUMNS).bit_length()
        links = said.drop_nulls("neighbour")
        backward = links.select(record="neighbour", attribute=-1 - pl.col("attribute"), neighbour="record")
        links = pl.concat([links.select(backward.columns), backward])
        links = links.with_columns(neighbour=pl.Series(entity).gather(links["neighbour"]))
        everything = self.describe(self.size, said.drop_nulls("text"), texts, _without_excess(links))
        self._tokens, self._cells = everything.tokens, everything.cells.sort("thing")
        self._starts = np.searchsorted(self._cells["thing"].to_numpy(), np.arange(self.size + 1))
        self._counts = column_counts(self._tokens)
        self._postings = Postings(unit_rows(self._weighted(self._tokens)))

    def describe(self, size: int, values: pl.DataFrame, texts: pl.Series, links: pl.DataFrame) -> Described:
        """`size` things, from `record` and `attribute` with a row of `texts`, or a `neighbour` entity."""
        texts = fold(texts.str.slice(0, LONGEST_TEXT)).str.strip_chars()
        words = texts.str.extract_all("[a-z]+|[0-9]+").to_frame("word").with_row_index("text")
        words, word = words.explode("word").drop_nulls(), pl.col("word").str
        long = words.filter(word.len_bytes() > WORD_END)
        words = pl.concat(
            [words, *(long.with_columns(end) for end in (word.head(WORD_END), word.tail(WORD_END)))]
        )
        cells = values.select("attribute", thing="record", text=texts.gather(values["text"]))
        cells = cells.with_columns(token=self._tokens_of(VALUE, cells["text"], cells["attribute"]))

        def marked(rows: pl.Series, tokens: Ints, height: int = size) -> Sparse:
            return matrix(rows.to_numpy(), tokens, (height, self._columns))

        holds = matrix(values["record"].to_numpy(), values["text"].to_numpy(), (size, len(texts)))
        spelled = (holds @ marked(words["text"], self._tokens_of(WORD, words["word"]), len(texts))).tocoo()
        neighbours = links["neighbour"].cast(pl.Int64)
        tokens = (
            (spelled.row, spelled.col),
            (cells["thing"].to_numpy(), cells["token"].to_numpy()),
            (links["record"].to_numpy(), self._tokens_of(NEIGHBOUR, neighbours)),
            (links["record"].to_numpy(), self._tokens_of(ROLE, neighbours, links["attribute"])),
        )
        rows, columns = map(np.concatenate, zip(*tokens, strict=True))
        return Described(matrix(rows, columns, (size, self._columns)), cells)

    def _tokens_of(self, family: int, what: pl.Series, attribute: pl.Series | None = None) -> Ints:
        hashes = what.hash(0) if attribute is None else what.hash(0) ^ attribute.cast(pl.Int64).hash(1)
        places = (hashes.to_numpy() >> np.uint64(32)).astype(np.int64) % (self._columns // len(FAMILIES))
        return np.asarray(places * len(FAMILIES) + family, np.int32)

    def pooled(self, size: int, members: Pairs) -> Described:
        """`size` things, each with all that its records say. `members` has things beside records."""
        owner, cell = runs(self._starts, members.right)
        cells = self._cells[cell].with_columns(thing=members.left[owner].astype(np.int32))
        tokens = matrix(members.left, np.arange(len(members)), (size, len(members)))
        return Described(binary(tokens @ self._tokens[members.right]), cells.unique(["thing", "token"]))

    def rarity(self, tokens: Ints) -> Floats:
        return np.asarray(np.log((self.size + 1) / (self._counts[tokens] + 0.5)))

    def search(self, things: Described) -> Pairs:
        """Each thing beside the records that are most like it."""
        return self._postings.best(self._weighted(things.tokens), FOUND, BUDGET)

    def likeness(self, things: Described, pairs: Pairs) -> Floats:
        """How much of each record the thing beside it shares. It ranks the records of one thing."""
        records = unit_rows(self._weighted(self._tokens[pairs.right]))
        return row_sums(self._weighted(things.tokens)[pairs.left].multiply(records))

    def _weighted(self, tokens: Sparse) -> Sparse:
        return with_data(tokens, self.rarity(tokens.indices))


def runs(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the `chosen` runs, each beside the place of its run in `chosen`."""
    owner, rows = spread(starts[chosen], starts[chosen + 1])
    return owner.astype(np.int32), rows


def _without_excess(links: pl.DataFrame) -> pl.DataFrame:
    """A hub keeps its lowest neighbours, which are much the same for its partner."""
    records = links["record"].to_numpy()
    excess = pl.Series(np.bincount(records)[records] > MOST_LINKS)
    kept = links.filter(excess).filter(pl.col("neighbour").rank("dense").over("record") <= MOST_LINKS)
    return pl.concat([links.filter(~excess), kept])
