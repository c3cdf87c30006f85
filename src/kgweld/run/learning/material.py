"""All that `train` reads: the facts in their splits, their names, and the side information of a model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats import SourceLike
from kgweld.formats.sources import is_path
from kgweld.learn.dataset import TRIPLE
from kgweld.learn.side.statements import NAMES, NO_SIDE, OF_FACTS, Side
from kgweld.learn.splitting import NO_SPLITS, Splits, split
from kgweld.learn.trained import NO_NAMES, Trained
from kgweld.run.learning.facts import graph_facts
from kgweld.run.learning.pairs import with_pairs_linked
from kgweld.run.learning.split_files import has_further_columns, read_splits, split_files
from kgweld.run.query.dataset import Dataset
from kgweld.run.results.naming import IS_NAME


class Material(NamedTuple):
    splits: Splits
    names: pl.DataFrame
    side: Side = NO_SIDE


def read_material(
    data: SourceLike,
    earlier: Trained | None = None,
    kinds: Collection[str] = (),
    sources: Sequence[SourceLike | Side] = (),
    former: Side = NO_SIDE,
) -> Material:
    """Only side information of `kinds` is read.

    `sources` take the place of the files beside a folder's splits, and of the `former` side information.
    """
    before = NO_SPLITS
    if earlier:
        before = Splits(earlier.data.named(earlier.data.train), earlier.valid, earlier.test, earlier.given)
    parts = split_files(Path(data)) if is_path(data) and Path(data).is_dir() else data
    read: Dataset | Mapping[str, SourceLike]
    if isinstance(parts, Mapping) and parts:
        read, names = parts, earlier.names if earlier else NO_NAMES
        splits = _given(parts, before, earlier.data.side if earlier else NO_SIDE)
    else:
        read = with_pairs_linked(data)
        facts, names = graph_facts(read)
        if facts.is_empty():
            raise InputError(
                "there are no links between things, and no values that things share, to learn from.",
                file=data if is_path(data) else None,
                remedy="Give a graph, triples, or a table with categories or with the ids of other rows.",
            )
        splits = split(facts, before)
    if not kinds:
        return Material(splits, names)
    side = Side.gathered(*_statements(data, read, splits.train, kinds, sources))
    side = (side if sources else side.over(former)).only(kinds)
    side = side.without(pl.concat([splits.valid, splits.test])).beyond(splits.train)
    labels = side[NAMES].sort(~pl.col("property").str.contains(IS_NAME), maintain_order=True)
    names = pl.concat([names, labels.select("id", name="value")]).unique(maintain_order=True)
    return Material(splits, names, side)


def _given(parts: Mapping[str, SourceLike], before: Splits, former: Side) -> Splits:
    splits = read_splits(parts, before)
    dropped = before.train.join(splits.train, on=TRIPLE, how="anti")
    for role, held in ("test", splits.test), ("validation", splits.valid):
        if seen := dropped.join(held, on=TRIPLE, how="semi").height or former.telling(held):
            raise UsageError(
                f"The model to start from has learned {seen:,} of the {role} triples. Train anew."
            )
    return splits


def _statements(
    data: SourceLike,
    read: Dataset | Mapping[str, SourceLike],
    train: pl.DataFrame,
    kinds: Collection[str],
    sources: Sequence[SourceLike | Side],
) -> Iterator[pl.DataFrame]:
    from kgweld.run.learning.side import GraphSide
    from kgweld.run.learning.side_sources import SideSources, beside_splits

    reader = SideSources(train, kinds)
    yield from (own.rows for own in sources if isinstance(own, Side))
    yield from reader.given([own for own in sources if not isinstance(own, Side)])
    if isinstance(read, Dataset):
        yield from GraphSide(read.graph, read.run).statements(kinds)
        return
    yield from reader.of_facts()
    if OF_FACTS & {*kinds} and has_further_columns(read["train"]):
        yield from reader.of_columns(read["train"])
    if is_path(data) and not sources:
        yield from reader.found(beside_splits(Path(data)))
