"""Mentions: which spans are names, and of what."""

import numpy as np
import polars as pl
import pytest

import kgweld
import kgweld.run.documents.reading
from kgweld.text.mentions.strangers import new_iris

EX = "http://example.org/"
GRAPH = """
:paris a :City ; rdfs:label "Paris", "巴黎"@zh, "Париж"@ru ; :in :france .
:paris_tx a :City ; rdfs:label "Paris" ; :in :texas .
:nice a :City ; rdfs:label "Nice" ; :in :france .
:reading a :City ; rdfs:label "Reading" ; :in :uk .
:moscow a :City ; rdfs:label "Moscow", "Москва"@ru .
:france rdfs:label "France", "法国"@zh . :texas rdfs:label "Texas" . :turkey rdfs:label "Turkey" .
:germany rdfs:label "Germany", "Deutschland"@de . :uk rdfs:label "United Kingdom" ; skos:altLabel "Britain" .
:us rdfs:label "United States" ; skos:altLabel "US" . :it a :Novel ; rdfs:label "It" .
:will rdfs:label "Will" .
:mercury_planet a :Planet ; rdfs:label "Mercury" . :mercury_metal a :Element ; rdfs:label "Mercury" .
:curie a :Person ; rdfs:label "Marie Curie" ; :died :france . :sao rdfs:label "São Paulo" .
:mit rdfs:label "Massachusetts Institute of Technology" . :koln rdfs:label "1. FC Köln" .
:soyuz rdfs:label "Soyuz TMA-18" . :tokyo rdfs:label "東京"@ja . :seoul rdfs:label "서울"@ko .
"""
LINKS = {
    "Paris is the largest city in France.": {"Paris": "paris", "France": "france"},
    "He drove across Texas to Paris.": {"Texas": "texas", "Paris": "paris_tx"},
    "The planet Mercury has no moon.": {"Mercury": "mercury_planet"},
    "Mercury is a toxic element.": {"Mercury": "mercury_metal"},
    "It was nice of them to bring us a turkey, and I will be reading all day.": {},
    "Will you come? Reading is a pleasure. Nice weather helps.": {},
    "We had a nice holiday in France.": {"France": "france"},
    "They moved from Nice to Turkey, then to the US.": {"Nice": "nice", "Turkey": "turkey", "US": "us"},
    "Marie Curie won twice. Later, Curie taught.": {"Marie Curie": "curie", "Curie": "curie"},
    "Her husband was Pierre Curie.": {},
    "Paris Hilton was there.": {},
    "Soyuz TMA-19 landed.": {},
    "She studied at MIT and in Sao Paulo.": {"MIT": "mit", "Sao Paulo": "sao"},
    "The Massachusets Institute of Tecnology is old.": {"Massachusets Institute of Tecnology": "mit"},
    "Fans of 1. FC Köln toured Britain's north.": {"1. FC Köln": "koln", "Britain": "uk"},
    "Der Süden Deutschlands ist schön.": {"Deutschlands": "germany"},
    "Он жил в Москве и в Париже.": {"Москве": "moscow", "Париже": "paris"},
    "巴黎是法国的首都。": {"巴黎": "paris", "法国": "france"},
    "😀 私は東京に住んでいます。": {"東京": "tokyo"},
    "그는 서울에서 태어났다.": {"서울": "seoul"},
}


def linked(result, document):
    mentions = result.mentions.filter(document=str(document), is_new=False)
    return {text: entity.removeprefix(EX) for text, entity in mentions.select("text", "entity").rows()}


def test_names_are_linked_and_common_words_are_not(read):
    result = read(GRAPH, list(LINKS))
    assert {text: linked(result, place) for place, text in enumerate(LINKS)} == LINKS
    for document, start, end, text in result.mentions.select("document", "start", "end", "text").rows():
        assert list(LINKS)[int(document)][start:end] == text


def test_namesakes_with_nothing_to_tell_them_apart_share_the_probability(read):
    (probability,) = read(GRAPH, ["We spoke of Mercury."]).mentions["probability"]
    assert 0.4 < probability <= 0.5


def test_names_outside_the_graph_become_new_entities(read):
    texts = [
        "Grace Hopper joined the Harvard Computation Laboratory. "
        'Then Hopper wrote "No Rest, No Peace" at HCL.',
        "They thanked GRACE HOPPER in France.",
    ]
    result = read(GRAPH, texts, base_iri="urn:mine:")
    assert result.new_entities.select(pl.col("entity").str.split("/").list.last(), "mentions").rows() == [
        ("grace-hopper", 3),
        ("harvard-computation-laboratory", 2),
        ("no-rest-no-peace", 1),
    ]
    assert result.new_entities["entity"].str.starts_with("urn:mine:").all()


def test_a_title_that_opens_a_document_keeps_its_first_word(read):
    texts = ["France is large.", '"It Rains in Spring" is a song.', "No Quiet Harbour was a film."]
    assert read(GRAPH, texts).new_entities["name"].sort().to_list() == [
        "It Rains in Spring",
        "No Quiet Harbour",
    ]


def test_a_graph_without_labels_goes_by_its_iris(read):
    result = read(":Ada_Lovelace :knew :CharlesBabbage .", ["Ada Lovelace wrote to Charles Babbage."])
    assert linked(result, 0) == {"Ada Lovelace": "Ada_Lovelace", "Charles Babbage": "CharlesBabbage"}


def test_a_table_is_named_by_its_most_telling_column(tmp_path):
    table = tmp_path / "firms.csv"
    table.write_text("id,firm,sector\n7,Nortex Mining,Metals\n8,Quillon Foods,Retail\n9,Solvia,Metals\n")
    result = kgweld.annotate(table, pl.DataFrame({"text": ["Shares of Quillon Foods rose, as did Metals."]}))
    assert result.mentions.filter(is_new=False)["entity"].to_list() == ["https://example.org/kgweld/firms/8"]


def test_a_planted_encoder_tells_namesakes_apart(read, monkeypatch):
    def encode(texts):
        return np.array(
            [[1, 0] if "planet" in text or "orbit" in text else [0, 1] for text in texts], np.float32
        )

    monkeypatch.setattr(kgweld.run.documents.reading, "load_encoder", lambda name: encode)
    result = read(GRAPH, ["A probe will orbit Mercury.", "Fish can hold Mercury."], text_model="planted")
    assert [linked(result, place)["Mercury"] for place in (0, 1)] == ["mercury_planet", "mercury_metal"]


def test_a_planted_recogniser_finds_names_without_capitals(read, monkeypatch):
    def recognise(texts):
        return [
            [(text.index("王小明"), text.index("王小明") + 3, 0.8)] if "王小明" in text else []
            for text in texts
        ]

    monkeypatch.setattr(kgweld.run.documents.reading, "load_recogniser", lambda name: recognise)
    mentions = read(GRAPH, ["今天下雨。昨天王小明去了巴黎。"], entity_model="planted").mentions
    assert mentions.select("start", "text", "is_new").rows() == [(7, "王小明", True), (12, "巴黎", False)]


@pytest.mark.parametrize("texts", [["..."], ["nothing to see here"], ["Paris"]])
def test_texts_with_next_to_nothing_in_them(read, texts):
    result = read(GRAPH, texts)
    assert result.facts.is_empty()
    assert result.mentions.height == (texts == ["Paris"])


def test_names_of_punctuation_alone_stay_apart():
    assert new_iris(pl.Series(["!!!", "???", "The Who", "who"]), EX).n_unique() == 3
