import socket

import pytest

import kgweld
from kgweld.server.guards import Access

REFINE = "http://127.0.0.1:3333"
READS = [
    "/",
    "/api/search?q=everest",
    "/reconcile",
    "/reconcile/suggest/entity?prefix=ev",
    "/sparql",
    "/report",
]
CHANGE = {"decisions": [{"decision": "different", "left": "survey:1", "right": "survey:2"}]}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:80"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": REFINE},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_other_pages_can_neither_read_nor_write(mountains, headers):
    answers = [mountains.get(path, headers=headers) for path in READS]
    answers += [
        mountains.post(path, json=CHANGE, headers=headers) for path in ("/api/decisions", "/api/apply")
    ]
    assert {answer.status_code for answer in answers} == {403}
    assert not any("access-control-allow-origin" in answer.headers for answer in answers)
    assert mountains.get("/api/decisions").json()["total"] == 0


def test_links_and_tunnels_work(mountains):
    assert mountains.get(
        "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    ).is_success
    assert all(mountains.get("/", headers={"Host": host}).is_success for host in ("localhost:9", "[::1]:9"))


def test_no_answer_can_be_framed_or_run(mountains):
    for path in READS:
        answer = mountains.get(path)
        assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["x-content-type-options"] == "nosniff"
    assert mountains.get("/reconcile?callback=steal").json()["versions"] == ["0.2"]


def test_an_allowed_origin_gets_in_and_may_frame_previews_only(serve):
    client, origin = serve("mountains", allow_origin=REFINE + "/"), {"Origin": REFINE}
    for answer in (client.get(path, headers=origin) for path in (*READS, "/reconcile?queries=broken")):
        assert answer.headers["access-control-allow-origin"] == REFINE
    assert client.options(
        "/api/decisions", headers=origin | {"Access-Control-Request-Method": "POST"}
    ).is_success
    assert client.post("/api/decisions", json=CHANGE, headers=origin).is_success
    assert client.get("/", headers={"Origin": "http://127.0.0.1:3334"}).status_code == 403
    framed = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}
    preview = client.get("/reconcile/preview?id=survey:1", headers=framed)
    assert preview.headers["content-security-policy"].endswith(f"frame-ancestors {REFINE}")
    assert client.get("/review", headers=framed).status_code == 403


def test_any_address_but_loopback_gets_a_token():
    assert [Access.at(address, None, ()).token for address in ("127.0.0.1", "::1")] == [None, None]
    tokens = {Access.at(address, None, ()).token for address in ("0.0.0.0", "::", "192.0.2.1")}
    assert len(tokens) == 3 and all(len(token) >= 32 for token in tokens)


def test_with_a_token_every_request_needs_it(serve):
    client = serve("mountains", token="open-sesame")
    assert {client.get(path).status_code for path in READS if path != "/reconcile"} == {401}
    assert client.post("/api/decisions", json=CHANGE).status_code == 401
    assert (
        client.get("/reconcile?token=wröng").status_code
        == client.get("/reconcile?queries={}").status_code
        == 401
    )
    assert "Mountain" not in client.get("/reconcile").text
    assert "Mountain" in client.get("/reconcile?token=open-sesame").text
    assert client.get(
        "/api/run", headers={"Authorization": "Bearer open-sesame", "Host": "kg.example"}
    ).is_success
    assert client.get("/api/run", auth=("anyone", "open-sesame")).is_success
    assert client.get("/?token=open-sesame", follow_redirects=True).url.query == b""
    assert client.get("/review").is_success
    assert client.get("/review", headers={"Origin": "https://other.example"}).status_code == 403


def test_the_manifest_leads_openrefine_past_the_token_to_its_aids_and_no_further(serve):
    client = serve("mountains", token="open/sesame", allow_origin=REFINE)
    given = client.get("/reconcile", params={"token": "open/sesame"})
    manifest, aids = given.json(), given.json()["suggest"]["entity"]["service_url"]
    assert "sesame" not in given.text
    # OpenRefine puts the two halves together, and a query of its own after them.
    for service in *manifest["suggest"].values(), manifest["extend"]["propose_properties"]:
        address = f"{service['service_url']}{service['service_path']}?prefix=m"
        assert client.get(address, headers={"Origin": REFINE}).is_success
        assert client.get(address, headers={"Origin": "https://other.example"}).status_code == 403
    framed = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}
    preview = client.get(manifest["preview"]["url"].replace("{{id}}", "survey:1"), headers=framed)
    assert preview.is_success and preview.headers["content-security-policy"].endswith(REFINE)

    key = aids.rpartition("/")[2]
    assert key not in client.get("/reconcile").text
    for path in f"{aids}?queries={{}}", f"{aids}/", f"{aids}/%2e%2e/api/run", f"/api/run?token={key}":
        assert client.get(path).status_code in (401, 404)
    assert client.get(f"/reconcile/{'0' * 64}/suggest/type").status_code == 401


@pytest.mark.parametrize(
    "options", [{"allow_origin": "*"}, {"allow_origin": "null"}, {"token": ""}, {"query_seconds": 0}]
)
def test_options_that_would_drop_a_guard_are_refused(runs, options):
    with pytest.raises(kgweld.UsageError):
        kgweld.serve(runs("mountains"), 0, wait=False, **options)


def test_a_port_in_use_and_a_folder_without_a_run_are_named(runs, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(kgweld.InputError, match="cannot listen"),
    ):
        kgweld.serve(runs("mountains"), taken.getsockname()[1], wait=False)
    with pytest.raises(kgweld.InputError, match="not a run folder"):
        kgweld.serve(tmp_path, 0, wait=False)
