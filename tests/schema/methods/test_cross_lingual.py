"""The topic models and the factor graph."""

import itertools
import random

import numpy as np
import pytest

from kgweld import Matcher
from kgweld.schema.methods.factors import FactorGraph

TOPICS = 8


@pytest.fixture
def subjects(word):
    """For each subject, its words in each language. No word of one language is like one of the other."""
    return [[[word() for _ in range(10)] for _ in range(2)] for _ in range(TOPICS)]


def passages(subjects, paired=True):
    chance = random.Random(0)
    for subject in chance.choices(subjects, k=400):
        first, second = subject[0], (subject if paired else chance.choice(subjects))[1]
        yield "\t".join(" ".join(chance.sample(words, 4)) for words in (first, second))


def test_bibtm_learns_topics_that_span_the_languages(match, classes, subjects):
    gold = {(first[0], second[1]) for first, second in subjects}
    a, b = (classes(" ".join(names)) for names in zip(*gold, strict=True))
    method, corpus = "bibtm", list(passages(subjects))
    assert match(a, b, method, corpus=corpus).pairs() == gold
    swapped = ["\t".join(line.split("\t")[::-1]) for line in corpus]
    assert match(a, b, method, corpus=swapped).pairs() == gold
    assert len(match(a, b, method, corpus=list(passages(subjects, paired=False))).pairs() & gold) < 3


def test_c_bibtm_tells_homonyms_apart_by_the_hierarchy(match, subjects, word):
    """Each name belongs to two subjects, in both languages. Only its parent says which is meant."""
    a, b = [], []
    for n, subject in enumerate(subjects):
        for turtle, words, other in zip((a, b), subject, subjects[n - 1], strict=True):
            words.append(other[-1] if n % 2 else word())
            turtle.append(f':P{n:03} a owl:Class ; rdfs:label "{words[0]} {words[1]}" .')
            turtle.append(f':C{n:03} rdfs:subClassOf :P{n:03} ; rdfs:label "{words[-1]}" .')
    homonyms = {(f"C{n:03}", f"C{n:03}") for n in range(TOPICS)}

    def found(name):
        return match("\n".join(a), "\n".join(b), name, corpus=list(passages(subjects))).pairs()

    assert found("c-bibtm") >= homonyms
    assert not found("bibtm") & homonyms


def test_belief_propagation_is_exact_on_a_tree():
    features, weights = np.array([[1, 0.9], [1, 0.5], [1, 0.2], [1, 0.7]]), np.array([-1, 2, 1.5])
    edges, strengths = np.array([[1, 2], [2, 3]]), np.array([1, 0.5])
    graph = FactorGraph(features, edges, strengths, np.array([[0, 0, 1, 2], [3, 4, 5, 6]]))
    worlds = np.array([world for world in itertools.product((0, 1), repeat=4) if not (world[0] and world[1])])
    both = worlds[:, edges[0]] * worlds[:, edges[1]]
    chances = np.exp(worlds @ features @ weights[:2] + weights[2] * both @ strengths)
    pairs, together, _ = graph.infer(weights)
    assert pairs == pytest.approx(chances @ worlds / chances.sum(), abs=1e-3)
    assert together == pytest.approx(chances @ both / chances.sum(), abs=1e-3)


def test_labels_move_weight_to_the_feature_that_explains_them():
    chance = np.random.default_rng(0)
    truth = np.arange(200) % 2
    features = np.column_stack([np.ones(200), truth, chance.integers(0, 2, 200)])
    graph = FactorGraph(features, np.zeros((2, 0), int), np.zeros(0), np.arange(400).reshape(2, 200))
    prior = np.array([-2.0, 1, 3, 1])
    learned = graph.learn(prior, np.where(np.arange(200) < 100, truth, np.nan))

    def accuracy(weights):
        return np.mean((graph.infer(weights)[0] > 0.5)[100:] == truth[100:])

    assert accuracy(prior) < 0.7 < 0.95 < accuracy(learned)


def test_eafg_matches_a_property_through_those_it_goes_with(match, word):
    """Each kind of entity has two plain properties. A third has the same values in every kind, and is
    stated only of entities that the other source lacks."""
    chance, kinds, sides = random.Random(0), 4, ([], [])
    names = [[(word(), word()) for _ in range(3)] for _ in range(kinds)]
    for kind, number in itertools.product(range(kinds), range(15)):
        values = [word(), word()]
        for side, turtle in enumerate(sides):
            first, second, third = (pair[side] for pair in names[kind])
            turtle.append(f'both:e{kind}_{number} :{first} "{values[0]}" ; :{second} "{values[1]}" .')
            for copy in range(3):
                own = f':{first} "{word()}" ; :{second} "{word()}" ; :{third} "{chance.choice("xyz")}"'
                turtle.append(f":e{kind}_{number}_{copy} {own} .")
    a, b = map("\n".join, sides)
    assert match(a, b, "eafg").pairs() == {pair for kind in names for pair in kind}
    alone = match(a, b, Matcher("eafg", correlations=False))
    assert alone.pairs() == {pair for kind in names for pair in kind[:2]}
