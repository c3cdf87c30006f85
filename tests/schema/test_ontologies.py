def classes(*names):
    return "".join(f":{name} a owl:Class .\n" for name in names)


def labelled(**labels):
    return "".join(f':{name} a owl:Class ; rdfs:label "{label}" .\n' for name, label in labels.items())


def test_names_match_across_spellings(matched):
    result = matched(
        a=classes("ProgrammeCommittee", "Organisation", "Boxes", "Wine"),
        b=classes("Program_committee", "organization", "Box", "Beer"),
    )
    assert result.pairs == {
        ("ProgrammeCommittee", "Program_committee"),
        ("Organisation", "organization"),
        ("Boxes", "Box"),
    }


def test_serial_numbers_are_not_names(matched):
    result = matched(a=labelled(C0001="heart", C0002="lung"), b=labelled(C0001="lung", C0002="liver"))
    assert result.pairs == {("C0002", "C0001")}


def test_a_synonym_may_sit_one_node_away(matched):
    result = matched(a=labelled(A1="kidney") + ':A1 :hasSynonym [ rdfs:label "ren" ] .', b=labelled(B1="Ren"))
    assert result.pairs == {("A1", "B1")}
    assert result.table["reason"][0] == 'The synonym "ren" matches the label "Ren".'


def test_a_label_outranks_a_synonym(matched):
    result = matched(
        a=labelled(A1="shin", A2="tibia") + ':A1 skos:altLabel "tibia" .', b=labelled(B1="tibia")
    )
    assert result.pairs == {("A2", "B1")}


def test_words_that_stand_for_each_other_are_learned(matched):
    ours, theirs = labelled(A1="stomach wall", A2="stomach gland"), labelled(B1="gastric wall")
    assert not matched(a=ours, b=theirs).pairs
    assert matched(a=ours + ':A2 skos:altLabel "gastric gland" .', b=theirs).pairs == {("A1", "B1")}


def test_the_hierarchy_tells_namesakes_apart(matched):
    def ontology(of_river, of_money):
        return (
            classes("Landform", "Company")
            + labelled(**{of_river: "bank", of_money: "bank"})
            + f":{of_river} rdfs:subClassOf :Landform . :{of_money} rdfs:subClassOf :Company ."
        )

    assert matched(a=ontology("A1", "A2"), b=ontology("B2", "B1")).pairs >= {("A1", "B2"), ("A2", "B1")}


def test_numbers_and_letters_in_names_must_agree(matched):
    ours = labelled(A1="thoracic vertebra 1", A2="vitamin A")
    assert not matched(a=ours, b=labelled(B1="thoracic vertebra 2", B2="vitamin")).pairs


def test_properties_are_checked_by_domain_and_family(matched):
    shared = classes("Paper", "Person")
    result = matched(
        a=shared + ":hasTitle rdfs:domain :Paper . :email rdfs:domain :Person . :city a owl:ObjectProperty .",
        b=shared + ":title rdfs:domain :Person . :hasEmail rdfs:domain [ owl:unionOf (:Paper :Person) ] ."
        ":city a owl:DatatypeProperty .",
    )
    assert result.table.filter(kind="property")["left_label", "relation"].rows() == [("email", "<")]


def test_cycles_and_chinese_labels(matched):
    cycle = ":A1 rdfs:subClassOf :A2 . :A2 rdfs:subClassOf :A1 ."
    result = matched(a=labelled(A1="会议", A2="山西") + cycle, b=labelled(B1="会议", B2="陕西"))
    assert result.pairs == {("A1", "B1")}
