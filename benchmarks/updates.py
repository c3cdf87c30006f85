"""Updates of 1% of the records beside full runs, and lookups.

Of the records touched, a third are added, a third removed and a third edited. In a graph, a record comes
and goes with every statement that mentions it.
"""

import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld, python

from kgweld.formats.files import File

TOUCHED = 0.01
MOST_COST, LEAST_AGREEMENT = 0.2, 0.995
GENERATED = {"tables": (100_000, "--tables"), "graphs": (100_000,), "large-tables": (1_000_000, "--tables")}
# Takes about ten minutes.
ON_REQUEST = ("large-tables",)
REAL = ("musicbrainz", "dbp15k-fr-en")
LOOKUPS = 100


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for name in (*GENERATED, *REAL):
        if name not in only and (only or name in ON_REQUEST):
            continue
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            if name in GENERATED:
                python(Path(__file__).with_name("generate.py"), work, *GENERATED[name])
            sources = (work if name in GENERATED else data / "align" / name) / "sources"
            label = f"{name}, 2 x {GENERATED[name][0]:,}" if name in GENERATED else name
            yield from _update(label, sources, work)
            yield from _lookups(label, work)


def _update(label: str, sources: Path, work: Path) -> Iterator[Figure]:
    before, after = versions(sources, work)
    kgweld("fuse", *before, "-o", work / "updated")
    shutil.copytree(work / "updated", work / "old")
    full, update = (kgweld("fuse", *after, "-o", work / name) for name in ("full", "updated"))
    made = json.loads((work / "updated" / "run.json").read_bytes())["made"]
    yield Figure(label, "made by an update", int(made["by_update"]), at_least=1)
    yield Figure(label, "seconds, full run", round(full.seconds, 1))
    yield Figure(label, "seconds, update", round(update.seconds, 1))
    yield Figure(label, "update / full run", round(update.seconds / full.seconds, 3), at_most=MOST_COST)
    yield Figure(label, "F1 against a full run", agreement(work / "updated", work / "full"), LEAST_AGREEMENT)
    yield Figure(label, "F1 with no update", agreement(work / "old", work / "full"))
    # A full run learns its weights anew, so doubtful pairs flip where nothing changed.
    steady = agreement(work / "old", work / "full", only_shared=True)
    yield Figure(label, "F1 of the two full runs, on the records of both", steady)


def _lookups(label: str, work: Path) -> Iterator[Figure]:
    """The records that were added are looked up in the run before. The full run after says what they are."""
    import kgweld as library

    run, later = library.open_run(work / "old"), library.open_run(work / "full")
    key = ["source", "id"]
    new = later.clusters.join(run.clusters, on=key, how="anti").head(LOOKUPS)
    mates = later.clusters.join(run.clusters, on=key, suffix="_old").rows_by_key("entity", named=True)
    facts = later.facts.join(new, on=key, how="semi").filter(~pl.col("kind").is_in(["counter", "link"]))
    values = facts.select(*key, "property_name", "source_value").rows_by_key(key)
    start = time.perf_counter()
    run.lookup("")
    yield Figure(label, "seconds, first lookup", round(time.perf_counter() - start, 1))
    seconds, right = [], []
    for entity, source, id_, _ in new.iter_rows():
        start = time.perf_counter()
        found = run.lookup(dict(values.get((source, id_), [])))
        seconds.append(time.perf_counter() - start)
        answer = set(found.filter(pl.col("probability") > 0.5)["entity"])
        wanted = {mate["entity_old"] for mate in mates.get(entity, [])}
        right.append(bool(answer & wanted) if wanted else not answer)
    yield Figure(label, "milliseconds a lookup", round(1000 * statistics.median(seconds), 1))
    yield Figure(label, "lookups answered as a full run does", round(statistics.mean(right), 3))


def agreement(one: Path, other: Path, *, only_shared: bool = False) -> float:
    """F1 over the pairs of records that each run joins."""
    a, b = (pl.read_csv(run / "clusters.csv", infer_schema=False) for run in (one, other))

    def pairs(clusters: pl.DataFrame, *entity: str) -> int:
        return int(clusters.group_by(entity).len().select((pl.col("len") * (pl.col("len") - 1)).sum()).item())

    both = a.join(b, on=["source", "id"])
    one_side, other_side = (both, both.select(entity="entity_right")) if only_shared else (a, b)
    found = pairs(one_side, "entity") + pairs(other_side, "entity")
    return round(2 * pairs(both, "entity", "entity_right") / found, 4)


def versions(sources: Path, work: Path, share: float = TOUCHED) -> tuple[list[Path], list[Path]]:
    """Write each source as it was before, and as it is after."""
    random, written = np.random.default_rng(0), ([], [])
    for file in sorted(sources.iterdir()):
        graph = ".nt" in file.suffixes
        both = _graphs(file, random, share) if graph else _tables(file, random, share)
        for paths, moment, version in zip(written, ("before", "after"), both, strict=True):
            paths.append(work / moment / (file.name.split(".")[0] + (".nt" if graph else ".csv")))
            paths[-1].parent.mkdir(exist_ok=True)
            version.write_csv(paths[-1], include_header=not graph, quote_style="never" if graph else None)
    return written


def _drawn(ids: pl.Series, random: np.random.Generator, share: float) -> list[pl.Series]:
    """The ids to add, to remove and to edit."""
    count = round(len(ids) * share / 3)
    return [ids.gather(rows).implode() for rows in random.permutation(len(ids))[: 3 * count].reshape(3, -1)]


def _tables(file: Path, random: np.random.Generator, share: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """An edit mistypes the column that has most text."""
    table = pl.read_csv(file, infer_schema=False)
    key = pl.nth(0)
    added, removed, edited = _drawn(table.to_series(), random, share)
    name = max(table.columns[1:], key=lambda column: table[column].str.len_chars().sum())
    mistyped = pl.when(key.is_in(edited)).then(pl.col(name).str.replace("^(..).", "${1}q")).otherwise(name)
    return table.filter(~key.is_in(added)), table.filter(~key.is_in(removed)).with_columns(mistyped)


def _graphs(file: Path, random: np.random.Generator, share: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """An edit mistypes a record's label."""
    lines, line = pl.read_lines(File(file).content()), pl.col("line")
    subject, object_ = line.str.extract(r"^(\S+)"), line.str.extract(r"(\S+) \.$")
    added, removed, edited = _drawn(lines.select(subject.unique().sort()).to_series(), random, share)
    mistyped = (
        pl.when(subject.is_in(edited)).then(line.str.replace(r'(label> "\w\w)\w', "${1}q")).otherwise(line)
    )
    before, after = (lines.filter(~subject.is_in(ids), ~object_.is_in(ids)) for ids in (added, removed))
    return before, after.select(mistyped)
