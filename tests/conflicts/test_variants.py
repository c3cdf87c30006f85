"""Values that differ in writing, and whether they agree."""

import polars as pl
import pytest

from kgweld.api.resolving import resolve

AGREE = [
    ("+44 20 7946 0000", "020 7946 0000"),
    ("+44 (0)20 7946 0001", "0044 20 7946 0001"),
    ("(+44) 20 7946 0002", "020 7946 0002"),
    ("011 44 20 7946 0003", "+44 20 7946 0003"),
    ("1-415-555-0104", "415.555.0104"),
    ("tel:+1-415-555-0105", "(415) 555-0105"),
    ("01.42.68.53.06", "+33 1 42 68 53 06"),
    ("+1 415 555 0107 ext. 12", "415-555-0107 x12"),
    ("St. John's", "Saint John's"),
    ("Mt Everest", "Mount Everest"),
    ("Соединённые Штаты", "Соединенные Штаты"),
    ("48.25001, 2.50001", "POINT(2.5004 48.2503)"),
    ("6 kg", "6000 g"),
    ("8 m", "8"),
]
DISAGREE = [
    ("+44 20 7946 0020", "+33 20 7946 0020"),
    ("+1 415 555 0122", "555-0122"),
    ("415-555-0123 x12", "415-555-0123 x13"),
    ("212-555-0126", "415-555-0126"),
    ("192.168.1.111", "192.168.11.11"),
    ("9780073516677", "0073516677"),
    ("48.25, 2.5", "48.35, 2.5"),
    ("5 kg", "5 m"),
    ("9 m", "9.1 kg"),
]


@pytest.fixture(scope="module")
def agreement():
    rows = [
        (source, "e", " | ".join(pair), value)
        for pair in AGREE + DISAGREE
        for source, value in zip("ab", pair, strict=True)
    ]
    claims = resolve(
        pl.DataFrame(rows, schema=["source", "entity", "attribute", "value"], orient="row")
    ).claims
    return dict(claims.group_by("attribute").agg((pl.col("status") == "accepted").all()).rows())


@pytest.mark.parametrize("pair", AGREE + DISAGREE, ids=" | ".join)
def test_pairs_of_values(agreement, pair):
    assert agreement[" | ".join(pair)] == (pair in AGREE)


@pytest.mark.parametrize(("uses_both", "kind"), [(False, "format"), (True, "real")])
def test_a_generic_word_is_short_for_the_full_one_unless_a_source_uses_both(planted, uses_both, kind):
    task = planted(20)
    task.say("brief", task.truth | {"x": "Dollar", "y": "Dollar"})
    task.say(
        "full", task.truth | {"x": "Fiji Dollar", "y": "Fiji Dollar"} | ({"z": "Dollar"} if uses_both else {})
    )
    assert set(resolve(task.claims).conflicts["kind"]) == {kind}


def test_a_zero_among_large_numbers_loses_a_tie(planted):
    task = planted(40)
    for source, last in {"a": "0", "b": "4255"}.items():
        task.say(source, {e: str(1000 + 97 * n) for n, e in enumerate(task.truth)} | {"last": last})
    assert resolve(task.claims).truths.filter(entity="last").select("value", "status").row(0) == (
        "4255",
        "accepted",
    )
