"""Seeded pairs of noisy sources of any size, with their true links.

    python benchmarks/generate.py FOLDER ENTITIES [--tables] [--seed N]

A hidden world has made-up names, years and edges. Words and degrees follow power laws, so there are
namesakes and hubs. Each source sees part of the world, under its own ids and property names, with typing
errors, missing values and missing edges.
"""

import argparse
import json
import lzma
from pathlib import Path

import numpy as np
import polars as pl

SHARED = 0.8
TYPOS = 0.15
KEPT_VALUES = 0.9
KEPT_EDGES = 0.8
# With the two literals, about five statements for each entity of a source.
EDGES_PER_ENTITY = 4.7
RELATIONS = 40
SYLLABLES = [c + v + end for c in "bcdfghjklmnprstvwz" for v in "aeiou" for end in ("", "n", "r", "s")]


def power_law(random: np.random.Generator, kinds: int, count: int, exponent: float) -> np.ndarray:
    weights = np.cumsum(np.arange(1, kinds + 1) ** -exponent)
    return np.searchsorted(weights, random.random(count) * weights[-1])


def made_up_names(random: np.random.Generator, count: int) -> pl.Series:
    size = max(count // 4, 100)
    first, second, third = (
        pl.Series(SYLLABLES).sample(size, with_replacement=True, seed=int(seed))
        for seed in random.integers(2**31, size=3)
    )
    words = (
        first + second + third.zip_with(pl.Series(random.random(size) < 0.6), pl.Series([""]))
    ).str.to_titlecase()
    given, family, more = (words.gather(power_law(random, size, count, 0.8)) for _ in range(3))
    return (
        given + " " + family + (" " + more).zip_with(pl.Series(random.random(count) < 0.3), pl.Series([""]))
    )


def with_typos(random: np.random.Generator, names: pl.Series) -> pl.Series:
    """Replace or drop one letter of some names."""
    place = (random.random(len(names)) * names.str.len_chars().to_numpy()).astype(int)
    letter = pl.Series([*"aeinorst", "", "", ""]).gather(random.integers(11, size=len(names)))
    frame = pl.DataFrame(
        {"name": names, "place": place, "letter": letter, "typo": random.random(len(names)) < TYPOS}
    )
    name, at = pl.col("name"), pl.col("place")
    wrong = name.str.head(at) + pl.col("letter") + name.str.slice(at + 1)
    return frame.select(pl.when("typo").then(wrong).otherwise(name)).to_series()


def generate(folder: Path, entities: int, *, tables: bool = False, seed: int = 0) -> list[Path]:
    """Write two sources of `entities` records each, and their gold as the scorer reads it."""
    random, shared = np.random.default_rng(seed), int(entities * SHARED)
    world = 2 * entities - shared
    names, years = made_up_names(random, world), pl.Series(random.integers(1850, 2020, world)).cast(pl.String)
    count = int(world * EDGES_PER_ENTITY)
    edges = pl.DataFrame(
        {
            "subject": random.permutation(world)[power_law(random, world, count, 0.4)],
            "relation": power_law(random, RELATIONS, count, 1.0),
            "object": random.permutation(world)[power_law(random, world, count, 0.8)],
        }
    )
    (folder / "sources").mkdir(parents=True, exist_ok=True)
    paths, gold = [], {}
    for source, end, seen in (
        ("a", "left", np.arange(entities)),
        ("b", "right", np.arange(entities - shared, world)),
    ):
        prefix = "r" if tables else f"http://{source}.example/e"
        ids = pl.DataFrame(
            {"entity": seen, "id": prefix + pl.Series(random.permutation(entities)).cast(pl.String)}
        )
        rows = ids.with_columns(
            name=with_typos(random, names.gather(seen)),
            year=pl.when(pl.Series(random.random(entities) < KEPT_VALUES)).then(years.gather(seen)),
        )
        known = edges.filter(random.random(count) < KEPT_EDGES)
        paths.append(folder / "sources" / f"{source}.{'csv' if tables else 'nt'}")
        if tables:
            _write_table(rows, known, names, paths[-1])
        else:
            _write_graph(rows, known, random.permutation(RELATIONS), paths[-1])
        linked = ids.filter(pl.col("entity").is_between(entities - shared, entities - 1))
        gold |= {f"{end}_source": source, f"{end}_id": linked["id"]}
    write_gold(pl.DataFrame(gold), folder)
    return paths


def generate_many(folder: Path, sources: int, rows: int, entities: int) -> list[Path]:
    """Write tables that each hold a random `rows` of the same `entities`, and their gold."""
    random = np.random.default_rng(0)
    texts = {column: made_up_names(random, entities) for column in ("name", "owner")}
    years = random.integers(1850, 2020, entities)
    (folder / "sources").mkdir(parents=True, exist_ok=True)
    paths, seen = [folder / "sources" / f"s{number:02}.csv" for number in range(sources)], []
    for path in paths:
        chosen = random.choice(entities, rows, replace=False)
        mistyped = {column: with_typos(random, values.gather(chosen)) for column, values in texts.items()}
        pl.DataFrame({"id": range(rows), **mistyped, "year": years[chosen]}).write_csv(path)
        seen.append(pl.DataFrame({"entity": chosen, "source": path.stem, "id": range(rows)}))
    left, right = (
        pl.concat(seen).rename({"source": f"{end}_source", "id": f"{end}_id"}) for end in ("left", "right")
    )
    gold = left.join(right, on="entity").filter(pl.col("left_source") < pl.col("right_source"))
    write_gold(gold.drop("entity"), folder)
    return paths


def write_gold(gold: pl.DataFrame, folder: Path) -> None:
    (folder / "gold.csv.xz").write_bytes(lzma.compress(gold.write_csv().encode(), preset=0))
    (folder / "case.json").write_text(json.dumps({"gold": "complete"}))


def _write_table(rows: pl.DataFrame, edges: pl.DataFrame, names: pl.Series, path: Path) -> None:
    """The two commonest relations become columns that hold their objects' names."""
    for relation in range(2):
        column = (
            edges.filter(pl.col("relation") == relation)
            .group_by(entity="subject")
            .agg(pl.col("object").min())
        )
        column = column.select("entity", names.gather(column["object"]).alias(f"{path.stem}_link{relation}"))
        rows = rows.join(column, on="entity", how="left")
    rows.drop("entity").sort("id").write_csv(path)


def _write_graph(rows: pl.DataFrame, edges: pl.DataFrame, relation_names: np.ndarray, path: Path) -> None:
    space = f"http://{path.stem}.example/"
    edges = edges.join(rows.select(subject="entity", s="id"), on="subject")
    edges = edges.join(rows.select(object="entity", o="id"), on="object")
    edges = edges.with_columns(p=pl.Series(relation_names).gather(edges["relation"]))
    lines = [
        rows.select(line=pl.format('<{}> <http://www.w3.org/2000/01/rdf-schema#label> "{}" .', "id", "name")),
        rows.drop_nulls("year").select(line=pl.format(f'<{{}}> <{space}year> "{{}}" .', "id", "year")),
        edges.select(line=pl.format(f"<{{}}> <{space}p{{}}> <{{}}> .", "s", "p", "o")),
    ]
    pl.concat(lines).unique().sort("line").write_csv(path, include_header=False, quote_style="never")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("entities", type=int)
    parser.add_argument("--tables", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))
