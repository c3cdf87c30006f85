import polars as pl
import pytest


@pytest.mark.parametrize(("rows", "repeated"), [(12, 1), (300, 15), (1000, 400)])
def test_one_source_alone_is_deduplicated(world, aligned, rows, repeated):
    firms = world.firms(rows)
    table = pl.concat(
        [world.table(firms, range(rows), typos=0), world.table(firms, range(repeated), "again")]
    )
    outcome = aligned({"a": table.with_columns(id=pl.format("{}-{}", pl.int_range(pl.len()), "id"))})
    assert outcome.precision == 1
    assert outcome.recall > 0.95


def test_a_clean_source_is_left_as_it_is(world, aligned):
    assert not aligned({"a": world.table(world.firms(500), range(500))}).joined


def test_duplicates_are_joined_before_sources_are(world, aligned):
    firms = world.firms(300)
    left = pl.concat([world.table(firms, range(200), typos=0), world.table(firms, range(80, 130), "again")])
    outcome = aligned({"a": left, "b": world.table(firms, range(100, 300))})
    assert outcome.precision > 0.99
    assert outcome.recall > 0.97


def test_rows_that_always_differ_in_one_column_are_a_series(world, aligned):
    awards = [(f"{world.word()} {world.word()}", f"The {world.word()} Show") for _ in range(200)]
    rows = [(*awards[number % 200], str(1950 + number // 5)) for number in range(300)]
    table = pl.DataFrame(rows, ["actor", "show", "year"], orient="row").with_row_index("id")
    assert not aligned({"a": table}).joined


def test_namesakes_with_different_neighbours_are_not_duplicates(world, aligned, tmp_path):
    titles = [world.word() + " " + world.word() for _ in range(150)]
    labels = {album: titles[album % 150] for album in range(250)}
    labels |= {1000 + album: f"{world.word()} {world.word()}" for album in range(250)}
    graph = world.graph(tmp_path / "a.nt", [(album, 0, 1000 + album) for album in range(250)], labels, kept=1)
    assert not aligned([graph]).joined


def test_a_graph_that_names_one_thing_twice_is_deduplicated(world, aligned, tmp_path):
    labels = {node: f"{world.word()} {world.word()}" for node in range(200)}
    labels |= {f"x{node}": labels[node].upper() + "." for node in range(30)}
    edges = world.edges(200) + [(f"x{node}", 9, 100 + node) for node in range(30)]
    outcome = aligned([world.graph(tmp_path / "a.nt", edges, labels)])
    assert (outcome.precision, outcome.recall) == (1, 1)


def test_orders_of_the_same_size_are_not_duplicates(aligned):
    shops = ["North Depot", "Harbour Store", "Old Mill Market", "Station Kiosk"]
    rows = [
        (f"2024-01-0{1 + n // 3}", shops[n % 4], ["Widget", "Gadget"][n % 2], 1 + n % 3, 9.5 * (1 + n % 3))
        for n in range(14)
    ]
    assert not aligned(
        {"a": pl.DataFrame(rows, ["date", "shop", "product", "qty", "total"], orient="row")}
    ).joined


def test_names_that_serve_as_ids_are_one_whatever_their_case(aligned, tmp_path):
    triples = tmp_path / "facts.csv"
    triples.write_text(
        "subject,predicate,object\nRadium,decays to,Radon\nradium,found in,Pitchblende\n"
        "The Alps,lie in,Europe\nAlps,hold,Mont Blanc\nRadon,lighter than,Radium\nEurope,holds,Mont Blanc\n"
    )
    assert aligned([triples]).joined == {("facts Radium", "facts radium"), ("facts Alps", "facts The Alps")}
