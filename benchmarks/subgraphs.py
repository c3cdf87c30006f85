"""Subgraph matching beside pyoxigraph: the 14 LUBM queries on copies of LUBM(1), with what follows from them.

Each side is timed from the query's text to the answer's terms as text. `gpu` runs only when it is named.
"""

import io
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import conformance
import polars as pl
import pyoxigraph as ox
from harness import Figure, kgweld
from reasoning import write_copies

from kgweld import Querier

# Their closure has ten million triples.
COPIES = 67
REPEATS, REPEATED_SECONDS = 3, 1.0


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lubm, closure = conformance.unpacked(data, "lubm", folder), folder / "closure.nt"
        # The queries name the original university, which the copies rename.
        (folder / "original.nt").write_text(
            "".join(write_copies(lubm, folder / "copies.nt", COPIES)), "utf-8"
        )
        kgweld("reason", folder / "original.nt", folder / "copies.nt", "-o", closure)
        queries = sorted((lubm / "queries").iterdir(), key=lambda file: (len(file.name), file.name))
        yield from compared(closure, queries, ["cpu", *(["cuda"] if "gpu" in only else [])])


def compared(graph: Path, queries: list[Path], devices: list[str]) -> Iterator[Figure]:
    store = ox.Store()
    yield Figure("load", "seconds, pyoxigraph", timed(store.bulk_load, path=graph)[0])
    yield Figure("load", "triples", len(store))
    queriers = {device: Querier(graph, method="gpsense", device=device) for device in devices}
    for device, querier in queriers.items():
        yield Figure("load", f"seconds, {device}", timed(querier.query, sparql="ASK {}")[0])
    totals = dict.fromkeys(["pyoxigraph", *devices], 0.0)
    for file in queries:
        text = file.read_text()
        seconds, expected = best(
            lambda text=text: store.query(text).serialize(format=ox.QueryResultsFormat.TSV)
        )
        totals["pyoxigraph"] += seconds
        yield Figure(file.stem, "rows", len(lines(expected)) - 1)
        yield Figure(file.stem, "ms, pyoxigraph", 1000 * seconds)
        for device, querier in queriers.items():
            seconds, answer = best(lambda text=text, querier=querier: querier.query(text))
            totals[device] += seconds
            yield Figure(file.stem, f"ms, {device}", 1000 * seconds)
            is_same = lines(answer.text("tsv").encode()).equals(lines(expected))
            yield Figure(file.stem, f"the same rows, {device}", is_same, at_least=1)
    yield from (Figure("all", f"seconds, {name}", seconds) for name, seconds in totals.items())
    for device in devices:
        yield Figure("all", f"times as fast, {device}", totals["pyoxigraph"] / totals[device], at_least=2)


def timed(work: Callable[..., Any], **arguments: object) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(**arguments)
    return time.perf_counter() - start, result


def best(work: Callable[[], object]) -> tuple[float, Any]:
    """The quickest of a few runs, or the only run of a slow query."""
    runs = [timed(work)]
    while len(runs) < REPEATS and runs[-1][0] < REPEATED_SECONDS:
        runs.append(timed(work))
    return min(runs, key=lambda run: run[0])


def lines(text: bytes) -> pl.Series:
    return pl.read_lines(io.BytesIO(text)).to_series().sort()
