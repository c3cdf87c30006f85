import random
from dataclasses import dataclass

import polars as pl
import pytest

import kgweld

PREFIXES = """
@prefix : <http://{name}.example/> .
@prefix both: <http://both.example/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
CELL = """<map><Cell><entity1 rdf:resource="http://a.example/{}"/><entity2 rdf:resource="http://b.example/{}"/>
<relation><![CDATA[{}]]></relation><measure>{}</measure></Cell></map>"""
ALIGNMENT = """<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>{}</Alignment></rdf:RDF>"""


@dataclass
class Found:
    """Mappings by the ends of their IRIs."""

    mappings: pl.DataFrame

    @property
    def rows(self):
        ends = pl.col("left", "right").str.extract(r"([^/]*)$")
        return {(row["left"], row["right"]): row for row in self.mappings.with_columns(ends).to_dicts()}

    def pairs(self, relation="="):
        return {pair for pair, row in self.rows.items() if row["relation"] == relation}

    def confidence(self, left, right):
        return self.rows[left, right]["confidence"]


@pytest.fixture
def write(tmp_path):
    """Save Turtle, or the columns of a table, as a source."""

    def save(name, content):
        if isinstance(content, str):
            path = tmp_path / f"{name}.ttl"
            path.write_text(PREFIXES.format(name=name) + content, encoding="utf-8")
        else:
            path = tmp_path / f"{name}.csv"
            pl.DataFrame(content).write_csv(path)
        return path

    return save


@pytest.fixture
def match(write, tmp_path):
    """Match two sources. A seed is (left, right, relation, confidence), and a corpus is a list of lines."""

    def run(a, b, method, *, seeds=(), corpus=(), **arguments):
        if seeds:
            arguments["seeds"] = tmp_path / "seeds.rdf"
            arguments["seeds"].write_text(ALIGNMENT.format("".join(CELL.format(*seed) for seed in seeds)))
        if corpus:
            arguments["corpus"] = tmp_path / "corpus.txt"
            arguments["corpus"].write_text("\n".join(corpus), encoding="utf-8")
        mappings = kgweld.match(write("a", a), write("b", b), method=method, **arguments).mappings
        assert mappings["confidence"].is_between(0, 1).all()
        assert mappings["reason"].str.contains(r"\w.*\.$").fill_null(False).all()
        return Found(mappings)

    return run


@pytest.fixture
def classes():
    """Turtle for classes, each a name or `Child<Parent`."""

    def declare(text):
        parts = (entry.partition("<") for entry in text.split())
        return "".join(
            f":{name} a owl:Class{f' ; rdfs:subClassOf :{parent}' if parent else ''} .\n"
            for name, _, parent in parts
        )

    return declare


@pytest.fixture
def word():
    """Gives a new made-up word each time."""
    chance = random.Random(0)
    return lambda: "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(5))


@pytest.fixture
def wordnet(tmp_path):
    """A WordNet of a few nouns."""
    synsets = {
        1: ("quantity amount", ""),
        2: ("name", ""),
        3: ("brand", "@ 00000002 n 0000"),
        4: ("computer", ""),
        5: ("microprocessor", "#p 00000004 n 0000"),
        6: ("pc_board", "#p 00000004 n 0000"),
        7: ("buyer", "! 00000008 n 0101"),
        8: ("seller", "! 00000007 n 0101"),
        9: ("trademark", "@ 00000003 n 0000"),
    }
    folder = tmp_path / "wordnet"
    folder.mkdir()
    for name in ("index.verb", "index.adj", "data.verb", "data.adj"):
        (folder / name).write_text("  1 licence\n")
    index = (f"{w} n 1 0 1 0 {n:08}\n" for n, (words, _) in synsets.items() for w in words.split())
    data = (f"{n:08} 03 n 01 {words} 0 001 {links} | gloss {n}\n" for n, (words, links) in synsets.items())
    (folder / "index.noun").write_text("".join(index))
    (folder / "data.noun").write_text("".join(data))
    return folder
