import logging

import pytest

import kgweld
from kgweld.formats.mappings.files import read_mappings

BOOKS = "Book. Person."


def link(name, domain=None, range_=None):
    ends = f"; rdfs:domain :{domain} ; rdfs:range :{range_}" if domain else ""
    return f":{name} a owl:ObjectProperty {ends} .\n"


def test_domains_and_ranges_show_an_inverse(ontology, found):
    a = ontology("a", BOOKS, link("author", "Book", "Person"))
    b = ontology("b", BOOKS, link("authorOf", "Person", "Book"))
    assert found(a, b).all == {"Book = Book", "Person = Person", "author inverse authorOf"}


def test_a_passive_verb_is_an_inverse(ontology, found):
    a = ontology("a", BOOKS, link("translates", "Person", "Book"))
    b = ontology("b", BOOKS, link("translatedBy", "Book", "Person"))
    assert "translates inverse translatedBy" in found(a, b).all


def test_without_domains_the_names_show_an_inverse(ontology, found):
    a, b = ontology("a", "", link("hasPart")), ontology("b", "", link("isPartOf"))
    assert found(a, b).all == {"hasPart inverse isPartOf"}


def test_the_inverses_of_equal_properties_are_equal(ontology, found):
    author = link("author", "Book", "Person")
    a = ontology("a", BOOKS, author + link("wrote") + ":wrote owl:inverseOf :author .")
    b = ontology("b", BOOKS, author + link("oeuvre") + ":author owl:inverseOf :oeuvre .")
    assert found(a, b).all == {"Book = Book", "Person = Person", "author = author", "wrote = oeuvre"}


@pytest.fixture
def library(ontology):
    return (
        ontology(
            "a",
            "Novel < Book. DoctoralThesis. MastersThesis. Poster < Paper.",
            ":Book owl:disjointWith :Paper .",
        ),
        ontology("b", "Book < Work. Thesis. Poster < Book. Atlas < Book. Novel < Book."),
    )


def test_subsumptions_follow_from_matches_and_from_names(library, found):
    result = found(*library)
    assert result.all == {
        *("Book = Book", "Novel = Novel", "Novel < Book", "Book > Novel", "Book > Atlas", "Book > Poster"),
        *("Book < Work", "DoctoralThesis < Thesis", "MastersThesis < Thesis", "Poster % Poster"),
    }
    assert result.reasons["Book < Work"] == '"Book" matches "Book", which is a kind of "Work".'


def test_the_order_of_the_sources_only_turns_the_mappings_round(library, found):
    turned = {" ".join(reversed(cell.translate({60: 62, 62: 60}).split())) for cell in found(*library).all}
    assert found(*library[::-1]).all == turned


@pytest.mark.parametrize("name", ["out.rdf", "out.sssom.tsv"])
def test_every_relation_is_read_back_as_seeds_and_as_gold(library, found, tmp_path, name):
    first = found(*library, tmp_path / name)
    assert set(read_mappings(tmp_path / name)["relation"]) == {"=", "<", ">", "%"}
    again = found(*library[::-1], tmp_path / "again.rdf", seeds=tmp_path / name)
    assert set(again.table["basis"]) == {"given"} and len(again.all) == len(first.all)
    figures = kgweld.evaluate(tmp_path / "again.rdf", gold=tmp_path / name).figures
    assert figures["f1"] == figures["subsumption"]["f1"] == figures["disjointness"]["f1"] == 1


def test_a_given_mapping_is_kept_though_incoherent(library, found, tmp_path, caplog):
    seeds = tmp_path / "seeds.csv"
    seeds.write_text("left_source,left_id,right_source,right_id\na,Poster,b,Poster\na,Book,b,Book\n")
    with caplog.at_level(logging.WARNING):
        assert found(*library, seeds=seeds).same >= {"Poster = Poster", "Book = Book"}
    assert 'nothing can be "Poster"' in caplog.text


def test_imports_are_found_among_the_given_files_or_reported(ontology, found, tmp_path, caplog):
    header = "<http://a.example/> a owl:Ontology ; owl:imports <http://parts.example/> ."
    a, b = ontology("a", "Car.", header), ontology("b", "Car. Wheel.")
    assert found(a, b).same == {"Car = Car"}
    assert "http://parts.example, imported by a, is not among" in caplog.text
    caplog.clear()
    (folder := tmp_path / "whole").mkdir()
    for path in (a, ontology("parts", "Wheel.", "<https://parts.example> a owl:Ontology .")):
        path.rename(folder / path.name)
    assert found(folder, b).same == {"Car = Car", "Wheel = Wheel"}
    assert not caplog.text
