"""Texts as files, the lines that are written, and what is refused."""

import gzip
import json
import subprocess
import sys

import pytest

import kgweld
from kgweld import InputError
from kgweld.text.prose import corpus
from kgweld.text.prose.markup import FILLER, without_html, without_markdown

GRAPH = ':zurich rdfs:label "Zürich" ; :near :bern . :bern rdfs:label "Bern" . :ny rdfs:label "New York" .'
TEXT = "Café owners in Zürich agree.\r\nZürich is near Bern, and both are très chers.\r\n"


def spans(result, document):
    return result.mentions.filter(document=document, is_new=False).select("start", "end", "text").rows()


def test_offsets_count_the_characters_of_each_file(turtle, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "PASSAGE_CHARACTERS", 300)
    monkeypatch.setattr(corpus, "BLOCK_BYTES", 500)
    page = '<title>Bern</title><script>var a = "Bern";</script>'
    page += '<p class="Bern">To <b>New</b> York &amp; Z&uuml;rich</p>'
    notes = "# Bern\n\nSee [New York](http://a.example/Bern) and **Zürich**.\n\n```\nBern\n```\n"
    folder = tmp_path / "texts"
    folder.mkdir()
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (folder / f"{encoding}.txt").write_bytes(TEXT.encode(encoding))
    (folder / "long.txt.gz").write_bytes(gzip.compress((TEXT * 40).encode()))
    (folder / "page.html").write_text(page, encoding="utf-8")
    (folder / "notes.md").write_text(notes, encoding="utf-8")
    result = kgweld.annotate(turtle(GRAPH), [folder])
    for name, text in {"utf-8-sig": TEXT, "utf-16": TEXT, "cp1252": TEXT, "long": TEXT * 40}.items():
        found = spans(result, f"{name}.txt")
        assert [text[start:end] for start, end, _ in found] == ["Zürich", "Zürich", "Bern"] * (
            len(text) // len(TEXT)
        )
    assert [(page[start:end], text) for start, end, text in spans(result, "page.html")] == [
        ("Bern", "Bern"),
        ("New</b> York", "New York"),
        ("Z&uuml;rich", "Zürich"),
    ]
    assert [notes[start:end] for start, end, _ in spans(result, "notes.md")] == ["Bern", "New York", "Zürich"]


@pytest.mark.parametrize(
    "text",
    ["<" * 3000, "<a " * 3000, "[" * 3000 + "](", "a < b, c > d &nbsp &#x1F600; &fjlig;", "# *a*\n_b_c_ | d"],
)
def test_blanking_markup_keeps_the_length(text):
    assert len(without_html(text)) == len(without_markdown(text)) == len(text)
    assert without_html("a < b, c > d").replace(FILLER, "") == "a < b, c > d"


def test_the_command_writes_the_agreed_fields_and_imports_no_model(turtle, tmp_path):
    texts, output = tmp_path / "texts.jsonl", tmp_path / "out.jsonl"
    texts.write_text(
        '{"id": 7, "text": "Zürich is near Bern."}\n\n{"text": "In New\\u2028York."}\n', encoding="utf-8"
    )
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "kgweld",
        "annotate",
        turtle(GRAPH),
        texts,
        "-o",
        output,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]
    assert [line["document"] for line in lines] == ["7", "7", "7", "texts.jsonl:3"]
    assert list(lines[0]) == ["document", "start", "end", "text", "entity", "probability"]
    assert list(lines[2]) == [
        "document",
        "subject",
        "predicate",
        "object",
        "probability",
        "status",
        "sentence",
    ]
    assert (lines[2]["predicate"], lines[2]["status"]) == ("http://example.org/near", "known")
    assert "1 known fact" in done.stdout
    assert " torch\n" not in done.stderr and " transformers\n" not in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "a.txt: has no text"),
        ("a.txt", b" \n\n", "has no text"),
        ("a.html", b"<html><script>Bern</script></html>", "has no text"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a.txt: is"),
        ("a.pdf", b"%PDF-1.7\n1 0 obj", "is a binary file"),
        ("a.jsonl", b'{"text": "Bern"}\n{"text": "Bern\n', "a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", b'{"text": "Bern"}\n\n{"body": "Bern"}\n', 'a.jsonl, line 3: this line has no "text"'),
        ("a.csv", b"id,body\n1,Bern\n", "has no column `text`"),
    ],
)
def test_what_is_not_text_is_refused_and_nothing_written(turtle, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        kgweld.annotate(turtle(GRAPH), [tmp_path / name], tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()


def test_the_output_may_not_replace_a_text(turtle, tmp_path):
    (tmp_path / "a.txt").write_text("Bern")
    with pytest.raises(InputError, match="replace an input"):
        kgweld.annotate(turtle(GRAPH), [tmp_path / "a.txt"], tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("subject,predicate,object\na,b,c\n", "there is no sentence"),
        ("subject,predicate,object,sentence,confidence\na,b,c,d,90\n", 'line 2: "90" is not a probability'),
    ],
)
def test_bad_triples_are_refused(read, tmp_path, rows, message):
    (tmp_path / "triples.csv").write_text(rows)
    with pytest.raises(InputError, match=message):
        read(GRAPH, ["Bern"], triples=tmp_path / "triples.csv")
