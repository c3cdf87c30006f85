"""Each method solves a task that was planted for it, and fails it with its mechanism switched off."""

import polars as pl
import pytest

from kgweld.alignment.methods.frequent import mined_rules
from kgweld.sparse.arrays import Pairs

LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def tables(rows, count=2):
    """`rows(number, side)` gives each record. Ids are counters, which are no evidence."""
    return {
        name: pl.DataFrame([{"id": f"{name}{number}", **row} for number, row in enumerate(rows(side))])
        for side, name in enumerate("abc"[:count])
    }


def test_rules_combine_properties_that_say_little_alone(world, aligned):
    names, shelves, slots = ([world.word() + world.word() for _ in range(size)] for size in (144, 12, 12))

    def rows(side):
        shelf, slot = [("shelf", "slot"), ("regal", "fach")][side]
        for number, name in enumerate(names):
            label = name + "!" * side if number % 5 == 0 else world.word() + world.word()
            yield {"name": label, shelf: shelves[number // 12], slot: slots[number % 12]}

    mined = aligned(tables(rows), method="rule-mining")
    assert (mined.precision, mined.recall) == (1, 1)
    assert "shelf = regal and slot = fach: likelihood 1.000, 144 pairs" in mined.result.summary()
    short = aligned(tables(rows), method="rule-mining", settings={"longest": 1})
    assert short.recall == pytest.approx(0.2, abs=0.01)
    # It cannot know what it missed, and must not claim to.
    assert "Estimated precision" in short.result.summary()
    assert "recall" not in short.result.summary()


@pytest.mark.parametrize(("twins", "recall"), [(0, 0.1), (4, 0)])
def test_equal_labels_are_no_matches_where_namesakes_are_as_common(twins, recall, world, aligned):
    shared = [world.word() + world.word() for _ in range(8)]

    def rows(_):
        own = [world.word() + world.word() for _ in range(72 - twins)]
        return ({"name": name} for name in [*shared, *own, *own[:twins]])

    assert aligned(tables(rows), method="rule-mining").recall == recall


def test_a_rules_likelihood_is_components_over_edges():
    # Left node 0 reaches two right nodes by two values, and 1 and 2 one each; 2 does so twice.
    left = pl.DataFrame({"node": [0, 0, 1, 2, 2], "column": 0, "value": [1, 2, 3, 4, 5]}).cast(pl.Int32)
    right = pl.DataFrame({"node": [0, 3, 1, 2, 2], "column": 1, "value": [1, 2, 3, 4, 5]}).cast(pl.Int32)
    nodes = left["node"].unique().to_numpy()
    (level,) = mined_rules([left, right], Pairs(nodes, nodes), 3, 0.5, 1)
    assert level.rules["components", "edges"].rows() == [(3, 4)]


def test_a_redirect_lends_its_label(aligned, tmp_path):
    a, b = tmp_path / "a.nt", tmp_path / "b.nt"
    a.write_text(
        f'<http://a/e1> {LABEL} "Mumbai" .\n<http://a/e7> {LABEL} "Bombay" .\n'
        "<http://a/e7> <http://a/redirectsTo> <http://a/e1> .\n"
    )
    b.write_text(f'<http://b/e1> {LABEL} "“Bombay”" .\n<http://b/e2> {LABEL} "Pune" .\n')
    assert aligned([a, b], method="rule-mining").joined == {("a http://a/e1", "b http://b/e1")}


def test_a_column_of_words_is_the_label_when_none_is_called_so(aligned):
    peaks = ["Lhotse", "Makalu", "Denali"]
    sources = tables(lambda side: ({"alt": n + 10.5 * side, "peak": peak} for n, peak in enumerate(peaks)))
    assert aligned(sources, method="rule-mining").recall == 1


def test_each_kind_of_tag_tells_some_records_apart(world, aligned, tmp_path):
    # Four records share each name. They are of two classes, and tell one of two stories.
    names = [world.word() + world.word() for _ in range(10)]
    stories = [" ".join(world.word() for _ in range(25)) for _ in range(2)]
    paths = [tmp_path / "a.ttl", tmp_path / "b.ttl"]
    for path in paths:
        path.write_text(
            "\n".join(
                f'<x:{path.stem}{n}> a <x:Kind{n % 2}> ; {LABEL} "{names[n // 4]}" ; '
                f'<x:story> "{stories[n // 2 % 2]} {world.word()}" .'
                for n in range(40)
            )
        )
    even = {"attributes": 1, "categories": 1, "keywords": 1, "threshold": 0.8}
    assert aligned(paths, method="tags", settings=even).recall == 1
    for off in "attributes", "categories", "keywords":
        assert aligned(paths, method="tags", settings=even | {off: 0}).recall < 0.6


def test_enali_joins_three_sources_through_noise_and_gaps(world, aligned):
    firms = world.firms(120)

    def rows(_):
        for firm in firms:
            row = {"name": world.typo(firm["name"]), "street": world.typo(firm["street"])}
            yield row | ({"street": None} if world.random.random() < 0.3 else {})

    sources = tables(rows, 3)
    mixed = aligned(sources, method="enali")
    assert min(mixed.precision, mixed.recall) > 0.95
    assert aligned(sources, method="enali", settings={"distribution": "bernoulli"}).recall < 0.3


def test_colink_needs_both_of_its_models(world, aligned, tmp_path):
    # Half of the nodes have edges and mostly unrelated names. The others have only misspelled names.
    edges, names = world.edges(100, each=4), [f"{world.word()} {world.word()}" for _ in range(200)]
    changed = [
        name if number < 20 else f"{world.word()} {world.word()}" if number < 100 else world.typo(name)
        for number, name in enumerate(names)
    ]
    graphs = [
        world.graph(tmp_path / f"{side}.nt", edges, dict(enumerate(labels)))
        for side, labels in (("a", names), ("b", changed))
    ]
    both = aligned(graphs, method="colink")
    assert min(both.precision, both.recall) > 0.9
    for alone in {"relationships": False}, {"attribute_model": "none"}:
        assert 0.3 < aligned(graphs, method="colink", settings=alone).recall < 0.65


def test_colinks_lstm_learns_how_one_side_spells_the_other(world, aligned):
    # The second side has another alphabet. Three records share each street, which makes them candidates.
    names, streets = [world.word() + world.word() for _ in range(120)], [world.word() for _ in range(40)]
    cipher = str.maketrans("bdfgklmnprstvzaeiou", "cchhjjqqwwxxyy12345")

    def rows(side):
        for number, name in enumerate(names):
            yield {"name": name.lower().translate(cipher) if side else name, "street": streets[number // 3]}

    seeds = pl.DataFrame(
        [("a", f"a{number}", "b", f"b{number}") for number in range(60)],
        ["left_source", "left_id", "right_source", "right_id"],
        orient="row",
    )
    lstm, svm = (
        aligned(tables(rows), seeds=seeds, method="colink", settings={"attribute_model": model, "rounds": 1})
        for model in ("lstm", "svm")
    )
    assert min(lstm.precision, lstm.recall) > 0.95
    assert svm.recall < 0.75
