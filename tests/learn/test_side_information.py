"""Side information is drawn from graphs, tables and runs as they are, and gives no held-out fact away."""

import logging

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.side.statements import WORDING
from kgweld.learn.side.views import literals, placed, texts
from kgweld.learn.side.words import words
from kgweld.run.learning.material import read_material

EX = "http://example.com/"
TURTLE = """
@prefix : <http://example.com/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:rhine a :River ; rdfs:label "Rhine"@en, "Rhein"@de ; rdfs:comment "A river of the Alps"@en ;
    :length 1233 ; :mapped "1970-01-11"^^xsd:date ; :joins :sea ; :photo <pictures/the%20rhine.png> .
:sea rdfs:label "Nordsee"@de ; :photo "../sea.JPG", <https://example.com/far.png> .
:aare rdfs:comment "A river of the Alps too" .
:Canal a rdfs:Class ; rdfs:label "canal" .
:River a rdfs:Class ; rdfs:label "river" ;
    rdfs:subClassOf :Water, [ a owl:Restriction ; owl:onProperty :joins ; owl:someValuesFrom :Water ] .
"""


def side_of(data, *sources):
    return read_material(data, None, WORDING, sources).side


def said(side, kind, column="value"):
    return {(id.removeprefix(EX), value) for id, value in side[kind].select("id", column).iter_rows()}


def written(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.tsv").write_text(text.replace("|", "\t"))
    return folder


def test_rdf_gives_every_kind(tmp_path, caplog):
    (tmp_path / "waters.ttl").write_text(TURTLE)
    side = side_of(tmp_path / "waters.ttl")
    assert said(side, "names") == {("rhine", "Rhine"), ("sea", "Nordsee"), ("River", "river")}
    assert said(side, "descriptions") == {
        ("rhine", "A river of the Alps"),
        ("aare", "A river of the Alps too"),
    }
    assert said(side, "numbers", "number") == {("rhine", 1233), ("rhine", 10)}
    assert said(side, "types") == {("rhine", EX + "River")}
    assert said(side, "subclasses") == {("River", EX + "Water")}
    assert said(side, "images", "detail") == {
        ("rhine", str(tmp_path / "pictures/the rhine.png")),
        ("sea", str(tmp_path / "../sea.JPG")),
    }
    assert "not fetched: 1" in caplog.text
    assert set(side.described()) == {EX + name for name in ("rhine", "sea", "aare")}


def test_files_beside_the_splits_need_no_header_and_leak_nothing(tmp_path, caplog):
    written(
        tmp_path,
        train="ann|knows|bob\nbob|knows|cy\ncy|type|Cat\n",
        valid="ann|kind|Poet\n",
        test='Painter|has|bob\ncy|born|"1950"^^<http://www.w3.org/2001/XMLSchema#integer>\n',
        test_negatives="ann|type|Dog\n",
        glosses="ann|writes short poems\nbob|paints large walls\ncy|sleeps all day\n",
        classes="entity|type\nann|Poet\nann|Person\nbob|Painter\nbob|Person\n",
        figures="ann|Born_1|1931\nann|Height_1|1.7\ncy|Born_1|1950\nbob|Born_1|1940\n",
        broken="",
    )
    (tmp_path / "notes.json").write_text("{ not json")
    with caplog.at_level(logging.WARNING):
        side = side_of(tmp_path)
    assert "notes.json" in caplog.text
    assert said(side, "descriptions") == {
        ("ann", "writes short poems"),
        ("bob", "paints large walls"),
        ("cy", "sleeps all day"),
    }
    assert said(side, "types") == {("ann", "Person"), ("bob", "Person"), ("cy", "Cat")}
    assert said(side, "numbers") == {("ann", "1931"), ("ann", "1.7"), ("bob", "1940")}
    assert side["numbers"]["property"].n_unique() == 2
    assert not side_of(tmp_path, tmp_path / "glosses.tsv").has("numbers")


def test_a_side_table_may_have_its_ids_in_any_column(tmp_path):
    written(tmp_path, train="ann|knows|bob\n", about="writes short poems|ann\npaints large walls|bob\n")
    assert said(side_of(tmp_path), "descriptions") == {
        ("ann", "writes short poems"),
        ("bob", "paints large walls"),
    }
    types = pl.DataFrame({"id": ["ann ", "bob"], "P31": ["Poet", " Poet "]})
    assert said(side_of(tmp_path, types), "types") == {("ann", "Poet"), ("bob", "Poet")}


def test_a_held_out_category_does_not_come_back():
    row = pl.int_range(400)
    table = pl.select(id=pl.format("t{}", row), type=pl.format("Sort {}", row % 5), floors=row % 7 + 1)
    splits, _, side = read_material(table, None, WORDING)
    held = pl.concat([splits.valid, splits.test])
    for kind, relation in ("types", "type"), ("numbers", "floors"):
        assert held.filter(relation=relation).height > 10
        assert set(side[kind]["id"]) == set(splits.train.filter(relation=relation)["head"])


def test_a_category_is_neither_a_name_nor_a_description_of_its_rows():
    row = pl.int_range(20)
    table = pl.select(
        id=pl.format("b{}", row),
        name=pl.format("Band {}", row),
        record_label=pl.format("Blue Note {}", row % 2),
        genre=pl.when(row < 9).then(pl.lit("cool jazz")).otherwise(pl.lit("hard bop")),
        notes=pl.format("They played in {} towns of the north", row),
    )
    _, names, side = read_material(table, None, ["names", "descriptions"])
    assert set(side.rows["property"]) == {"name", "notes"}
    assert names.filter(name="Blue Note 1")["id"].to_list() == ['"Blue Note 1"']
    assert set(side_of(table.drop("notes"))["descriptions"]["property"]) == {"genre"}


def test_bracketed_ids_find_their_statements(tmp_path):
    (tmp_path / "waters.ttl").write_text(TURTLE)
    written(tmp_path, train=f"<{EX}rhine>|<{EX}joins>|<{EX}sea>\n", test=f"<{EX}rhine>|a|<{EX}River>\n")
    splits, names, side = read_material(tmp_path, None, WORDING)
    assert texts(Dataset.of(splits.train, side=side)).to_list() == ["Rhine. A river of the Alps", "Nordsee"]
    assert (f"<{EX}sea>", "Nordsee") in names.rows()
    assert not side.has("types")


def test_a_run_tells_the_sources_of_each_fact_and_where_its_images_lie(tmp_path):
    for name, own in ("atlas", ":rhine"), ("guide", ":aare"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.ttl").write_text(
            f'@prefix : <{EX}> . :aare :joins :rhine . {own} :joins {own} . {own} :photo "{name}.png" .'
        )
    sources = [tmp_path / name / f"{name}.ttl" for name in ("atlas", "guide")]
    kgweld.fuse(sources, tmp_path / "run")
    for data in sources, tmp_path / "run":
        splits, _, side = read_material(data, None, ["sources", "images"])
        dataset = Dataset.of(splits.train, side=side)
        stated = placed(dataset, "sources").group_by("row").agg(pl.col("detail").sort())
        assert sorted(stated["detail"].to_list()) == [["atlas"], ["atlas", "guide"], ["guide"]]
        assert set(placed(dataset, "images")["detail"]) == {str(own.with_suffix(".png")) for own in sources}


def test_the_number_of_a_row_is_none_of_its_numbers(tmp_path):
    (tmp_path / "peaks.csv").write_text("key,range,metres\n1,Alps,4806\n2,Alps,4478\n3,Alps,3967\n")
    kgweld.fuse([tmp_path / "peaks.csv"], tmp_path / "run")
    for data in tmp_path / "peaks.csv", tmp_path / "run":
        assert sorted(read_material(data, None, ["numbers"]).side["numbers"]["number"]) == [3967, 4478, 4806]


def test_a_frame_of_triples_is_read_as_its_file_and_one_of_records_is_not(tmp_path):
    triples = pl.DataFrame([("ann", "likes", "tea"), ("bob", "likes", "jam")], TRIPLE, orient="row")
    triples.write_csv(tmp_path / "likes.csv")
    triples.write_parquet(tmp_path / "likes.parquet")
    for data in triples, tmp_path / "likes.csv", tmp_path / "likes.parquet":
        assert read_material(data).splits.train.sort("head").equals(triples)
    keyless = pl.DataFrame({"tea": [*"aabb"], "jam": [*"cdcd"], "bun": [*"eeee"]})
    assert '"a"' in read_material(keyless).splits.train["tail"]


def test_further_columns_give_times_and_sources(tmp_path):
    written(
        tmp_path,
        train="head|relation|tail|seen|source\nann|visits|zoo|2020-01-02 10:00:05|diary\n"
        "ann|visits|inn|2020-01-02 10:00:01|diary\nann|visits|zoo|2019-05-01 08:00:00|bill\n",
    )
    for data in tmp_path, tmp_path / "train.tsv":
        side = side_of(data)
        assert side["times"].sort("number")["value"].to_list() == ["zoo", "inn", "zoo"]
        assert set(side["sources"].select("value", "detail").rows()) == {
            ("zoo", "bill"),
            ("zoo", "diary"),
            ("inn", "diary"),
        }


def test_the_towns_have_every_kind_and_views_of_them(towns, town_side):
    assert set(town_side.rows["kind"]) == set(WORDING)
    data = Dataset.of(towns, side=town_side)
    columns, values = literals(data)
    assert columns.to_list() == ["value of born", "value of income", "has born", "has income"]
    poorest, richest, town = (data.entities.index_of(id) for id in ("person0", "person119", "town1"))
    np.testing.assert_allclose(values[[poorest, richest, town], 1::2], [[-1, 1], [1, 1], [0, 0]], atol=0.01)
    vocabulary, ids = words(data, 7)
    assert vocabulary[ids[town]].to_list() == ["a", "miner", "town", "in", "the", "north", ""]
    assert vocabulary[words(data, 3, keywords=True).ids[town]].to_list() == ["in", "town", "miner"]


def test_a_plain_model_reads_none(tmp_path):
    written(tmp_path, train="ann|knows|bob\n", glosses="ann|writes short poems\n")
    model = kgweld.train(tmp_path, tmp_path / "model", model="rules")
    assert not model.trained.data.side
    assert not (tmp_path / "model" / "side.parquet").exists()
    with pytest.raises(kgweld.UsageError, match="reads no side information"):
        kgweld.train(
            {"train": pl.DataFrame([("a", "r", "b")], TRIPLE, orient="row")}, side=tmp_path / "glosses.tsv"
        )
