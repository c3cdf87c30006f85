import polars as pl
import pytest

from kgweld.errors import InputError
from kgweld.evaluation import score_mappings, score_truths


def values(*rows):
    return pl.DataFrame(rows, ["entity", "attribute", "value"], orient="row")


@pytest.mark.parametrize(
    ("attribute", "answers", "gold", "right"),
    [
        ("height", ["1,234.50"], ["1234.5"], True),
        ("height", ["1234"], ["1235"], False),
        ("town", ["ZÜRICH "], ["Zurich"], True),
        ("departure", ["2011-12-08 4:17 PM"], ["Thu, Dec 8 16:17"], True),
        ("departure", ["2011-12-08 4:17 PM"], ["Fri, Dec 9 16:17"], False),
        ("authors", ["Ian Foster, Carl Kesselman"], ["foster, ian t.; kesselman, carl"], True),
        ("authors", ["Ian Foster"], ["foster, ian t.; kesselman, carl"], False),
        ("colour", ["red"], ["red", "crimson"], True),
        ("colour", ["red", "blue"], ["blue", "red"], True),
        ("colour", ["red", "blue"], ["red"], False),
    ],
)
def test_values_are_compared_by_meaning(attribute, answers, gold, right):
    score = score_truths(*(values(*(("e", attribute, value) for value in side)) for side in (answers, gold)))
    assert (score["items"], score["accuracy"], len(score.errors)) == (1, right, not right)


def test_unanswered_items_are_counted_apart():
    score = score_truths(
        values(("e", "n", "5"), ("other", "n", "1")), values(("e", "n", "5"), ("f", "n", "6"))
    )
    assert (score["accuracy"], score["unanswered"], score["accuracy_of_all"]) == (1, 1, 0.5)


def test_gold_about_other_entities_is_refused():
    with pytest.raises(InputError, match="none of its entities"):
        score_truths(values(("e", "n", "5")), values(("f", "n", "5")))


def test_mappings_are_scored_in_either_direction():
    def cells(*rows):
        return pl.DataFrame([tuple(row) for row in rows], ["left", "relation", "right"], orient="row")

    made, gold = cells("a=x", "y=b", "c=x", "d<z", "e<w"), cells("a=x", "b=y", "z>d", "w<e")
    score = score_mappings(made, gold)
    assert (score["precision"], score["recall"], score["subsumption"]["f1"]) == (0.6667, 1, 0.5)
    assert score_mappings(made, gold, seeds=cells("x=a"))["precision"] == 0.5
