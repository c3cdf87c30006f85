"""Facts: learned from the graph and the texts, from examples, or given by another extractor."""

from pathlib import Path

import polars as pl
import pytest

import kgweld
from kgweld.text import annotator
from kgweld.text.mentions.quantities import read_values
from kgweld.text.prose import corpus

EX = "http://example.org/"
WORDINGS = {
    "English": "{name} grew up in {town}. She now works for {firm}. She was born on 14 March {year}.",
    "German": "{name} wuchs in {town} auf. Sie arbeitet bei {firm}. Sie wurde am 14. März {year} geboren.",
    "Chinese": "{name}在{town}长大。她现在任职于{firm}。她生于{year}年3月14日。",
}


def facts_with(status, result):
    rows = result.verdicts.filter(status=status).select("subject", "predicate", "object").rows()
    return {tuple(term.removeprefix(EX) for term in row) for row in rows}


def facts_of(people):
    return {
        (person["id"], *fact)
        for person in people
        for fact in (("r1", person["town"]), ("r2", person["firm"]), ("r3", f"{person['year']}-03-14"))
    }


@pytest.mark.parametrize("wording", WORDINGS.values(), ids=WORDINGS)
def test_wordings_are_learned_from_known_facts(read, people, biographies, wording):
    result = read(biographies, [wording.format(**person) for person in people])
    assert facts_with("known", result) == facts_of(people[:24])
    assert facts_with("accepted", result) == facts_of(people[24:])
    (sentence,) = result.facts.filter(document="30", predicate=EX + "r2")["sentence"]
    assert people[30]["firm"] in sentence and people[30]["town"] not in sentence


def test_what_is_only_mentioned_denied_or_asked_is_no_fact(read, people, biographies):
    texts = ["{name} grew up in {town}.".format(**person) for person in people[:26]]
    others = [
        "{name} once wrote a poem about {town}.",
        "{name} never grew up in {town}.",
        "{name} grew up in {town}?",
    ]
    texts += [others[n % 3].format(**person) for n, person in enumerate(people[26:])]
    assert facts_with("accepted", read(biographies, texts)) == {
        (p["id"], "r1", p["town"]) for p in people[24:26]
    }


def test_two_known_sentences_are_enough(read, people, biographies):
    texts = ["{name} grew up in {town}.".format(**people[n]) for n in (0, 1, 30)]
    assert facts_with("accepted", read(biographies, texts)) == {("p30", "r1", people[30]["town"])}


def test_numbers_are_given_in_the_unit_that_the_graph_leaves_unsaid(read, people, biographies):
    texts = ["{name} stands {height} cm tall.".format(**person) for person in people[:24]]
    texts += [f"{people[30]['name']} stands 1.85 m tall.", f"{people[3]['name']} stands 1.58 m tall."]
    assert facts_with("accepted", read(biographies, texts)) == {("p30", "r4", "185")}


def test_an_ontology_alone_gives_relations_by_their_names(read):
    ontology = ':r1 a owl:ObjectProperty ; rdfs:label "founded by" .'
    ontology += ' :r2 a owl:ObjectProperty ; rdfs:label "capital" .'
    result = read(ontology, ["Nortex Mining was founded by Anna Holm.", "Clara Varga met Boris Okafor."])
    accepted = result.facts.filter(status="accepted").select("subject_name", "predicate", "object_name")
    assert accepted.rows() == [("Nortex Mining", EX + "r1", "Anna Holm")]


def test_examples_teach_a_relation_and_do_not_count_as_known(read, people):
    examples = pl.DataFrame(
        {
            "subject": p["name"],
            "predicate": "employer",
            "object": p["firm"],
            "sentence": "{name} toils at {firm}.".format(**p),
        }
        for p in people[:6]
    )
    texts = ["Zora Quint toils at Umbrix.", "Anna Holm toils at Nortex.", "Yann Petit sued Vantor."]
    result = read(":employer a owl:ObjectProperty .", texts, examples=examples)
    assert result.facts.filter(status="accepted").select(
        "subject_name", "predicate", "object_name"
    ).rows() == [
        ("Zora Quint", EX + "employer", "Umbrix"),
        ("Anna Holm", EX + "employer", "Nortex"),
    ]


def test_a_tables_column_gets_strings(tmp_path, people):
    table = pl.DataFrame(people).select("id", "name", town=pl.when(pl.col("year") < 1964).then("town"))
    texts = pl.DataFrame(
        {
            "text": [
                "{name} grew up in {town}.".format(**p) for p in [*people[:25], people[25] | {"town": "Zell"}]
            ]
        }
    )
    accepted = kgweld.annotate(table, texts).verdicts.filter(status="accepted")
    assert accepted.select("subject_name", "object", "is_link").rows() == [
        (people[24]["name"], people[24]["town"], False),
        (people[25]["name"], "Zell", False),
    ]


def test_an_extractor_gets_sentences_and_its_triples_are_linked(read, biographies):
    def extractor(sentences):
        for document, sentence in sentences.rows():
            if "hired" in sentence:
                yield {
                    "subject": "farid tanaka",
                    "predicate": "r2",
                    "object": "Solvia",
                    "confidence": 0.8,
                    "document": document,
                    "sentence": sentence,
                }

    facts = read(biographies, ["It rained. They hired him."], extractor=extractor).facts
    assert facts.select("document", "subject", "object", "confidence", "status", "sentence").rows() == [
        ("0", EX + "p35", EX + "Solvia", 0.8, "accepted", "They hired him.")
    ]


def test_the_result_depends_neither_on_order_nor_on_batches(turtle, people, biographies, monkeypatch):
    texts = pl.DataFrame(
        {"id": [p["id"] for p in people], "text": [WORDINGS["English"].format(**p) for p in people]}
    )
    monkeypatch.setattr(annotator, "SAMPLE_CHARACTERS", 2500)
    whole = kgweld.annotate(turtle(biographies), texts)
    monkeypatch.setattr(corpus, "BATCH_CHARACTERS", 1200)
    streamed = kgweld.annotate(turtle(biographies), texts.reverse())
    assert facts_with("accepted", whole) == facts_of(people[24:])
    for table in ("mentions", "facts"):
        assert getattr(whole, table).sort(pl.all()).equals(getattr(streamed, table).sort(pl.all()))


def test_values_are_read_as_people_write_them():
    expected = {
        "3rd of May 1999": "1999-05-03",
        "May 3, 1999": "1999-05-03",
        "May 1999": "1999-05",
        "1999": "1999",
        "8,848": "8848",
        "2.5 million": "2500000",
        "12 km": "12 km",
        "Apollo 11": None,
    }
    assert read_values(pl.Series(list(expected)))["term"].to_list() == list(expected.values())
    assert read_values(pl.Series(["8.848", "3.5.1999"]), True)["term"].to_list() == ["8848", "1999-05-03"]


def test_the_example_text_with_an_outside_extractor():
    def extractor(sentences):
        for document, sentence in sentences.rows():
            if sentence.startswith("Muztagh Ata"):
                fact = {"subject": "Muztagh Ata", "predicate": "range", "object": "Pamir"}
                yield {**fact, "document": document, "sentence": sentence}

    examples = Path(__file__).parents[2] / "examples"
    verdicts = kgweld.annotate(
        examples / "mountains" / "atlas.ttl", [examples / "climbs.md"], extractor=extractor
    ).verdicts
    assert set(verdicts.filter(status="accepted").select("subject_name", "object").rows()) == {
        ("Muztagh Ata", value) for value in ("China", "7546", "1956-07-31", "Pamir")
    }
    assert verdicts.filter(check="conflict")["subject_name"].to_list() == ["Broad Peak"]
