"""`reason` and `resolve` on a cluster give what the local engine gives."""

import os
import random
import signal

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld.conflicts.distributed import resolution
from kgweld.graph.vocabulary import OWL, RDF, RDFS, XSD

SPACES = {"": "http://e/", "rdf": RDF, "rdfs": RDFS, "owl": OWL}
AXIOMS = """:Cat rdfs:subClassOf :Pet
:Pet owl:disjointWith :Place
:lives rdfs:range :Place
:chip rdf:type owl:InverseFunctionalProperty
:in rdf:type owl:TransitiveProperty
:home0 :in :town
:town :in :land
:home1 rdf:type :Cat"""


def triple(line):
    return " ".join(
        term if term[0] in '"_' else "<" + SPACES[term.partition(":")[0]] + term.partition(":")[2] + ">"
        for term in line.split()
    )


def text_of(folder):
    return "".join(file.read_text("utf-8") for file in sorted(folder.glob("part-*")))


def test_the_closure_of_a_file_that_only_spark_can_read(spark_engine, remote, tmp_path):
    lines = AXIOMS.splitlines()
    for n in range(120):
        lines += [
            f"_:c{n} rdf:type :Cat",
            f"_:c{n} :lives :home{n % 9}",
            f'_:c{n} :age "{n % 9}"^^<{XSD}int>',
        ]
    lines += ['_:c1 :chip "é"', '_:c2 :chip "é"']
    (remote / "cats.nt").write_text("".join(f"{triple(line)} .\n" for line in lines), "utf-8")
    spark_engine.part_rows, spark_engine.small_rows = 300, 200
    found = kgweld.reason(
        "viewfs://tests/remote/cats.nt", "viewfs://tests/remote/all.nt", engine=spark_engine
    )
    whole = kgweld.reason(remote / "cats.nt", tmp_path / "all.nt")
    assert len(list((remote / "all.nt").glob("part-*.nt"))) > 1
    assert text_of(remote / "all.nt") == (tmp_path / "all.nt").read_text("utf-8")
    assert found.contradiction_count == 1
    proofs = [(folder / "all.contradictions.txt").read_text() for folder in (remote, tmp_path)]
    assert proofs[0].replace("viewfs://tests/remote", str(remote)) == proofs[1]
    assert found.summary().splitlines()[0] == whole.summary().splitlines()[0]


@pytest.fixture
def claims(tmp_path):
    chance = random.Random(0)
    rows = [
        (f"s{s}", f"e{e}", attribute, f"{e + (chance.random() < s / 9) * chance.randint(1, 4) * 1000}{unit}")
        for s in range(5)
        for e in range(60)
        for attribute, unit in (("size", " kg"), ("code", "-é"))
    ]
    pl.DataFrame(rows, ["source", "entity", "attribute", "value"], orient="row").write_csv(
        tmp_path / "claims.csv"
    )
    return tmp_path / "claims.csv"


def test_the_truths_survive_the_death_of_an_executor(spark, spark_engine, claims, tmp_path, monkeypatch):
    driver = spark.sparkContext._gateway.proc.pid
    open_case, grave = resolution.open_case, tmp_path / "grave"

    def dying(*arguments):
        """The first task to come here takes its executor, and all that it has shuffled, with it."""
        try:
            with grave.open("x") as file:
                (executor,) = (each.pid for each in psutil.Process().parents() if each.ppid() == driver)
                file.write(str(executor))
        except FileExistsError:
            return open_case(*arguments)
        os.kill(executor, signal.SIGKILL)
        os._exit(1)

    monkeypatch.setattr(resolution, "open_case", dying)
    spark_engine.part_rows = 400
    found = kgweld.resolve(claims, tmp_path / "truths.csv", engine=spark_engine)
    assert not psutil.pid_exists(int(grave.read_text()))
    assert len(list((tmp_path / "truths.csv").glob("part-*.csv"))) == 2
    assert_frame_equal(found.truths, kgweld.resolve(claims).truths.drop("key"), abs_tol=1e-6)


def test_what_spark_cannot_read_is_refused(spark, remote):
    (remote / "_first.nt").write_text(triple(":a :b :c") + " .\n")
    for path, problem in {
        "viewfs://tests/remote/_first.nt": "Spark passes over",
        "viewfs://tests/remote/absent.nt": "no such file",
        "unheard://of/a.nt": 'No FileSystem for scheme "unheard"',
    }.items():
        with pytest.raises(kgweld.InputError, match=problem):
            kgweld.reason(path, engine=spark)
