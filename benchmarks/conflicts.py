"""Conflict resolution: accuracy, calibration, stability, the other methods, a whole job, and speed.

Cases: each set of claims by name, `methods`, `stability`, `planted`, `companies` and `scale`.
"""

import lzma
import math
import random
import re
import runpy
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
from harness import Figure, kgweld, score

from kgweld.api.resolving import resolve
from kgweld.conflicts.catalogue import METHODS

ACCURACY = {
    "book": 0.93,
    "flight": 0.90,
    "flight-no-airlines": 0.86,
    "population": 0.82,
    "weather": 0.63,
    "crowd-dog": 0.84,
}
SUBSAMPLES, DROPPED_SHARE, MOST_BELOW_VOTING = 30, 0.2, 0.01
CALIBRATION, KNOWN_TRUTHS = 0.05, 100
COLUMNS = ["entity", "attribute", "value"]


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cases = [case for case in ACCURACY if case in only]
        for case in cases if only else ACCURACY:
            yield from default_method(data, case, scratch)
        for case in cases or ACCURACY:
            if not only or "methods" in only:
                yield from other_methods(data, case, scratch)
            if not only or "stability" in only:
                yield from stability(data, case, scratch)
        if not only or "planted" in only:
            yield from planted()
        if not only or "companies" in only:
            yield from companies(data, scratch)
        if not only or "scale" in only:
            yield from scale(scratch)


def default_method(data: Path, case: str, scratch: Path) -> Iterator[Figure]:
    folder, output = data / "truth" / case, scratch / "truths.csv"
    cost = kgweld("resolve", folder / "claims.csv.xz", "-o", output)
    yield Figure(case, "accuracy", score(data, "truths", folder, output)["accuracy"], at_least=ACCURACY[case])
    yield Figure(case, "seconds", cost.seconds, at_most=3 if case == "weather" else None)
    judge, truths = Judge(data, case, scratch), read(output)
    yield Figure(case, "calibration error", judge.calibration(truths), at_most=CALIBRATION)
    unresolved = judge.judged(truths).filter(status="unresolved")
    yield Figure(case, "share unresolved", len(unresolved) / len(judge.judged(truths)))
    if len(unresolved):
        yield Figure(case, "accuracy of the unresolved", judge.accuracy(unresolved))
    known = judge.known()
    told = resolve(folder / "claims.csv.xz", known=known).truths.join(known, on=COLUMNS[:2], how="anti")
    yield Figure(case, "accuracy on the rest, some truths known", judge.accuracy(told))
    yield Figure(case, "calibration error, some truths known", judge.calibration(told))


def other_methods(data: Path, case: str, scratch: Path) -> Iterator[Figure]:
    folder, output = data / "truth" / case, scratch / "truths.csv"
    for method in METHODS:
        resolve(folder / "claims.csv.xz", output, method=method)
        yield Figure(case, f"accuracy, {method}", score(data, "truths", folder, output)["accuracy"])


def stability(data: Path, case: str, scratch: Path) -> Iterator[Figure]:
    """The default against normalised voting, with a random fifth of the sources left out."""
    claims, judge = read(data / "truth" / case / "claims.csv.xz"), Judge(data, case, scratch)
    sources = sorted(claims["source"].unique())
    leads = []
    for seed in range(SUBSAMPLES):
        dropped = random.Random(seed).sample(sources, round(len(sources) * DROPPED_SHARE))
        kept = claims.filter(~pl.col("source").is_in(dropped))
        weld, vote = (judge.accuracy(resolve(kept, method=method).truths) for method in ("weld", "vote"))
        leads.append(weld - vote)
    yield Figure(case, "least lead over voting", min(leads), at_least=-MOST_BELOW_VOTING)
    yield Figure(case, "mean lead over voting", sum(leads) / len(leads))


def read(path: Path) -> pl.DataFrame:
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return pl.read_csv(content, infer_schema=False)


class Judge:
    """The independent scorer, in this process, on just the items that are answered."""

    def __init__(self, data: Path, case: str, scratch: Path) -> None:
        self.score = runpy.run_path(str(data.parent / "tools" / "score"))["truths"]
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        for name in ("case.json", "gold.csv.xz"):
            shutil.copyfile(data / "truth" / case / name, self.folder / name)
        self.gold = read(self.folder / "gold.csv.xz").with_columns(pl.col("entity").str.strip_chars())

    def judged(self, truths: pl.DataFrame) -> pl.DataFrame:
        truths = truths.with_columns(pl.col("entity").str.strip_chars())
        return truths.join(self.gold, on=["entity", "attribute"], how="semi")

    def known(self) -> pl.DataFrame:
        """A random third of the gold items, or `KNOWN_TRUTHS` if that is fewer."""
        gold = self.gold.select(COLUMNS).drop_nulls().unique(COLUMNS[:2], keep="none").sort(COLUMNS)
        return gold.sample(min(KNOWN_TRUTHS, len(gold) // 3), seed=0)

    def accuracy(self, truths: pl.DataFrame) -> float:
        answers = self.judged(truths).select(COLUMNS).write_csv().encode()
        (self.folder / "claims.csv.xz").write_bytes(lzma.compress(answers, preset=0))
        return self.score(self.folder, self.folder / "claims.csv.xz")["accuracy"]

    def calibration(self, truths: pl.DataFrame) -> float:
        return calibration_error(self.judged(truths), self.accuracy)


def calibration_error(truths: pl.DataFrame, accuracy: Callable[[pl.DataFrame], float]) -> float:
    """The mean gap between probability and accuracy, over five equally full bins."""
    truths = truths.with_columns(pl.col("probability").cast(pl.Float64)).sort("probability", *COLUMNS)
    bins = truths.iter_slices(math.ceil(len(truths) / 5))
    return sum(abs(accuracy(part) - part["probability"].mean()) * len(part) for part in bins) / len(truths)


WORLDS = {
    "independent sources": {"accuracies": [0.7, 0.6, 0.5, 0.5]},
    "hard and easy facts": {"accuracies": np.linspace(0.5, 0.9, 8), "difficulty": 1.5},
    "15% misleading facts": {"accuracies": np.linspace(0.6, 0.9, 10), "misleading": 0.15},
    "ten 90% faithful mirrors": {"accuracies": [0.85, 0.85, 0.85, 0.55], "mirrors": 10},
}


def planted() -> Iterator[Figure]:
    """Generated claims whose truths are known."""

    def accuracy(truths: pl.DataFrame) -> float:
        return truths["value"].str.contains("0").mean()

    for name, world in WORLDS.items():
        claims = plant(**world)
        truths = resolve(claims).truths
        yield Figure(name, "accuracy", accuracy(truths))
        yield Figure(name, "accuracy, vote", accuracy(resolve(claims, method="vote").truths))
        yield Figure(name, "calibration error", calibration_error(truths, accuracy))


def plant(accuracies, difficulty=0.0, misleading=0.0, mirrors=0, facts=2000, false_values=8) -> pl.DataFrame:
    """Only true values have a 0. Mirrors copy the last source, and a misleading fact lures two in three."""
    chance = np.random.default_rng(0)
    ease, lures = chance.normal(0, difficulty, facts), chance.random(facts) < misleading
    said = []
    for accuracy in accuracies:
        right = chance.random(facts) < 1 / (1 + (1 / accuracy - 1) * np.exp(-ease))
        values = np.where(right, 0, chance.integers(1, false_values + 1, facts))
        said.append(np.where(lures & (chance.random(facts) < 2 / 3), 1, values))
    slips = chance.integers(1, false_values + 1, (mirrors, facts))
    said += list(np.where(chance.random(slips.shape) < 0.9, said[-1], slips))
    words = chance.choice(list("bcdfghjklmpqrstvwxz"), (facts, false_values + 1, 12)).view("U12")[..., 0]
    return pl.DataFrame(
        [
            (f"s{source}", f"e{fact}", "a", f"{words[fact, value]}{value}")
            for source, values in enumerate(said)
            for fact, value in enumerate(values)
        ],
        schema=["source", *COLUMNS],
        orient="row",
    )


# For each field of the gold records, the sources' columns that hold it.
COMPANY_FIELDS = {
    "name": ("company", "org_name", "Attribute_2"),
    "country": ("region", "nation", "Attribute_3"),
    "city": ("headquarters", "Attribute_4"),
    "assets": ("asset_value", "total_assets_val"),
    "revenue": ("sales_figure", "annual_income"),
    "founded": ("established", "Attribute_6"),
    "keypeople": ("keypeople_name", "Attribute_5"),
}


def companies(data: Path, scratch: Path) -> Iterator[Figure]:
    """A whole job with no settings, so errors of alignment and of schema matching count too."""
    with tarfile.open(data / "fuse" / "companies.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    case = scratch / "companies"
    kgweld("fuse", *sorted((case / "data").glob("*.csv")), "-o", scratch / "run")
    facts = pl.read_parquet(scratch / "run" / "facts.parquet")
    for part, target in (("validation", None), ("test", 0.803)):
        verdicts = [right for *_, right in judge_companies(facts, case / "fusion" / f"{part}_set.xml")]
        yield Figure("companies", f"accuracy, {part} records", sum(verdicts) / len(verdicts), at_least=target)


def judge_companies(facts: pl.DataFrame, gold: Path) -> Iterator[tuple[str, list[str], list[str], bool]]:
    """Each filled field of each gold record: its name, its values, ours, and whether they are equal."""
    for company in ElementTree.parse(gold).getroot():
        entity = facts.filter(id=company.findtext("id"))["entity"][0]
        known = facts.filter(entity=entity)
        for field, columns in COMPANY_FIELDS.items():
            expected = [
                text.strip()
                for element in company.findall(field)
                for text in element.itertext()
                if text.strip()
            ]
            properties = known.filter(pl.col("source_property").is_in(columns))["property"].implode()
            found = known.filter(pl.col("property").is_in(properties), "chosen")["value"].to_list()
            if expected:
                yield field, expected, found, equal(field, expected, found)


def equal(field: str, expected: list[str], found: list[str]) -> bool:
    """As the case's authors compare: dates by year, amounts within a tenth, and the rest by their words."""
    if field in ("assets", "revenue"):
        return len(found) == 1 and abs(float(found[0]) / float(expected[0]) - 1) <= 0.1
    if field == "founded":
        return [date[:4] for date in found] == [expected[0][:4]]
    words = [{frozenset(re.findall(r"\w+", text.casefold())) for text in side} for side in (expected, found)]
    return words[0] == words[1]


def scale(scratch: Path) -> Iterator[Figure]:
    """Generated claims: ten on each item, from 10,000 sources of uneven accuracy."""
    costs = {}
    for claims in (1_000_000, 10_000_000):
        generate(claims, scratch / "claims.csv")
        costs[claims] = kgweld("resolve", scratch / "claims.csv", "-o", scratch / "truths.csv")
    truths = pl.read_csv(scratch / "truths.csv", infer_schema=False)
    right = truths["value"].str.ends_with("7").mean()
    yield Figure("10M claims", "accuracy", right)
    yield Figure("10M claims", "seconds", costs[10_000_000].seconds, at_most=60)
    yield Figure("10M claims", "GB", costs[10_000_000].gigabytes, at_most=4)
    yield Figure(
        "10M claims", "time over that of 1M", costs[10_000_000].seconds / costs[1_000_000].seconds, at_most=13
    )


def generate(claims: int, path: Path, sources: int = 10_000) -> None:
    """Half the attributes are numbers and half are names. Only true values end in 7."""
    chance = np.random.default_rng(0)
    item, source = np.arange(claims) // 10, chance.integers(sources, size=claims)
    right = chance.random(claims) < chance.uniform(0.4, 0.95, sources)[source]
    last = np.where(right, 7, chance.integers(1, 7, claims))
    frame = pl.DataFrame(
        {"source": source, "item": item, "number": (item * 7919 % 100_003 + last * 977) * 10 + last}
    )
    frame.lazy().select(
        source=pl.format("s{}", "source"),
        entity=pl.format("e{}", pl.col("item") // 4),
        attribute=pl.format("a{}", pl.col("item") % 4),
        value=pl.when(pl.col("item") % 2 == 0)
        .then(pl.col("number").cast(pl.String))
        .otherwise(pl.format("Model {}", "number")),
    ).sink_csv(path)
