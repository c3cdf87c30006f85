"""How soon the workbench starts and answers, and the memory that it takes.

The case `large` fuses two generated graphs of a million entities each, unless KGWELD_SERVING_RUN names such a
run. `large-pages` leaves out the protocols, and runs only when named.
Each is served from a folder of links, so that the run gets no cache and no decisions.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import polars as pl
import psutil
from harness import Figure, kgweld, python

MOST_MILLISECONDS = 200
TRIES, CLIENTS, BATCH = 20, 20, 10
ENTITIES = 1_000_000


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case in ("countries", "large", "large-pages"):
        if case in (only or ("countries", "large")):
            with tempfile.TemporaryDirectory() as scratch:
                yield from _served(case, _run(case, data, Path(scratch)))


def _run(case: str, data: Path, scratch: Path) -> Path:
    run = scratch / "run"
    if case == "countries":
        kgweld("fuse", *sorted((data / "fuse" / case / "sources").iterdir()), "-o", run)
    elif given := os.environ.get("KGWELD_SERVING_RUN"):
        run.mkdir()
        for name in ("run.json", *json.loads((Path(given) / "run.json").read_bytes())["files"]):
            (run / name).symlink_to(Path(given).resolve() / name)
    else:
        python(Path(__file__).with_name("generate.py"), scratch, ENTITIES)
        kgweld("fuse", *sorted((scratch / "sources").iterdir()), "-o", run)
    return run


def _served(case: str, run: Path) -> Iterator[Figure]:
    yield Figure(case, "statements", json.loads((run / "run.json").read_bytes())["counts"]["statements"])
    start = time.perf_counter()
    command = [sys.executable, "-m", "kgweld", "serve", run, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                client.get("/").raise_for_status()
                yield Figure(case, "seconds to start", round(time.perf_counter() - start, 1))
                sample = _sample(run)
                yield from _pages(case, client, run, sample)
                yield Figure(case, "gigabytes", round(psutil.Process(server.pid).memory_info().rss / 1e9, 2))
                yield from _deciding(case, client, run)
                if case == "large-pages":
                    return
                yield from _reconciling(case, client, sample)
                yield Figure(
                    case,
                    "gigabytes after reconciling",
                    round(psutil.Process(server.pid).memory_info().rss / 1e9, 2),
                )
                yield from _querying(case, client, sample)
        finally:
            server.terminate()


def _sample(run: Path) -> pl.DataFrame:
    named = pl.read_csv(run / "entities.csv", columns=["entity", "known_as"], infer_schema=False)
    return named.sample(TRIES * BATCH, seed=0)


def _timed(
    case: str, what: str, asks: list[Callable[[], httpx.Response]], most: float | None
) -> Iterator[Figure]:
    times = []
    for ask in asks:
        start = time.perf_counter()
        ask().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    yield Figure(case, f"{what}: median ms", round(statistics.median(times)))
    yield Figure(case, f"{what}: slowest ms", round(max(times)), at_most=most)


def _pages(case: str, client: httpx.Client, run: Path, sample: pl.DataFrame) -> Iterator[Figure]:
    ids, names = sample["entity"][:TRIES], sample["known_as"][:TRIES]
    links = pl.scan_parquet(run / "facts.parquet").filter(kind="link").group_by("value").len()
    hubs = links.top_k(3, by="len").collect()["value"]
    fullest = [card["id"] for card in client.get("/api/search?limit=3").json()["items"]]
    pages = {
        "home": ["/"] * 3,
        "search": [
            httpx.URL("/search", params={"q": q})
            for name in names
            for q in (name, name[:2], name[:-2] + "qx")
        ],
        "entity": [f"/entity/{id}" for id in ids],
        "largest entities": [f"/entity/{id}" for id in (*hubs, *fullest)],
        "review": [f"/review?offset={offset}" for offset in range(TRIES)],
        "conflicts": [f"/conflicts?offset={offset * 24}" for offset in range(TRIES)]
        + ["/conflicts?undecided=true"],
        "other pages": ["/contradictions", "/mappings", "/predictions", "/decisions", "/api"],
    }
    for what, paths in pages.items():
        asks = [lambda path=path: client.get(path, headers={"Accept": "text/html"}) for path in paths]
        yield from _timed(case, what, asks, MOST_MILLISECONDS)


def _deciding(case: str, client: httpx.Client, run: Path) -> Iterator[Figure]:
    records = pl.read_csv(run / "clusters.csv", infer_schema=False).unique("entity", maintain_order=True)
    ends = [
        {"source": source, "id": id} for source, id in records.head(10 * CLIENTS + 1)["source", "id"].rows()
    ]
    changes = [{"decisions": [{"decision": "different", "left": ends[0], "right": end}]} for end in ends[1:]]
    asks = [lambda change=change: client.post("/api/decisions", json=change) for change in changes]
    yield from _timed(case, "a decision", asks[:TRIES], MOST_MILLISECONDS)
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(lambda ask: ask(), asks[TRIES:]))
    lost = len(changes) - client.get("/api/decisions").json()["total"]
    yield Figure(case, f"decisions lost by {CLIENTS} clients", lost, at_most=0)


def _reconciling(case: str, client: httpx.Client, sample: pl.DataFrame) -> Iterator[Figure]:
    def ask(names: list[str]) -> httpx.Response:
        queries = {f"q{place}": {"query": name} for place, name in enumerate(names)}
        return client.post("/reconcile", data={"queries": json.dumps(queries)})

    start = time.perf_counter()
    ask(["first"]).raise_for_status()
    yield Figure(case, "first reconciliation: seconds", round(time.perf_counter() - start, 1))
    batches = [rows["known_as"].to_list() for rows in sample.iter_slices(BATCH)]
    yield from _timed(
        case, f"reconciling {BATCH}", [lambda names=names: ask(names) for names in batches], None
    )


def _querying(case: str, client: httpx.Client, sample: pl.DataFrame) -> Iterator[Figure]:
    def ask(query: str) -> httpx.Response:
        return client.get("/sparql", params={"query": query})

    start = time.perf_counter()
    while (first := ask("ASK { ?s ?p ?o }")).status_code == 503 and "still being loaded" in first.text:
        pass
    first.raise_for_status()
    yield Figure(case, "first SPARQL query: seconds", round(time.perf_counter() - start, 1))
    ids = random.Random(0).sample(sample["entity"].to_list(), TRIES)
    queries = [f"SELECT * {{ entity:{id} ?p ?o OPTIONAL {{ ?o rdfs:label ?name }} }}" for id in ids]
    yield from _timed(
        case, "SPARQL lookup", [lambda query=query: ask(query) for query in queries], MOST_MILLISECONDS
    )
