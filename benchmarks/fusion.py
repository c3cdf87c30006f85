"""Whole jobs through `kgweld fuse` with no options, judged by the files that they write."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import polars as pl
import pyoxigraph
from harness import Figure, kgweld

EXAMPLE = Path(__file__).parents[1] / "examples" / "mountains"
HELP_RUNS = 5


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    if not only or "help" in only:
        yield Figure("help", "seconds", min(kgweld("--help").seconds for _ in range(HELP_RUNS)), at_most=0.3)
    jobs: dict[str, tuple[Path, Callable[[Path, Path], Iterator[Figure]], float]] = {
        "example": (EXAMPLE, example, 3),
        "countries": (data / "fuse" / "countries", countries, 10),
        "airports": (data / "fuse" / "airports", airports, 30),
    }
    for case, (sources, judge, seconds) in jobs.items():
        if not only or case in only:
            with tempfile.TemporaryDirectory() as run:
                cost = kgweld("fuse", *sorted(sources.iterdir()), "-o", run)
                yield from judge(sources, Path(run))
            yield Figure(case, "seconds", cost.seconds, at_most=seconds)
            yield Figure(case, "gigabytes", cost.gigabytes)


def example(sources: Path, run: Path) -> Iterator[Figure]:
    planted = pl.col("source_value").is_in(["4748", "8845 m", "31/07/1945"]) | (
        (pl.col("id") == "Nanga Parbat") & (pl.col("source_value") == "Karakoram")
    )
    yield _exactly("example", "entities", _clusters(run)["entity"].n_unique(), 23)
    yield _exactly(
        "example", "planted errors rejected", _facts(run).filter(planted, status="rejected").height, 4
    )


def countries(sources: Path, run: Path) -> Iterator[Figure]:
    sizes = _clusters(run).group_by("entity").agg(pl.col("source").n_unique())
    yield Figure("countries", "entities", sizes.height, 254, 267)
    yield Figure("countries", "entities in all five sources", sizes.filter(source=5).height, 240, 243)

    facts = _facts(run)

    def entities(*names: str) -> set[str]:
        return set(
            facts.filter(
                pl.col("source_property").is_in(["cca3", "iso3", "ISO3", "ISO3166-1-Alpha-3", "country"]),
                pl.col("source_value").is_in(names),
            )["entity"]
        )

    def properties(*columns: str) -> set[str]:
        return set(facts.filter(pl.col("source_property").is_in(columns))["property"])

    congos = entities("COG", "Congo"), entities("COD", "The Democratic Republic of Congo")
    ulster, kingdom = entities("Northern Ireland"), entities("GBR", "United Kingdom")
    iso = properties("ISO3166-1-Alpha-2", "iso2", "ISO", "cca2")
    namibia = facts.filter("chosen", pl.col("entity").is_in(entities("NAM")), pl.col("property").is_in(iso))
    fips = properties("FIPS", "fips")
    for measure, holds in {
        "the two Congos are apart": _apart(*congos),
        "Northern Ireland is not the UK": _apart(ulster, kingdom),
        "Namibia keeps NA": set(namibia["value"]) == {"NA"},
        "FIPS is not ISO": _apart(fips, iso),
    }.items():
        yield _exactly("countries", measure, holds, 1)
    yield _exactly(
        "countries", "properties for area", len(properties("area", "area_sq_km", "Area(in sq km)")), 1
    )


def airports(sources: Path, run: Path) -> Iterator[Figure]:
    nodes, edges = (
        pl.read_csv(sources / "air-routes" / f"{name}.csv", infer_schema=False) for name in ("nodes", "edges")
    )
    entity = dict(_clusters(run).filter(source="air-routes").select("id", "entity").rows())
    triples = [
        (t.subject.value, t.predicate.value, t.object.value) for t in pyoxigraph.parse(path=run / "graph.nt")
    ]
    linked = {
        (start.rpartition("/")[2], end.rpartition("/")[2])
        for start, link, end in triples
        if link.endswith("/route")
    }
    routes = edges.filter(pl.col("~label") == "route").select("~from", "~to").rows()
    kept = sum((entity[start], entity[end]) in linked for start, end in routes)
    yield _exactly("airports", "routes between fused airports", kept, 50_637)
    yield _exactly(
        "airports", "distances of routes", sum(link.endswith("/dist") for _, link, _ in triples), 50_637
    )
    distinct = {entity[node] for node in nodes.filter(pl.col("~label") == "airport")["~id"]}
    yield _exactly("airports", "air-routes airports distinct", len(distinct), 3_504)
    coded = _facts(run).filter(source_value="SEZ")
    sedona, seychelles = (
        set(coded.filter((pl.col("source") == "faa") == side)["entity"]) for side in (True, False)
    )
    yield _exactly("airports", "Sedona is not Seychelles", _apart(sedona, seychelles), 1)


def _apart(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _exactly(case: str, measure: str, value: int, target: int) -> Figure:
    return Figure(case, measure, int(value), target, target)


def _clusters(run: Path) -> pl.DataFrame:
    return pl.read_csv(run / "clusters.csv", infer_schema=False)


def _facts(run: Path) -> pl.DataFrame:
    return pl.read_parquet(run / "facts.parquet")
