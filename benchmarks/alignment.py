"""Quality, calibration, time and memory of the default aligner, through the command."""

import json
import lzma
import re
import tempfile
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld, score

# Case: F1 to reach, and the most seconds and gigabytes where there is a target for them.
CASES = {
    "dbp15k-zh-en": (0.93, 12, 1),
    "dbp15k-fr-en": (0.995, 12, 1),
    "dbp15k-zh-en-translated": (0.988, 12, 1),
    "dbp15k-zh-en-structure": (0.87, 12, 1),
    "openea-d-w-structure": (0.80, 12, 1),
    "srprs-en-fr": (0.985, 12, 1),
    "dbpedia-freebase": (0.97, 60, 2),
    "contea-zh-en-structure": (0.60, 23, 2),
    "dbp5l": (0.90, None, None),
    "doremus": (0.95, None, None),
    "spimbench": (0.996, None, None),
    "oaei-restaurants": (0.98, None, None),
    "dblp-acm": (0.993, 3.7, 2),
    "abt-buy": (0.97, 60, 2),
    "amazon-google": (0.72, None, None),
    "musicbrainz": (0.994, 13.5, 2),
    "febrl-duplicates": (0.998, None, None),
    "airports": (0.994, None, None),
}
NOISY_GOLD = {"amazon-google"}
THINNED = {"abt-buy": 0.90, "dblp-acm": 0.98}
DRAWS = 5
TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    cases = data / "align"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in CASES:
            if not only or name in only:
                yield from _whole(data, cases / name, scratch)
        if not only or "thinned" in only:
            for name, target in THINNED.items():
                scores = [_thinned(data, cases / name, scratch, seed) for seed in range(DRAWS)]
                yield Figure(
                    f"{name}, 35% of each table", f"mean F1 of {DRAWS} draws", np.mean(scores), target
                )
        if not only or "strangers" in only:
            yield from strangers(cases, scratch)
        if "text-model" in only:  # only on request: it needs the `text` extra and downloads the model
            case = cases / "dbp15k-zh-en"
            cost = _align(list((case / "sources").iterdir()), scratch, "--text-model", TEXT_MODEL)
            f1 = score(data, "links", case, scratch / "clusters.csv")["f1"]
            yield Figure(case.name, "F1 with a text model", f1, 0.96)
            yield Figure(case.name, "seconds with a text model", round(cost.seconds, 1))


def _align(sources: Collection[Path], scratch: Path, *options: object):
    return kgweld("align", *sorted(sources), "-o", scratch / "clusters.csv", *options)


def _whole(data: Path, case: Path, scratch: Path) -> Iterator[Figure]:
    f1, seconds, gigabytes = CASES[case.name]
    seeds = ["--seeds", case / "seeds.csv"] if (case / "seeds.csv").exists() else []
    cost = _align(list((case / "sources").iterdir()), scratch, *seeds)
    scores = score(data, "links", case, scratch / "clusters.csv")
    yield Figure(case.name, "F1", scores["f1"], f1)
    yield Figure(case.name, "precision", scores["precision"])
    yield Figure(case.name, "largest cluster", scores["largest_cluster"])
    yield Figure(case.name, "seconds", round(cost.seconds, 1), at_most=seconds)
    yield Figure(case.name, "gigabytes", round(cost.gigabytes, 2), at_most=gigabytes)
    if "unjudged" in scores:
        yield Figure(case.name, "unjudged pairs", scores["unjudged"])
    elif case.name not in NOISY_GOLD:
        yield Figure(case.name, "calibration error", scores["calibration_error"], at_most=0.05)
        estimate = re.search(r"precision\D*([\d.]+)%", cost.output + cost.messages)
        error = abs(float(estimate[1]) / 100 - scores["precision"])
        yield Figure(case.name, "error of own precision estimate", round(error, 4), at_most=0.03)


def _table(path: Path) -> pl.DataFrame:
    """These tables are read as Latin-1, which keeps every byte whatever the encoding is."""
    return pl.read_csv(path.read_bytes().decode("latin-1").encode(), infer_schema=False)


def _gold(case: Path) -> pl.DataFrame:
    return pl.read_csv(lzma.decompress((case / "gold.csv.xz").read_bytes()), infer_schema=False)


def _write(table: pl.DataFrame, path: Path) -> Path:
    path.write_bytes(table.write_csv().encode("latin-1"))
    return path


def _thinned(data: Path, case: Path, scratch: Path, seed: int) -> float:
    random, gold, sources = np.random.default_rng(seed), _gold(case), []
    for path in sorted((case / "sources").iterdir()):
        table = _table(path)
        table = table.filter(random.random(len(table)) < 0.35)
        sources.append(_write(table, scratch / path.name))
        for end in "left", "right":
            gold = gold.filter(
                (pl.col(f"{end}_source") != path.stem) | pl.col(f"{end}_id").is_in(list(table["id"]))
            )
    (scratch / "gold.csv.xz").write_bytes(lzma.compress(gold.write_csv().encode()))
    (scratch / "case.json").write_text(json.dumps({"gold": "complete"}))
    _align(sources, scratch)
    return score(data, "links", scratch, scratch / "clusters.csv")["f1"]


def _halves(case: Path, scratch: Path) -> list[Path]:
    """Half of one source, and of the other only the records that have no partner in that half."""
    gold, random = _gold(case), np.random.default_rng(0)
    first, second = (
        next((case / "sources").glob(f"{gold[0, f'{end}_source']}.*")) for end in ("left", "right")
    )
    if first.suffix == ".csv":
        half = _table(first)
        half = half.filter(random.random(len(half)) < 0.5)
        partners = gold.filter(pl.col("left_id").is_in(list(half["id"])))["right_id"]
        rest = _table(second).filter(~pl.col("id").is_in(list(partners)))
        return [_write(half, scratch / first.name), _write(rest, scratch / second.name)]
    left = random.random(len(gold)) < 0.5
    halves = []
    for path, dropped in (
        (first, set(gold["left_id"].filter(~left))),
        (second, set(gold["right_id"].filter(left))),
    ):
        lines = lzma.decompress(path.read_bytes()).decode().split("\n")
        halves.append(scratch / path.stem)
        halves[-1].write_text("\n".join(x for x in lines if dropped.isdisjoint(re.findall("<(.*?)>", x))))
    return halves


def strangers(
    cases: Path, scratch: Path, methods: Collection[str] = ("weld",), options: Collection[object] = ()
) -> Iterator[Figure]:
    """Sources that share nothing."""
    jobs = {"abt and acm": [cases / "abt-buy/sources/abt.csv", cases / "dblp-acm/sources/acm.csv"]}
    jobs |= {f"halves of {name}": _halves(cases / name, scratch) for name in (*THINNED, "dbpedia-freebase")}
    for (name, sources), method in product(jobs.items(), methods):
        _align(sources, scratch, "--method", method, *options)
        linked = pl.read_csv(scratch / "clusters.csv", infer_schema=False)["probability"].is_not_null().mean()
        yield Figure(name, f"% of records linked by {method}", round(100 * linked, 2), at_most=0.5)
