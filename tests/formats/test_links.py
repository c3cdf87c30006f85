import polars as pl
import pytest

from kgweld.errors import InputError
from kgweld.formats import locate_links, read_links, read_sources

PAIRS = [("http://a/1", "http://b/1"), ("http://a/2", "http://b/2")]


def each(pattern):
    return "".join(pattern.format(*pair) + "\n" for pair in PAIRS)


CELLS = each(
    '<map><Cell><entity1 rdf:resource="{}"/><entity2 rdf:resource="{}"/><relation>=</relation></Cell></map>'
)
FORMS = {
    "plain.csv": each("{},{}"),
    "headed.csv": "left,right\n" + each("{},{}"),
    "swapped.csv": "Right;Left\n" + each("{1};{0}"),
    "ent_links": each("{}\t{}"),
    "brackets.tsv": each("<{}>\t<{}>"),
    "labelled.csv": each("{},{},TRUE") + "http://a/1,http://b/2,false\n",
    "same.nt": each("<{}> <http://www.w3.org/2002/07/owl#sameAs> <{}> ."),
    "same.ttl": "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
    + each("<{}> owl:sameAs <{}> ; a owl:Thing ."),
    "m.sssom.tsv": "#curie_map:\n#  a: http://a/\n#  b: http://b/\nsubject_id\tpredicate_id\tobject_id\n"
    "a:1\tskos:exactMatch\tb:1\na:2\towl:sameAs\tb:2\na:1\tskos:broadMatch\tb:2\n",
    "m.rdf": '<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment" '
    f'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>{CELLS}</Alignment></rdf:RDF>',
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form(write, name):
    links = read_links(write(name, FORMS[name]))
    assert links.drop("line").rows() == [(None, left, None, right) for left, right in PAIRS]


def test_a_frame_and_headerless_ids(write):
    assert read_links(pl.DataFrame({"left": [1], "right": [2]})).row(0) == (None, "1", None, "2", 1)
    assert read_links(write("s.csv", "ada,bob\ncy,di\n")).height == 2


def test_false_pairs_never_pass_as_links(write):
    with pytest.raises(InputError, match='line 2: "maybe"'):
        read_links(write("s.csv", "http://a/1,http://b/1,false\nhttp://a/2,http://b/2,maybe\n"))


@pytest.fixture
def locate(write):
    graph = read_sources([write("a.csv", "id\n1\n004\nx\n"), write("b.csv", "id\n1\ny\n")])

    def located(text, **arguments):
        pairs = locate_links(graph, read_links(write("seeds.csv", text)), "seeds.csv", **arguments)
        return [tuple(graph.records["source", "id"].row(number) for number in pair) for pair in pairs.rows()]

    return located


HEADER = "left_source,left_id,right_source,right_id\n"


def test_links_are_located(locate):
    assert locate(HEADER + "a,004,b,1\n") == [((0, "004"), (1, "1"))]
    assert locate("left,right\n1,1\nx,y\n") == [((0, "1"), (1, "1")), ((0, "x"), (1, "y"))]
    assert locate("https://example.org/kgweld/a/x,https://example.org/kgweld/b/y\n") == [((0, "x"), (1, "y"))]
    assert locate(HEADER + "a,4,b,1\n", missing_ok=True) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,1,b,1\na,4,b,1\n", 'line 3: "4" is not a record of a'),
        (HEADER + "a,1,c,1\n", 'no source "c"'),
        (HEADER + "a,,b,1\n", "lacks one of its ids"),
        ("left,right\n1,1\n", "in both a and b"),
        ("left,right\n", "no pairs"),
    ],
)
def test_links_that_cannot_be_used(locate, text, message):
    with pytest.raises(InputError, match=message):
        locate(text)
