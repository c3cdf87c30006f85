import gzip

import polars as pl
import pytest
import rdflib
import yaml

from kgweld.errors import InputError, UsageError
from kgweld.formats.mappings.files import is_mapping_file, read_mappings, write_mappings

MAPPINGS = pl.DataFrame(
    {
        "left_source": ["owl", "2024 é", "owl"],
        "left": ["http://a.example/x#Größe", "http://a.example/c/a%20b", "urn:x:y"],
        "left_label": ['=say "hi"\tthere\n', "a b", "#y"],
        "right_source": "no",
        "right": ["http://b.example/size?a=1&b=2", "http://b.example/dir/", "http://b.example/z"],
        "right_label": ["size", "dir", "z"],
        "relation": ["=", "=", "<"],
        "inverse": [False, True, False],
        "scale": [1000.0, 1.0, 1.0],
        "confidence": [0.9, 1.0, 0.5],
        "basis": ["values", "given", "names"],
        "reason": ['The label "<b>&\x01" matches.', "Given.", "Line\nbreak."],
    }
)
SSSOM = """# curie_map:
#   A: http://a.example/
#   no: "http://b.example/"
subject_id\tpredicate_id\tpredicate_modifier\tobject_id\tconfidence
A:1\tskos:exactMatch\t\tno:1\t0.8
A:2\tskos:exactMatch\tNot\tno:2\t
A:3\tskos:narrowMatch\t\thttp://c.example/3\t1
A:4\tskos:exactMatch\t\tsssom:NoTermFound\t
"""


@pytest.mark.parametrize("name", ["m.sssom.tsv", "m.rdf"])
@pytest.mark.parametrize("rows", [0, 3])
def test_what_is_written_is_read_back(tmp_path, name, rows):
    write_mappings(MAPPINGS.head(rows), tmp_path / name)
    assert is_mapping_file(tmp_path / name)
    expected = MAPPINGS.select("left", "right", pl.Series("relation", ["=", "inverse", "<"]), "confidence")
    assert read_mappings(tmp_path / name).drop("line", "scale").equals(expected.head(rows))


def test_the_alignment_is_valid_rdf(tmp_path):
    write_mappings(MAPPINGS, tmp_path / "m.rdf")
    graph = rdflib.Graph().parse(tmp_path / "m.rdf")
    entity = rdflib.URIRef("http://knowledgeweb.semanticweb.org/heterogeneity/alignment#entity2")
    assert set(map(str, graph.objects(None, entity))) == set(MAPPINGS["right"])


def test_sssom_has_its_required_header_and_no_formula(tmp_path):
    write_mappings(MAPPINGS, tmp_path / "m.sssom.tsv")
    lines = (tmp_path / "m.sssom.tsv").read_text(encoding="utf-8").splitlines()
    header = yaml.safe_load("\n".join(line[1:] for line in lines if line.startswith("#")))
    assert header.keys() >= {"curie_map", "license", "mapping_set_id"}
    assert header["curie_map"]["owl"] == str(rdflib.OWL)
    table = pl.read_csv(tmp_path / "m.sssom.tsv", separator="\t", comment_prefix="#")
    assert table["subject_label"][0] == '\'=say "hi" there'
    assert table["other"][0] == "scale=1000"


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_sssom_as_others_write_it(tmp_path, save):
    path = tmp_path / "gold.tsv"
    path.write_bytes(save(SSSOM))
    assert is_mapping_file(path)
    assert read_mappings(path).drop("scale").rows() == [
        ("http://a.example/1", "http://b.example/1", "=", 0.8, 5),
        ("http://a.example/2", "http://b.example/2", "!=", None, 6),
        ("http://a.example/3", "http://c.example/3", ">", 1.0, 7),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SSSOM.replace("A:2", "B:2"), 'line 6: "B:2" has no known prefix'),
        (SSSOM.replace("0.8", "high"), "line 5: the confidence"),
        (SSSOM.replace("A: http", "A: [http"), "not YAML"),
        ("<Alignment>\n<Cell><entity1 resource='a'/></Cell></Alignment>", "line 2: this cell"),
        ("<Alignment>\n<Cell></Alignment>", "line 2: this is not well-formed"),
        (SSSOM.replace("A: http", "A: " + "[" * 5000), "not YAML"),
        ("<html/>", "no Alignment"),
        ("left,right\n", "neither"),
    ],
)
def test_bad_files_name_the_place(tmp_path, text, message):
    (tmp_path / "m").write_text(text)
    with pytest.raises(InputError, match=message):
        read_mappings(tmp_path / "m")


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "m.rdf").write_text(
        f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]><Alignment><Cell>'
        "<entity1 resource='a'/><entity2 resource='b'/><relation>=&x;</relation></Cell></Alignment>"
    )
    assert read_mappings(tmp_path / "m.rdf")["relation"].to_list() == ["="]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.sssom\.tsv"):
        write_mappings(MAPPINGS, tmp_path / "m.csv")
