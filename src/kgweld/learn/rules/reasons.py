"""The surest rule for each triple, in writing, with the facts that make it fire."""

from string import ascii_uppercase

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Ids, Triples
from kgweld.learn.rules.book import Book
from kgweld.learn.rules.discovery import LEAST_SUPPORT
from kgweld.learn.rules.firings import (
    CASES,
    CAUTION,
    FIXED_ANCHOR,
    FIXED_ANSWER,
    KIND,
    KINDS,
    MOST_STEPS,
    PATH,
    SOURCE,
    SUPPORT,
    TRAIL,
    Firings,
)
from kgweld.learn.rules.links import NOTHING, Index, Queries

# Beside the kinds that fire: a rule with no body, which says that the answer is common; and no rule.
COMMON, NO_RULE = KINDS, KINDS + 1


def reasons(book: Book, triples: Triples, entities: pl.Series, relations: pl.Series) -> pl.DataFrame:
    queries = book.index.asked(triples)
    scores, found = np.zeros(len(queries), np.float32), np.zeros((len(queries), TRAIL + MOST_STEPS), np.int64)

    def read(rows: Ids, firings: Firings) -> None:
        scores[rows], found[rows] = book.answer_scores(queries[rows], firings), firings.reasons[: len(rows)]
        found[rows[firings.best[: len(rows)] == 0], KIND] = NO_RULE

    book.apply(queries, read)
    _add_counts(book, queries, found)
    atoms = pl.concat([_path_atoms(book, queries, found), _constant_atoms(book.index, queries, found)])
    written = _written(atoms, book.index.data.relation_count, entities, relations)
    support, cases = found[:, SUPPORT], found[:, CASES]
    table = {"score": scores, "confidence": support / (cases + CAUTION), "support": support, "cases": cases}
    return (
        pl.DataFrame(table)
        .with_columns(row=pl.int_range(pl.len()))
        .join(written, on="row", how="left", maintain_order="left")
        .with_columns(pl.col("path").fill_null([]))
        .drop("row")
    )


def _add_counts(book: Book, queries: Queries, found: Ids) -> None:
    """Of the path rules, and of the rule with no body where no other fires."""
    index, own = book.index, queries[:, 3] != NOTHING
    rows = np.flatnonzero(found[:, KIND] <= PATH)
    for column, counts in ((SUPPORT, book.rules.support), (CASES, book.rules.cases)):
        found[rows, column] = counts[found[rows, SOURCE]].sum(1) - own[rows]
    rows = np.flatnonzero(found[:, KIND] == NO_RULE)
    anchors, relations, answers, _ = queries[rows].T
    groups = index.groups(answers, index.inverse(relations))
    support = np.where(groups < 0, 0, index.sizes[groups]) - own[rows]
    cases = book.background.holders[relations] - (index.groups(anchors, relations) >= 0)
    is_common = support >= LEAST_SUPPORT
    found[rows[is_common], KIND] = COMMON
    found[rows, SUPPORT], found[rows, CASES] = support * is_common, cases * is_common


def _atoms(
    rows: Ids, place: int, facts: tuple[Ids, Ids, Ids], terms: tuple[str | None, str | None]
) -> pl.DataFrame:
    """An atom of each row's rule, as the directed fact that grounds it. A term of None is a constant."""
    return pl.DataFrame({"row": rows, **dict(zip(TRIPLE, facts, strict=True))}).select(
        pl.all().cast(pl.Int64),
        place=pl.lit(place),
        first=pl.lit(terms[0], pl.String),
        second=pl.lit(terms[1], pl.String),
    )


def _path_atoms(book: Book, queries: Queries, found: Ids) -> pl.DataFrame:
    """A rule reads from the head of its fact, X, to its tail, Y, whichever way it was asked."""
    parts, rows = [], np.flatnonzero(found[:, KIND] <= PATH)
    bodies = book.rules.atoms[found[rows, SOURCE], 1:]
    trails = np.column_stack([queries[rows, 0], found[rows, TRAIL:]])
    shapes = (bodies >= 0).sum(1) * 2 + (queries[rows, 1] >= book.index.data.relation_count)
    for shape in np.union1d(shapes, [2]):
        own, (length, is_inverse) = shapes == shape, divmod(shape, 2)
        names = ["X", *ascii_uppercase[: length - 1], "Y"][:: -1 if is_inverse else 1]
        parts.append(_atoms(rows[own], 0, tuple(queries[rows[own], :3].T), (names[0], names[-1])))
        for step in range(length):
            facts = trails[own, step], bodies[own, step], trails[own, step + 1]
            place = int(length - step if is_inverse else step + 1)
            parts.append(_atoms(rows[own], place, facts, (names[step], names[step + 1])))
    return pl.concat(parts)


def _constant_atoms(index: Index, queries: Queries, found: Ids) -> pl.DataFrame:
    parts = []
    for kind, end in ((FIXED_ANSWER, 0), (FIXED_ANCHOR, 2), (COMMON, 0)):
        rows = np.flatnonzero(found[:, KIND] == kind)
        parts.append(_atoms(rows, 0, tuple(queries[rows, :3].T), (None, "X") if end else ("X", None)))
        if kind != COMMON:
            groups = found[rows, SOURCE]
            facts = index.owners[groups], index.links.labels[groups].astype(np.int64), queries[rows, end]
            parts.append(_atoms(rows, 1, facts, (None, "X")))
    return pl.concat(parts)


def _written(
    atoms: pl.DataFrame, relation_count: int, entities: pl.Series, relations: pl.Series
) -> pl.DataFrame:
    """`rule` and `path` for each `row` that has atoms."""

    def turned(one: str, other: str) -> pl.Expr:
        return pl.when(pl.col("relation") >= relation_count).then(other).otherwise(one).alias(one)

    atoms = atoms.with_columns(
        *(turned(*own) for pair in (("head", "tail"), ("first", "second")) for own in (pair, pair[::-1])),
        pl.col("relation") % relation_count,
    ).sort("row", "place")
    text = pl.format(
        "{}({}, {})",
        pl.lit(relations.gather(atoms["relation"])),
        pl.coalesce("first", pl.lit(entities.gather(atoms["head"]))),
        pl.coalesce("second", pl.lit(entities.gather(atoms["tail"]))),
    )
    rules = atoms.with_columns(text=text).group_by("row").agg("text", path=pl.struct(TRIPLE).slice(1))
    head, body = pl.col("text").list.first(), pl.col("text").list.slice(1).list.join(", ")
    return rules.select("row", rule=pl.format("{} <- {}", head, body).str.strip_suffix(" "), path="path")
