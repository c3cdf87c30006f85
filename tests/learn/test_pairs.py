"""Edge lists and logs of feedback, as people have them."""

import polars as pl
import pytest

from kgweld.errors import InputError
from kgweld.learn.dataset import TRIPLE
from kgweld.run.learning.material import read_material

LINKS = [("ann", "bob"), ("ann", "cy"), ("bob", "cy"), ("dee", "ann"), ("dee", "bob")]
NUMBERED = [("1", "2"), ("1", "3"), ("2", "3"), ("4", "1"), ("4", "2")]


def facts(source, **options):
    return sorted(read_material(source, **options).splits.train[TRIPLE].rows())


def written(folder, header, rows, delimiter=","):
    (folder / "links.csv").write_text(header + "".join(delimiter.join(row) + "\n" for row in rows))
    return folder / "links.csv"


@pytest.mark.parametrize(
    ("header", "rows", "delimiter"),
    [
        ("source,target\n", LINKS, ","),
        ("", LINKS, "\t"),
        ("", NUMBERED, "\t"),
        ("# A directed graph\n# FromNodeId\tToNodeId\n", NUMBERED, "\t"),
        ("", LINKS, " "),
        ("source target\n", LINKS, "  "),
        ("# Nodes: 4, edges: 5\n", NUMBERED, " "),
        ("source,target,EdgeWeight\n", [(*row, "2") for row in LINKS], ","),
        ("Source,Target,Remarks,Weight\n", [(*row, "checked", "2") for row in LINKS], ","),
        ("id_1;id_2;weight\n", [(*row, "0,5") for row in NUMBERED], ";"),
    ],
)
def test_an_edge_list_gives_its_links(tmp_path, header, rows, delimiter):
    assert facts(written(tmp_path, header, rows, delimiter)) == [(row[0], "link", row[1]) for row in rows]


def test_a_frame_gives_what_its_file_gives(tmp_path):
    file = written(tmp_path, "customer,product\n", [(head, f"tea {tail}") for head, tail in LINKS])
    expected = [(head, "product", f"tea {tail}") for head, tail in LINKS]
    assert facts(file) == facts(pl.read_csv(file)) == expected


def test_user_1_is_not_film_1_and_the_dates_are_kept(tmp_path, caplog):
    rows = [(f"2024-03-0{day}", *row) for day, row in enumerate(NUMBERED, 1)]
    file = written(tmp_path, "date,user,film\n", rows)
    assert facts(file) == [(f"user-{head}", "film", tail) for head, tail in NUMBERED]
    assert '"user" become "user-1"' in caplog.text
    times = read_material(file, kinds={"times"}).side["times"].sort("number")
    assert times["value"].to_list() == [tail for _, tail in NUMBERED]


def test_a_table_of_records_stays_one(tmp_path):
    file = written(tmp_path, "name,town\n", [("ann", "Lima"), ("bob", "Lima"), ("cy", "Lima")])
    assert facts(file) == [(name, "town", '"Lima"') for name in ("ann", "bob", "cy")]


def test_a_column_of_kinds_names_the_relations(tmp_path):
    rows = [(head, "likes" if head == "ann" else "knows", tail) for head, tail in LINKS]
    assert facts(written(tmp_path, "source,type,target\n", rows)) == rows


def test_the_target_may_stand_first(tmp_path):
    file = written(tmp_path, "target,source\n", [row[::-1] for row in LINKS])
    assert facts(file) == [(head, "link", tail) for head, tail in LINKS]


@pytest.mark.parametrize(("further", "delimiter"), [(["0.5"], " "), (["{}"], " "), (["4", "88125"], "\t")])
def test_links_with_further_numbers_need_a_header(tmp_path, further, delimiter):
    with pytest.raises(InputError, match="has no header"):
        facts(written(tmp_path, "", [(*row, *further) for row in NUMBERED], delimiter))


@pytest.mark.parametrize(("name", "writer"), [("t.xlsx", "write_excel"), ("t.json", "write_json")])
def test_triples_are_the_same_in_any_format_and_match_their_side(tmp_path, name, writer):
    rows = [(head, "likes", f"Film {tail}") for head, tail in LINKS]
    getattr(pl.DataFrame(rows, TRIPLE, orient="row"), writer)(tmp_path / name)
    plots = pl.DataFrame({"id": ["Film bob", "Film cy"], "plot": ["A man goes home", "A dog stays out"]})
    found = read_material(tmp_path / name, kinds={"descriptions"}, sources=[plots])
    assert sorted(found.splits.train.rows()) == rows
    assert {"Film bob", "Film cy"} <= set(found.side["descriptions"]["id"])
