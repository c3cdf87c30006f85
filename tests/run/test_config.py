import polars as pl
import pytest
import xlsxwriter

import kgweld
from kgweld import InputError
from kgweld.run import pipeline
from kgweld.run.config.reading import read_config

RESULTS = ("graph.nt", "entities.csv", "clusters.csv", "conflicts.csv", "schema.sssom.tsv")
SURVEY_RANGE = '  { source = "survey", term = "Range" },\n'


def value(result, name, source_value):
    """The golden value of the property that `source_value` was given for."""
    column = result.facts.filter(source_value=source_value)["property_name"][0]
    return result.entities.filter(known_as=name)[column][0]


def assert_same_run(folder, other):
    for name in (*RESULTS, "kgweld.toml"):
        assert (folder / name).read_text("utf-8") == (other / name).read_text("utf-8")


def test_the_written_config_gives_the_same_run(demo, example, tmp_path):
    kgweld.fuse(example, tmp_path, config=demo.output / "kgweld.toml")
    assert_same_run(demo.output, tmp_path)


def test_it_does_for_folders_and_workbooks_too_wherever_they_are_moved(write, tmp_path):
    write("here/birds/size.csv", "name;span\nHeron;1,8\nWren;0,15\nSwift;0,45\n")
    write(
        "here/birds/deep/call.json", '[{"name": "Heron", "call": "fraank"}, {"name": "Wren", "call": "tic"}]'
    )
    write("here/birds/README.md", "Not data.")
    with xlsxwriter.Workbook(tmp_path / "here" / "book.xlsx") as book:
        pl.DataFrame({"bird": ["Heron", "Swift"], "eggs": [4, 2]}).write_excel(book, "Nests")
        pl.DataFrame({"site": ["Marsh", "Tower"], "area": [40, 2]}).write_excel(book, "Sites")
    first = kgweld.fuse(sorted((tmp_path / "here").iterdir()), tmp_path / "first")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    kgweld.fuse(sorted(moved.iterdir()), tmp_path / "second", config=first.output / "kgweld.toml")
    assert_same_run(tmp_path / "first", tmp_path / "second")
    assert {"deep/call.json", "book.xlsx#Sites"} <= {
        name for _, name in read_config(first.output / "kgweld.toml").files
    }


def test_a_dry_run_writes_only_the_config_and_a_run_can_follow_it(demo, example, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "SAMPLE_ROWS", 5)
    dry = kgweld.fuse(example, tmp_path / "run", dry_run=True)
    assert dry.counts["records"] <= 15
    assert list((tmp_path / "run").iterdir()) == [dry.output]
    assert "closed = true" not in dry.config
    full = kgweld.fuse(example, tmp_path / "run", config=dry.output)
    assert full.clusters.equals(demo.clusters)
    assert full.counts["shared_properties"] == demo.counts["shared_properties"]


def test_a_dry_run_keeps_a_config_that_it_finds(write):
    config = write("run/kgweld.toml", "# mine\n")
    dry = kgweld.fuse([write("t.csv", "id,name\n1,Otter\n2,Heron\n")], config.parent, dry_run=True)
    assert [path.read_text() for path in dry.kept] == ["# mine\n"]
    assert config.read_text() == dry.config
    assert "sample" not in dry.summary()


def test_deleting_a_term_parts_it_from_its_mapping(demo, example, write):
    assert SURVEY_RANGE in demo.config
    result = kgweld.fuse(example, config=write("k.toml", demo.config.replace(SURVEY_RANGE, "")))
    ranges = (
        result.facts.filter(source_value="Andes").group_by("property").agg(pl.col("source").unique().sort())
    )
    assert sorted(ranges["source"].to_list()) == [["atlas", "guidebook"], ["survey"]]


def test_a_source_that_the_config_does_not_know_is_still_mapped(example, write):
    config = kgweld.fuse([example[0], example[2]]).config.replace(SURVEY_RANGE, "")
    facts = kgweld.fuse(example, config=write("k.toml", config)).facts
    assert facts.filter(pl.col("source_value").is_in(["8849", "8849 m", "29032"]))["property"].n_unique() == 1
    assert facts.filter(source_value="Andes")["property"].n_unique() == 2


def test_a_policy_and_a_name_are_obeyed_and_written_back(example, write):
    config = """
    [[mappings]]
    name = "massif"
    terms = [{ source = "atlas", term = "range" }]
    [policies]
    massif = { sources = ["guidebook"] }
    """
    result = kgweld.fuse(example, config=write("k.toml", config))
    assert result.entities.filter(known_as="Nanga Parbat")["massif"][0] == "Karakoram"
    assert read_config(write("again.toml", result.config)).policies == {
        "massif": kgweld.Policy(sources=["guidebook"])
    }


@pytest.mark.parametrize("as_of", ["2024-05-31", '"seen"'])
def test_a_newer_source_supersedes_an_older_one(write, as_of):
    old = write("old.ttl", ':inn :keeper "Guild of Brewers" .')
    new = write("new.ttl", ':inn :keeper "Harbour Trust" ; :seen "2024-05-31"^^xsd:date .')
    config = f'sources.old.as_of = 2001-01-01\nsources.new.as_of = {as_of}\npolicies.keeper.rule = "newest"'
    result = kgweld.fuse([old, new], config=write("k.toml", config))
    assert dict(result.facts.filter(property_name="keeper").select("source", "status").rows()) == {
        "old": "superseded",
        "new": "accepted",
    }
    assert f"as_of = {as_of}" in result.config


def test_an_ambiguous_column_is_warned_of_and_settled_by_the_config(write, caplog):
    source = write("t.csv", "name,day\nOtter,01/02/2024\nHeron,03/04/2024\nNewt,05/06/2024\n")
    guessed = kgweld.fuse([source])
    assert "date_order" in caplog.text
    assert value(guessed, "Otter", "01/02/2024") == "01/02/2024"
    assert read_config(write("guess.toml", guessed.config)).columns["t", "day"].date_order is None
    settled = kgweld.fuse(
        [source], config=write("k.toml", '[sources.t.values]\nday = { date_order = "dmy" }')
    )
    assert value(settled, "Otter", "01/02/2024") == "2024-02-01"


def test_every_problem_is_reported_at_once_with_what_is_allowed(write):
    config = """
    min_probabilty = 0.9
    [sources.a]
    header = "first"
    values.mass = { kind = "weight" }
    [[mappings]]
    terms = [{ source = "a" }]
    """
    with pytest.raises(InputError) as refusal:
        read_config(write("k.toml", config))
    for part in (
        "k.toml: 4 problems",
        'unknown key "min_probabilty". Did you mean "min_probability"? Allowed: base_iri, ',
        "header in sources.a must be a whole number, not 'first'",
        "in sources.a.values.mass: kind cannot be 'weight'",
        "term is missing in mappings #1.terms #1",
    ):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("a = 1\nb = \n", "line 2: this is not TOML"),
        ("min_probability = 7", "at most 1"),
        ("sources = 3", "must hold tables"),
        ("[sources.animal]", 'no source "animal".*\n.*"animals"'),
        ("[sources.animals.files]\n'other.csv' = { header = 2 }", "other.csv, which was not read"),
        ("[sources.animals.values]\nnam = { kind = 'code' }", 'no column or property "nam".*\n.*"name"'),
        ("[sources.animals]\nas_of = 'name'", "does not hold dates"),
        ("[policies]\nnames = { rule = 'longest' }", 'policy for "names"'),
        ("[[mappings]]\nterms = [{ source = 'animals', term = 'nam' }]", '"nam"'),
    ],
)
def test_a_wrong_setting_is_refused_with_the_file_named(write, config, message):
    with pytest.raises(InputError, match=f"k.toml.*{message}"):
        kgweld.fuse([write("animals.csv", "id,name\n1,Otter\n2,Heron\n")], config=write("k.toml", config))
