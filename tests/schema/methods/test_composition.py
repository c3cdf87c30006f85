"""Composition, the config file, and what holds for every method."""

import random
import subprocess
import sys

import pytest

import kgweld
from kgweld import InputError, KgweldError, Matcher, Parallel, Sequential, UsageError
from kgweld.formats.mappings.files import read_mappings
from kgweld.schema.methods import METHODS
from kgweld.schema.methods.catalogue import CATALOGUE


def test_a_step_builds_on_the_one_before(match, classes):
    a, b = classes("Car<Vehicle Pickuptruck<Car"), classes("Auto<Vehicel Pickuptruk<Auto")
    loose = Matcher("edit", threshold=0.7)
    assert ("Car", "Auto") in match(a, b, Sequential(loose, "neighbours")).pairs()
    assert ("Car", "Auto") not in match(a, b, loose).rows
    with pytest.raises(InputError, match="needs an alignment to start from"):
        match(a, b, Sequential("neighbours", loose))


def test_what_a_step_drops_does_not_come_back(match, classes):
    a = classes("Chairs<Person")
    b = classes("Person Chairs<Furniture") + ":Person owl:disjointWith :Furniture ."
    assert len(match(a, b, Sequential("edit", "repair", "edit")).pairs()) == 1


def test_an_input_alignment_is_kept_and_obeyed(match, classes):
    found = match(
        classes("Paper Chair"), classes("Paper Article Chair"), "edit", seeds=[("Paper", "Article", "=", 0.7)]
    )
    assert found.pairs() == {("Paper", "Article"), ("Chair", "Chair")}
    assert found.confidence("Paper", "Article") == 0.7


def test_weights_average_what_each_matcher_makes_of_a_pair(match, classes):
    method = Parallel("ngram", "edit", "suffix", weights=[2, 1, 1], threshold=0.4)
    found = match(classes("University"), classes("Universe"), method)
    assert found.confidence("University", "Universe") == pytest.approx((2 * 5 / 8 + 0.7 + 0) / 4)


def test_a_second_opinion_settles_what_neither_settles_alone(match, classes):
    a = classes("Bank<Money Coast<River Bend<River") + ':Coast rdfs:label "bank" .'
    b = (
        classes("Lender<Money Shore<River Curve<River")
        + ':Lender rdfs:label "bank" . :Shore rdfs:label "bank" .'
    )
    wanted = {("Bank", "Lender"), ("Coast", "Shore")}
    assert match(a, b, Parallel("edit", "neighbours")).pairs() >= wanted
    assert not any(match(a, b, alone).pairs() & wanted for alone in ("edit", "neighbours"))


def test_a_vote_needs_a_majority_of_the_weight(match, classes):
    a, b = classes("hot Programmer word"), classes("hotel Programmerx sword")
    voters = "prefix", "suffix", "edit"
    found = match(a, b, Parallel(*voters, combine="vote"))
    assert found.pairs() == {("Programmer", "Programmerx"), ("word", "sword")}
    assert found.confidence("word", "sword") == pytest.approx(2 / 3)
    weighted = match(a, b, Parallel(*voters, combine="vote", weights=[3, 1, 1]))
    assert weighted.pairs() == {("Programmer", "Programmerx"), ("hot", "hotel")}


def test_the_command_reads_a_composition_from_the_config(write, classes, tmp_path):
    a, b = (
        write("a", classes("Car<Vehicle Pickuptruck<Car")),
        write("b", classes("Auto<Vehicel Pickuptruk<Auto")),
    )
    config, output = tmp_path / "kgweld.toml", tmp_path / "out.rdf"
    config.write_text(
        '[match]\nsequence = [{ parallel = ["edit", { method = "ngram", n = 2 }], weights = [2, 1], '
        'threshold = 0.6 }, "neighbours", "repair"]'
    )
    subprocess.run(
        [sys.executable, "-m", "kgweld", "match", a, b, "-o", output, "--config", config], check=True
    )
    names = Parallel("edit", Matcher("ngram", n=2), weights=[2, 1], threshold=0.6)
    expected = kgweld.match(a, b, method=Sequential(names, "neighbours", "repair")).mappings
    assert len(expected) == 3
    assert set(read_mappings(output)["left", "right"].rows()) == set(expected["left", "right"].rows())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('method = "levenshtein"', 'in match: There is no matching method "levenshtein"'),
        ('method = "edit"\nn = 2', 'edit has no setting "n"'),
        ('method = "ngram"\nn = 0', "n of ngram must be a whole number from 1 to 10"),
        ('method = "edit"\nthreshold = "high"', "threshold must be above 0"),
        ('method = "edit"\nparallel = ["edit"]', "exactly one of"),
        ('sequence = "edit"', "must be a list"),
        ("sequence = []", "at least one"),
        ('sequence = ["edit", 3]', "in match.sequence #2"),
        ('parallel = ["edit", "ngram"]\nweights = [1]', "weights must be 2 numbers"),
        ('parallel = ["edit"]\ncombine = "max"', "combine must be weights or vote"),
    ],
)
def test_a_faulty_config_is_refused_with_its_place(match, classes, tmp_path, table, message):
    config = tmp_path / "kgweld.toml"
    config.write_text(f"[match]\n{table}")
    with pytest.raises(InputError, match=f"kgweld.toml: .*{message}"):
        match(classes("A"), classes("B"), None, config=config)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("wordnet", "--wordnet"),
        ("constraint", "properties or columns, and a has none"),
        ("neighbours", "subclass links"),
        ("taxonomy", "a hierarchy"),
        ("instances", "needs instances"),
        ("repair", "--seeds"),
        ("self-training", "pairs to learn from"),
        ("definitions", "needs definitions, and a has none"),
        ("bibtm", "bilingual corpus"),
        ("c-bibtm", "bilingual corpus"),
        (Sequential("edit", Parallel("ngram", "wordnet")), "--wordnet"),
    ],
)
def test_a_method_says_what_it_lacks(match, classes, method, message):
    with pytest.raises(KgweldError, match=message):
        match(classes("Lake"), classes("Hill"), method)


@pytest.mark.parametrize(
    ("method", "option", "message"),
    [
        (None, {"corpus": ["text"]}, "weld does not read --corpus"),
        (Sequential("edit", "repair"), {"wordnet": "nowhere"}, "--wordnet.*: weld, wordnet, definitions"),
        ("ngram", {"text_model": "any"}, "--text-model"),
        ("wordnet", {"background": "nowhere.owl"}, "--background"),
        ("repair", {"threshold": 0.9}, "has no threshold"),
        (None, {"threshold": 0.2}, "no mapping below 0.5"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(match, classes, method, option, message):
    with pytest.raises(UsageError, match=message):
        match(classes("A"), classes("B"), method, **option)


def test_a_sequence_has_no_threshold(match, classes):
    with pytest.raises(UsageError, match="no threshold of its own"):
        match(classes("A"), classes("B"), Sequential("edit"), threshold=0.5)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "weld"])
def test_the_order_of_sources_and_statements_does_not_matter(write, wordnet, word, tmp_path, method):
    """The hierarchies have a cycle, a class without a name and a Chinese label."""
    chance, names = random.Random(0), [word() for _ in range(12)]

    def ontology(spelled):
        lines = [':C0001 rdfs:subClassOf :C0002 . :C0002 rdfs:subClassOf :C0001 ; rdfs:label "山脉" .']
        for n, name in enumerate(spelled):
            lines.append(
                f':{name} rdfs:subClassOf :{spelled[n // 3]} ; rdfs:comment "{names[n]} {names[n - 1]}" .'
            )
            lines += [f"both:e{n}_{i} a :{name} ; :{name}Size {10**n + i} ." for i in range(2)]
        return lines

    a, b = ontology(names), ontology([name + "x" * (n % 2) for n, name in enumerate(names)])
    corpus, seeds = tmp_path / "corpus.tsv", tmp_path / "seeds.csv"
    corpus.write_text("".join(f"{name} {word()}\t{name} {name}x\n" for name in names))
    seeds.write_text(f"left,right\nhttp://a.example/{names[0]},http://b.example/{names[0]}\n")
    resources = {"wordnet": wordnet, "corpus": corpus}
    arguments = {name: resources[name] for name in resources if name in CATALOGUE[method].reads}
    arguments |= {"method": method, "seeds": seeds}
    forwards = kgweld.match(write("a", "\n".join(a)), write("b", "\n".join(b)), **arguments).mappings
    a, b = ("\n".join(chance.sample(lines, len(lines))) for lines in (a, b))
    backwards = kgweld.match(write("b", b), write("a", a), **arguments).mappings
    assert len(forwards) > (method != "repair")
    assert set(forwards["left", "right", "confidence"].rows()) == set(
        backwards["right", "left", "confidence"].rows()
    )
