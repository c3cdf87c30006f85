import json

import pytest

import kgweld


def reconcile(client, **queries):
    answer = client.post("/reconcile", data={"queries": json.dumps(queries)})
    assert answer.json() == client.get("/reconcile", params={"queries": json.dumps(queries)}).json()
    return {key: found["result"] for key, found in answer.json().items()}


def suggested(client, kind, prefix):
    service = client.get("/reconcile").json()["suggest"][kind]
    return client.get(service["service_url"] + service["service_path"], params={"prefix": prefix}).json()[
        "result"
    ]


def test_a_batch_finds_names_and_ids_and_no_stranger(mountains):
    found = reconcile(
        mountains,
        exact={"query": "Mont Blanc", "type_strict": "should"},
        mistyped={"query": "Matterhron", "limit": 1},
        record={"query": "https://example.org/atlas/mount-everest"},
        stranger={"query": "Quux Widget"},
        row_number={"query": "3"},
    )
    assert (found["exact"][0]["name"], found["exact"][0]["match"]) == ("Mont Blanc", True)
    assert [one["name"] for one in found["mistyped"]] == ["Matterhorn"]
    assert (found["record"][0]["score"], found["record"][0]["type"][0]["name"]) == (100, "Mountain")
    assert not any(one["match"] for one in found["stranger"] + found["row_number"])


def test_a_row_matches_by_its_iri_and_not_by_its_bare_key(serve, tmp_path):
    (tmp_path / "trains.csv").write_text("id,name\n10:30,Morning Mail\n22:15,Night Ferry\n")
    kgweld.fuse([tmp_path / "trains.csv"], tmp_path / "run")
    names = {"iri": "https://example.org/kgweld/trains/10%3A30", "named": "trains:10:30", "bare": "10:30"}
    found = reconcile(serve("trains"), **{key: {"query": name} for key, name in names.items()})
    sure = {key: [one["name"] for one in own if one["score"] == 100] for key, own in found.items()}
    assert sure == {"iri": ["Morning Mail"], "named": ["Morning Mail"], "bare": []}


def test_types_and_properties_tell_namesakes_apart(rivers):
    country, flows = suggested(rivers, "type", "coun")[0], suggested(rivers, "property", "flows")[0]
    sea = suggested(rivers, "entity", "black s")[0]
    found = reconcile(
        rivers,
        either={"query": "Jordan"},
        typed={"query": "Jordan", "type": country["id"]},
        unknown={"query": "Jordan", "type": ["urn:no-such-class"]},
        linked={"properties": [{"pid": flows["id"], "v": [{"id": sea["id"]}]}]},
    )
    assert [one["match"] for one in found["either"] if one["name"] == "Jordan"] == [False, False]
    assert (found["typed"][0]["name"], found["typed"][0]["type"]) == ("Jordan", [country])
    assert found["unknown"] == []
    assert found["linked"][0]["name"] == "Danube"


def test_the_manifest_leads_to_views_previews_and_properties(mountains):
    manifest, (peak,) = mountains.get("/reconcile").json(), suggested(mountains, "entity", "matterh")
    assert (
        mountains.get(f"/api/entities/{peak['id']}").json()["iri"] == manifest["identifierSpace"] + peak["id"]
    )
    for service in "view", "preview":
        assert "Matterhorn" in mountains.get(manifest[service]["url"].replace("{{id}}", peak["id"])).text
    proposing = manifest["extend"]["propose_properties"]
    asked = {"type": peak["notable"][0]["id"], "limit": 3}
    proposed = mountains.get(proposing["service_url"] + proposing["service_path"], params=asked).json()
    assert proposed | {"properties": len(proposed["properties"])} == asked | {"properties": 3}


def test_data_extension_gives_typed_values(mountains, rivers):
    def extend(client, name, *properties):
        id = suggested(client, "entity", name)[0]["id"]
        asked = {"ids": [id, "gone"], "properties": list(properties)}
        answer = client.post("/reconcile", data={"extend": json.dumps(asked)}).json()
        assert [one["id"] for one in answer["meta"]] == [one["id"] for one in properties]
        assert list(answer["rows"]["gone"].values()) == [[]] * len(properties)
        return list(answer["rows"][id].values())

    elevation = {"id": suggested(mountains, "property", "elev")[0]["id"]}
    assert extend(mountains, "everest", elevation, {"id": "country", "settings": {"limit": "1"}}) in (
        [[{"int": 8849}], [{"str": country}]] for country in ("China", "Nepal")
    )
    assert extend(rivers, "danube", {"id": "flowsInto"})[0][0]["name"] == "Black Sea"


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"queries": "{"},
        {"queries": "[]"},
        {"queries": '{"q": {}}'},
        {"queries": '{"q": {"query": "\\ud800"}}'},
        {"queries": '{"q": {"query": "K2", "properties": [{"pid": "nothing", "v": 1}]}}'},
        {"extend": '{"ids": ["x"], "properties": [{"id": "nothing"}]}'},
    ],
)
def test_a_malformed_request_is_told_so(mountains, form):
    answer = mountains.post("/reconcile", data=form)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])
