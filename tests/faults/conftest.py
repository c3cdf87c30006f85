import shutil
import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kgweld.cli.verbs import app

EXAMPLES = Path(__file__).parents[2] / "examples"
ANIMALS = {
    "a.csv": "id,name,home\nA1,Otter,Weir\nA2,Heron,Mill\nA3,Newt,Pond\n",
    "b.csv": "id,name,home\nB1,Otter,Weir\nB2,Heron,Ford\nB3,Badger,Wood\n",
}


def command(*arguments):
    """An error that would reach a user as a traceback is raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session", name="command")
def _command():
    return command


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    shutil.copytree(EXAMPLES, folder / "examples")
    for name, text in ANIMALS.items():
        (folder / name).write_text(text)
    assert command("fuse", *(folder / name for name in ANIMALS), "-o", folder / "run").exit_code == 0
    assert command("decide", folder / "run", "different", "A3", "B3").exit_code == 0
    return folder


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    """The working folder: the examples, two tables, their `run` with a decision, and the temporary folder."""
    folder = shutil.copytree(prepared, tmp_path / "desk")
    (folder / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "tmp"))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def contents():
    """The files under a folder, but for locks and the templates' cache."""

    def contents(folder):
        files = (file for file in folder.rglob("*") if file.is_file() and not file.name.endswith("lock"))
        return {str(f.relative_to(folder)): f.read_bytes() for f in files if f.suffix != ".cache"}

    return contents
