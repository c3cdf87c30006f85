"""Sources, their names, and the ids and links of their rows."""

import os
import random

import pytest
from polars.testing import assert_frame_equal

from kgweld.errors import InputError, UsageError
from kgweld.formats import ReadOptions, locate_links, read_links, read_sources
from kgweld.graph import Kind
from kgweld.graph.vocabulary import TYPE

TABLE = "id,name\n1,a\n"


def names(*sources):
    return [source.name for source in read_sources(list(sources)).sources]


def test_names_of_sources(write):
    eu, us, other = write("eu/sales.csv", TABLE), write("us/sales.csv", TABLE), write("zh.2020.csv", TABLE)
    assert names(us, eu, other) == ["eu-sales", "us-sales", "zh"]
    assert names(f"mine={eu}", us.parent) == ["mine", "us"]
    assert names(write("a=b.csv", TABLE)) == ["a=b"]
    assert names(eu, write("eu/sales.json", '[{"id": 1}]')) == ["sales-csv", "sales-json"]
    with pytest.raises(UsageError, match="NAME=PATH"):
        names(eu, eu)
    with pytest.raises(InputError, match="no such file"):
        names(eu.with_name("missing.csv"))


@pytest.mark.parametrize(
    ("text", "key", "ids"),
    [
        ("name,ID\nx,7\ny,8\n", None, ["7", "8"]),
        ("kind,gap,code\nx,1,a/b\nx,,c d\n", None, ["a/b", "c d"]),
        ("id,name\n1,x\n2,y\n", "name", ["x", "y"]),
        ("id,name\n1,x\n1,y\n", None, ["1"]),
    ],
)
def test_the_key(read, text, key, ids):
    result = read("t.csv", text, ReadOptions(key=key))
    assert result.ids == ids
    assert len(result.graph.keys) == 1


def test_row_iris_are_percent_encoded(write):
    graph = read_sources([write("my data.csv", "id,full name\né/1,x\n")], base_iri="http://b.example/")
    assert {"http://b.example/my%20data/%C3%A9%2F1", "http://b.example/my%20data/column/full%20name"} < set(
        graph.terms["text"]
    )


def test_rows_without_a_key_get_a_hash_and_duplicates_survive(read):
    result = read("t.csv", "name,size\nx,1\nx,1\ny,1\n")
    assert len(result.ids) == 3
    assert result.ids == read("t.csv", "size,name\n1,y\n1,x\n1,x\n").ids
    assert len(read("t.csv", "id,name\n1,x\n,y\n,z\n").ids) == 3


def test_an_unknown_key_lists_the_columns(read):
    with pytest.raises(InputError, match="one of: id, name"):
        read("t.csv", TABLE, ReadOptions(key="nope"))


def test_the_order_of_files_and_rows_does_not_matter(write):
    rows = [f"{n % 7},{n % 3}\n" for n in range(30)]
    triples = [f'_:b{n} <http://e/p> "{n}" .\n' for n in range(30)]
    graphs = []
    for seed in (1, 2):
        shuffle = random.Random(seed).sample
        paths = [
            write("t.csv", "a,b\n" + "".join(shuffle(rows, 30))),
            write("g.nt", "".join(shuffle(triples, 30))),
        ]
        graphs.append(read_sources(paths[:: -1 if seed == 1 else 1]))
    assert_frame_equal(graphs[0].terms, graphs[1].terms)
    assert_frame_equal(graphs[0].records, graphs[1].records)
    assert_frame_equal(*(graph.statements.drop("line") for graph in graphs), check_row_order=False)


def test_files_that_share_a_key_form_one_record(read):
    result = read(
        {
            "a.csv": "capital,country\nLima,Peru\nQuito,Ecuador\n",
            "b.json": '[{"country": "Peru", "area": 1285}, {"country": "Chile", "area": 756}]',
            "README.md": "About these files",
        }
    )
    assert result.ids == ["Chile", "Ecuador", "Peru"]
    assert {("Peru", "capital", "Lima"), ("Peru", "area", "1285")} < result.facts
    assert "README.md" in result.notes


def test_a_script_among_many_data_files_is_left_out(read):
    graphs = {f"{n}.ttl": f"<http://e/{n}> <http://e/p> {n} ." for n in range(20)}
    assert "Peru" in read({"0.ttl": graphs["0.ttl"], "lands": "id,area\nPeru,1285\nChile,756\n"}).ids
    result = read(graphs | {"bin/validate": "#!/bin/sh\nexec check a, b\nexit\n"})
    assert len(result.ids) == 20 and "bin/validate, lands" in result.notes


def test_numbered_files_share_their_key_unless_they_show_otherwise(read):
    assert read({"names.csv": "id,name\n1,Ada\n2,Bob\n", "towns.csv": "id,town\n1,Leeds\n2,York\n"}).ids == [
        "1",
        "2",
    ]


def test_customer_1_is_not_order_1(read):
    result = read(
        {
            "customers.csv": "id,name\n1,Ada\n2,Bob\n",
            "orders.csv": "id,customer_id,items\n1,2,1\n2,2,2\n3,1,1\n",
        }
    )
    assert result.ids == ["customers/1", "customers/2", "orders/1", "orders/2", "orders/3"]
    assert {("orders/1", "customer_id", ">customers/2"), ("orders/1", "items", "1")} < result.facts
    options = {file.path: ReadOptions(**file.options) for file in result.files}
    again = read_sources({"s": result.files[0].path.removesuffix("customers.csv")}, options)
    assert_frame_equal(again.statements, result.graph.statements)


def test_pieces_that_restart_their_numbers_stay_apart(read):
    assert len(read({"a.csv": "id,name\n1,Ada\n2,Bob\n", "b.csv": "id,name\n1,Cy\n2,Di\n"}).ids) == 4


def test_pieces_that_restart_their_prefixed_numbers_stay_apart(read):
    assert len(read({"a.csv": "id,name\nr1,Ada\nr2,Bob\n", "b.csv": "id,name\nr1,Cy\nr2,Di\n"}).ids) == 4


def test_links_within_a_table(read):
    result = read("t.csv", "id,parent_id,region_id,rank\n1,,2,3\n2,1,3,1\n3,1,1,2\n")
    assert {fact for fact in result.facts if fact[2].startswith(">")} == {
        (n, "parent_id", ">1") for n in "23"
    }
    result = read("t.csv", "code,alias,next\nAA,AA,BB\nBB,BB,CC\nCC,CC,AA\n")
    assert {("AA", "next", ">BB"), ("AA", "alias", "AA")} < result.facts
    assert ("AA", "next", "BB") in read(
        "t.csv", "code,next\nAA,BB\nBB,CC\nCC,AA\n", ReadOptions(links=())
    ).facts


def test_gremlin_nodes_and_edges(read):
    result = read(
        {
            "nodes.csv": "~id,~label,code:string\n1,airport;hub,ATL\n2,airport,AUS\n",
            "edges.csv": "~id,~from,~to,~label,dist:int\n7,1,2,route,809\n8,1,2,route,810\n",
        }
    )
    assert result.ids == ["1", "2"]
    assert {
        ("1", TYPE, ">class/hub"),
        ("1", "code", "ATL"),
        ("1", "route", ">2"),
        ("edge/8", "dist", "810"),
    } < result.facts
    edges = result.graph.statements["graph"].drop_nulls()
    assert result.graph.terms["kind"].gather(edges.unique()).to_list() == [Kind.EDGE] * 2


def test_neo4j_id_spaces_and_arrays(read):
    result = read(
        {
            "movies.csv": "movieId:ID(Movie),title,:LABEL\n1,Up,Movie\n",
            "people.csv": "personId:ID(Person),name,tags:string[],:LABEL\n1,Ed,a;b,Person\n",
            "roles.csv": ":START_ID(Person),role,:END_ID(Movie),:TYPE\n1,Carl,1,ACTED_IN\n",
        }
    )
    assert result.ids == ["Movie/1", "Person/1"]
    assert {
        ("Person/1", "ACTED_IN", ">Movie/1"),
        ("Person/1", "tags", "b"),
        ("Movie/1", "movieId", "1"),
    } < result.facts


def test_neo4j_headers_in_files_of_their_own(read):
    files = {"films-header.csv": "id:ID,title\n", "films-1.csv": "a,Up\n", "films-2.csv": "b,Her\n"}
    assert {("a", "title", "Up"), ("b", "title", "Her")} < read(files).facts


def test_nodes_and_edges_in_one_file(read):
    result = read("all.csv", "_id,_labels,name,_start,_end,_type\n1,:A:B,x,,,\n2,:A,y,,,\n,,,1,2,KNOWS\n")
    assert result.ids == ["1", "2"]
    assert {("1", "KNOWS", ">2"), ("1", TYPE, ">class/B")} < result.facts


def test_a_plain_edge_list_needs_its_nodes_or_ends_that_meet(read):
    edges = "source,target,type\na,b,knows\nb,a,likes\n"
    assert ("a", "knows", ">b") in read({"n.csv": "id,name\na,Ada\nb,Bob\n", "e.csv": edges}).facts
    assert ("a", "knows", ">b") in read("e.csv", edges).facts
    assert ("cat", "target", "chat") in read("e.csv", "source,target\ncat,chat\ndog,chien\n").facts


def test_an_edge_without_an_end_is_a_bad_row(read):
    with pytest.raises(InputError, match="line 3: an edge lacks"):
        read("e.csv", "~from,~to,~label\n1,2,a\n1,,a\n")


def test_headerless_triples(read):
    result = read("train.txt", "ada\tknows\tbob\nbob\tknows\tcy\nada\tborn\t1815\ncy\tknows\tdi\n")
    assert result.ids == ["ada", "bob", "cy", "di"]
    assert {("cy", "knows", ">di"), ("ada", "born", "1815")} < result.facts
    result = read("t.tsv", 'http://e/a\thttp://e/p\thttp://e/b\nhttp://e/a\thttp://e/n\t"Al"@en\n')
    assert result.facts == {("http://e/a", "http://e/p", ">http://e/b"), ("http://e/a", "http://e/n", "Al")}


def test_three_columns_without_a_header_are_not_always_triples(read):
    assert len(read("t.csv", "Paris,France,2100\nLyon,France,500\nParis,USA,25\n").ids) == 3


def test_the_openea_layout_is_two_sources_without_the_answers(write):
    for side in "12":
        write(f"pair/rel_triples_{side}", f"http://g{side}/a\thttp://g{side}/p\thttp://g{side}/b\n")
        write(
            f"pair/attr_triples_{side}",
            f'http://g{side}/a\thttp://g{side}/n\t"7"^^<http://e/t>\n'
            f'http://g{side}/b\thttp://g{side}/n\t5" x\n',
        )
    write("pair/721_5fold/1/train_links", "http://g1/a\thttp://g2/a\n")
    graph = read_sources([write("pair/ent_links", "http://g1/a\thttp://g2/a\n").parent])
    assert [source.name for source in graph.sources] == ["pair-1", "pair-2"]
    assert graph.statements.height == 6
    assert graph.records["source", "id"].rows() == [(n, f"http://g{n + 1}/{x}") for n in (0, 1) for x in "ab"]
    assert graph.terms.filter(kind=Kind.LITERAL)["text", "datatype"].rows() == [
        ('5" x', None),
        ("7", "http://e/t"),
    ]


def test_the_dbp15k_layout(write):
    write("pair/ent_ids_1", "0\thttp://zh/甲\n1\thttp://zh/乙\n")
    write("pair/ent_ids_2", '2\thttp://en/A\n3\thttp://en/"B"\n')
    write("pair/triples_1", "0\t5\t1\n")
    write("pair/triples_2", "2\t6\t3\n")
    gold = write("pair/ref_ent_ids", "0\t2\n1\t3\n")
    graph = read_sources([gold.parent])
    assert sorted(graph.records["id"]) == ['http://en/"B"', "http://en/A", "http://zh/乙", "http://zh/甲"]
    assert graph.statements.height == 2
    assert locate_links(graph, read_links(gold)).height == 2


def test_the_public_jobs(data):
    countries = read_sources(sorted((data / "fuse" / "countries").iterdir()))
    assert countries.records["source"].rle().struct["len"].to_list() == [249, 250, 252, 250, 259]
    assert "NA" in countries.records["id"]
    airports = read_sources(sorted((data / "fuse" / "airports").iterdir()))
    assert airports.records["source"].rle().struct["len"].to_list() == [3749, 3376, 9160, 7698]
    edges = airports.statements.drop_nulls("graph")
    assert airports.terms["text"].gather(edges["predicate"]).str.ends_with("/route").sum() == 50_637


@pytest.mark.parametrize("header", ["Source,Relationship,Target\n", "head,predicate,tail\n", ""])
def test_triples_in_words(read, header):
    result = read("t.csv", header + "Ada,born in,London\nLondon,capital of,England\nAda,wrote,Notes\n")
    assert result.facts == {
        ("Ada", "born in", ">London"),
        ("London", "capital of", "England"),
        ("Ada", "wrote", "Notes"),
    }


def test_an_edge_list_with_relations_keeps_its_nodes(read):
    result = read({"n.csv": "id,name\n1,Ada\n2,Bob\n", "e.csv": "source,relation,target\n1,knows,2\n"})
    assert result.ids == ["1", "2"]
    assert ("1", "knows", ">2") in result.facts


def test_triples_beside_a_list_of_their_entities_link_to_them(read):
    entities = '[{"name": "Ada Lovelace", "type": "Person"}, {"name": "London", "type": "Place"}]'
    triples = '[{"subject": "Ada Lovelace", "predicate": "born in", "object": "London"}]'
    result = read("t.json", f'{{"entities": {entities}, "triples": {triples}}}')
    assert ("Ada Lovelace", "born in", ">London") in result.facts


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_as_one(read, tmp_path):
    os.mkfifo(tmp_path / "t.csv")
    with pytest.raises(InputError, match="pipe"):
        read(tmp_path / "t.csv")


def test_source_and_target_among_other_columns_are_triples_only_if_they_join(read):
    header = "id,source,relationship,target\n"
    assert read("t.csv", header + "1,web,partner,500\n2,mail,client,900\n").ids == ["1", "2"]
    assert read("t.csv", header + "1,Ada,knows,Bob\n2,Bob,knows,Cy\n").ids == ["Ada", "Bob", "Cy"]
