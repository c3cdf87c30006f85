import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError, UsageError
from kgweld.formats import read_table

CLUSTERS = "entity,source,id,probability\n1,a,004,0.9\n1,b,NA,0.9\n2,a,4,\n3,b,7,\n"
GOLD = "left_source,left_id,right_source,right_id\na,004,b,NA\nb,7,a,4\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def sources():
    """Forty firms. The last ten have nothing in common but their code."""
    rng = np.random.default_rng(5)
    names = ["".join(rng.choice(list("bcdfglmnprstaeiou"), 12)).title() for _ in range(50)]
    codes = [f"X{number}Q" for number in rng.choice(10**6, 40, replace=False)]
    return {
        "a": pl.DataFrame({"id": range(40), "name": names[:40], "vat": codes}),
        "b": pl.DataFrame({"id": range(40), "name": names[:30] + names[40:], "tax": codes}),
    }


@pytest.mark.parametrize(
    "gold", [GOLD, "left,right\n004,NA\n4,7\n", "entity,source,id\nx,a,004\nx,b,NA\ny,a,4\ny,b,7\n"]
)
def test_clusters_against_each_form_of_gold(write, gold):
    score = kgweld.evaluate(write("clusters.csv", CLUSTERS), write("gold.csv", gold))
    assert (score["precision"], score["recall"]) == (1, 0.5)
    assert json.loads(json.dumps(score.as_dict()))["kind"] == "clusters"


def test_a_folder_of_parts_scores_as_one_file(write, tmp_path):
    header, *rows = CLUSTERS.splitlines(keepends=True)
    (tmp_path / "parts.csv").mkdir()
    for number, own in enumerate([[], rows[:1], rows[1:]]):
        write(f"parts.csv/part-{number:05}.csv", "".join([header, *own]))
    gold = write("gold.csv", GOLD)
    whole = kgweld.evaluate(write("clusters.csv", CLUSTERS), gold)
    assert kgweld.evaluate(tmp_path / "parts.csv", gold).as_dict() == whole.as_dict()


def test_truths(write):
    truths = write(
        "truths.csv", "entity,attribute,value,probability,status\ne,n,5.0,1,accepted\nf,n,1,1,accepted\n"
    )
    assert (
        kgweld.evaluate(truths, write("gold.csv", "Entity;Attribute;Value\ne;n;5\nf;n;2\n"))["accuracy"]
        == 0.5
    )


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (CLUSTERS + "4,b,7,\n", "line 6: this record is listed twice"),
        (CLUSTERS + "4,b,8,high\n", "line 6: the probability"),
        (CLUSTERS + ",b,8,\n", "line 6: a cell is empty"),
        ("name,size\nx,1\n", "not a result"),
        ("entity,attribute,value\ne,n,5\n", 'gold.csv: there is no column "entity"'),
    ],
)
def test_bad_input_is_refused(write, result, message):
    with pytest.raises(InputError, match=message):
        kgweld.evaluate(write("result.csv", result), write("gold.csv", GOLD))


def test_gold_is_required(write):
    with pytest.raises(UsageError, match="--gold"):
        kgweld.evaluate(write("clusters.csv", CLUSTERS))


def test_a_run_folder_knows_its_seeds_and_candidates(sources, tmp_path):
    ids = [str(number) for number in range(40)]
    gold = pl.DataFrame({"left_source": "a", "left_id": ids, "right_source": "b", "right_id": ids})
    kgweld.fuse({name: table[:, :2] for name, table in sources.items()}, tmp_path / "run", seeds=gold.tail(2))
    score = kgweld.evaluate(tmp_path / "run", gold)
    assert (score["right"], score["gold"], score["seeds"]) == (30, 38, 2)
    assert 0 < score["missed_by_search"] <= 8
    assert kgweld.evaluate(tmp_path / "run", tmp_path / "run" / "schema.sssom.tsv").kind == "mappings"


def test_a_hidden_key_scores_the_job_and_is_not_used(sources):
    check = kgweld.align(sources, hide=["vat", "b:tax"]).check
    assert (check["right"], check["gold"]) == (30, 40)


@pytest.mark.parametrize(("hide", "message"), [("vta", "no source has"), ("vat", "nothing to check")])
def test_a_key_that_cannot_be_hidden_is_refused(sources, hide, message):
    with pytest.raises(InputError, match=message):
        kgweld.align(sources, hide=[hide])


@pytest.mark.parametrize("name", ["amazon-google", "dbp15k-zh-en-structure", "musicbrainz"])
def test_clusters_score_as_the_independent_scorer_says(data, tmp_path, name):
    case, rng = data / "align" / name, np.random.default_rng(0)
    gold = read_table(case / "gold.csv.xz").with_row_index("entity")
    # Most gold pairs, with some records moved to other entities.
    records = pl.concat(
        gold.select("entity", source=f"{side}_source", id=f"{side}_id") for side in ("left", "right")
    )
    records = records.unique(["source", "id"], keep="first", maintain_order=True)
    moved = pl.Series(rng.random(len(records)) < 0.2)
    records.with_columns(
        entity=records["entity"].shuffle(1).zip_with(moved, records["entity"]),
        probability=rng.random(len(records)),
    ).write_csv(tmp_path / "clusters.csv")
    command = [sys.executable, data.parent / "tools" / "score", "links", case, tmp_path / "clusters.csv"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = kgweld.evaluate(
        tmp_path / "clusters.csv",
        case / "gold.csv.xz",
        seeds=next(case.glob("seeds.csv"), None),
        partial="unjudged" in theirs,
    )
    assert {figure: ours[figure] for figure in theirs} == theirs


@pytest.mark.parametrize(("ours", "theirs"), [("Zo\u00eb", "Zoe\u0308"), ("Zoe\u0308", "Zo\u00eb")])
def test_seeds_and_gold_may_use_another_normal_form(ours, theirs):
    sources = {"a": pl.DataFrame({"id": [ours, "Bob"]}), "b": pl.DataFrame({"id": ["x", "y"]})}
    pair = pl.DataFrame({"left_source": "a", "left_id": theirs, "right_source": "b", "right_id": "x"})
    clusters = kgweld.align(sources, seeds=pair).clusters
    assert ours in clusters["id"]
    assert kgweld.evaluate(clusters, pair)["f1"] == 1


def test_what_a_verb_returned_can_be_scored(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("id,name\n1,Ada Lovelace\n2,Alan Turing\n")
    pairs = pl.DataFrame(
        {"left_source": "a", "left_id": ["1", "2"], "right_source": "b", "right_id": ["1", "2"]}
    )
    for verb in kgweld.align, kgweld.fuse:
        assert kgweld.evaluate(verb(tmp_path.glob("*.csv")), pairs)["f1"] == 1
    claims = pl.DataFrame(
        {"source": ["a", "b", "c"], "entity": "e", "attribute": "n", "value": ["x", "x", "y"]}
    )
    assert kgweld.evaluate(kgweld.resolve(claims), claims.head(1))["accuracy"] == 1
