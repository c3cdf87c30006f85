import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kgweld.learn.dataset import NO_FACTS, TRIPLE
from kgweld.learn.splitting import Splits, split


def redundant(seed):
    """Every link also has an inverse and a synonym. Many entities and some relations occur once."""
    random = np.random.default_rng(seed)
    facts = []
    for head, tail in random.zipf(1.3, size=(600, 2)) % 500:
        facts += [
            (f"e{head}", "has", f"e{tail}"),
            (f"e{tail}", "of", f"e{head}"),
            (f"e{head}", f"r{tail}", f"e{tail}"),
        ]
    return pl.DataFrame(facts, TRIPLE, orient="row")


def pairs(facts):
    return {frozenset((head, tail)) for head, _, tail in facts.rows()}


@given(st.integers(0, 1000))
def test_no_pair_of_entities_is_in_two_splits_and_no_term_is_lost(seed):
    facts = redundant(seed)
    splits = split(facts)
    parts = splits.train, splits.valid, splits.test
    assert all(part.height for part in parts)
    assert sorted(pl.concat(parts).rows()) == sorted(set(facts.rows()))
    assert sum(len(pairs(part)) for part in parts) == len(pairs(facts))
    assert set(splits.train.to_numpy().ravel()) == set(facts.to_numpy().ravel())


def test_the_order_of_rows_changes_no_split():
    facts = redundant(0)
    assert split(facts).test.equals(split(facts.reverse()).test)


def test_what_an_earlier_model_learned_is_never_held_out():
    facts = redundant(0)
    learned = facts.head(900)
    assert pairs(split(facts).test) & pairs(learned)
    later = split(facts, Splits(learned, NO_FACTS, NO_FACTS, given=False))
    assert later.test.height
    assert not pairs(pl.concat([later.valid, later.test])) & pairs(learned)


def test_a_grown_graph_keeps_the_earlier_splits_and_adds_to_them():
    earlier = split(redundant(0))
    later = split(pl.concat([redundant(0), redundant(1)]), earlier)
    for name in ("train", "valid", "test"):
        assert pairs(getattr(earlier, name)) < pairs(getattr(later, name))


def test_a_small_graph_keeps_all_its_facts():
    splits = split(redundant(0).head(90))
    assert splits.valid.is_empty()
    assert splits.test.is_empty()
