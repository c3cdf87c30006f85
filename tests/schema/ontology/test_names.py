import polars as pl

import kgweld


def test_acronyms_and_compound_words(ontology, found):
    a = ontology("a", "ChiefExecutiveOfficerSalary. GallBladderWall. InBook. Book.")
    b = ontology("b", "CEO_salary. Wall_of_gallbladder. Inbook. Book.")
    assert found(a, b).same == {
        "ChiefExecutiveOfficerSalary = CEO_salary",
        "GallBladderWall = Wall_of_gallbladder",
        "InBook = Inbook",
        "Book = Book",
    }


def test_phrases_with_the_same_initials_are_not_the_same(ontology, found):
    a = ontology("a", "AnteriorCerebralArtery. X.", ':X rdfs:label "ACA level" .')
    b = ontology("b", "AutomaticCarAlarm. Y.", ':Y rdfs:label "ACA fee" .')
    assert not found(a, b).same


def test_a_misspelt_name_matches_beside_a_match(ontology, found):
    a = ontology("a", "OphthalmicArtery < Artery. RenalArtery < Artery.")
    b = ontology("b", "OpthalmicArtery < Artery. PulmonaryArtery < Artery.")
    assert found(a, b).same == {"Artery = Artery", "OphthalmicArtery = OpthalmicArtery"}


def test_namesakes_that_nothing_tells_apart_are_left(ontology, found):
    twins = ':X a owl:Class ; rdfs:label "bank" . :Y a owl:Class ; rdfs:label "bank" .'
    assert not found(ontology("a", "", twins), ontology("b", "", twins)).same


def test_a_deprecated_term_is_left_out(ontology, found):
    old = ':Old a owl:Class ; rdfs:label "ship" ; owl:deprecated true . :Z a owl:Class ; rdfs:label "ship" .'
    assert found(ontology("a", "", old), ontology("b", "Ship.")).same == {"Z = Ship"}
    assert not found(ontology("a", "", old.partition(":Z")[0]), ontology("b", "Ship.")).all


def test_terms_with_one_iri_are_counted(ontology):
    path = ontology("a", "Ship. Boat.")
    assert "which need no mapping: 2." in kgweld.match(f"x={path}", f"y={path}").summary()


def test_a_datatype_goes_without_saying(ontology, found):
    dated = ":{} rdfs:range <http://www.w3.org/2001/XMLSchema#date> ."
    a, b = ontology("a", "", dated.format("expires")), ontology("b", "", dated.format("expires_date"))
    assert found(a, b).all == {"expires = expires_date"}
    assert not found(a, ontology("b", "", dated.format("expires").replace("#date", "#boolean"))).all


def test_classes_without_names_match_by_their_children(ontology, found):
    children = "Oak < {0}. Elm < {0}. Ash < {0}. Yew < {0}. Rose < {1}."
    result = found(
        ontology("a", children.format("C001", "C002")), ontology("b", children.format("C002", "C001"))
    )
    assert {cell for cell in result.same if "C0" in cell} == {"C001 = C002"}


def test_skos_concepts_with_their_hierarchy(ontology, found):
    def scheme(name, label):
        return ontology(
            name,
            turtle=f""":c101 a skos:Concept ; skos:prefLabel "Fruit"@en ; skos:narrower :{name}102 .
            :{name}102 skos:prefLabel "{label}"@en ; skos:altLabel "Aubergine"@fr ; skos:inScheme :s .
            :s a skos:ConceptScheme ; rdfs:label "{name}" .""",
        )

    result = found(scheme("a", "Eggplant"), scheme("b", "Brinjal"))
    assert result.all == {"c101 = c101", "a102 = b102", "a102 < c101", "c101 > b102"}


def test_chinese_compounds_are_kinds_of_their_endings(ontology, found):
    a = ontology("a", "A001. A002.", ':A001 rdfs:label "国际会议" . :A002 rdfs:label "议会" .')
    b = ontology("b", "B001.", ':B001 rdfs:label "会议" .')
    assert found(a, b).all == {"A001 < B001"}


def test_headers_match_an_ontology(ontology, found):
    table = pl.DataFrame({"id": [1, 2], "birth_date": ["1990-01-02", "1985-03-04"], "shoe": [41, 44]})
    terms = ":dateOfBirth a owl:DatatypeProperty . :height a owl:DatatypeProperty ."
    assert found(table, ontology("b", "Person.", terms)).all == {"birth_date = dateOfBirth"}
