import io
import random
import shutil
import zipfile

import polars as pl
import pytest

import kgweld
from kgweld.run.update import limits

SIZE = 400


def word(draw):
    return "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(4)).title()


@pytest.fixture(scope="session")
def people():
    draw = random.Random(0)
    return [
        {
            "name": f"{word(draw)} {word(draw)}",
            "street": f"{word(draw)} Road",
            "born": str(draw.randrange(1900, 2000)),
            "friends": draw.sample(range(SIZE + 50), 2),
        }
        for _ in range(SIZE + 50)
    ]


class World:
    """Three sources about the same people, two tables and a graph, that a test can edit and fuse again."""

    axioms = ""

    def __init__(self, folder, people):
        self.folder, self.run, self.people = folder, folder / "run", people
        self.rows = {
            source: {number: dict(people[number]) for number in range(SIZE) if number % 7 != skipped}
            for source, skipped in (("crm", 0), ("shop", 1), ("web", 2))
        }
        # The shop is the one that is wrong, now and then.
        for number, row in self.rows["shop"].items():
            row["born"] = row["born"] if number % 9 else "1850"

    def sources(self):
        for source in "crm", "shop":
            rows = [{"id": f"{source[0]}{n}", **row} for n, row in self.rows[source].items()]
            pl.DataFrame(rows).drop("friends").write_csv(self.folder / f"{source}.csv")
        web, lines = self.rows["web"], [self.axioms]
        for number, row in web.items():
            said = [(key, f'"{value}"') for key, value in row.items() if key != "friends"]
            said += [("knows", f"<http://web.example/{n}>") for n in row["friends"] if n in web]
            lines += [f"<http://web.example/{number}> <http://web.example/{p}> {o} .\n" for p, o in said]
        (self.folder / "web.nt").write_text("".join(lines))
        return [self.folder / name for name in ("crm.csv", "shop.csv", "web.nt")]

    def fuse(self, output=None, **options):
        return kgweld.fuse(self.sources(), output or self.run, **options)

    def entity(self, source, number):
        id_ = f"http://web.example/{number}" if source == "web" else f"{source[0]}{number}"
        return kgweld.open_run(self.run).clusters.filter(source=source, id=id_)["entity"].item()


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, people):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "LEAST_RECORDS", SIZE)
        return World(tmp_path_factory.mktemp("world"), people).fuse().output


@pytest.fixture
def world(tmp_path, people, first_run, monkeypatch):
    """A world that has been fused once, and counts as large enough to be updated."""
    monkeypatch.setattr(limits, "LEAST_RECORDS", SIZE)
    shutil.copytree(first_run, tmp_path / "run")
    return World(tmp_path, people)


@pytest.fixture
def holders():
    """The files under a folder that hold a text in any letter case, however they are packed."""

    def unpacked(name, content):
        if name.endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            return b"".join(unpacked(member, archive.read(member)) for member in archive.namelist())
        return content + (
            pl.read_parquet(content).write_ndjson().encode() if name.endswith(".parquet") else b""
        )

    def holders(folder, text):
        files = [file for file in folder.rglob("*") if file.is_file()]
        return [f.name for f in files if text.lower().encode() in unpacked(f.name, f.read_bytes()).lower()]

    return holders
