"""Time and memory on sources of awkward shapes, at one size and at ten times that."""

import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl
from harness import Figure, kgweld, python, score
from scaling import MOST_GROWTH

# `fuse` includes `align`, and the work of `match`.
VERBS = {
    "wide": ("fuse", "match"),
    "long-texts": ("fuse",),
    "many-sources": ("fuse",),
    "common-value": ("fuse",),
    "hubs": ("fuse",),
    "many-terms": ("fuse", "match"),
    "duplicates": ("fuse",),
    "nested": ("fuse",),
}
SCALES = 1, 10


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for shape, verbs in VERBS.items():
        if only and shape not in only:
            continue
        with tempfile.TemporaryDirectory() as folder:
            cases = [Path(folder) / f"x{scale}" for scale in SCALES]
            for case, scale in zip(cases, SCALES, strict=True):
                # In a process of its own: a child starts with its parent's peak memory.
                python(Path(__file__).with_name("shape_data.py"), case, shape, scale)
            for verb in verbs:
                yield from _timed(data, f"{verb}, {shape}", verb, cases)


def _timed(data: Path, name: str, verb: str, cases: list[Path]) -> Iterator[Figure]:
    seconds = []
    for case in cases:
        output, label = case / ("run" if verb == "fuse" else "terms.sssom.tsv"), f"{name}, {case.name}"
        cost = kgweld(verb, *sorted((case / "sources").iterdir()), "-o", output)
        f1 = score(data, "links", case, output / "clusters.csv")["f1"] if verb == "fuse" else terms_f1(output)
        seconds.append(cost.seconds)
        yield Figure(label, "F1", f1)
        yield Figure(label, "seconds", round(cost.seconds, 1))
        yield Figure(label, "gigabytes", round(cost.gigabytes, 2))
    yield Figure(name, "time for ten times the input", round(seconds[1] / seconds[0], 1), at_most=MOST_GROWTH)


def terms_f1(mappings: Path) -> float:
    """Against the true mappings that lie beside these."""
    table = pl.read_csv(mappings, separator="\t", comment_prefix="#")
    found = set(table.select(pl.col("subject_id", "object_id").str.extract(r"(\w+)$")).rows())
    gold = set(pl.read_csv(mappings.with_name("terms.csv")).rows())
    return round(2 * len(found & gold) / (len(found) + len(gold)), 4)
