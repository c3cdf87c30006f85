import pytest

from kgweld.errors import InputError
from kgweld.schema import FixedGroup, FixedMapping, Member

TOWNS = ["Aberdour", "Ballater", "Crail", "Dunkeld", "Elgin"]
SIZES = [1633, 153, 16400, 1287, 250400]
SOURCES = {
    "a": {"town": TOWNS, "size": SIZES},
    "b": {"place": TOWNS, "bulk": [size / 1000 for size in SIZES]},
    "c": {"name": TOWNS, "note": ["red", "green", "blue", "pink", "grey"]},
}


def test_a_given_mapping_wins_over_the_values(matched):
    result = matched(fixed=[FixedMapping("c", "note", "a", "town")], **SOURCES)
    assert result.properties["c:note"]["fused"] == result.properties["a:town"]["fused"]
    assert result.properties["c:name"]["fused"] != result.properties["a:town"]["fused"]
    assert result.table.filter(basis="given")["confidence"].to_list() == [1]


def test_a_ban_holds_through_a_third_source(matched):
    result = matched(fixed=[FixedMapping("a", "town", "c", "name", same=False)], **SOURCES)
    assert result.properties["a:town"]["fused"] != result.properties["c:name"]["fused"]


@pytest.mark.parametrize(("scale", "expected"), [(None, 1000), (0.5, 2)])
def test_a_given_mapping_keeps_its_scale_or_takes_the_measured_one(matched, scale, expected):
    result = matched(fixed=[FixedMapping("b", "bulk", "a", "size", scale=scale)], **SOURCES)
    assert result.properties["b:bulk"]["scale"] / result.properties["a:size"]["scale"] == expected


def test_a_group_comes_back_as_given(matched):
    group = FixedGroup([Member("a", "size", scale=2), Member("b", "bulk", scale=7)], name="volume")
    result = matched(fixed=[group], **SOURCES)
    rows = [result.properties[name] for name in ("a:size", "b:bulk")]
    assert [(row["name"], row["scale"]) for row in rows] == [("volume", 2), ("volume", 7)]


@pytest.mark.parametrize("closed", [True, False])
def test_only_an_open_group_takes_more(matched, closed):
    result = matched(fixed=[FixedGroup([Member("a", "town")], closed=closed)], **SOURCES)
    assert any("a:town" in group for group in result.groups) != closed


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ([FixedMapping("a", "twon", "b", "place")], 'Did you mean "town"'),
        ([FixedMapping("z", "town", "b", "place")], "The sources are: a, b, c"),
        ([FixedMapping("a", "size", "b", "bulk", scale=0)], "scale 0"),
        ([FixedGroup([Member("a", "town")]), FixedGroup([Member("a", "town")])], "listed twice"),
        ([FixedGroup([Member("a", "town")], "x"), FixedGroup([Member("a", "size")], "X")], "two groups"),
        (
            [
                FixedMapping("a", "town", "b", "place"),
                FixedMapping("b", "place", "c", "name"),
                FixedMapping("a", "town", "c", "name", same=False),
            ],
            "kept apart",
        ),
    ],
)
def test_what_cannot_be_obeyed_is_refused(matched, fixed, message):
    with pytest.raises(InputError, match=message):
        matched(fixed=fixed, **SOURCES)
