"""What 50 answers from the gold gain: those that the review queue asks for, against 50 random ones."""

import lzma
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure

import kgweld

# Each case's data, and the share of each table that is kept. With half, the model has more to learn.
CASES = {
    "abt-buy": ("abt-buy", 1.0),
    "amazon-google": ("amazon-google", 1.0),
    "amazon-google-half": ("amazon-google", 0.5),
}
ANSWERS, DRAWS = 50, 3
PAIR = ["left_source", "left_id", "right_source", "right_id"]

Pair = tuple[str, str, str, str]


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for name, (case, share) in CASES.items():
        if not only or name in only:
            with tempfile.TemporaryDirectory() as folder:
                yield from _Trial(data / "align" / case, share, Path(folder)).figures(name)


class _Trial:
    def __init__(self, case: Path, share: float, scratch: Path) -> None:
        self.first, self.again = scratch / "first", scratch / "again"
        self.sources = sorted((case / "sources").iterdir())
        if share < 1:
            random = np.random.default_rng(0)
            self.sources = [_thinned(path, share, random, scratch) for path in self.sources]
        self.before = kgweld.fuse(self.sources, self.first)
        records = set(self.before.clusters["source", "id"].rows())
        gold = pl.read_csv(lzma.decompress((case / "gold.csv.xz").read_bytes()), infer_schema=False)
        ends = (sorted([row[:2], row[2:]]) for row in gold[PAIR].rows())
        self.gold = {(*left, *right) for left, right in ends if left in records and right in records}

    def figures(self, name: str) -> Iterator[Figure]:
        yield Figure(name, "F1 before", round(self._f1(self.before), 4))
        start = time.perf_counter()
        queue = kgweld.review(self.first, limit=ANSWERS).pairs[PAIR].rows()
        yield Figure(name, "seconds to list the questions", round(time.perf_counter() - start, 2))
        # The random pairs are drawn from those that the run weighed. Of all pairs, hardly any would match.
        draws = [self.before.pairs.sample(ANSWERS, seed=seed)[PAIR].rows() for seed in range(DRAWS)]
        random = np.mean([self._scores(asked) for asked in draws], axis=0).round(4).tolist()
        queued = np.round(self._scores(queue), 4).tolist()
        for how, scores, bar in ("random", random, None), ("the queue's", queued, random[0]):
            yield Figure(name, f"F1 after {how} answers", scores[0], at_least=bar)
            yield Figure(name, f"F1 on the other pairs, before {how} answers", scores[1])
            yield Figure(name, f"F1 on the other pairs, after {how} answers", scores[2])

    def _scores(self, asked: list[Pair]) -> tuple[float, float, float]:
        """F1 after the answers; then, on the pairs that were not asked about, before and after."""
        shutil.rmtree(self.again, ignore_errors=True)
        shutil.copytree(self.first, self.again)
        kgweld.decide(
            self.again,
            same=[(pair[:2], pair[2:]) for pair in asked if pair in self.gold],
            different=[
                (pair[:2], pair[2:])
                for pair in asked
                if pair not in self.gold and self._may_part(pair, asked)
            ],
        )
        after = kgweld.fuse(self.sources, self.again)
        return self._f1(after), self._f1(self.before, asked), self._f1(after, asked)

    def _may_part(self, pair: Pair, asked: list[Pair]) -> bool:
        """The gold is not closed under chains, so its no can contradict its yeses, which would be refused."""
        group = {pair[:2]}
        links = [{link[:2], link[2:]} for link in asked if link in self.gold]
        for _ in links:
            group = group.union(*(link for link in links if link & group))
        return pair[2:] not in group

    def _f1(self, result, without: Collection[Pair] = ()) -> float:
        """Over the pairs of records from different sources."""
        both = result.clusters.join(result.clusters, on="entity").filter(
            pl.col("source") < pl.col("source_right")
        )
        found = set(both["source", "id", "source_right", "id_right"].rows()).difference(without)
        gold = self.gold.difference(without)
        return 2 * len(found & gold) / (len(found) + len(gold))


def _thinned(path: Path, share: float, random: np.random.Generator, scratch: Path) -> Path:
    table = pl.read_csv(path.read_bytes().decode("latin-1").encode(), infer_schema=False)
    table.filter(random.random(len(table)) < share).write_csv(scratch / path.name)
    return scratch / path.name
