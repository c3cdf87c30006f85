"""The paths behind an answer: from Python, from the command and in the workbench."""

import io

import httpx
import polars as pl
import pytest
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app
from kgweld.errors import UsageError
from kgweld.learn.dataset import TRIPLE

WALKERS = "pra", "deeppath", "minerva", "diva", "path-rnn", "pr2"
QUICK = {"dimensions": 16, "epochs": 1, "queries": 640, "hops": 2, "validation": 10}
C, A = "http://census.example/", "http://atlas.example/"
TOWN = "<b>Town</b> {}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Only the census knows where people live, and only the atlas where towns lie. Seeds link their ids."""
    folder = tmp_path_factory.mktemp("walked")
    census = [(f"c:town{n}", "c:name", f'"{TOWN.format(n)}"') for n in range(8)]
    census += [(f"c:person{n}", "c:livesIn", f"c:town{n % 8}") for n in range(48)]
    census += [(f"c:person{n}", "c:citizenOf", f"c:land{n % 4}") for n in range(1, 48)]
    atlas = [(f"a:place{n}", "a:liesIn", f"a:state{n % 4}") for n in range(8)]
    start = f"@prefix c: <{C}> . @prefix a: <{A}> .\n"
    for name, facts in ("census", census), ("atlas", atlas):
        (folder / f"{name}.ttl").write_text(start + "".join(f"{' '.join(fact)} .\n" for fact in facts))
    seeds = [f"{C}town{n},{A}place{n}\n" for n in range(8)]
    seeds += [f"{C}land{n},{A}state{n}\n" for n in range(4)]
    (folder / "seeds.csv").write_text("".join(seeds))
    kgweld.fuse([folder / "census.ttl", folder / "atlas.ttl"], folder / "run", seeds=folder / "seeds.csv")
    kgweld.train(folder / "run", folder / "run" / "model", model="minerva", settings=QUICK, device="cpu")
    return folder / "run"


QUESTION = {"head": C + "person0", "relation": "citizenOf"}


def test_a_path_crosses_sources_through_the_fused_links(run):
    (best,) = kgweld.predict(run / "model", **QUESTION, top=1).facts.to_dicts()
    first, second = best["paths"][0]["steps"]
    assert [(step["relation"], step["sources"]) for step in (first, second)] == [
        ("livesIn", ["census"]),
        ("liesIn", ["atlas"]),
    ]
    assert (first["head_id"], first["tail_id"]) == (best["head_id"], second["head_id"])
    assert second["tail_id"] == best["tail_id"]
    assert f"liesIn({TOWN.format(0)}, {best['tail']}) [atlas]" in best["reason"]


def test_the_command_lists_paths_when_asked(run):
    def table(*options):
        question = [part for key, text in QUESTION.items() for part in (f"--{key}", text)]
        return pl.read_csv(
            io.StringIO(CliRunner().invoke(app, ["predict", str(run / "model"), *question, *options]).stdout)
        )

    assert "paths" not in table().columns
    assert table("--paths", "2")["paths"][0].startswith("100%: livesIn(")


def test_the_workbench_shows_paths_as_text_with_links(run):
    with kgweld.serve(run, 0, wait=False) as server:
        client = httpx.Client(base_url=server.url, timeout=120, trust_env=False)
        asked = {"entity": client.get(f"/api/entities/{C}person0").json()["id"]}
        facts = client.get("/api/predictions", params=asked).json()["items"]
        page = client.get("/predictions", params=asked).text
    first, second = next(fact for fact in facts if fact["relation"] == "citizenOf")["paths"][0]["steps"]
    assert (first["tail"]["name"], second["sources"]) == (TOWN.format(0), ["atlas"])
    assert f"/entity/{first['tail']['id']}" in page
    assert "<b>Town" not in page


@pytest.mark.parametrize("name", WALKERS)
def test_every_path_is_a_chain_of_stated_facts_from_head_to_tail(towns, name):
    most = towns.sample(fraction=0.7, seed=0)
    model = kgweld.train({"train": most}, model=name, settings=QUICK | {"queries": 128}, device="cpu")
    stated, seen = set(most.rows()), 0
    for question in {"head": "person3", "relation": "citizen_of"}, {"relation": "lives_in", "tail": "town2"}:
        for fact in kgweld.predict(model, **question, paths=3).facts.iter_rows(named=True):
            assert len(fact["paths"]) <= 3
            assert sum(abs(path["share"]) for path in fact["paths"]) < 1.001
            for path in fact["paths"]:
                place, seen = fact["head"], seen + 1
                for step in path["steps"]:
                    assert tuple(step[end] for end in TRIPLE) in stated
                    (place,) = {step["head"], step["tail"]} - {place}
                assert place == fact["tail"]
    assert seen > 3


def test_checked_facts_keep_their_rows(run):
    claims = pl.DataFrame(
        [
            ("nobody", "citizenOf", C + "land0"),
            (C + "person1", "citizenOf", C + "land1"),
            (C + "person0", "citizenOf", C + "land0"),
            (C + "person0", "citizenOf", C + "land1"),
        ],
        TRIPLE,
        orient="row",
    )
    checked = kgweld.predict(run / "model", facts=claims, paths=1)
    assert [bool(paths) for paths in checked.facts["paths"].to_list()] == [False, False, True, False]
    assert checked.facts["reason"][3].startswith("No path")
    assert checked.listing().count("100%: ") == 1


def test_paths_are_refused_where_there_are_none(run, towns):
    plain = kgweld.train({"train": towns[:40]}, settings={"epochs": 1, "dimensions": 4}, device="cpu")
    for model, options, words in (
        (plain, {"paths": 2}, "walks no paths"),
        (run / "model", {"paths": 0}, "from 1 to"),
        (run / "model", {"paths": 2, "audit": True}, "--audit"),
    ):
        with pytest.raises(UsageError, match=words):
            kgweld.predict(model, **options)
    assert kgweld.predict(run / "model", audit=True).facts.height


@pytest.mark.parametrize("name", ["deeppath", "path-rnn"])
def test_resuming_finishes_a_search_for_formulas_that_was_cut_short(towns, name, tmp_path):
    data, options = {"train": towns[::3]}, {"model": name, "device": "cpu"}
    settings = QUICK | {"queries": 128, "scouts": 4096}

    def formulas(model):
        return model.trained.predictor.state()["formulas.bodies.weight"].tolist()

    whole = formulas(kgweld.train(data, settings=settings, **options))
    assert formulas(kgweld.train(data, tmp_path, settings=settings, time_limit=1e-6, **options)) != whole
    assert formulas(kgweld.train(data, tmp_path, resume=True, **options)) == whole
