"""Element-level methods: strings, WordNet, constraints and definitions."""

import random
from collections import Counter
from pathlib import Path

import pytest

from kgweld import Matcher, Sequential

WORDNET = Path("/usr/share/wordnet")


def test_prefix_and_suffix_each_see_their_own_end(match, classes):
    a, b = classes("net hot ID word"), classes("network hotel PID sword")
    assert match(a, b, "prefix").pairs() == {("net", "network"), ("hot", "hotel")}
    assert match(a, b, "suffix").pairs() == {("ID", "PID"), ("word", "sword")}


@pytest.mark.parametrize(
    ("method", "left", "right", "similarity"),
    [
        ("ngram", "nikon", "nike", 1 / 3),
        ("ngram", "University", "Universe", 5 / 8),
        ("edit", "NKN", "Nikon", 3 / 5),
        ("prefix", "net", "network", 3 / 7),
    ],
)
def test_worked_examples(match, classes, method, left, right, similarity):
    found = match(classes(left), classes(right), method, threshold=0.3)
    assert found.confidence(left, right) == pytest.approx(similarity, abs=1e-6)


@pytest.mark.parametrize("n", [2, 3])
def test_repeated_ngrams_count_as_often_as_both_names_have_them(match, classes, n):
    chance = random.Random(n)
    a, b = ({"".join(chance.choices("tuk", k=chance.randint(5, 12))) for _ in range(30)} for _ in range(2))
    found = match(classes(" ".join(a)), classes(" ".join(b)), Matcher("ngram", n=n, threshold=0.1))
    assert len(found.rows) > 10
    for pair, row in found.rows.items():
        ours, theirs = (Counter(name[i : i + n] for i in range(len(name) - n + 1)) for name in pair)
        expected = (ours & theirs).total() / max(ours.total(), theirs.total())
        assert row["confidence"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", ["prefix", "suffix", "edit", "ngram"])
def test_headers_are_tokenised_lemmatised_and_rid_of_empty_words(match, method):
    a = {"Hands-Free_Kits": ["x"], "type of their Fuel": ["y"], "valid_from": ["1"], "valid_to": ["2"]}
    b = {"theHandsFreeKit": ["z"], "fuels": ["w"], "Valid To": ["3"], "Valid From": ["4"]}
    found = match(a, b, method).mappings
    assert set(found.filter(confidence=1)["left_label", "right_label"].rows()) == {
        ("Hands-Free_Kits", "theHandsFreeKit"),
        ("type of their Fuel", "fuels"),
        ("valid_from", "Valid From"),
        ("valid_to", "Valid To"),
    }


def test_a_tie_is_not_guessed(match, classes):
    assert not match(classes("sectionx"), classes("sectiony sectionz"), "edit").rows


def test_wordnet_gives_each_relation(match, classes, wordnet):
    a = classes("Quantity Brand Microprocessors Buyer OrderQuantity")
    b = classes("Amount Name PC_Board Seller OrderAmount")
    found = match(a, b, "wordnet", wordnet=wordnet)
    assert found.pairs() == {("Quantity", "Amount"), ("OrderQuantity", "OrderAmount")}
    assert found.pairs("<") == {("Brand", "Name")}
    assert found.pairs("%") == {("Microprocessors", "PC_Board"), ("Buyer", "Seller")}
    assert not match(a, b, "edit").rows


@pytest.mark.skipif(not WORDNET.is_dir(), reason="needs Debian's wordnet-base")
def test_the_real_wordnet(match, classes):
    a, b = classes("Brand Quantity Microprocessors"), classes("Name Amount PC_Board")
    found = match(a, b, "wordnet", wordnet=WORDNET)
    assert [found.pairs(relation) for relation in "<=%"] == [
        {("Brand", "Name")},
        {("Quantity", "Amount")},
        {("Microprocessors", "PC_Board")},
    ]


def test_wordnet_gives_the_closest_superclass(match, classes, wordnet):
    found = match(classes("Name Brand"), classes("Trademark"), "wordnet", wordnet=wordnet)
    assert found.pairs(">") == {("Brand", "Trademark")}


def test_constraint_tells_columns_apart_by_their_domains_alone(match):
    def table(seed, headers):
        chance = random.Random(seed)
        draws = (
            lambda: chance.randint(1, 99),
            lambda: chance.randint(20_000, 900_000),
            lambda: f"20{chance.randint(10, 20)}-0{chance.randint(1, 9)}-1{chance.randint(0, 9)}",
            lambda: "".join(chance.choices("acgt", k=8)),
            lambda: "".join(chance.choices("KLMNOPQR", k=8)),
        )
        return {header: [draw() for _ in range(200)] for header, draw in zip(headers, draws, strict=True)}

    a, b = table(1, "abcde"), table(2, "zyxwv")
    assert match(a, b, "constraint").pairs() == set(zip(a, b, strict=True))


def properties(**ranges):
    return "".join(f":{name} a owl:DatatypeProperty ; rdfs:range xsd:{of} .\n" for name, of in ranges.items())


def limited(name, low, high):
    return "".join(
        f":C rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :{name} ; owl:{bound}Cardinality {n} ] .\n"
        for bound, n in (("min", low), ("max", high))
    )


def test_constraint_ranks_nested_datatypes_and_cardinalities(match):
    def similarity(a, b):
        return match(a, b, "constraint", threshold=0.01).confidence("size", "size")

    whole = properties(size="integer")
    others = [similarity(whole, properties(size=of)) for of in ("integer", "double", "string")]
    assert 1 == others[0] > others[1] > others[2]
    single = whole + limited("size", 1, 1)
    others = [similarity(single, whole + limited("size", 0, most)) for most in (1, 10)]
    assert 1 > others[0] > others[1]


def test_constraint_drops_mappings_whose_constraints_exclude_each_other(match, caplog):
    a = properties(start="date", wheel="integer", size="int") + limited("wheel", 1, 1)
    b = properties(start="boolean", wheel="integer", size="decimal") + limited("wheel", 3, 4)
    dropped = match(a, b, "edit").pairs() - match(a, b, Sequential("edit", "constraint")).pairs()
    assert dropped == {("start", "start"), ("wheel", "wheel")}
    assert "integer [1, 1] and integer [3, 4]" in caplog.text


@pytest.mark.parametrize("origin", ["own", "background", "corpus"])
def test_definitions_match_terms_whose_names_share_nothing(match, write, classes, word, origin):
    meanings = {(word(), word()): [word() for _ in range(8)] for _ in range(12)}

    def defined(side, meant):
        # Each side leaves out a word that the other has.
        return {pair[side]: " ".join(words[side : side + 7]) for pair, words in meant}

    def enriched(texts):
        bare = [classes(" ".join(side)) for side in texts]
        comments = ["".join(f':{name} rdfs:comment "{text}" .\n' for name, text in t.items()) for t in texts]
        if origin == "own":
            return match(bare[0] + comments[0], bare[1] + comments[1], "definitions")
        if origin == "background":
            return match(*bare, "definitions", background=write("outside", "".join(bare + comments)))
        lines = [f"{name} {text}. {n}" for side in texts for name, text in side.items() for n in range(3)]
        return match(*bare, "definitions", corpus=lines)

    assert enriched([defined(side, meanings.items()) for side in (0, 1)]).pairs() == set(meanings)
    unrelated = ((pair, [word() for _ in words]) for pair, words in meanings.items())
    assert not enriched([defined(0, meanings.items()), defined(1, unrelated)]).rows


def test_what_annotates_an_ontology_is_no_term_of_it(match):
    a = ':Loaf a owl:Class ; rdfs:label "loaf" ; both:note "baked" . :thing a :Loaf ; :size 3 .'
    b = ":label a owl:DatatypeProperty . :note a owl:DatatypeProperty . :size a owl:DatatypeProperty ."
    assert match(a, b, "edit").pairs() == {("size", "size")}


def test_a_reason_shows_a_name_as_it_was_compared(match, classes):
    reason = match(classes("hasWeights"), classes("Weigh"), "prefix").mappings["reason"][0]
    assert reason == '"hasWeights" (read as "weight") starts with "Weigh".'


def test_constraint_makes_nothing_of_columns_without_constraints(match):
    assert not match({"id": [1, 2, 3, 4, 5]}, {"id": [1, 2, 3, 4, 5, 6]}, "constraint").pairs()
