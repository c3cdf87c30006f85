"""What must hold of any job."""

import csv
import io
import random
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
import pyoxigraph as ox
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import kgweld

HEADER = ["id", "name", "weight", "tags", "remark"]
AWKWARD = ["n/a", "NA", "004", "=1+1", 'say "hi"', "a\nb", "<b>", "back\\slash", "Ünï", "عربي", "1,5", ""]
few = settings(max_examples=4)


@st.composite
def tables(draw):
    """Two tables about overlapping things, with typing errors, lists, twins and awkward cells."""
    rng = random.Random(draw(st.integers(0, 2**32)))
    words = ["".join(rng.choices("aeioubdklmnrst", k=6)).title() for _ in range(30)]
    things = [
        [" ".join(rng.sample(words, 2)), str(rng.randrange(10, 9999)), "|".join(rng.sample(words[:6], 2))]
        for _ in range(rng.randrange(4, 30))
    ]

    def table():
        rows = rng.sample(things, rng.randrange(3, len(things) + 1))
        rows += rows[: rng.randrange(2)]
        return [
            [
                str(number),
                name[: None if rng.random() < 0.8 else -1],
                weight if rng.random() < 0.8 else "7",
                tags,
                rng.choice(AWKWARD),
            ]
            for number, (name, weight, tags) in enumerate(rows, 1)
        ]

    return table(), table()


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *rows])
    return text.getvalue()


def as_triples(rows):
    """The rows as RDF, each linked to another, with a little ontology."""
    node = "http://x.example/{}".format
    triples = [(node("Thing"), "http://www.w3.org/2000/01/rdf-schema#subClassOf", ox.NamedNode(node("Any")))]
    for key, *cells in rows:
        triples += [
            (node(key), node(name), ox.Literal(cell)) for name, cell in zip(HEADER[1:], cells, strict=True)
        ]
        triples.append((node(key), node("after"), ox.NamedNode(node(int(key) // 2 + 1))))
        triples.append(
            (node(key), "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", ox.NamedNode(node("Thing")))
        )
    return triples


def as_ntriples(triples):
    return "".join(f"<{subject}> <{predicate}> {value} .\n" for subject, predicate, value in triples)


def fuse(files):
    """The result, and the bytes of the run's files."""
    with tempfile.TemporaryDirectory() as name:
        for file, text in files.items():
            Path(name, file).write_text(text, encoding="utf-8", newline="")
        result = kgweld.fuse([Path(name, file) for file in files], Path(name, "run"))
        return result, {file.name: file.read_bytes() for file in result.output.glob("*.*") if file.is_file()}


@few
@given(tables())
def test_no_statement_is_lost(pair):
    rows, triples = pair[0], as_triples(pair[1])
    result, files = fuse({"a.csv": as_csv(rows), "b.nt": as_ntriples(triples)})
    facts = pl.read_parquet(files["facts.parquet"]).filter(pl.col("item").fill_null(1) == 1)
    stated = [
        ("a", row[0], name, cell) for row in rows for name, cell in zip(HEADER, row, strict=True) if cell
    ]
    stated += [("b", subject, predicate, value.value) for subject, predicate, value in triples]
    assert Counter(facts.select("source", "id", "source_property", "source_value").rows()) == Counter(stated)
    assert set(facts["status"]) <= {"accepted", "rejected", "superseded", "unresolved"}
    assert result.clusters.height == len(rows) + len(pair[1])
    # Whatever an entity is said to have, the graph has some value for.
    said = (
        result.facts.filter(pl.col("kind") != "placeholder")
        .group_by("entity", "property")
        .agg(pl.any("chosen"))
    )
    assert said["chosen"].all()
    assert len(set(ox.parse(files["graph.nt"], ox.RdfFormat.N_TRIPLES))) == files["graph.nt"].count(b"\n")


@few
@given(tables(), st.randoms(use_true_random=False))
def test_the_order_of_files_and_rows_does_not_matter(pair, rng):
    rows, triples = pair[0], as_triples(pair[1])
    first, files = fuse({"a.csv": as_csv(rows), "b.nt": as_ntriples(triples)})
    second, others = fuse(
        {"b.nt": as_ntriples(rng.sample(triples, len(triples))), "a.csv": as_csv(rng.sample(rows, len(rows)))}
    )
    for name in "graph.nt", "entities.csv", "kgweld.toml":
        assert files[name] == others[name]
    assert_frame_equal(first.clusters, second.clusters, abs_tol=2e-6)
    assert_frame_equal(first.conflicts, second.conflicts, abs_tol=2e-6)
    assert_frame_equal(first.facts.drop("line", "file"), second.facts.drop("line", "file"), abs_tol=2e-6)


@few
@given(tables())
def test_a_copy_of_a_source_adds_no_entity(pair):
    rows, triples = pair[0], as_ntriples(as_triples(pair[1]))
    with tempfile.TemporaryDirectory() as name:
        table, graph = Path(name, "a.csv"), Path(name, "b.nt")
        table.write_text(as_csv(rows), encoding="utf-8", newline="")
        graph.write_text(triples, encoding="utf-8")
        for source in table, graph:
            alone, doubled = kgweld.align([source]).clusters, kgweld.fuse([source, f"copy={source}"]).counts
            assert (doubled["entities"], doubled["records"]) == (alone["entity"].n_unique(), 2 * alone.height)
