"""The default and the published methods that need no torch, on the same cases, through the command.

A case is chosen by its name, a method's name, or both as CASE:METHOD. `embedders` has the neural methods.
If KGWELD_KEEP names a folder, each run's clusters are kept there under the name of their row.
"""

import json
import lzma
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld, score

from kgweld import evaluate

SEED_SHARE = 0.3
STRUCTURE = ("dbp15k-zh-en-structure", "openea-d-w-structure")
LITERALS = ("doremus", "spimbench", "oaei-restaurants", "abt-buy", "dbp15k-fr-en")
GRAPHS = tuple(name for name in LITERALS if name != "abt-buy")
# The method, the settings of each of its rows, and their cases.
RUNS = (
    ("weld", {}, (*STRUCTURE, *LITERALS, "musicbrainz")),
    ("rule-mining", {}, (*STRUCTURE, *LITERALS)),
    ("rule-mining", {"values": False}, GRAPHS),
    ("tags", {}, LITERALS),
    ("tags", {"attributes": 0}, LITERALS),
    ("tags", {"keywords": 0}, LITERALS),
    ("enali", {}, (*LITERALS, "musicbrainz")),
    ("enali", {"distribution": "bernoulli"}, (*LITERALS, "musicbrainz")),
    ("colink", {}, LITERALS),
    ("colink", {"attribute_model": "none"}, (*STRUCTURE, *GRAPHS)),
)


@dataclass(frozen=True)
class Case:
    """`folder` is laid out for the scorer, and takes the results."""

    name: str
    data: Path
    folder: Path
    sources: list[Path]
    seeds: Path | None


def prepared(data: Path, name: str, scratch: Path, *, seeded: bool = False, keys: bool = False) -> Case:
    """A `seeded` case that has no seeds of its own gets a share of its gold, and is scored on the rest.

    With `keys`, the attributes that the case lists without their values become statements.
    """
    case, folder = data / "align" / name, Path(tempfile.mkdtemp(dir=scratch))
    for file in case.iterdir():
        (folder / file.name).symlink_to(file)
    seeds = folder / "seeds.csv" if (case / "seeds.csv").exists() else None
    if seeded and not seeds:
        gold, seeds = _table(case / "gold.csv.xz"), folder / "given.csv"
        given = gold[np.sort(np.random.default_rng(0).permutation(len(gold))[: int(SEED_SHARE * len(gold))])]
        given.write_csv(seeds)
        given.select(left="left_id", right="right_id").write_csv(folder / "seeds.csv")
    sources = sorted((case / "sources").iterdir())
    if keys and (case / "attribute-keys.csv.xz").exists():
        listed = _table(case / "attribute-keys.csv.xz")
        sources = [_with_keys(source, listed, folder) for source in sources]
    return Case(name, data, folder, sources, seeds)


def _table(path: Path) -> pl.DataFrame:
    return pl.read_csv(lzma.decompress(path.read_bytes()), infer_schema=False)


def _with_keys(source: Path, listed: pl.DataFrame, folder: Path) -> Path:
    space = f"http://{source.name.partition('.')[0]}.example/"
    own = listed.filter(pl.col("entity").str.starts_with(space))
    lines = own.select(
        pl.format('<{}> <{}a{}> "true" .\n', "entity", pl.lit(space), pl.col("attribute").rank("dense"))
    )
    path = folder / source.stem
    path.write_bytes(lzma.decompress(source.read_bytes()) + lines.to_series().str.join().item().encode())
    return path


def measured(
    case: Case, method: str, settings: Mapping[str, object] | None = None, hits: float | None = None
) -> Iterator[Figure]:
    """One run. `hits` is the Hits@1 to reach. Time and memory include writing the ranks."""
    changes = [f"{name}={value}".lower() for name, value in (settings or {}).items()]
    clusters, ranks = case.folder / "clusters.csv", case.folder / "ranks.parquet"
    options = [*(["--seeds", case.seeds] if case.seeds else []), *(f"--set={change}" for change in changes)]
    cost = kgweld("align", *case.sources, "-o", clusters, "--method", method, "--ranks", ranks, *options)
    scores = score(case.data, "links", case.folder, clusters)
    partial = json.loads((case.folder / "case.json").read_text())["gold"] == "partial"
    ranked = evaluate(clusters, case.folder / "gold.csv.xz", seeds=case.seeds, partial=partial, ranks=ranks)
    row = " ".join([case.name, method, *changes, *(["seeded"] if case.seeds else []), ""])
    yield Figure(row, "F1", scores["f1"])
    yield Figure(row, "precision", scores["precision"])
    yield Figure(row, "Hits@1", ranked["hits@1"], hits)
    yield Figure(row, "Hits@10", ranked["hits@10"])
    yield Figure(row, "MRR", ranked["mrr"])
    yield Figure(row, "CPU seconds", round(cost.cpu_seconds, 1), at_most=600)
    yield Figure(row, "gigabytes", round(cost.gigabytes, 2), at_most=4)
    if keep := os.environ.get("KGWELD_KEEP"):
        shutil.copy(clusters, Path(keep, f"{'.'.join(row.split())}.csv"))


def is_chosen(only: Collection[str], case: str, method: str) -> bool:
    return not only or not {case, method, f"{case}:{method}"}.isdisjoint(only)


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for method, settings, names in RUNS:
            for name in (name for name in names if is_chosen(only, name, method)):
                yield from measured(prepared(data, name, Path(scratch)), method, settings)
        # To set beside the neural methods, which need seeds.
        for name in (name for name in LITERALS if is_chosen(only, name, "seeded")):
            yield from measured(prepared(data, name, Path(scratch), seeded=True), "weld")
