"""How fast sources become a graph, beside pyoxigraph and rdflib on the same file."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, python

# Each prints its seconds, which leave out the imports.
TIMED = "import sys, time\n{imports}\nstart = time.perf_counter()\n{call}\nprint(time.perf_counter() - start)"
KGWELD = TIMED.format(imports="from kgweld.formats import read_sources", call="read_sources(sys.argv[1:])")
PEERS = {
    "pyoxigraph": TIMED.format(
        imports="import pyoxigraph", call="pyoxigraph.Store().bulk_load(path=sys.argv[1])"
    ),
    "rdflib": TIMED.format(imports="import rdflib", call="rdflib.Graph().parse(sys.argv[1])"),
}
# rdflib is timed on this many statements, as it would take minutes on all.
RDFLIB_STATEMENTS = 100_000
PER_ENTITY, RUNS = 5, 3
BATCH_ENTITIES = 100_000


def entities(start: int, stop: int, total: int) -> pl.DataFrame:
    """Made-up entities, each with a name of its own, a number, a class and two links."""
    random = np.random.default_rng(start)
    count = stop - start
    return pl.DataFrame(
        {
            "id": np.arange(start, stop),
            "name": random.integers(1 << 60, size=count),
            "size": random.integers(100_000, size=count),
            "knows": random.integers(total, size=count),
            "near": random.integers(total, size=count),
        }
    ).with_columns(name=pl.format("Name {}", "name"))


def as_triples(table: pl.DataFrame) -> str:
    thing = "<http://data.example/resource/thing{}>"
    objects = {
        "kind": pl.format("<http://data.example/ontology/Class{}>", pl.col("size") % 50),
        "name": pl.format('"{}"@en', "name"),
        "size": pl.format('"{}"^^<http://www.w3.org/2001/XMLSchema#integer>', "size"),
        **{name: pl.format(thing, name) for name in ("knows", "near")},
    }
    lines = [
        pl.format(f"{thing} <http://data.example/ontology/{p}> {{}} .\n", "id", o) for p, o in objects.items()
    ]
    return table.select(pl.concat_str(lines).str.join()).item()


def write(path: Path, statements: int) -> Path:
    total = statements // PER_ENTITY
    with path.open("w", encoding="utf-8") as stream:
        for start in range(0, total, BATCH_ENTITIES):
            table = entities(start, min(start + BATCH_ENTITIES, total), total)
            writers: dict[str, Callable[[], str]] = {
                ".csv": lambda table=table, start=start: table.write_csv(include_header=not start),
                ".jsonl": table.write_ndjson,
            }
            stream.write(writers[path.suffix]() if path.suffix in writers else as_triples(table))
    return path


# The suffix and the statements of each case.
CASES = {
    "ntriples-1m": (".nt", 1_000_000),
    "ntriples-10m": (".nt", 10_000_000),
    "turtle-1m": (".ttl", 1_000_000),
    "csv-1m": (".csv", 1_000_000),
    "csv-10m": (".csv", 10_000_000),
    "jsonl-1m": (".jsonl", 1_000_000),
}


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case, (suffix, statements) in CASES.items():
        if only and case not in only:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = write(Path(folder, "source" + suffix), statements)
            # A second's work is at the mercy of the host, so the median run counts.
            runs = sorted(
                (python("-c", KGWELD, path) for _ in range(RUNS)), key=lambda own: float(own.output)
            )
            cost = sorted(runs, key=lambda own: float(own.output))[RUNS // 2]
            target = 1_000_000 if suffix == ".nt" else None
            yield Figure(case, "statements/s", statements / float(cost.output), at_least=target)
            yield Figure(case, "gigabytes", cost.gigabytes)
            if case == "ntriples-1m":
                for peer, count in (("pyoxigraph", statements), ("rdflib", RDFLIB_STATEMENTS)):
                    seconds = float(python("-c", PEERS[peer], write(path, count)).output)
                    yield Figure(case, f"{peer} statements/s", count / seconds)
