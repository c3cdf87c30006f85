import random
import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app
from kgweld.errors import InputError
from kgweld.run.decisions import ContradictionError

ATLAS = "atlas:https://example.org/atlas/"
X = "http://x.example/"


def accepted(result, id_, name):
    entity = result.clusters.filter(id=id_)["entity"][0]
    return set(result.facts.filter("chosen", entity=entity, property_name=name)["value"])


def test_all_four_kinds_are_obeyed_until_undone(peaks, together, demo):
    peaks.decide(
        same=("survey:1", "survey:2"),
        different=("guidebook:Makalu", ATLAS + "makalu"),
        values=[("Matterhorn", "elevation", "4748"), ("survey:12", "First ascent", "31/07/1945")],
        wrong_mappings=("atlas:range", "survey:Range"),
    )
    assert set(peaks.decide().decisions["state"]) == {"pending"}
    # The last run's config lists the mapping, and is outranked.
    result = peaks.fuse(config=demo.output / "kgweld.toml")
    before = demo.clusters.filter(pl.col("id").is_in(["1", "2"]).any().over("entity"))
    assert together(result, *(f"{source}:{id_}" for source, id_ in before["source", "id"].rows()))
    assert not together(result, "guidebook:Makalu", ATLAS + "makalu")
    assert accepted(result, "Matterhorn", "elevation") == {"4748"}
    assert accepted(result, "12", "firstAscent") == {"1945-07-31"}
    ranges = result.facts.filter(
        pl.col("source_property").str.contains("(?i)range"), pl.col("kind") != "other"
    )
    used = dict(ranges["source", "property"].rows())
    assert used["atlas"] != used["survey"]
    assert set(peaks.decide().decisions["state"]) == {"applied"}
    assert "#2 guidebook:Makalu is not the same" in kgweld.explain(peaks.run, "guidebook:Makalu").summary()

    peaks.decide(undo=range(1, 6))
    again = peaks.fuse()
    assert (
        again.facts.drop("entity", "file", "graph_line", "value")
        .sort(pl.all())
        .equals(demo.facts.drop("entity", "file", "graph_line", "value").sort(pl.all()))
    )


def test_right_values_teach_which_source_to_trust(tmp_path):
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghijklmnop", k=12)) for _ in range(60)]
    sizes = [rng.randrange(1000, 9000) for _ in names]
    sources = {
        source: pl.DataFrame(
            {"id": names, "name": names, "size": [s + (n % 3 == 0) * off for n, s in enumerate(sizes)]}
        )
        for source, off in (("a", 0), ("b", 20000))
    }
    disputed = list(range(0, 60, 3))
    kgweld.fuse(sources, tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    for right, off in ("a", 0), ("b", 20000):
        kgweld.decide(
            tmp_path / right, values=[(f"a:{names[n]}", "size", sizes[n] + off) for n in disputed[:10]]
        )
        result = kgweld.fuse(sources, tmp_path / right)
        assert all(accepted(result, names[n], "size") == {str(sizes[n] + off)} for n in disputed)


def test_the_command_refuses_a_contradiction_with_its_chain(peaks):
    def decide(*words):
        return CliRunner().invoke(app, ["decide", str(peaks.run), *words])

    assert (
        decide("same", "survey:1", "survey:2", "survey:3", "--by", "ann", "--note", "one massif").exit_code
        == 0
    )
    refused = decide("different", "survey:3", "survey:1")
    assert refused.exit_code == 1
    assert "#1 survey:1 is the same as survey:2 (ann" in refused.stderr and "#2 survey:2" in refused.stderr
    assert decide("undo", "2").exit_code == decide("different", "survey:3", "survey:1").exit_code == 0
    assert "one massif) [undone]" in decide().stdout
    assert [decide(*words).exit_code for words in (["same", "survey:1"], ["undo", "x"], ["equal"])] == [
        2,
        2,
        2,
    ]


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ({"same": [(("survey", "1"), ("survey", "99"))]}, "no record survey:99"),
        ({"different": ("survey:1", "survey:1")}, "name the same record"),
        ({"values": ("Matterhorn", "elevation", "5000")}, 'Choose one of "4478"'),
        ({"values": ("Matterhorn", "elevaton", "4478")}, 'Did you mean "elevation"'),
        ({"values": [("Makalu", "elevation", "8485"), ("Makalu", "elevation", "8845 m")]}, "takes one value"),
        ({"wrong_mappings": ("survey:Peek", "atlas:label")}, 'Did you mean "survey:Peak"'),
        ({"undo": 7}, "no decision #7"),
    ],
)
def test_what_cannot_be_decided_is_refused(peaks, decision, message):
    with pytest.raises(InputError, match=message):
        peaks.decide(**decision)
    assert not peaks.log.exists()


def test_decisions_outrank_statements_keys_and_axioms_but_not_an_iri(write, tmp_path, together):
    one = write(
        "one.ttl",
        """:mail a owl:InverseFunctionalProperty . :Cat owl:disjointWith :Dog .
        :a1 rdfs:label "Ash" ; owl:sameAs :a2 . :b1 rdfs:label "Birch" ; owl:differentFrom :b2 .
        :c1 rdfs:label "Cedar" ; :mail "c@x.org" . :d1 rdfs:label "Dora" ; a :Cat . :e rdfs:label "Elm" .""",
    )
    two = write(
        "two.ttl",
        """:a2 rdfs:label "Ash" . :b2 rdfs:label "Betula" . :c2 rdfs:label "Cedar" ; :mail "c@x.org" .
        :d2 rdfs:label "Rex" ; a :Dog . :e rdfs:label "Elm" .""",
    )
    run, pairs = tmp_path / "run", {name: (f"one:{X}{name}1", f"two:{X}{name}2") for name in "abcd"}
    before = kgweld.fuse([one, two], run)
    assert [together(before, *pair) for pair in pairs.values()] == [True, False, True, False]
    kgweld.decide(run, same=[pairs["b"], pairs["d"]], different=[pairs["a"], pairs["c"]])
    after = kgweld.fuse([one, two], run)
    assert [together(after, *pair) for pair in pairs.values()] == [False, True, False, True]
    overruled = after.facts.filter(pl.col("property").str.contains("sameAs|differentFrom"))
    assert overruled["status"].to_list() == ["rejected"] * 2
    with pytest.raises(InputError, match="One IRI is one thing"):
        kgweld.decide(run, different=(f"one:{X}e", f"two:{X}e"))
    with pytest.raises(ContradictionError, match="are one IRI"):
        kgweld.decide(run, different=(f"two:{X}a2", f"one:{X}a1"), same=(f"one:{X}a2", f"one:{X}a1"))


def test_a_removed_record_leaves_nothing_and_its_decisions_wait(peaks, together, caplog):
    row = "Xanadu-7,Zorblat Spire,Quuxian Alps,11111,1.5,2.5,01/02/1903\n"
    peaks.edit("survey.csv", "1,Annapurna,", f"{row}1,Annapurna,")
    peaks.fuse()
    secret = "survey:Xanadu-7"
    peaks.decide(same=("survey:3", secret, "survey:4"), note="zorblat is an old name")
    peaks.decide(values=(secret, "Range", "Quuxian Alps"), different=(secret, "survey:5"))
    peaks.decide(undo=3, note="Zorblat again")
    peaks.edit("survey.csv", row, "")
    assert together(peaks.fuse(), "survey:3", "survey:4")
    assert "3 decisions (#1, #2, #4) will wait" in caplog.text
    for file in filter(lambda path: path.is_file(), peaks.run.rglob("*")):
        text = pl.read_parquet(file).write_json().encode() if file.suffix == ".parquet" else file.read_bytes()
        assert not any(word in text.lower() for word in (b"xanadu", b"zorblat", b"quuxian")), file
    assert "… is an old name" in peaks.log.read_text("utf-8")

    peaks.edit("survey.csv", "1,Annapurna,", f"{row}1,Annapurna,")
    result = peaks.fuse()
    assert together(result, "survey:3", secret) and accepted(result, "Xanadu-7", "range") == {"Quuxian Alps"}
    assert peaks.decide().decisions["state"].to_list() == ["applied", "applied", "undone", "applied"]


def test_leaving_a_source_out_of_one_run_costs_no_id_and_no_note(peaks):
    peaks.decide(same=("survey:3", "survey:4"), note="Annapurna is in the Himalayas")
    first, log = peaks.fuse().clusters, peaks.log.read_bytes()
    kgweld.fuse([peaks.sources / "atlas.ttl"], peaks.run)
    assert peaks.fuse().clusters.equals(first)
    assert peaks.log.read_bytes() == log


def test_decisions_follow_a_renamed_source_but_not_a_stranger_with_its_ids(peaks, together):
    peaks.decide(same=("survey:3", "survey:4"))
    peaks.edit("survey.csv", "26545", "26546")
    (peaks.sources / "survey.csv").rename(peaks.sources / "survey-2.csv")
    assert together(peaks.fuse(), "survey-2:3", "survey-2:4")
    assert peaks.decide().decisions["left_source", "state"].rows() == [("survey-2", "applied")]
    (peaks.sources / "survey-2.csv").unlink()
    (peaks.sources / "huts.csv").write_text("id,hut\n3,Alpha Lodge\n4,Omega Bivouac\n")
    assert not together(peaks.fuse(), "huts:3", "huts:4")


@pytest.mark.parametrize(
    ("rows", "old", "new"),
    [
        # A namesake makes the second column the key.
        ("Otter,Weir,shy\nHeron,Mill,shy\nNewt,Pond,small\n", "small\n", "small\nNewt,Ford,rare\n"),
        # No column is a key, so the id is a hash of the row.
        ("Otter,Weir,shy\nHeron,Mill,grey\nNewt,Weir,rare\nNewt,Mill,rare\n", "Otter,Weir", "Otter,Pond"),
    ],
)
def test_decisions_follow_a_row_whose_id_changes(write, tmp_path, rows, old, new):
    def fuse(text):
        return kgweld.fuse([write("seen.csv", f"kind,place,note\n{text}")], run).facts

    def of(facts, column):
        return [facts.filter(source_value=kind)[column].item() for kind in ("Otter", "Heron")]

    run = tmp_path / "run"
    ids = of(fuse(rows), "id")
    kgweld.decide(run, same=[[("seen", id_) for id_ in ids]], note="Otter and Heron")
    for _ in range(2):
        facts = fuse(rows.replace(old, new))
        assert of(facts, "id") != ids and len(set(of(facts, "entity"))) == 1
        logged = kgweld.decide(run).decisions["left_id", "right_id", "note", "state"]
        assert logged.rows() == [(*of(facts, "id"), "Otter and Heron", "applied")]


def test_ids_and_values_may_be_numbers(peaks):
    [same] = peaks.decide(same=[(3, 4)]).added
    assert same.claim() == "survey:3 is the same as survey:4"
    assert peaks.decide(values=("Matterhorn", "elevation", 4478)).added


def test_decisions_seed_graphs_that_share_no_text(tmp_path, together):
    rng, run = random.Random(0), tmp_path / "run"
    edges = [(rng.randrange(120), rng.randrange(4), rng.randrange(120)) for _ in range(600)]
    for side in "ab":
        lines = (
            f"<urn:{side}:{s + shift}> <urn:{side}:p{p}> <urn:{side}:{o + shift}> .\n"
            for s, p, o in edges
            for shift in [500 * (side == "b")]
        )
        (tmp_path / f"{side}.nt").write_text("".join(lines))
    sources, pairs = (
        sorted(tmp_path.glob("*.nt")),
        [(f"a:urn:a:{n}", f"b:urn:b:{n + 500}") for n in range(120)],
    )
    kgweld.fuse(sources, run)
    kgweld.decide(run, same=pairs[:15])
    result = kgweld.fuse(sources, run)
    assert sum(together(result, *pair) for pair in pairs) > 110
    # Now the sources' own matches are the more, and a second partner must not upset their growth.
    seeds = pl.DataFrame([(a[2:], b[2:]) for a, b in pairs[20:50]], ["left", "right"], orient="row")
    kgweld.decide(run, same=(pairs[0][0], pairs[60][1]), different=pairs[70])
    result = kgweld.fuse(sources, run, seeds=seeds)
    assert together(result, *pairs[0], pairs[60][1]) and not together(result, *pairs[70])
    assert sum(together(result, *pair) for pair in pairs) > 110


def test_same_adds_a_second_record_of_a_source_beside_its_match(tmp_path, together):
    firm = {"name": "Acme Anvil Works", "town": "Tucson", "phone": "555-0142"}
    third = {"name": "Blue Heron Mills", "town": "Leeds", "phone": "0113 77"}
    other = {"name": "Zinc Holdings", "town": "Oslo", "phone": "22 11 90"}
    sources = {
        "a": pl.DataFrame([{"id": "p", **firm}, {"id": "s", **third}]),
        "b": pl.DataFrame([{"id": "q", **firm}, {"id": "r", **other}]),
    }
    assert together(kgweld.fuse(sources, tmp_path / "run"), "a:p", "b:q")
    kgweld.decide(tmp_path / "run", same=("a:p", "b:r"))
    assert together(kgweld.fuse(sources, tmp_path / "run"), "a:p", "b:q", "b:r")
