import zlib

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError

SYNSETS = {
    1: ("car automobile", 2),
    2: ("vehicle", None),
    3: ("tram streetcar", 2),
    4: ("surname last_name", None),
}


@pytest.fixture
def wordnet(tmp_path):
    (folder := tmp_path / "wordnet").mkdir()
    files = {
        f"{kind}.{part}": ["  1 licence"] for kind in ("index", "data") for part in ("noun", "verb", "adj")
    }
    for offset, (lemmas, parent) in SYNSETS.items():
        words, pointers = " 0 ".join(lemmas.split()), f"001 @ {parent:08} n 0000" if parent else "000"
        files["data.noun"].append(
            f"{offset:08} 06 n {len(lemmas.split()):02} {words} 0 {pointers} | a gloss  "
        )
        files["index.noun"] += [f"{lemma} n 1 1 @ 1 0 {offset:08}  " for lemma in lemmas.split()]
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))
    return folder


def test_wordnet_gives_synonyms_and_kinds(ontology, found, wordnet):
    a, b = ontology("a", "Car. CarDealer. Tram."), ontology("b", "Automobile. AutomobileDealer. Vehicle.")
    assert not found(a, b).all
    result = found(a, b, wordnet=wordnet)
    assert result.all == {"Car = Automobile", "CarDealer = AutomobileDealer", "Tram < Vehicle"}
    assert result.reasons["Car = Automobile"] == 'In WordNet, "Car" and "Automobile" are one thing.'


def test_wordnet_matches_headers_where_no_records_do(found, wordnet):
    a = pl.DataFrame({"id": ["a", "b"], "surname": ["Okafor", "Lindqvist"]})
    b = pl.DataFrame({"id": ["x", "y"], "last_name": ["Tanaka", "Moreau"]})
    assert "surname = last_name" in found(a, b, wordnet=wordnet).all - found(a, b).all


def test_a_folder_without_wordnet_is_refused(ontology, tmp_path):
    with pytest.raises(InputError, match="wordnet-base"):
        kgweld.match(ontology("a", "Car."), ontology("b", "Car."), wordnet=tmp_path)


def test_a_background_ontology_bridges_by_synonyms_and_references(ontology, found, tmp_path):
    (background := tmp_path / "body.obo").write_text(
        '[Term]\nid: U:1\nname: thigh\nsynonym: "upper leg" EXACT []\nis_a: U:3\n\n'
        "[Term]\nid: U:2\nname: hallux\nxref: A:0001\nxref: B:0009\n\n"
        "[Term]\nid: U:3\nname: limb segment\n\n[Term]\nid: U:4\nname: forearm\nis_a: U:3\n"
    )
    a = ontology("a", "Thigh. Forearm. A_0001.", ':A_0001 rdfs:label "foot digit 1" .')
    b = ontology("b", "UpperLeg. LimbSegment. B_0009.", ':B_0009 rdfs:label "big toe" .')
    assert found(a, b, background=background).all == {
        "Thigh = UpperLeg",
        "A_0001 = B_0009",
        "Forearm < LimbSegment",
    }


def test_a_text_model_matches_across_languages(ontology, found, monkeypatch):
    english = {"hund": "dog", "katze": "cat", "tier": "animal", "baum": "tree", "haus": "house"}

    def encode(texts):
        seeds = [[zlib.crc32(word.encode()) for word in (english.get(text, text), text)] for text in texts]
        vectors = np.array([[np.random.default_rng(seed).normal(size=64) for seed in two] for two in seeds])
        noisy = vectors[:, 0] + 0.4 * vectors[:, 1]
        return (noisy / np.linalg.norm(noisy, axis=1, keepdims=True)).astype(np.float32)

    monkeypatch.setattr("kgweld.text.load_encoder", lambda name: encode)
    a = ontology("a", "Hund < Tier. Katze < Tier. Baum. Haus. Wolke.")
    b = ontology("b", "Dog < Animal. Cat < Animal. Tree. House. Spoon.")
    expected = {f"{word.title()} = {translation.title()}" for word, translation in english.items()}
    assert found(a, b, text_model="planted").same == expected
