from pathlib import Path

import pytest

import kgweld

EXAMPLE = sorted((Path(__file__).parents[2] / "examples" / "mountains").iterdir())


@pytest.fixture(scope="session")
def example():
    """The sources of the README's example."""
    return EXAMPLE


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The example, fused once. Tests must not change its folder."""
    return kgweld.fuse(EXAMPLE, tmp_path_factory.mktemp("runs") / "demo")


@pytest.fixture
def write(tmp_path):
    """Write a file into the test's folder. Turtle gets the usual prefixes."""

    def write(name, text):
        prefixes = (
            "@prefix : <http://x.example/> . @prefix owl: <http://www.w3.org/2002/07/owl#> . "
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
            "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
        )
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            (prefixes if name.endswith((".ttl", ".trig")) else "") + text, encoding="utf-8", newline=""
        )
        return path

    return write
