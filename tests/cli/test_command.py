import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app

EXAMPLE = sorted((Path(__file__).parents[2] / "examples" / "mountains").iterdir())
RAGGED = "id,name\n1,Otter\n2,Heron,=extra\n3,Newt\n"


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_lists_the_verbs_and_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kgweld", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    verbs = [
        line.split()[0] for line in done.stdout.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    ]
    assert " ".join(verbs) == (
        "fuse align match resolve reason train predict annotate evaluate serve review decide explain query "
        "export diff methods"
    )
    assert all(callable(getattr(kgweld, verb)) for verb in verbs)
    assert not {"polars", "numpy", "rich"} & {
        line.split("|")[-1].strip() for line in done.stderr.splitlines()
    }


def test_every_export_exists():
    assert all(getattr(kgweld, name).__name__ == name for name in kgweld.__all__)
    assert run("--version").stdout == f"kgweld {kgweld.__version__}\n"


def test_fuse_says_what_it_found_and_what_to_open_then_explain_and_evaluate_read_it():
    fused = run("fuse", *EXAMPLE, "-o", "out/demo")
    assert fused.stderr == ""
    for part in (
        "63 records of 3 sources became 23 entities",
        "Estimated precision",
        str(Path("out/demo/report.html")),
    ):
        assert part in fused.stdout
    assert run("explain", "out/demo", "Denali", "survey:21").stdout.startswith("Joined")
    Path("gold.csv").write_text(
        "left_source,left_id,right_source,right_id\nguidebook,Denali,survey,21\nguidebook,Eiger,survey,20\n"
    )
    assert json.loads(run("evaluate", "out/demo", "--gold", "gold.csv", "--json").stdout)["recall"] == 0.5


def test_progress_goes_to_a_terminal_on_stderr():
    shown = run("align", *EXAMPLE, "-o", "c.csv", env={"TTY_COMPATIBLE": "1", "TERM": "xterm"})
    assert "Align" in shown.stderr
    assert "\x1b" not in shown.stdout


def test_a_higher_threshold_joins_no_more():
    run("align", *EXAMPLE, "-o", "c.csv", "--min-probability", "1")
    assert pl.read_csv("c.csv", infer_schema=False)["entity"].n_unique() > 23


def test_a_hidden_key_scores_the_run():
    for name, source in (
        ("a", "name,code\nRed Otter,Q7\nGrey Heron,X2\n"),
        ("b", "code,title\nQ7,Chisel\nX2,Awl\n"),
    ):
        Path(f"{name}.csv").write_text(source)
    assert "recall 0.0000" in run("align", "a.csv", "b.csv", "-o", "c.csv", "--hide", "code").stdout


def test_match_resolve_and_methods():
    run("match", EXAMPLE[0], EXAMPLE[2], "-o", "m.sssom.tsv")
    assert "elevation" in Path("m.sssom.tsv").read_text()
    Path("claims.csv").write_text(
        "source,entity,attribute,value\na,x,colour,red\nb,x,colour,red\nc,x,colour,blue\n"
    )
    Path("k.toml").write_text('[policies]\ncolour = { sources = ["c"] }')
    for options, truth in ((), "red"), (("--config", "k.toml"), "blue"):
        run("resolve", "claims.csv", "-o", "truths.csv", *options)
        assert pl.read_csv("truths.csv")["value"].to_list() == [truth]
    assert "truthfinder" in run("methods").stdout


def test_bad_rows_stop_the_run_or_are_listed():
    Path("t.csv").write_text(RAGGED)
    stopped = run("fuse", "t.csv", "-o", "out", status=1)
    assert stopped.stderr.startswith("error: t.csv, line 3: ")
    assert stopped.stderr.endswith("Nothing was written.\n")
    assert (stopped.stdout, Path("out").exists()) == ("", False)
    skipping = run("fuse", "t.csv", "-o", "out", "--skip-bad-rows")
    assert "warning: t.csv, line 3" in skipping.stderr
    assert pl.read_csv("out/skipped-rows.csv").select("line", "text").rows() == [(3, "2,Heron,=extra")]
    assert "Line 3 was set aside" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["fuse", "absent.csv", "-o", "out"], 1, "absent.csv: no such file"),
        (["fuse", *EXAMPLE, "-o", "out", "--seeds", "absent.csv"], 1, "absent.csv: no such file"),
        (["fuse", *EXAMPLE, "-o", "out", "--config", "absent.toml"], 1, "absent.toml: no such file"),
        (["align", *EXAMPLE, "-o", EXAMPLE[0] / "under-a-file.csv"], 1, "cannot write here"),
        (["explain", ".", "x"], 1, "not a run folder"),
        (["fuse", *EXAMPLE], 2, "--output"),
        (["fuse", *EXAMPLE, "-o", "out", "--base-iri", "no scheme"], 2, "absolute"),
        (["align", *EXAMPLE, "-o", "c.csv", "--method", "magic"], 2, "weld"),
        (["align", *EXAMPLE, "-o", "c.csv", "--min-probability", "50"], 2, "at most 1"),
    ],
)
def test_exit_status(arguments, status, message):
    assert message in run(*arguments, status=status).stderr
    assert not list(Path().iterdir())


def test_data_cannot_drive_the_terminal():
    Path("t.nt").write_text('<urn:otter> <urn:name> "Ott\\u001B[2Jer" .\n')
    run("fuse", "t.nt", "-o", "out")
    assert "Ott\\x1b[2Jer" in run("explain", "out", "urn:otter").stdout
