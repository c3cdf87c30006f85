"""How fast a run is exported and a database read, beside the usual tool for each where there is one.

Every time is of a whole process. The case writers-10m runs only when it is named.
"""

import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import polars as pl
import postgres
from harness import Figure, kgweld, python
from reading import PER_ENTITY, entities

# The entities of each of two sources, which have about five statements each.
RUNS = {"writers-1m": 100_000, "writers-10m": 1_000_000}
ENDINGS = ("ttl", "nq", "jsonld", "sssom.tsv", "neo4j", "parquet", "graphml", "xlsx")
DATABASE_STATEMENTS = 1_000_000

_CONVERT = """import sys, pyoxigraph as ox
prefixes = {"entity": "https://example.org/kgweld/entity/",
    "a": "http://a.example/", "b": "http://b.example/"}
ox.serialize(ox.parse(path=sys.argv[1] + "/graph.nt"), sys.argv[2], prefixes=prefixes)"""
_SHEETS = """import sys, pandas
with pandas.ExcelWriter(sys.argv[2], engine="xlsxwriter") as book:
    for name in "entities", "conflicts", "clusters":
        pandas.read_csv(f"{sys.argv[1]}/{name}.csv").to_excel(book, sheet_name=name, index=False)"""
_GRAPHML = """import sys, time, kgweld, networkx
graph = kgweld.open_run(sys.argv[1]).to_networkx()
for *_, values in (*graph.nodes(data=True), *graph.edges(data=True)):
    values.update({name: str(value) for name, value in values.items() if isinstance(value, list)})
start = time.perf_counter()
networkx.write_graphml(graph, sys.argv[2])
print(time.perf_counter() - start)"""
# A peer that prints its seconds is charged with those alone.
PEERS = {
    "ttl": ("pyoxigraph", _CONVERT),
    "jsonld": ("pyoxigraph", _CONVERT),
    "graphml": ("networkx", _GRAPHML),
    "xlsx": ("pandas, three of the sheets", _SHEETS),
}
READ = "import sys\nfrom kgweld.formats import read_sources\nread_sources(sys.argv[1:])"
SCHEMA = """CREATE TABLE things (id integer PRIMARY KEY, name text, size integer,
    knows integer REFERENCES things, near integer REFERENCES things)"""


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    if not only or "databases" in only:
        yield from _databases()
    for case, size in RUNS.items():
        if case in (only or ["writers-1m"]):
            with tempfile.TemporaryDirectory() as folder:
                python(Path(__file__).with_name("generate.py"), folder, size)
                kgweld("fuse", *sorted(Path(folder, "sources").iterdir()), "-o", Path(folder, "run"))
                yield from _writers(case, Path(folder, "run"), with_peers=case == "writers-1m")


def _writers(case: str, run: Path, *, with_peers: bool) -> Iterator[Figure]:
    for ending in ENDINGS:
        output, label = run.with_name(f"export.{ending}"), f"{case}, {ending}"
        cost = kgweld("export", run, "-o", output)
        yield Figure(label, "seconds", round(cost.seconds, 1))
        yield Figure(label, "gigabytes", round(cost.gigabytes, 2))
        if with_peers and ending in PEERS:
            name, script = PEERS[ending]
            peer = python("-c", script, run, output)
            yield Figure(label, f"{name}: seconds", round(float(peer.output or peer.seconds), 1))
        if output.is_file():
            output.unlink()


def _databases() -> Iterator[Figure]:
    """One table with two foreign keys, and the same rows as CSV."""
    count = DATABASE_STATEMENTS // PER_ENTITY
    table = entities(0, count, count)
    with tempfile.TemporaryDirectory() as folder, postgres.cluster("benchmark") as port:
        sources = {
            "csv": Path(folder, "things.csv"),
            "sqlite": Path(folder, "things.db"),
            "postgresql": f"postgresql://{postgres.USER}:benchmark@127.0.0.1:{port}/postgres",
        }
        table.write_csv(sources["csv"])
        _fill(table, sources["sqlite"], sources["postgresql"])
        for name, source in sources.items():
            cost = python("-c", READ, source)
            yield Figure(f"databases, {name}", "seconds for 1M statements", round(cost.seconds, 2))
            yield Figure(f"databases, {name}", "gigabytes", round(cost.gigabytes, 2))


def _fill(table: pl.DataFrame, path: Path, url: str) -> None:
    import psycopg

    with closing(sqlite3.connect(path)) as file, file:
        file.execute(SCHEMA)
        file.executemany("INSERT INTO things VALUES (?, ?, ?, ?, ?)", table.iter_rows())
    with psycopg.connect(url) as server:
        server.execute(SCHEMA)
        with server.cursor().copy("COPY things FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(table.write_csv())
