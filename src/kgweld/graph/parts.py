"""A batch of statements with a dictionary of its own: what readers make and `assemble` joins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import numpy.typing as npt
import polars as pl

POSITIONS = ("subject", "predicate", "object", "graph")
TERM_SCHEMA = pl.Schema(
    {"kind": pl.Int8, "text": pl.String, "datatype": pl.String, "language": pl.String, "id": pl.String}
)


@dataclass(frozen=True)
class Part:
    """Statements of one file whose positions are row numbers of `terms`, where a term may repeat.

    terms: as in a `Graph`, and `id` where a record's id would not be its text.
    statements: `subject`, `predicate`, `object`, `graph`, `line`.
    keys: the texts of the COLUMN terms that gave rows their ids.
    """

    terms: pl.DataFrame
    statements: pl.DataFrame
    keys: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Batch:
    """Statements whose positions are row numbers of `tokens`: terms in whatever spelling a reader likes."""

    tokens: pl.Series
    statements: pl.DataFrame


def batch_of(statements: pl.DataFrame) -> Batch:
    """Number the tokens in the positions of `statements`, which also has `line`. Only `graph` may be null."""
    height = statements.height
    graphs = statements["graph"] if "graph" in statements else pl.repeat(None, height, eager=True)
    columns = [*(statements[name] for name in POSITIONS[:3]), graphs.drop_nulls()]
    tokens, numbers = _distinct(pl.concat([column.cast(pl.String).alias("token") for column in columns]))
    numbered = {
        name: numbers[index * height : (index + 1) * height] for index, name in enumerate(POSITIONS[:3])
    }
    graph = pl.repeat(None, height, dtype=pl.Int32, eager=True)
    graph.scatter(graphs.is_not_null().arg_true(), numbers[3 * height :])
    return Batch(
        tokens, pl.DataFrame({**numbered, "graph": graph, "line": statements["line"].cast(pl.Int32)})
    )


def part_of(batches: Sequence[Batch], describe: Callable[[pl.Series], pl.DataFrame]) -> Part:
    """Join batches. `describe` turns tokens into terms, and is spared the repeats."""
    if len(batches) == 1:
        tokens, statements = batches[0].tokens, batches[0].statements
    else:
        tokens, numbers = _distinct(pl.concat(batch.tokens for batch in batches))
        offsets = accumulate((len(batch.tokens) for batch in batches), initial=0)
        statements = pl.concat(
            renumbered(batch.statements, pl.Series(numbers[offset : offset + len(batch.tokens)]))
            for batch, offset in zip(batches, offsets, strict=False)
        )
    terms = describe(tokens)
    missing = [pl.lit(None).alias(name) for name in TERM_SCHEMA if name not in terms]
    return Part(terms.with_columns(missing).select(TERM_SCHEMA.names()).cast(TERM_SCHEMA), statements)


def renumbered(statements: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    return statements.with_columns(numbers.gather(statements[name]).alias(name) for name in POSITIONS)


def _distinct(tokens: pl.Series) -> tuple[pl.Series, npt.NDArray[np.int32]]:
    """The tokens in order of first use, and the number among them of each one given. A few may still repeat.

    Sorting integers that hold a hash above a position is several times quicker than a hash table of text.
    """
    tokens = tokens.rechunk()
    positions = np.arange(len(tokens), dtype=np.int32)
    bits = np.uint64(len(tokens).bit_length())
    packed = tokens.hash().to_numpy() >> bits << bits
    packed |= positions.astype(np.uint64)
    packed.sort()
    order = (packed & ((np.uint64(1) << bits) - np.uint64(1))).astype(np.int32)
    packed >>= bits
    starts = np.ones(len(tokens), dtype=bool)
    starts[1:] = packed[1:] != packed[:-1]
    first = np.empty_like(positions)
    first[order] = order[starts][np.cumsum(starts, dtype=np.int32) - 1]
    # A token that only shares its hash with the first stands for itself.
    collisions = (tokens != tokens.gather(first)).arg_true().to_numpy()
    first[collisions] = collisions
    is_first = first == positions
    return tokens.filter(is_first), (np.cumsum(is_first, dtype=np.int32) - 1)[first]
