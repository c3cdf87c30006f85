"""Every reader, verb, writer and route, on a small input and on one ten times as large.

The figure is how many times the CPU time grows, and beside it are both times in seconds. A case is a shape of
input, a part (`readers`, `python`, `http`, `shell`), or both: `interfaces wide http`. Only `shell` includes
start-up. The suites `reading`, `exports` and `serving` have larger inputs of one shape, and peers.
"""

import logging
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from json import dumps
from pathlib import Path

import httpx
import polars as pl
import psutil
import rdflib
from exports import ENDINGS
from harness import Figure
from harness import kgweld as command
from interface_inputs import (
    GRAPH_WRITERS,
    SHAPES,
    TABLE_WRITERS,
    TABULAR,
    ntriples,
    table,
    world,
    write_pair,
)

import kgweld
from kgweld.formats import read_sources

SCALES = (1, 10)
MOST_GROWTH = 13
# A shorter time is mostly noise, and counts as this.
LEAST_SECONDS = 0.05
# Each other format shares its way in with one of these, and is read only in the plain shape.
MAIN_FORMATS = ("nt", "ttl", "jsonld", "tsv", "csv", "jsonl")
COUNTING = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"
LOOKING = "SELECT ?s ?p ?o {{ ?s rdfs:label '{}' ; ?p ?o }}"
SHORT_TRAINING = {"epochs": 1}

# What to time, by name. Whatever is done between two of them is not timed.
Jobs = Iterator[tuple[str, Callable[[], object]]]


@dataclass
class Scene:
    """The files of one shape and size, each made when it is first wanted."""

    shape: str
    scale: int
    folder: Path

    @cached_property
    def said(self) -> pl.DataFrame:
        return world(self.shape, self.scale)

    @cached_property
    def sources(self) -> list[Path]:
        return write_pair(self.said, self.shape, self.folder)

    @cached_property
    def run(self) -> Path:
        kgweld.fuse(self.sources, self.folder / "run")
        return self.folder / "run"

    @cached_property
    def model(self) -> Path:
        if not (self.run / "model").exists():
            kgweld.train(self.run, self.run / "model", settings=SHORT_TRAINING)
        return self.run / "model"

    @cached_property
    def subjects(self) -> pl.DataFrame:
        """`entity`, `known_as` and a `record` of some entities. The first is the hub, if there is one."""
        records = kgweld.open_run(self.run).clusters.filter(pl.col("id").str.contains(r"/b/\d\d?$"))
        names = pl.read_csv(self.run / "entities.csv", columns=["entity", "known_as"])
        return records.join(names, on="entity").select("entity", "known_as", record="id").sort("record")


def readers(scene: Scene) -> Jobs:
    is_tabular = scene.shape in TABULAR
    for ending, write in (GRAPH_WRITERS | (TABLE_WRITERS if is_tabular else {})).items():
        if scene.shape == "plain" or ending in MAIN_FORMATS:
            write(scene.said, path := scene.folder / f"read.{ending}")
            yield f"read {ending}", partial(read_sources, [path])
            path.unlink()
    if is_tabular:
        frame = table(scene.said)
        yield "read Polars", partial(read_sources, [frame])
        yield "read pandas", partial(read_sources, [frame.to_pandas()])
    if scene.shape == "plain":
        yield (
            "read rdflib",
            partial(read_sources, [rdflib.Graph().parse(data=ntriples(scene.said), format="nt")]),
        )


def python(scene: Scene) -> Jobs:
    run, folder, graph = scene.run, scene.folder, scene.sources[1]
    (entity, name, record), (_, _, other) = scene.subjects.head(2).rows()
    yield "resolve", lambda: kgweld.resolve(folder / "claims.csv", folder / "truths.csv")
    yield "reason", lambda: kgweld.reason([graph, folder / "axioms.nt"], folder / "closure.nt")
    yield "query, lookup", lambda: kgweld.query(run, LOOKING.format(name)).summary()
    yield "query, count", lambda: kgweld.query(graph, COUNTING).summary()
    yield "explain", lambda: kgweld.explain(run, entity)
    yield "explain, a pair", lambda: kgweld.explain(run, record, other)
    yield "explain, a fact", lambda: kgweld.explain(run, fact=(entity, "label", f'"{name}"'))
    yield "evaluate", lambda: kgweld.evaluate(run, folder / "gold.csv").summary()
    yield "diff", lambda: kgweld.diff(run, run).summary()
    yield "review", lambda: kgweld.review(run, folder / "review.xlsx")
    yield "decide", lambda: kgweld.decide(run, different=[record, other])
    yield "annotate", lambda: kgweld.annotate(run, folder / "news.jsonl", folder / "found.jsonl")
    for ending in "nt", *ENDINGS:
        yield f"export {ending}", partial(kgweld.export, run, folder / f"export.{ending}")
    opened = kgweld.open_run(run)
    for library in ("pandas", "networkx", "rdflib") if scene.shape == "plain" else ("pandas",):
        yield f"to_{library}", getattr(opened, f"to_{library}")
    yield "first lookup", partial(opened.lookup, name)
    yield "train, one epoch", lambda: scene.model
    yield "evaluate a model", lambda: kgweld.evaluate(scene.model)
    yield "predict, an entity", lambda: kgweld.predict(scene.model, head=name)
    yield "predict", lambda: kgweld.predict(scene.model)
    yield "predict, audit", lambda: kgweld.predict(scene.model, audit=True)


def http(scene: Scene) -> Jobs:
    (entity, name, _), (second, *_) = scene.subjects.head(2).rows()
    queries = dumps({own: {"query": name} for own, name, _ in scene.subjects.head(10).rows()})
    pages = {
        "home": "",
        "search": f"search?q={name}",
        "entity": f"entity/{entity}",
        "compare": f"compare?left={entity}&right={second}",
        **{page: page for page in ("review", "conflicts", "mappings")},
        **{f"api/{route}": f"api/{route}" for route in ("run", "review", "conflicts", "mappings")},
        "api/entities": f"api/entities/{entity}",
        "first reconciliation": f"reconcile?queries={queries}",
        "reconciliation": f"reconcile?queries={queries}",
        "first query": f"sparql?query={LOOKING.format(name)}",
        "query": f"sparql?query={LOOKING.format(name)}",
    }
    servers = []
    yield "serve", lambda: servers.append(kgweld.serve(scene.run, 0, wait=False, query_seconds=600))
    with servers[0] as server, httpx.Client(base_url=server.url, timeout=600, trust_env=False) as client:
        for what, path in pages.items():
            yield f"GET {what}", lambda path=path: client.get(path).raise_for_status()


def shell(scene: Scene) -> Jobs:
    """Start-up is the same for every shape."""
    if scene.shape != "plain":
        return
    run, folder = scene.run, scene.folder
    (entity, name, _), (_, _, record), (_, _, other) = scene.subjects.head(3).rows()
    lines = [
        ("methods",),
        ("resolve", folder / "claims.csv", "-o", folder / "truths.csv"),
        ("reason", scene.sources[1], folder / "axioms.nt", "-o", folder / "closure.nt"),
        ("query", run, LOOKING.format(name)),
        ("explain", run, entity),
        ("evaluate", run, "--gold", folder / "gold.csv"),
        ("diff", run, run),
        ("review", run),
        ("decide", run, "different", record, other),
        ("export", run, "-o", folder / "export.ttl"),
        ("annotate", run, folder / "news.jsonl", "-o", folder / "found.jsonl"),
        ("train", run, "-o", folder / "model", "--set", "epochs=1"),
        ("predict", folder / "model", "--head", name),
    ]
    for line in lines:
        yield f"kgweld {line[0]}", partial(command, *line)


PARTS = {part.__name__: part for part in (readers, python, http, shell)}


def _cpu_seconds() -> float:
    """Of this process and all that it has started."""
    own = psutil.Process()
    living = sum(sum(child.cpu_times()[:4]) for child in own.children(recursive=True))
    return time.process_time() + sum(own.cpu_times()[2:4]) + living


def timed(jobs: Jobs) -> dict[str, float]:
    seconds = {}
    for name, job in jobs:
        start = _cpu_seconds()
        job()
        seconds[name] = _cpu_seconds() - start
    return seconds


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    logging.getLogger("kgweld").setLevel(logging.ERROR)
    shapes, parts = ([name for name in own if name in only] or list(own) for own in (SHAPES, PARTS))
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            scenes = [Scene(shape, scale, Path(folder, str(n))) for n, scale in enumerate((1, *SCALES))]
            for scene in scenes:
                scene.folder.mkdir()
            for part in parts:
                if shape == shapes[0] and part != "shell":
                    timed(PARTS[part](scenes[0]))  # So that no time includes imports.
                small, large = (timed(PARTS[part](scene)) for scene in scenes[1:])
                for name, seconds in small.items():
                    growth = round(large[name] / max(seconds, LEAST_SECONDS), 1)
                    times = f"growth, {seconds:.2f} s to {large[name]:.2f} s"
                    yield Figure(f"{shape}, {name}", times, growth, at_most=MOST_GROWTH)
