"""Small seeded worlds whose true links are known: equal numbers in ids mean one thing."""

import random
from itertools import combinations

import polars as pl
import pytest

import kgweld

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class World:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def word(self):
        return "".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 4))).title()

    def typo(self, text):
        place = self.random.randrange(len(text))
        return text[:place] + self.random.choice("xqw") + text[place + 1 :]

    def firms(self, count):
        towns = [self.word() for _ in range(count // 8 + 2)]
        return [
            {
                "name": f"{self.word()} {self.word()}",
                "street": f"{self.random.randint(1, 200)} {self.word()} Road",
                "town": self.random.choice(towns),
                "founded": str(self.random.randint(1900, 2020)),
            }
            for _ in range(count)
        ]

    def table(self, firms, numbers, prefix="r", typos=0.2):
        """Ids end in the firm's number, but are counters, which are no evidence."""
        rows = [
            {"id": f"{prefix}{number}"}
            | {
                column: self.typo(value) if column != "founded" and self.random.random() < typos else value
                for column, value in firms[number].items()
            }
            for number in numbers
        ]
        return pl.DataFrame(rows)

    def edges(self, count, each=3):
        return [
            (node, self.random.randrange(4), self.random.randrange(count))
            for node in range(count)
            for _ in range(each)
        ]

    def graph(self, path, edges, labels=None, kept=0.9):
        space = f"http://{path.stem}.example/"
        lines = [
            f"<{space}e{s}> <{space}p{p}> <{space}e{o}> ." for s, p, o in edges if self.random.random() < kept
        ]
        label = "<http://www.w3.org/2000/01/rdf-schema#label>"
        lines += [f'<{space}e{node}> {label} "{text}" .' for node, text in (labels or {}).items()]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path


def _pairs(frame, by):
    groups = frame.group_by(by).agg(record=pl.format("{} {}", "source", "id"))["record"]
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


class Outcome:
    def __init__(self, sources, **options):
        self.result = kgweld.align(sources, **options)
        self.clusters = self.result.clusters
        self.joined = _pairs(self.clusters, "entity")
        self.true = _pairs(self.clusters, pl.col("id").str.extract(r"(\d+)$").alias("number"))
        right = len(self.joined & self.true)
        self.precision, self.recall = right / max(len(self.joined), 1), right / max(len(self.true), 1)

    def together(self, *ids):
        return self.clusters.filter(pl.col("id").is_in(ids))["entity"].n_unique() == 1


@pytest.fixture
def world():
    return World()


@pytest.fixture
def aligned():
    return Outcome
