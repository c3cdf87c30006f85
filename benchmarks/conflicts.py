"""Conflict resolution: accuracy, calibration, stability, the other methods, a whole job, and speed.

Cases: each set of claims by name, `methods`, `stability`, `companies` and `scale`.
"""

import lzma
import math
import random
import re
import runpy
import shutil
import tarfile
import tempfile
from collections.abc import Collection, Iterator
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
        if not only or "companies" in only:
            yield from companies(data, scratch)
        if not only or "scale" in only:
            yield from scale(scratch)


def default_method(data: Path, case: str, scratch: Path) -> Iterator[Figure]:
    folder, output = data / "truth" / case, scratch / "truths.csv"
    cost = kgweld("resolve", folder / "claims.csv.xz", "-o", output)
    yield Figure(case, "accuracy", score(data, "truths", folder, output)["accuracy"], at_least=ACCURACY[case])
    yield Figure(case, "seconds", cost.seconds, at_most=3 if case == "weather" else None)
    yield Figure(case, "calibration error", Judge(data, case, scratch).calibration(read(output)))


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

    def accuracy(self, truths: pl.DataFrame) -> float:
        answers = self.judged(truths).select(COLUMNS).write_csv().encode()
        (self.folder / "claims.csv.xz").write_bytes(lzma.compress(answers, preset=0))
        return self.score(self.folder, self.folder / "claims.csv.xz")["accuracy"]

    def calibration(self, truths: pl.DataFrame) -> float:
        """The mean gap between probability and accuracy, over five equally full bins."""
        truths = self.judged(truths).with_columns(pl.col("probability").cast(pl.Float64)).sort("probability")
        bins = truths.iter_slices(math.ceil(len(truths) / 5))
        return sum(abs(self.accuracy(part) - part["probability"].mean()) * len(part) for part in bins) / len(
            truths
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
