import datetime
import gzip
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kgweld.errors import InputError
from kgweld.formats import ReadOptions, read_sources
from kgweld.run.distributed.reading import read_held

EXAMPLES = Path(__file__).parents[3] / "examples"
TRIPLES = "".join(
    f'<http://e.org/{n % 170}> <http://e.org/p{n % 3}> "é {n % 50}"@en .\n'
    f"_:b{n % 40}  <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://e.org/{n % 7}> . # why\n\n"
    for n in range(200)
)
MORE = "more\n"
PEOPLE = [f'p{n},"Zoë {n % 90}\n{MORE * (n % 9)}""x"", y",5" disk,p{n * 7 % 250}' for n in range(250)]
FILES = {
    "lines.nt": TRIPLES.encode(),
    "packed.nt.gz": gzip.compress(TRIPLES.encode()),
    "windows.nt": b"\xef\xbb\xbf" + TRIPLES.replace("\n", "\r\n").encode(),
    "turtle.nt": f"@prefix e: <http://e.org/> .\n{TRIPLES}e:a a e:b .".encode(),
    "quoted.csv": "\n".join(["code,name,size,friend", *PEOPLE]).encode(),
    "excel.csv": "\r\n".join(["A title", "", "id,name,size,friend", *PEOPLE, *PEOPLE[:2], ",a,b,c"]).encode(
        "cp1252"
    ),
    "keyless.csv": "\n".join(
        ["kind;size;", *(f"k{n % 7};{n % 40};" for n in range(600)), "Total;11700;"]
    ).encode(),
    "late.csv": "\n".join(
        ["a,b,c", *(f"x{n % 590},y{n},z" for n in range(600)), "Source: somewhere"]
    ).encode(),
    "wide.csv": "\n".join(["id,name,size,friend", *PEOPLE]).encode("utf-16"),
}


def assert_same(engine, sources, options=None, **more):
    held, local = read_held(engine, sources, options, **more), read_sources(sources, options, **more)
    found = held.collect()
    assert (found.sources, found.keys) == (local.sources, local.keys)
    for name in ("terms", "statements", "records"):
        assert_frame_equal(getattr(found, name), getattr(local, name))
    assert engine.collect(held.records)["record"].sort().to_list() == list(range(local.records.height))
    return (engine.collect(held.statements)["order"] // 2**32).n_unique()


@pytest.mark.parametrize("name", FILES)
def test_a_file_in_parts_gives_the_graph_of_the_whole(engine, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert (assert_same(engine, [tmp_path / name]) > 1) == (name not in ("turtle.nt", "wide.csv"))


def test_a_folder_of_parquet_and_other_sources(engine, tmp_path):
    rows = pl.select(n=pl.int_range(600)).select(
        name=pl.format("n{}", "n"),
        size=pl.when(pl.col("n") % 300 == 299).then(0.5).otherwise("n"),
        born=pl.lit(datetime.datetime(2000, 1, 1)) + pl.duration(days="n"),
    )
    (tmp_path / "rows").mkdir()
    for number, piece in enumerate(rows.iter_slices(300)):
        piece.write_parquet(tmp_path / "rows" / f"part-{number}.parquet")
    sources = [tmp_path / "rows", *sorted((EXAMPLES / "mountains").iterdir()), rows.head(5)]
    assert assert_same(engine, sources) > len(sources)


def test_a_composite_key(engine, tmp_path):
    (tmp_path / "a.csv").write_bytes(FILES["keyless.csv"])
    assert assert_same(engine, [tmp_path / "a.csv"], {"a": ReadOptions(key="kind+size")}) > 1


@pytest.mark.parametrize(("name", "fault"), [("lines.nt", b"<a> b .\n"), ("quoted.csv", b"\n1,2,3,4,5\n")])
def test_a_bad_row_has_its_line_in_the_whole_file(engine, tmp_path, name, fault):
    path = tmp_path / name
    path.write_bytes(FILES[name] + fault)
    errors = []
    for read in (read_sources, lambda sources: read_held(engine, sources)):
        with pytest.raises(InputError) as raised:
            read([path])
        errors.append(str(raised.value))
    assert errors[0] == errors[1]
    assert assert_same(engine, [path], skip_bad_rows=True) > 1


def test_files_whose_counters_start_over_are_not_taken_for_one_table(engine, tmp_path):
    for name in "ab":
        rows = (f"{n},{name}{n * 3},x" for n in range(300))
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,name,kind", *rows]))
    assert assert_same(engine, [tmp_path]) == 1


def test_what_cannot_be_cut_and_does_not_fit_is_refused(engine, tmp_path):
    (tmp_path / "big.ttl").write_text(TRIPLES)
    engine.memory = 10_000
    with pytest.raises(InputError, match=r"big\.ttl: this is turtle, so one task.*\n.*--memory-limit"):
        read_held(engine, [tmp_path / "big.ttl"])


@pytest.mark.parametrize("copies", [1, 200])
def test_the_parts_of_a_file_share_their_blank_nodes(engine, tmp_path, copies):
    folder = tmp_path / "closure.nt"
    folder.mkdir()
    for name in ("other", "part-00000", "part-00001"):
        (folder / f"{name}.nt").write_text(f'_:b <http://e.org/in> "{name}" .\n' * copies)
    assert_same(engine, [folder])
    assert read_sources([folder]).records["id"].to_list() == ["_:b", "_:f1_b"]
