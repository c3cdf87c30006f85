import random
import re
from difflib import SequenceMatcher

import polars as pl
import pytest

from kgweld import Matcher
from kgweld.schema.methods.asymmetric import common_substrings


def test_common_substrings_agree_with_difflib():
    chance = random.Random(0)
    left, right = (
        ["".join(chance.choices("ab管é", k=chance.randint(0, 15))) for _ in range(300)] for _ in "lr"
    )
    expected = [
        SequenceMatcher(None, *pair).find_longest_match().size for pair in zip(left, right, strict=True)
    ]
    assert common_substrings(pl.Series(left), pl.Series(right)).tolist() == expected


def test_the_six_values_of_book_and_textbook(match, classes):
    a = classes("book<volume literature<book") + "both:RedSorghum a :book . both:Algorithms a :book ."
    b = classes("Textbook<volume Engineering<Textbook Science<Textbook") + "both:RedSorghum a :Textbook ."
    row = match(a, b, "self-training").rows["book", "Textbook"]
    assert row["relation"] == ">"
    values = {
        name: (float(x), float(y))
        for name, x, y in re.findall(r"(\w+) (\d\.\d+) and (\d\.\d+)", row["reason"])
    }
    assert values == {"string": (0.5, 1), "neighbours": (0.33, 0.5), "context": (0, 0), "instances": (1, 0.5)}


def test_the_two_rules(match):
    def labelled(prefix, *labels):
        return "".join(
            f':{prefix}{n:03} a owl:Class ; rdfs:label "{text}" .\n' for n, text in enumerate(labels)
        )

    a = labelled("A", "管理", "计算机", "Arts & Crafts", "文学", "历史")
    b = labelled("B", "企业管理", "计算机与互联网", "Craft", "经济和管理", "文学", "文具")
    found = match(a, b, "self-training")
    assert found.pairs(">") >= {("A000", "B000"), ("A002", "B002")}
    # A list that ends with a name is above it, and not below.
    assert found.pairs("<") >= {("A001", "B001"), ("A000", "B003")}
    assert ("A000", "B000") not in match(a, b, Matcher("self-training", rules=False)).pairs(">")


def test_self_training_reaches_evidence_that_the_labels_lack(match, word):
    """The seeds share only instances. Others share name, context and ever fewer instances; the last none."""
    a, b, groups = [], [], {"seed": [], "bridge": [], "far": []}
    for group, count in (("seed", 6), ("bridge", 60), ("far", 10)):
        for place in range(count):
            sub = word()
            sup = word() if group == "seed" else sub + word()
            groups[group].append((sub, sup))
            a.append(f":{sub} a owl:Class .")
            b.append(f":{sup} a owl:Class .")
            if group != "far":
                outside = 0 if group == "seed" else place % 3 * 4
                a += [f"both:{sub}{n} a :{sub} ." for n in range(-outside, 2)]
                b += [f"both:{sub}{n} a :{sup} ." for n in range(6)]
            if group != "seed":
                context = [word() for _ in range(9)]
                a.append(f':{sub} rdfs:comment "{" ".join(context[:3])}" .')
                b.append(f':{sup} rdfs:comment "{" ".join(context)}" .')
    subs, sups = zip(*groups["seed"], strict=True)
    seeds = [(sub, sup, "<" if (sub, sup) in groups["seed"] else "%", 1) for sub in subs for sup in sups]

    def found(**options):
        method = Matcher("self-training", **options)
        return match("\n".join(a), "\n".join(b), method, seeds=seeds).pairs("<")

    assert found() == {pair for pairs in groups.values() for pair in pairs}
    assert not found(rounds=1) & set(groups["far"])


@pytest.mark.parametrize("classifier", ["forest", "svm"])
def test_subclasses_of_each_other_are_equal(match, word, classifier):
    pairs = [(word(), word()) for _ in range(20)]
    a, b = (
        "".join(f"both:e{n}_{i} a :{pair[side]} .\n" for n, pair in enumerate(pairs) for i in range(3))
        for side in (0, 1)
    )
    found = match(
        a, b, Matcher("self-training", classifier=classifier), seeds=[(*pair, "=", 1) for pair in pairs[:8]]
    )
    assert found.pairs() == set(pairs)


def test_a_name_inside_another_is_not_enough(match, classes, word):
    stems = [word().title() for _ in range(30)]
    below = [f"Big{stem}" for stem in stems[:20]]
    beside = [f"{stem}Top" for stem in stems[10:]] + [f"LevelOf{stem}" for stem in stems[25:]]
    found = match(classes(" ".join(stems)), classes(" ".join(below + beside)), "self-training")
    assert found.pairs(">") == set(zip(stems, below, strict=False))
