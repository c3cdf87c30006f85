"""Seeded sources of awkward shapes, with their true links and, where terms differ, their true mappings.

    python benchmarks/shape_data.py FOLDER SHAPE SCALE

At ten times the scale, a shape has ten times the input.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from generate import (
    KEPT_EDGES,
    KEPT_VALUES,
    SHARED,
    generate_many,
    made_up_names,
    power_law,
    with_typos,
    write_gold,
)

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def wide(folder: Path, scale: int) -> None:
    """Two tables of 400 rows and 100 columns a step, whose headers say nothing."""
    random, rows, width = np.random.default_rng(0), 400, 100 * scale
    world = _world(rows)
    kinds = (
        lambda: made_up_names(random, world),
        lambda: pl.Series(random.lognormal(random.uniform(0, 8), 1, world).round(2)),
        lambda: made_up_names(random, 12).gather(power_law(random, 12, world, 1.0)),
        lambda: pl.Series(random.integers(0, 20_000, world, np.int32)).cast(pl.Date),
        lambda: pl.Series(random.integers(0, 10 ** random.integers(1, 5), world)),
    )
    columns = [kinds[number % len(kinds)]() for number in range(width)]
    places = {"a": np.arange(width), "b": random.permutation(width)}
    tables = {}
    for source, seen in _seen(rows).items():
        cells = {
            f"{source}{places[source][n]}": _noisy(random, c.gather(seen)) for n, c in enumerate(columns)
        }
        tables[source] = pl.DataFrame(dict(sorted(cells.items()))).with_columns(entity=seen)
    _write_tables(random, tables, folder)
    _write_terms([(f"a{a}", f"b{b}") for a, b in zip(*places.values(), strict=True)], folder)


def long_texts(folder: Path, scale: int) -> None:
    """Two tables of 2,000 titled texts, of 100 words a step. Each copy lacks a twentieth of the words."""
    random, rows, length = np.random.default_rng(0), 2000, 100 * scale
    world = _world(rows)
    vocabulary = made_up_names(random, 100_000).str.split(" ").list.first().str.to_lowercase().unique().sort()
    vocabulary = vocabulary.shuffle(0)
    words = pl.DataFrame(
        {
            "entity": np.repeat(np.arange(world), length),
            "word": vocabulary.gather(power_law(random, len(vocabulary), world * length, 1.0)),
        }
    ).with_columns(
        pl.col("word") + pl.Series(["", ",", "."]).gather(power_law(random, 3, world * length, 3.0))
    )
    titles, tables = made_up_names(random, world), {}
    for source, seen in _seen(rows).items():
        kept = words.filter(pl.col("entity").is_between(seen[0], seen[-1]), random.random(len(words)) < 0.95)
        texts = kept.group_by("entity", maintain_order=True).agg(text=pl.col("word").str.join(" "))
        tables[source] = texts.with_columns(title=with_typos(random, titles.gather(seen)))
    _write_tables(random, tables, folder)


def many_sources(folder: Path, scale: int) -> None:
    """Five tables a step, of 1,000 rows. An entity is in two or three of them."""
    generate_many(folder, 5 * scale, 1000, 2000 * scale)


def common_value(folder: Path, scale: int) -> None:
    """Two tables of 3,000 rows a step. Most rows have one employer and one town, and a tenth one name."""
    random, rows = np.random.default_rng(0), 3000 * scale
    world = _world(rows)
    columns = {
        column: made_up_names(random, world).gather(np.arange(world) * (random.random(world) > share))
        for column, share in {"name": 0.1, "street": 0, "employer": 0.8, "town": 0.6}.items()
    } | {"year": pl.Series(random.integers(1850, 2020, world))}
    tables = {
        source: pl.DataFrame(
            {"entity": seen} | {k: _noisy(random, v.gather(seen)) for k, v in columns.items()}
        )
        for source, seen in _seen(rows).items()
    }
    _write_tables(random, tables, folder)


def hubs(folder: Path, scale: int) -> None:
    """Two graphs of 3,000 entities a step. One node is an end of half of the edges."""
    _graphs(folder, 3000 * scale, terms=10, hub=0.5)


def many_terms(folder: Path, scale: int) -> None:
    """Two graphs of 2,000 entities a step, with 100 attributes, 100 relations and 100 classes a step."""
    _graphs(folder, 2000 * scale, terms=100 * scale, hub=0)


def duplicates(folder: Path, scale: int) -> None:
    """One table of 3,000 rows a step. An entity has five rows on average, and a few have dozens."""
    random, rows = np.random.default_rng(0), 3000 * scale
    world = rows // 5
    weights = random.lognormal(0, 0.8, world)
    seen = random.choice(world, rows, p=weights / weights.sum())
    columns = {column: made_up_names(random, world) for column in ("name", "street", "employer")}
    columns["born"] = pl.Series(random.integers(-20_000, 10_000, world, np.int32)).cast(pl.Date)
    table = pl.DataFrame({"entity": seen} | {k: _noisy(random, v.gather(seen)) for k, v in columns.items()})
    _write_tables(random, {"a": table}, folder)


def nested(folder: Path, scale: int) -> None:
    """Two JSON Lines files of 1,000 records, four levels deep a step, with a list on each level."""
    random, rows = np.random.default_rng(0), 1000
    world = _world(rows)
    levels = [
        {"name": made_up_names(random, world), "size": pl.Series(random.integers(100_000, size=world))}
        | {tag: made_up_names(random, 40).gather(power_law(random, 40, world, 1.0)) for tag in "xy"}
        for _ in range(4 * scale)
    ]
    tables = {}
    for source, seen in _seen(rows).items():
        inner: dict[str, pl.Series] = {}
        for level in levels:
            cells = pl.DataFrame({k: _noisy(random, v.gather(seen)) for k, v in level.items()} | inner)
            tags = pl.concat_list(pl.struct(tag=tag) for tag in "xy")
            inner = {f"{source}_part": cells.with_columns(tags=tags).drop("x", "y").to_struct()}
        tables[source] = pl.DataFrame({"entity": seen} | inner)
    _write_tables(random, tables, folder, "jsonl")


def _world(rows: int) -> int:
    return 2 * rows - int(rows * SHARED)


def _seen(rows: int) -> dict[str, np.ndarray]:
    return {"a": np.arange(rows), "b": np.arange(_world(rows) - rows, _world(rows))}


def _noisy(random: np.random.Generator, values: pl.Series) -> pl.Series:
    values = with_typos(random, values) if values.dtype == pl.String else values.clone()
    return values.scatter(np.flatnonzero(random.random(len(values)) > KEPT_VALUES), None)


def _graphs(folder: Path, entities: int, terms: int, hub: float) -> None:
    random, world = np.random.default_rng(0), _world(entities)

    def facts(count: int, kind: str) -> pl.DataFrame:
        term = power_law(random, terms, count, 0.5)
        return pl.DataFrame({"entity": random.integers(world, size=count), "kind": kind, "term": term})

    edges = facts(5 * world, "r").with_columns(other=random.integers(world, size=5 * world))
    through, inward, centre = random.random(len(edges)) < hub, random.random(len(edges)) < 0.8, world // 2
    edges = edges.with_columns(
        other=np.where(through & inward, centre, edges["other"]),
        entity=np.where(through & ~inward, centre, edges["entity"]),
    )
    numbers = pl.Series(random.integers(100_000, size=4 * world)).cast(pl.String)
    value = pl.when(pl.col("term") % 2 == 0).then(made_up_names(random, 4 * world)).otherwise(numbers)
    attributes = (
        facts(4 * world, "p").with_columns(value=value).unique(["entity", "term"], maintain_order=True)
    )
    classes, labels = facts(world, "C").with_columns(entity=np.arange(world)), made_up_names(random, world)
    places, records = {"a": np.arange(terms), "b": random.permutation(terms)}, []
    for source, seen in _seen(entities).items():
        space = f"http://{source}.example/"
        ids = pl.DataFrame({"entity": seen, "id": f"{space}e" + _ids(random, entities)})
        term = pl.format(
            f"<{space}{{}}{source}{{}}>", "kind", pl.lit(pl.Series(places[source])).gather("term")
        )
        linked, described, typed = (
            frame.filter(random.random(len(frame)) < share).join(ids, on="entity")
            for frame, share in ((edges, KEPT_EDGES), (attributes, KEPT_VALUES), (classes, KEPT_VALUES))
        )
        linked = linked.join(ids.select(other="entity", object="id"), on="other")
        lines = [
            ids.select(
                line=pl.format(f'<{{}}> <{LABEL}> "{{}}" .', "id", with_typos(random, labels.gather(seen)))
            ),
            linked.select(line=pl.format("<{}> {} <{}> .", "id", term, "object")),
            described.select(line=pl.format('<{}> {} "{}" .', "id", term, "value")),
            typed.select(line=pl.format(f"<{{}}> <{TYPE}> {{}} .", "id", term)),
        ]
        path = folder / "sources" / f"{source}.nt"
        pl.concat(lines).unique().sort("line").write_csv(path, include_header=False, quote_style="never")
        records.append(ids.with_columns(source=pl.lit(source)))
    _write_links(pl.concat(records), folder)
    _write_terms(
        [(f"{k}a{a}", f"{k}b{b}") for k in "rpC" for a, b in zip(*places.values(), strict=True)], folder
    )


def _ids(random: np.random.Generator, count: int) -> pl.Series:
    return pl.Series(random.permutation(count)).cast(pl.String)


def _write_tables(
    random: np.random.Generator, tables: dict[str, pl.DataFrame], folder: Path, suffix: str = "csv"
) -> None:
    records, write = [], pl.DataFrame.write_csv if suffix == "csv" else pl.DataFrame.write_ndjson
    for source, table in tables.items():
        table = table.select(("r" + _ids(random, len(table))).alias("id"), pl.all()).sort("id")
        write(table.drop("entity"), folder / "sources" / f"{source}.{suffix}")
        records.append(table.select("entity", "id", source=pl.lit(source)))
    _write_links(pl.concat(records), folder)


def _write_links(records: pl.DataFrame, folder: Path) -> None:
    left, right = (
        records.with_row_index(end).rename({"source": f"{end}_source", "id": f"{end}_id"})
        for end in ("left", "right")
    )
    links = left.join(right, on="entity").filter(pl.col("left") < pl.col("right"))
    write_gold(links.drop("entity", "left", "right"), folder)


def _write_terms(pairs: list[tuple[str, str]], folder: Path) -> None:
    pl.DataFrame(pairs, ["left", "right"], orient="row").write_csv(folder / "terms.csv")


SHAPES = {
    shape.__name__.replace("_", "-"): shape
    for shape in (wide, long_texts, many_sources, common_value, hubs, many_terms, duplicates, nested)
}

if __name__ == "__main__":
    case, name, size = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    (case / "sources").mkdir(parents=True, exist_ok=True)
    SHAPES[name](case, size)
