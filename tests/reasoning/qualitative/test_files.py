"""Constraints as users write them."""

import os

import polars as pl
import pytest
import rdflib

from kgweld import InputError, UsageError
from kgweld.api.constraints import reason_on_constraints

TIME, GEO = (
    rdflib.Namespace("http://www.w3.org/2006/time#"),
    rdflib.Namespace("http://www.opengis.net/ont/geosparql#"),
)
X = rdflib.Namespace("http://x.example/")
PREFIXES = (
    f"@prefix : <{X}> . @prefix time: <{TIME}> . @prefix geo: <{GEO}> . @prefix owl: <{rdflib.OWL}> .\n"
)


@pytest.fixture
def reason(tmp_path):
    def reason(text, name="in.csv", output=None, calculus="allen", **options):
        (tmp_path / name).write_text(PREFIXES * name.endswith(".ttl") + text, encoding="utf-8")
        return reason_on_constraints(
            [tmp_path / name], output and tmp_path / output, calculus=calculus, **options
        )

    return reason


@pytest.mark.parametrize(
    "text",
    [
        "left,relation,right\nsoup,during,lunch\nlunch,before|meets,nap\n",
        "soup,d,lunch\nlunch,{b m},nap\n",
        "s\tp\to\nsoup\tDuring\tlunch\nlunch\t< m\tnap\n",
        '\ufeffEvent;Other;How\r\n soup\u00a0;lunch;time:intervalDuring\r\nlunch;nap;"before or meets"\r\n',
        'note,to,from,relation\nx,lunch,soup,during\n,nap,lunch,"before, meets"\n',
    ],
)
def test_tables_in_many_spellings(reason, text):
    assert reason(text).relations.rows() == [
        ("lunch", "before|meets", "nap", "stated"),
        ("soup", "during", "lunch", "stated"),
        ("nap", "after", "soup", "inferred"),
    ]


def test_a_triangle_is_reported_with_its_lines_and_spoils_nothing_else(reason, tmp_path, caplog):
    rows = "left,relation,right\n=a,before,b\nb,before,c\nc,before,=a\nc,meets,d\nd,meets,e\n"
    result = reason(rows, output="out.csv", inferred_only=True)
    assert not result.consistent and "1 contradiction" in caplog.text
    written = pl.read_csv(tmp_path / "out.contradictions.csv")
    assert written.select("line", "left").rows() == [(2, "'=a"), (3, "b"), (4, "c")]
    assert (
        result.contradictions["problem"][0]
        == "=a [after] c and c [after] b, so =a [after] b; but =a [before] b."
    )
    assert pl.read_csv(tmp_path / "out.csv").rows() == [("c", "before", "e", "inferred")]
    reason("left,relation,right\na,before,b\n", output="out.csv")
    assert pl.read_csv(tmp_path / "out.contradictions.csv").is_empty()


def test_one_pair_can_contradict_itself(reason):
    result = reason("left,relation,right\na,before,b\nb,before,a\nc,during,c\nd,equals,d\n")
    assert result.contradictions.select("contradiction", "line").rows() == [(1, 2), (1, 3), (2, 4)]


def test_sources_narrow_each_other():
    one = pl.DataFrame({"left": ["a", "b"], "relation": ["within", "NTPP"], "right": ["b", "c"]})
    other = pl.DataFrame({"left": ["c"], "relation": ["intersects"], "right": ["a"]})
    result = reason_on_constraints([one, other], calculus="rcc8")
    assert result.relations.filter(status="narrowed").rows() == [("c", "NTPPi", "a", "narrowed")]


def test_owl_time_is_answered_in_owl_time(reason, tmp_path):
    text = ":a time:intervalIn [ time:intervalDuring :c ] ; :p 1 . :c owl:sameAs :d . :d owl:sameAs :e ."
    reason(text, "in.ttl", "out.nt")
    graph = rdflib.Graph().parse(tmp_path / "out.nt")
    assert {(X.a, TIME.intervalDuring, X.e), (X.c, TIME.intervalContains, X.a)} <= set(graph)
    assert (graph.value(X.a, TIME.intervalIn), TIME.intervalDuring, X.e) in graph
    assert graph.value(X.a, X.p).value == 1


def test_geosparql_keeps_its_family(reason, tmp_path):
    text = ":a geo:sfWithin :b .\n:b geo:sfDisjoint :c .\n"
    reason(text, "in.ttl", "out.nt", "rcc8", inferred_only=True)
    assert set(rdflib.Graph().parse(tmp_path / "out.nt")) == {
        (X.b, GEO.sfContains, X.a),
        *((s, GEO.sfDisjoint, o) for s, o in ((X.c, X.b), (X.a, X.c), (X.c, X.a))),
    }
    assert not reason(text + ":c geo:ehMeet :a .", "in.ttl", calculus="rcc8").consistent


def test_a_table_becomes_valid_rdf(reason, tmp_path):
    reason("left,relation,right\n50% <off>,meets,http://x.example/b\n", output="out.nt")
    node = rdflib.URIRef("https://example.org/kgweld/node/50%25%20%3Coff%3E")
    assert (X.b, TIME.intervalMetBy, node) in rdflib.Graph().parse(tmp_path / "out.nt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,relation,right\na,before,b\na,starts before,c\n", 'line 3: "starts before" is not a relation'),
        ("left,relation,right\na,O,b\n", '"O" is not a relation'),
        ("left,relation,right\na,NTPP,b\n", "not a relation of the allen"),
        ("left,relation,right\na,before,b\na,before,\n", "line 3: the right cell is empty"),
        ("w,x,y,z\na,before,b,c\n", "not clear which"),
    ],
)
def test_bad_tables(reason, text, message):
    with pytest.raises(InputError, match=message):
        reason(text)


def test_bad_rdf_and_outputs(reason):
    with pytest.raises(InputError, match="no constraint"):
        reason(":a geo:sfWithin :b .", "in.ttl")
    with pytest.raises(InputError, match="a literal"):
        reason(':a time:before "noon" .', "in.ttl")
    with pytest.raises(InputError, match="replace an input"):
        reason("a,before,b\n", output="in.csv")
    with pytest.raises(UsageError, match="ends in"):
        reason("a,before,b\n", output="out.xlsx")


@pytest.mark.skipif(os.name != "posix", reason="needs a device")
def test_a_device_gets_no_file_beside_it(reason, tmp_path):
    (tmp_path / "device").symlink_to(os.devnull)
    assert not reason("a,before,b\nb,before,a\n", output="device").consistent
    assert {path.name for path in tmp_path.iterdir()} == {"device", "in.csv"}
