"""Each page's examples run, from top to bottom, in a folder that holds only a copy of examples/.

CONTRIBUTING.md says how to write them.
"""

import glob
import re
import shlex
import shutil
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kgweld.cli.verbs import app
from kgweld.server import HOST, PORT
from kgweld.server.running import Server

ROOT = Path(__file__).parents[2]
ADDRESS = f"http://{HOST}:{PORT}"
NOT_RUN = re.compile(r"\s# needs \S")
MOST_NOT_RUN = 10


def shows(shown, real):
    """Whether `real` is what is `shown`, where "..." stands for any text, or alone for any lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return bool(re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in real.splitlines())))


def commands(block):
    """Each command of a shell block, with the output that is shown for it, or None."""
    text = block.content.replace("\\\n", " ")
    if block.info == "sh":
        return [(line, None) for line in text.splitlines() if line.strip()]
    before, *steps = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before, "A console block starts with a command."
    return [tuple(step.split("\n", 1)) for step in steps]


class Shell:
    """Runs kgweld in this process, and any other program by bash."""

    def __init__(self, verbs):
        self.verbs, self.address = verbs, None

    def check(self, command, shown):
        if NOT_RUN.search(command):
            assert not shown, f"The output of this is shown, and cannot be checked: {command}"
            return self.parse(shlex.split(command, comments=True))
        status, real = self.run(command)
        failed, should_fail = bool(status), "error: " in (shown or "")
        if failed != should_fail or not (shown is None or shows(shown, real)):
            pytest.fail(f"With status {status}, the real output is:\n$ {command}\n{real}", pytrace=False)

    def run(self, command):
        assert not re.search("(postgresql|spark|hdfs|s3a)://", command), f"Mark it: {command}  # needs ..."
        program, *words = shlex.split(command, comments=True)
        if program == "kgweld":
            words = [path for word in words for path in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
            port = ["--port", "0"] if words[0] == "serve" else []
            result = CliRunner().invoke(app, [*words, *port], prog_name=program, catch_exceptions=False)
            return result.exit_code, result.output.replace(self.address or ADDRESS, ADDRESS)
        if program == "curl":
            assert self.address and ADDRESS in command, "curl may only ask the page's own server."
            if not shutil.which("curl"):
                pytest.skip("curl is not on the PATH")
            command = command.replace(ADDRESS, f"--noproxy '*' {self.address}")
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], capture_output=True, encoding="utf-8", check=False
        )
        return done.returncode, done.stdout + done.stderr

    def parse(self, words):
        match words:
            case ["kgweld", verb, *rest]:
                self.verbs[verb].make_context(verb, rest)
            case ["spark-submit", *rest]:
                self.parse(["kgweld", *rest[rest.index("job.py") + 1 :]])
            case ["pip", "install", wanted]:
                project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
                assert set(re.findall(r"\w+", wanted)) <= set(project["optional-dependencies"])
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
            case ["neo4j-admin", *_, arguments]:
                assert list(Path().glob(f"*/{arguments.removeprefix('@')}"))
            case _:
                pytest.fail(f"Nothing checks {shlex.join(words)}")


@pytest.fixture
def shell(verbs, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    shell = Shell(verbs)
    with ExitStack() as servers:
        # `serve` returns at once, and its server lasts until the page ends.
        monkeypatch.setattr(
            Server, "wait", lambda server: setattr(shell, "address", servers.enter_context(server).url)
        )
        yield shell


def write(block, later):
    """A block that starts with a file's name adds to that file, or is the example file of that name."""
    named = re.match(r"# (\S+\.\w+)\n", block.content)
    assert named, f"Start this block with its file's name, as a comment:\n{block.content}"
    path, text = Path(named[1]), block.content[named.end() :]
    uses = [token.content for token in later if token.info in ("sh", "console", "python")]
    assert named[1] in "".join(uses), f"No later example uses {path}."
    if path.is_relative_to("examples"):
        assert path.read_text("utf-8") == text
    else:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)


def test_the_examples_run_and_print_what_is_shown(page, shell, capsys):
    if page.path.name == "benchmarks.md":
        pytest.skip("Its commands are the benchmarks")
    names = {}
    for at, block in enumerate(page.tokens):
        if block.type != "fence" or block.info == "text":
            continue
        later = page.tokens[at + 1 :]
        if block.info in ("sh", "console"):
            for command, shown in commands(block):
                shell.check(command, shown)
        elif block.info == "python":
            capsys.readouterr()
            exec(compile("\n" * (block.map[0] + 1) + block.content, page.path, "exec"), names)
            real = capsys.readouterr().out
            assert not later or later[0].info != "text" or shows(later[0].content, real), real
        else:
            write(block, later)


def test_few_examples_are_not_run(pages):
    blocks = [block for page in pages for block in page.tokens if block.info in ("sh", "console")]
    left = [command for block in blocks for command, _ in commands(block) if NOT_RUN.search(command)]
    assert len(left) <= MOST_NOT_RUN, "\n".join(left)


@pytest.mark.parametrize(
    ("shown", "same"),
    [
        ("a 1\nb\nc\n", True),
        ("a ...\n...\n", True),
        ("...\nb\n...\nc\n", True),
        ("a 2\nb\nc\n", False),
        ("a 1\nb\n", False),
        ("a ...\nc\n", False),
        ("", False),
    ],
)
def test_only_dots_stand_for_other_output(shown, same):
    assert shows(shown, "a 1\nb\nc\n") == same
