import re
import shutil
from pathlib import Path

from kgweld.run.config_reader import read_claims_config, read_config

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_configs_in_the_docs_are_read(write):
    *for_fuse, for_resolve = blocks("configuration.md", "toml")
    settings = read_config(write("fuse.toml", "\n".join(for_fuse)))
    assert settings.columns["sales", "Weight"].placeholders == ("-999",)
    assert settings.policies["capital"].rule == "prefer"
    assert read_claims_config(write("resolve.toml", for_resolve)).options.delimiter == ";"


def test_the_python_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for page in "updating.md", "qualitative.md", "querying.md", "commands.md", "run-folder.md":
        exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out.endswith("True\n")
