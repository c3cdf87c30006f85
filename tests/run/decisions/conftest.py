import shutil

import pytest

import kgweld


class Peaks:
    """A copy of the example and its run, which a test may change."""

    def __init__(self, folder):
        self.folder, self.run, self.sources = folder, folder / "run", folder / "sources"

    def fuse(self, **options):
        return kgweld.fuse(sorted(self.sources.iterdir()), self.run, **options)

    def decide(self, **decisions):
        return kgweld.decide(self.run, **decisions)

    def edit(self, name, old, new):
        text = (self.sources / name).read_text("utf-8")
        assert old in text
        (self.sources / name).write_text(text.replace(old, new), "utf-8")

    @property
    def log(self):
        return self.run / "decisions.jsonl"


@pytest.fixture
def peaks(demo, example, tmp_path):
    shutil.copytree(demo.output, tmp_path / "run")
    shutil.copytree(example[0].parent, tmp_path / "sources")
    return Peaks(tmp_path)


@pytest.fixture
def together():
    """Whether a result has all these `SOURCE:ID` in one entity."""

    def together(result, *records):
        entity = {f"{source}:{id_}": entity for entity, source, id_, _ in result.clusters.rows()}
        return len({entity[record] for record in records}) == 1

    return together
