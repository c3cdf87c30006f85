import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import polars as pl
import pytest

import kgweld
from kgweld.report.page import render_report
from kgweld.report.wording import percent

EXAMPLE = sorted((Path(__file__).parents[2] / "examples" / "mountains").iterdir())


class Page(HTMLParser):
    """The words of each section, and every attribute."""

    def __init__(self, html):
        super().__init__()
        self.words, self.attributes, self.section = {}, [], "top"
        self.feed(html)
        self.words = {section: " ".join(text.split()) for section, text in self.words.items()}

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes
        if tag == "section":
            self.section = dict(attributes)["id"]
        if tag not in ("bdi", "wbr"):
            self.handle_data(" ")

    def handle_data(self, data):
        self.words[self.section] = self.words.get(self.section, "") + data


@pytest.fixture(scope="module")
def subject():
    return kgweld.fuse(EXAMPLE)._tables.subject()


def test_the_page_is_offline_and_its_links_lead_somewhere(subject):
    html = render_report(subject)
    attributes = Page(html).attributes
    assert {value for name, value in attributes if name in ("href", "src")} <= {
        f"#{value}" for name, value in attributes if name == "id"
    }
    assert not re.search(r"<script|url\(|@import", html)


def test_each_section_shows_the_run(subject):
    words = Page(render_report(subject)).words
    assert list(words) == ["top", "conflicts", "trust", "overlap", "matches", "mappings", "sources"]
    assert "63 records of 3 sources became 23 entities" in words["top"]
    assert words["conflicts"].index("Nanga Parbat") < words["conflicts"].index("rounding")
    assert "21 of 22 shared" in words["overlap"]
    assert "Height (ft) × 0.3048" in words["mappings"]
    assert "survey.csv csv, 154 statements" in words["sources"]
    assert "First ascent date, day first" in words["sources"]


def test_copies_and_doubtful_matches_are_shown(subject):
    copying = pl.DataFrame(
        {"source": "atlas", "other": "survey", "attribute": "latitude", "dependence": [0.8]}
    ).with_columns(original=pl.lit("survey"), reason=pl.lit("Why."))
    denali = pl.col("left_id").eq("Denali") & pl.col("right_id").eq("21")
    pairs = subject.pairs.with_columns(probability=pl.when(denali).then(0.51).otherwise("probability"))
    words = Page(render_report(replace(subject, copying=copying, pairs=pairs))).words
    assert "atlas probably copies survey latitude. Why. 80%" in words["trust"]
    assert "Denali guidebook Mount McKinley survey 51%" in words["matches"]


def test_a_run_with_nothing_to_compare_says_so(tmp_path):
    kgweld.fuse([pl.DataFrame({"name": ["Otter", "Chisel"]})], tmp_path)
    words = Page((tmp_path / "report.html").read_text("utf-8")).words
    assert "No records were joined" in words["conflicts"]
    assert "nothing to judge" in words["trust"]
    assert "nothing to map" in words["mappings"]


def test_a_share_is_never_rounded_to_certainty():
    assert [percent(share) for share in (0, 0.004, 0.5, 0.996, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
