"""Structure-level methods: neighbours, taxonomy, instances and repair."""

import random

import pytest

from kgweld import Matcher


def test_car_and_automobile_share_half_of_their_neighbours(match, classes):
    a = classes("Car<Vehicle Jeep<Car Truck<Car")
    b = classes("Automobile<Vehicle Truck<Automobile Van<Automobile")
    assert match(a, b, "neighbours").confidence("Car", "Automobile") == 1 / 2
    assert ("Car", "Automobile") not in match(a, b, "edit").rows


def test_matches_spread_from_neighbour_to_neighbour(match, classes):
    shape = "{0}<Root {1}<{0} {2}<{1} Cat<{0} Dog<{1} Emu<{2} Fox<{2} Gnu<{2}"
    a, b = classes(shape.format("P", "Q", "R")), classes(shape.format("X", "Y", "Z"))
    assert match(a, b, "neighbours").pairs() >= {("P", "X"), ("Q", "Y"), ("R", "Z")}
    assert ("Q", "Y") not in match(a, b, Matcher("neighbours", rounds=1)).rows


def test_neighbours_match_properties_by_domain_and_range(match):
    shape = ":{} rdfs:domain :Person ; rdfs:range :Paper . :{} rdfs:domain :Paper ; rdfs:range :Person ."
    shape += " :Person a owl:Class . :Paper a owl:Class ."
    found = match(shape.format("wrote", "creator"), shape.format("penned", "maker"), "neighbours")
    assert found.pairs() >= {("wrote", "penned"), ("creator", "maker")}


def test_taxonomy_looks_past_the_first_neighbours(match, classes):
    a = classes("Feline<Animal Lion<Feline Puma<Feline Canine<Animal Wolf<Canine Fox<Canine")
    b = classes(
        "Hunter<Animal Cat<Hunter Big<Cat Lion<Big Small<Cat Puma<Small "
        "Dog<Hunter Tall<Dog Wolf<Tall Short<Dog Fox<Short"
    )
    assert match(a, b, "taxonomy").pairs() >= {("Feline", "Cat"), ("Canine", "Dog")}
    assert not match(a, b, "neighbours").pairs() & {("Feline", "Cat"), ("Canine", "Dog")}


def test_taxonomy_hangs_a_class_under_its_parents_partner(match, classes):
    a, b = classes("Novel<Book"), classes("Atlas<Volume")
    found = match(a, b, "taxonomy", seeds=[("Book", "Volume", "=", 1)])
    assert (found.pairs("<"), found.pairs(">")) == ({("Novel", "Volume")}, {("Book", "Atlas")})


def test_taxonomy_follows_only_is_a_links(match, classes):
    def parts(whole):
        link = "rdfs:subClassOf [ a owl:Restriction ; owl:onProperty both:in ; owl:someValuesFrom :{} ] .\n"
        declared = classes(f"{whole} Thumb Palm Other<Top") + "both:in a owl:ObjectProperty ."
        return declared + "".join(f":{part} {link.format(whole)}" for part in ("Thumb", "Palm"))

    assert ("Hand", "Manus") in match(parts("Hand"), parts("Manus"), "neighbours").pairs()
    assert ("Hand", "Manus") not in match(parts("Hand"), parts("Manus"), "taxonomy").rows


def test_instances_give_equal_and_nested_classes(match):
    def typed(**extents):
        return "".join(f"both:e{n} a :{name} .\n" for name, numbers in extents.items() for n in numbers)

    a = typed(Writer=range(30), Poet=range(10), Town=range(30, 60))
    # The second has many towns that the first never heard of.
    found = match(a, typed(Author=range(30), Writer=range(30, 500)), "instances")
    assert found.pairs() == {("Writer", "Author"), ("Town", "Writer")}
    assert found.pairs("<") == {("Poet", "Author")}


def test_instances_tell_apart_columns_with_the_same_values(match, word):
    chance, towns = random.Random(0), [word() for _ in range(8)]
    names = [f"{word()} {word()}" for _ in range(60)]
    born, died = (chance.choices(towns, k=60) for _ in range(2))
    found = match({"who": names, "born": born, "died": died}, {"x": names, "y": died, "z": born}, "instances")
    assert found.pairs() == {("who", "x"), ("born", "z"), ("died", "y")}


def test_repair_drops_the_weakest_of_the_mappings_that_clash(match, classes, caplog):
    a = classes("Author<Person Paper")
    b = classes("Human Document Article<Document Text") + ":Human owl:disjointWith :Document ."
    seeds = [("Person", "Human", "=", 0.9), ("Author", "Article", "=", 0.6), ("Paper", "Text", "=", 0.3)]
    found = match(a, b, "repair", seeds=seeds)
    assert found.pairs() == {("Person", "Human"), ("Paper", "Text")}
    assert found.confidence("Paper", "Text") == 0.3
    assert '"Author" to "Article". It would make' in caplog.text
    assert len(match(a, b.replace("owl:disjointWith", "rdfs:seeAlso"), "repair", seeds=seeds).pairs()) == 3


@pytest.mark.parametrize("homonym", ["Mixer", "Whisk"])
def test_repair_settles_a_tie_for_the_mapping_that_its_neighbours_back(match, classes, homonym):
    a = classes(f"Tool Person Baker<Person {homonym}<Tool") + ":Tool owl:disjointWith :Person ."
    b = classes(f"Person Baker<Person {homonym}<Person")
    seeds = [(name, name, "=", 1) for name in ("Person", "Baker", homonym)]
    assert match(a, b, "repair", seeds=seeds).pairs() == {("Person", "Person"), ("Baker", "Baker")}
