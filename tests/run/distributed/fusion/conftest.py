import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgweld
from kgweld.engines.spilling import SpillingEngine

PEOPLE, FIRMS = 90, 12
ONTOLOGY = """@prefix : <http://web.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Person rdfs:subClassOf :Agent . :born a <http://www.w3.org/2002/07/owl#FunctionalProperty> .
"""


class Staff:
    """A table and two graphs about people and firms. They disagree, and link in opposite directions."""

    def __init__(self, folder):
        self.folder, draw = folder, random.Random(0)

        def word():
            return "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(4)).title()

        self.firms = [f"{word()} {word()}" for _ in range(FIRMS)]
        people = [
            {"name": f"{word()} {word()}", "born": draw.randrange(1900, 2000), "street": f"{word()} Road"}
            for _ in range(PEOPLE)
        ]
        self.rows = {
            source: {n: dict(row) for n, row in enumerate(people) if n % 9 != skipped}
            for skipped, source in enumerate(("crm", "hr", "web"))
        }
        for number in range(3, PEOPLE, 9):
            self.rows["crm"][number]["born"] = 1850

    def sources(self):
        rows = [{"id": f"c{n}", **row} for n, row in self.rows["crm"].items()]
        pl.DataFrame(rows).write_csv(self.folder / "crm.csv")
        for source, link in ("hr", ":f{firm} :employs :p{n} ."), ("web", ":p{n} :worksFor :f{firm} ."):
            lines = [ONTOLOGY if source == "web" else "@prefix : <http://hr.example/> ."]
            lines += [f':f{n} a :Firm ; :name "{name}" .' for n, name in enumerate(self.firms)]
            for n, row in self.rows[source].items():
                said = " ; ".join(f':{key} "{value}"' for key, value in row.items())
                lines += [f":p{n} a :Person ; {said} .", link.format(n=n, firm=n % FIRMS)]
            if source == "web":
                lines += [f":f{n} :site [ :floor {n} ] ." for n in range(3)]
            (self.folder / f"{source}.ttl").write_text("\n".join(lines))
        return [self.folder / name for name in ("crm.csv", "hr.ttl", "web.ttl")]


class Scattering(SpillingEngine):
    """Leaves a folder of parts for each table, as a cluster does."""

    name = "spark"


@pytest.fixture(scope="session")
def staff(tmp_path_factory):
    return Staff(tmp_path_factory.mktemp("staff")).sources()


@pytest.fixture(scope="session")
def whole(tmp_path_factory, staff):
    return kgweld.fuse(staff, tmp_path_factory.mktemp("runs") / "whole")


@pytest.fixture(scope="session")
def scattered(tmp_path_factory, staff):
    engine = Scattering(tmp_path_factory.mktemp("scratch"), 1 << 30, part_rows=1500, small_rows=300)
    return kgweld.fuse(staff, tmp_path_factory.mktemp("runs") / "parts", engine=engine, parts=3)


@pytest.fixture
def editable(tmp_path, whole, scattered):
    """The sources anew, beside a copy of each run."""
    for run in whole, scattered:
        shutil.copytree(run.output, tmp_path / run.output.name)
    return Staff(tmp_path)


@pytest.fixture
def assert_alike():
    """That two runs have the same entities, truths and graph, and by default the same probabilities."""

    def assert_alike(ours, theirs, *, but=()):
        for name, own in ("facts", "graph_line"), ("clusters", "probability"), ("conflicts", ""):
            tables = (getattr(run, name).drop(own, *but, strict=False) for run in (ours, theirs))
            assert_frame_equal(*tables, check_row_order=False, abs_tol=2e-6)
        assert_frame_equal(ours.entities, theirs.entities, check_row_order=False, check_column_order=False)
        assert sorted(triples(ours)) == sorted(triples(theirs))
        assert ours.counts == theirs.counts

    def triples(run):
        graph = run.output / "graph.nt"
        files = sorted(graph.iterdir()) if graph.is_dir() else [graph]
        return [line for file in files for line in file.read_text().splitlines()]

    return assert_alike
