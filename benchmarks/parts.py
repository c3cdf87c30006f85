"""The cut beside hashing and METIS; and `align` in parts: its F1, its memory under a limit, and on Spark.

Cases: cut, quality, strangers, memory, spark; or the name of one case of quality.
"""

import lzma
import re
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from alignment import strangers
from harness import Figure, kgweld, python, score

PARTS, CUT_PARTS, TOLERANCE = 4, 16, 0.01
HELD_TO_TOLERANCE = "dbpedia-freebase", "musicbrainz"
OTHERS = "dbp15k-zh-en-structure", "dblp-acm", "abt-buy", "febrl-duplicates"
LIMITED_ENTITIES, CUT_ENTITIES = 500_000, 100_000


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        # First, since a child starts with its parent's peak memory.
        if not only or "memory" in only:
            yield from _memory(data, _generated(Path(folder), LIMITED_ENTITIES))
        for name in (*HELD_TO_TOLERANCE, *OTHERS):
            if not only or {"quality", name} & set(only):
                yield from _quality(data, data / "align" / name, Path(folder) / "clusters.csv")
        if not only or "strangers" in only:
            yield from strangers(data / "align", Path(folder), options=["--parts", PARTS])
        if not only or "cut" in only:
            yield from _cuts(data, _generated(Path(folder), CUT_ENTITIES))
        if not only or "spark" in only:
            yield from _spark(data, data / "align" / "dbpedia-freebase", Path(folder))


def _generated(folder: Path, entities: int) -> Path:
    python(Path(__file__).with_name("generate.py"), folder / str(entities), entities)
    return folder / str(entities)


def _sources(case: Path) -> list[Path]:
    return sorted((case / "sources").iterdir())


def _quality(data: Path, case: Path, output: Path) -> Iterator[Figure]:
    seeds = ["--seeds", case / "seeds.csv"] if (case / "seeds.csv").exists() else []
    least = None
    for how, options in ("whole", []), (f"{PARTS} parts", ["--parts", PARTS]):
        cost = kgweld("align", *_sources(case), "-o", output, *seeds, *options)
        f1 = score(data, "links", case, output)["f1"]
        yield Figure(case.name, f"F1, {how}", f1, least)
        yield Figure(case.name, f"CPU seconds, {how}", round(cost.cpu_seconds, 1))
        least = round(f1 - TOLERANCE, 4) if case.name in HELD_TO_TOLERANCE else None


def _memory(data: Path, case: Path) -> Iterator[Figure]:
    """The local engine starts no other process, so this is the peak of the whole tree."""
    output, limit = case / "clusters.csv", None
    for how in "whole", "under a third":
        options = ["--memory-limit", f"{limit}GB"] if limit else []
        cost = kgweld("align", *_sources(case), "-o", output, *options)
        label = f"2 x {LIMITED_ENTITIES:,}, {how}"
        yield Figure(label, "gigabytes", round(cost.gigabytes, 3), at_most=limit)
        yield Figure(label, "F1", score(data, "links", case, output)["f1"])
        yield Figure(label, "CPU seconds", round(cost.cpu_seconds))
        if limit:
            yield Figure(label, "parts", int(re.search(r"Aligned in (\d+)", cost.output)[1]))
        limit = int(cost.gigabytes / 3 * 1000) / 1000


def _cuts(data: Path, generated: Path) -> Iterator[Figure]:
    import pymetis

    from kgweld.formats import read_sources
    from kgweld.run.distributed.linking.nodes import node_graph
    from kgweld.sparse.partitioning import edge_cut, message_cluster_parts

    def metis(graph, parts):
        adjacency = pymetis.CSRAdjacency(graph.indptr, graph.indices)
        return np.array(pymetis.part_graph(parts, adjacency, recursive=False).vertex_part)

    def hashing(graph, parts):
        return (pl.int_range(graph.shape[0], eager=True).hash() % parts).cast(pl.Int32).to_numpy()

    cases = {
        "dbpedia": _sources(data / "align" / "dbpedia-freebase")[0],
        "contea-zh-en, larger side": max(
            _sources(data / "align" / "contea-zh-en-structure"), key=lambda path: path.stat().st_size
        ),
        "fb15k-237": next((data / "predict" / "fb15k-237").glob("train*")),
        "wn18rr": next((data / "predict" / "wn18rr").glob("train*")),
        "generated": _sources(generated)[0],
    }
    for name, path in cases.items():
        graph = node_graph(read_sources([path]))[1]
        message_cluster_parts(graph[:100, :100], 2)  # loads the kernel
        yield Figure(name, "nodes", graph.shape[0])
        yield Figure(name, "edges", graph.nnz // 2)
        for method, cut in ("hashing", hashing), ("MCS", message_cluster_parts), ("METIS", metis):
            start = time.process_time()
            labels = cut(graph, CUT_PARTS)
            seconds, sizes = time.process_time() - start, np.bincount(labels, minlength=CUT_PARTS)
            yield Figure(name, f"{method}: share cut", round(2 * edge_cut(graph, labels) / graph.nnz, 3))
            yield Figure(name, f"{method}: balance", round(sizes.max() / sizes.mean(), 3))
            yield Figure(name, f"{method}: CPU seconds", round(seconds, 3))


def _spark(data: Path, case: Path, scratch: Path) -> Iterator[Figure]:
    import spark_usage

    from kgweld import align
    from kgweld.engines.spark.session import started

    sources, label = _sources(case), f"{case.name} on Spark"
    statements = sum(lzma.decompress(path.read_bytes()).count(b"\n") for path in sources)
    # As in a large job, hardly a table stays with the driver.
    with started("local-cluster[2,1,1024]", {"spark.kgweld.driverRows": "10000"}) as session:
        result = align(sources, scratch / "parts.csv", engine=session, parts=PARTS)
        stages = spark_usage.stages(session)
    result.clusters.write_csv(scratch / "clusters.csv")
    yield Figure(label, "F1", score(data, "links", case, scratch / "clusters.csv")["f1"])
    yield Figure(label, "statements", statements)
    yield Figure(label, "parts of all rounds", sum(result.parts))
    yield Figure(label, "stages", stages.height)
    for name in "shuffled", "written":
        yield Figure(label, f"bytes {name} per statement", round(stages[name].sum() / statements))
