import random

import pytest


def edges(predicate, pairs):
    return "".join(f":e{subject} {predicate} :e{target} .\n" for subject, target in pairs)


def random_pairs(seed, count=60):
    rng = random.Random(seed)
    return [(subject, 100 + rng.randrange(40)) for subject in range(count)]


def test_relations_and_inverses_match_by_their_edges(matched):
    born, directed, unrelated = random_pairs(1), random_pairs(2), random_pairs(3)
    result = matched(
        a=edges(":birthPlace", born) + edges(":director", directed) + edges(":owner", unrelated),
        b=edges(":P19", born[:50])
        + edges(":films", [pair[::-1] for pair in directed])
        + edges(":owner", random_pairs(4)),
    )
    assert set(result.table["left_label", "right_label", "inverse"].rows()) == {
        ("birthPlace", "P19", False),
        ("director", "films", True),
    }
    assert result.properties["b:P19"]["fused"] == "http://a.example/birthPlace"
    directions = {result.properties[name]["inverse"]: name for name in ("a:director", "b:films")}
    assert result.properties[directions[True]]["fused"].endswith(directions[False][2:])


def test_a_special_case_is_not_its_general_relation(matched):
    contains = [(country, 100 + 10 * country + town) for country in range(30) for town in range(10)]
    near = edges(":near", [(town, town + 1) for _, town in contains])
    assert not matched(a=edges(":capital", contains[::10]) + near, b=edges(":contains", contains)).pairs


def test_one_iri_is_one_property_whatever_its_values(matched):
    result = matched(a=':e1 both:size "1" ; :other "7" .', b=':e1 both:size "7" .')
    assert result.groups == [{"a:size", "b:size"}]
    assert result.properties["a:size"]["fused"] == "http://both.example/size"
    assert result.table.is_empty()


def test_a_column_takes_the_iri_of_the_property_it_matches(matched):
    towns = ["Aberdour", "Ballater", "Crail", "Dunkeld", "Elgin"]
    translated = "".join(
        f':{number} rdfs:label "{town}"@en, "{town[::-1]}a"@fr, "{town[::-1]}o"@it, "{town[::-1]}en"@de .\n'
        for number, town in enumerate(towns)
    )
    result = matched(a={"Place": towns}, b=translated)
    assert result.properties["a:Place"]["fused"] == "http://www.w3.org/2000/01/rdf-schema#label"


def test_classes_match_by_their_instances(matched):
    def typed(name, numbers):
        return "".join(f":e{number} a :{name} .\n" for number in numbers)

    result = matched(
        a=typed("Film", range(30)) + typed("Person", range(30, 60)) + typed("Actor", range(30, 40)),
        b=typed("Q11424", range(29)) + typed("Human", range(30, 60)),
    )
    assert result.pairs == {("Film", "Q11424"), ("Person", "Human"), ("Actor", "Human")}
    assert result.table.filter(left_label="Actor")["relation"].to_list() == ["<"]
    assert sorted(result.schema.classes["name"].unique()) == ["Actor", "Film", "Human"]


def test_rdf_type_is_never_mapped_to_another_property(matched):
    assert not matched(a=":e1 a :T . :e2 a :U .", b=":e1 :type :T . :e2 :type :U .").pairs


@pytest.mark.parametrize(("ports", "nested"), [(20, True), (0, False)])
def test_instances_put_a_class_under_another_unless_that_holds_everything(matched, ports, nested):
    kinds = [("Vessel", "Yacht")] * 15 + [("Vessel", "Ferry")] * 15 + [("Port", "Harbour")] * ports
    a, b = ("".join(f":e{n} a :{kind[side]} .\n" for n, kind in enumerate(kinds)) for side in (0, 1))
    found = matched(a=a, b=b).table["left_label", "relation", "right_label"].rows()
    expected = [("Port", "=", "Harbour"), ("Vessel", ">", "Ferry"), ("Vessel", ">", "Yacht")]
    assert found == (expected if nested else [])
