import shutil

import pytest
from typer.testing import CliRunner

import kgweld
from kgweld import InputError
from kgweld.cli.verbs import app
from kgweld.run.export.writers import FORMATS


def run(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)])


def contents(path):
    return [file.read_bytes() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


@pytest.mark.parametrize("name", FORMATS)
def test_a_run_in_memory_gives_what_its_folder_does(name, odd, tmp_path):
    output = tmp_path / f"out{FORMATS[name].endings[0]}"
    result = run(odd.output, "-o", output)
    assert result.exit_code == 0 and result.stdout.startswith("Wrote "), result.output
    other = kgweld.export(odd, tmp_path / "other", format=name)
    assert other.contents in result.stdout
    assert name in ("workbook", "parquet") or contents(other.output) == contents(output)


def test_a_run_with_no_links_or_no_entities(write, tmp_path):
    for source in write("a.csv", "name,size\nAda,1\n"), write("b.ttl", ":A rdfs:subClassOf :B ."):
        kgweld.fuse([source], tmp_path / source.stem)
        for name in FORMATS:
            assert kgweld.export(tmp_path / source.stem, tmp_path / name, format=name).output.exists()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["-o", "graph.csv"], 2, "names no format"),
        (["-o", "graph.ttl", "--format", "dot"], 2, "turtle (.ttl)"),
        (["-o", "graph.ttl", "--table", "edges"], 2, "only to: parquet"),
        (["-o", "graph.graphml", "--graph", "inferred"], 2, "does not apply"),
        (["-o", "graph.parquet", "--table", "nodes"], 2, "no table"),
        (["-o", "graph.ttl", "--graph", "inferred"], 1, "no inferred facts"),
    ],
)
def test_mistakes_are_named_and_write_nothing(arguments, status, words, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(demo.output, *arguments)
    assert (result.exit_code, words in result.stderr, list(tmp_path.iterdir())) == (status, True, [])


def test_neither_the_run_nor_a_source_is_written_over(odd, tmp_path):
    (link := tmp_path / "link.nt").symlink_to(odd.output / "graph.nt")
    own = (odd.output / name for name in ("facts.parquet", "decisions.jsonl"))
    for output in *own, link, odd.output.parent / "atlas.ttl":
        with pytest.raises(InputError, match=r"run's own file|replace an input"):
            kgweld.export(odd.output, output, format="jsonld")


def test_a_changed_run_is_refused_and_the_old_export_kept(demo, tmp_path):
    folder, output = shutil.copytree(demo.output, tmp_path / "run"), tmp_path / "graph.ttl"
    before = kgweld.export(folder, output).output.read_bytes()
    (folder / "graph.nt").write_bytes((folder / "graph.nt").read_bytes()[:-20])
    with pytest.raises(InputError, match=r"graph\.nt: this file of the run is missing or was changed"):
        kgweld.export(folder, output)
    assert output.read_bytes() == before
