from itertools import combinations, permutations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgweld.errors import InputError
from kgweld.evaluation import score_clusters

LINK = dict.fromkeys(["left_source", "left_id", "right_source", "right_id"], pl.String)
RECORDS = [(source, str(number)) for source in "abc" for number in range(4)]
pairs = st.sets(st.sampled_from(list(combinations(RECORDS, 2))), min_size=1, max_size=15)


def links(pairs):
    return pl.DataFrame([(*left, *right) for left, right in pairs], LINK, orient="row")


def clusters(entities, records=RECORDS, probability=0.9):
    sources, ids = zip(*records, strict=True)
    return pl.DataFrame({"entity": entities, "source": sources, "id": ids, "probability": probability})


@given(st.lists(st.integers(0, 3), min_size=12, max_size=12), pairs, pairs, st.booleans())
def test_counting_agrees_with_listing_every_pair(entities, gold, seeds, partial):
    entity = dict(zip(RECORDS, entities, strict=True))
    made = {(a, b) for a, b in combinations(RECORDS, 2) if entity[a] == entity[b]} - seeds
    if partial:
        vouched = {(a, b[0]) for pair in gold for a, b in permutations(pair)}
        made = {pair for pair in made if any((a, b[0]) in vouched for a, b in permutations(pair))}
    turned = [pair[::-1] for pair in gold]
    score = score_clusters(clusters(entities), links([*gold, *turned]), partial=partial, seeds=links(seeds))
    assert (score["right"], score["predicted"], score["gold"]) == (
        len(made & gold),
        len(made),
        len(gold - seeds),
    )
    listed = {((a, b), (c, d)) for _, a, b, c, d in score.errors.rows()}
    assert listed == made ^ (gold - seeds)


def test_calibration():
    records = [("a", "1"), ("b", "1"), ("a", "2"), ("b", "2")]
    gold = links([records[:2]])
    assert score_clusters(clusters([0, 0, 1, 1], records, 0.9), gold)["calibration_error"] == 0.4
    assert score_clusters(clusters([0, 0, 1, 1], records, [1, 1, 0, 0]), gold)["calibration_error"] == 0
    assert score_clusters(clusters([0, 0, 1, 1], records, None), gold)["calibration_error"] is None


def test_misses_are_split_by_whether_the_pair_was_a_candidate():
    gold = [(("a", str(number)), ("b", str(number))) for number in range(3)]
    score = score_clusters(clusters(range(12)), links(gold), candidates=links(gold[:1]))
    assert score["missed_by_search"] == 2
    assert score.errors["error"].to_list() == ["missed", "not a candidate", "not a candidate"]


def test_a_huge_cluster_is_counted():
    records = [("a", str(number)) for number in range(100_000)]
    score = score_clusters(clusters([0] * len(records), records), links([records[:2]]))
    assert score["predicted"] == 4_999_950_000


def test_gold_records_that_the_result_lacks_are_missed():
    score = score_clusters(clusters([0] * 12), links([RECORDS[:2], (("a", "0"), ("b", "99"))]))
    assert (score["recall"], score["unknown_records"]) == (0.5, 1)


def test_an_iri_in_two_sources_is_one_record_to_gold_without_sources():
    records = [("a", "http://x/1"), ("b", "http://x/1"), ("c", "http://y/1")]
    gold = links([((None, "http://y/1"), (None, "http://x/1"))])
    assert score_clusters(clusters([0, 0, 0], records), gold)["f1"] == 1


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ((("x", "1"), ("y", "1")), 'like "0" of a, and the gold\'s like "1" of x'),
        (((None, "1"), (None, "2")), "several sources"),
    ],
)
def test_gold_that_does_not_fit_is_refused(pair, message):
    with pytest.raises(InputError, match=message):
        score_clusters(clusters(range(12)), links([pair]))
