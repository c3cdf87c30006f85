"""The default and the published methods that need no torch, on the same cases, through the command.

A case is chosen by its name, a method's name, or both as CASE:METHOD; `keys`, `strangers`, `large` and
`gains` are further measures. `embedders` has the neural methods. If KGWELD_KEEP names a folder, each run of
either suite keeps its clusters there under the name of its row, and `gains` sets each beside the default's.
"""

import json
import lzma
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
from alignment import strangers
from harness import Cost, Figure, kgweld, python, score

SEED_SHARE = 0.3
STRUCTURE = ("dbp15k-zh-en-structure", "openea-d-w-structure")
GRAPHS = ("spimbench", "doremus", "oaei-restaurants")
SMALL = (*GRAPHS, "abt-buy")
LITERALS = (*SMALL, "dbp15k-fr-en", "musicbrainz")
METHODS = ("rule-mining", "tags", "enali", "colink")
# The method, the settings of each of its rows, and their cases.
RUNS = (
    ("weld", {}, (*STRUCTURE, *LITERALS)),
    ("rule-mining", {}, (*STRUCTURE, *LITERALS)),
    ("rule-mining", {"values": False}, GRAPHS),
    ("tags", {}, LITERALS),
    ("tags", {"attributes": 0}, SMALL),
    ("tags", {"keywords": 0}, SMALL),
    ("enali", {}, LITERALS),
    ("enali", {"distribution": "bernoulli"}, SMALL),
    ("colink", {}, LITERALS),
    ("colink", {"attribute_model": "lstm"}, SMALL),
    ("colink", {"attribute_model": "none"}, (*STRUCTURE, *GRAPHS)),
)
# To set beside the neural methods, most of which need seeds.
SEEDED = ("spimbench", "doremus", "abt-buy")
# Their errors are not looked at.
CHECKS = ("doremus",)
LARGE = 100_000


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
    seeds = ["--seeds", case.seeds] if case.seeds else []
    options = [*seeds, *(f"--set={change}" for change in changes)]
    cost = kgweld("align", *case.sources, "-o", clusters, "--method", method, "--ranks", ranks, *options)
    scores = score(case.data, "links", case.folder, clusters)
    # In a process of its own, since the peak memory of this one would count in that of each later run.
    gold = case.folder / "gold.csv.xz"
    ranked = json.loads(
        kgweld("evaluate", clusters, "--gold", gold, "--ranks", ranks, "--json", *seeds).output
    )
    row = " ".join([case.name, method, *changes, *(["seeded"] if case.seeds else []), ""])
    yield Figure(row, "F1", scores["f1"])
    yield Figure(row, "precision", scores["precision"])
    yield Figure(row, "Hits@1", ranked["hits@1"], hits)
    yield Figure(row, "Hits@10", ranked["hits@10"])
    yield Figure(row, "MRR", ranked["mrr"])
    yield from _costs(row, cost)
    if keep := os.environ.get("KGWELD_KEEP"):
        shutil.copy(clusters, Path(keep, f"{'.'.join(row.split())}.csv"))


def _is_partial(case: Path) -> bool:
    return json.loads((case / "case.json").read_text())["gold"] == "partial"


def _costs(row: str, cost: Cost) -> Iterator[Figure]:
    yield Figure(row, "CPU seconds", round(cost.cpu_seconds, 1), at_most=600)
    yield Figure(row, "gigabytes", round(cost.gigabytes, 2), at_most=4)


def is_chosen(only: Collection[str], case: str, method: str) -> bool:
    return not only or not {case, method, f"{case}:{method}"}.isdisjoint(only)


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for method, settings, names in RUNS:
            for name in (name for name in names if is_chosen(only, name, method)):
                yield from measured(prepared(data, name, scratch), method, settings)
        for method, name in product(("weld", *METHODS), SEEDED):
            if is_chosen(only, name, method):
                yield from measured(prepared(data, name, scratch, seeded=True), method)
        if not only or "keys" in only:
            yield from measured(
                replace(prepared(data, STRUCTURE[0], scratch, keys=True), name="keys"), "weld"
            )
        if not only or "strangers" in only:
            yield from strangers(data / "align", scratch, METHODS)
        if not only or "large" in only:
            yield from _large(data, scratch)
    if (keep := os.environ.get("KGWELD_KEEP")) and (not only or "gains" in only):
        yield from _gains(data, Path(keep))


def _large(data: Path, scratch: Path) -> Iterator[Figure]:
    case = scratch / "large"
    python(Path(__file__).with_name("generate.py"), case, LARGE, "--tables")
    for method in METHODS:
        cost = kgweld(
            "align", *sorted((case / "sources").iterdir()), "-o", case / "out.csv", "--method", method
        )
        row = f"tables, 2 x {LARGE:,} {method} "
        yield Figure(row, "F1", score(data, "links", case, case / "out.csv")["f1"])
        yield from _costs(row, cost)


def _gains(data: Path, keep: Path) -> Iterator[Figure]:
    """What each kept run joins that the default does not. "Alone" are records that the default left so."""
    for path in sorted(keep.glob("*.csv")):
        name, method, *rest = path.stem.split(".")
        default = keep / ".".join([name, "weld", *{"seeded"}.intersection(rest), "csv"])
        if method == "weld" or name in CHECKS or not default.exists():
            continue
        gold, ours = _table(data / "align" / name / "gold.csv.xz"), _joined(default)
        if gold["left_source"].n_unique() > 1:
            continue
        true = {frozenset(pair) for pair in gold["left_id", "right_id"].iter_rows()}
        added, taken, judged = _joined(path) - ours, frozenset().union(*ours), frozenset().union(*true)
        partial = _is_partial(data / "align" / name)
        alone = {pair for pair in added if not pair & taken and (pair & judged or not partial)}
        row = " ".join([name, method, *rest, ""])
        yield Figure(row, "true pairs the default misses", len(true - ours))
        yield Figure(row, "of those, found", len(added & true))
        yield Figure(row, "right among records left alone", len(alone & true))
        yield Figure(row, "wrong among records left alone", len(alone - true))


def _joined(clusters: Path) -> set[frozenset[str]]:
    entities = pl.read_csv(clusters, infer_schema=False).group_by("entity").agg("id")["id"].to_list()
    return {frozenset(pair) for ids in entities for pair in combinations(ids, 2)}
