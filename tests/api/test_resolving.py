import polars as pl
import pytest

from kgweld.api.resolving import resolve
from kgweld.errors import InputError, UsageError

HEADER = "source,entity,attribute,value\n"


@pytest.fixture
def claims(tmp_path):
    def write(text):
        (tmp_path / "claims.csv").write_text(text)
        return tmp_path / "claims.csv"

    return write


def test_truths_are_written_as_a_source_spelled_them(claims, tmp_path):
    path = claims(HEADER + "a,007,code,004\nb,007,code,004\nc,007,code,5\na,NA,note,=1+1\nb,NA,note,\n")
    resolve(path, tmp_path / "truths.csv")
    truths = pl.read_csv(tmp_path / "truths.csv", infer_schema=False)
    assert truths.columns == ["entity", "attribute", "value", "probability", "status"]
    assert truths.drop("probability").rows() == [
        ("007", "code", "004", "accepted"),
        ("NA", "note", "=1+1", "accepted"),
    ]


def test_headers_may_come_in_any_order_and_case(claims):
    assert resolve(claims("Value;Entity;SOURCE;attribute\n1,5;x;a;size\n1,50;x;b;size\n")).truths[
        "key"
    ].to_list() == ["1.5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,entity,value\na,x,1\n", "no column attribute"),
        (HEADER + "a,x,size,1\n,x,size,2\n", "line 3: the source is empty"),
        (HEADER + "a,x,size,\n", "no claim has a value"),
        (
            "source,entity,attribute,value,time\na,x,size,1,2020-01-01\nb,x,size,2,soon\n",
            "line 3: 'soon' is not a date",
        ),
    ],
)
def test_bad_claims_get_a_clear_error_and_no_output(claims, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        resolve(claims(text), tmp_path / "truths.csv")
    assert not (tmp_path / "truths.csv").exists()


def test_an_unknown_method_lists_the_known_ones(claims):
    with pytest.raises(UsageError, match="truthfinder"):
        resolve(claims(HEADER), method="magic")


def test_a_config_settles_an_ambiguity_that_was_warned_of(claims, tmp_path, caplog):
    path = claims(HEADER + "a,x,born,03/04/1950\n")
    assert resolve(path).truths["key"][0] == "1950-03-04" and "date_order" in caplog.text
    caplog.clear()
    (tmp_path / "kgweld.toml").write_text('[values.born]\ndate_order = "dmy"\n')
    assert resolve(path, config=tmp_path / "kgweld.toml").truths["key"][0] == "1950-04-03" and not caplog.text


def test_a_known_truth_that_nobody_claims_is_the_answer(claims):
    known = pl.DataFrame({"entity": ["x"], "attribute": "size", "value": "3"})
    result = resolve(claims(HEADER + "a,x,size,1\nb,x,size,1\n"), known=known)
    assert result.truths.select("value", "probability").rows() == [("3", 1)]
    assert result.claims["status"].to_list() == ["rejected"] * 2
    assert result.trust["source"].unique().sort().to_list() == ["a", "b"]


def test_details_say_why_and_replace_nothing_else(claims, tmp_path):
    path = claims(HEADER + "a,e,p,red\nb,e,p,red\nc,e,p,=1+1\n")
    resolve(path, details=tmp_path / "why")
    conflicts = pl.read_csv(tmp_path / "why" / "conflicts.csv")
    assert conflicts["value"].to_list() == ["red", "'=1+1"] and "outweigh" in conflicts["reason"][0]
    assert pl.read_csv(tmp_path / "why" / "trust.csv")["source"].n_unique() == 3
    assert "original" in pl.read_csv(tmp_path / "why" / "copying.csv").columns
    with pytest.raises(InputError, match="would replace"):
        resolve(path, tmp_path / "trust.csv", details=tmp_path)


def test_names_that_differ_only_in_case_are_pointed_out(caplog):
    claims = {
        "source": ["a", "b"],
        "entity": ["x", "x"],
        "attribute": ["depth", "DEPTH"],
        "value": ["1", "2"],
    }
    assert resolve(pl.DataFrame(claims)).truths.height == 2
    assert 'the attribute "DEPTH" is not taken for "depth"' in caplog.text
