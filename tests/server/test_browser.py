"""The pages in a real Chromium."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from kgweld.run.decisions import DecisionLog

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PAGES = [
    "/",
    "/search",
    "/review",
    "/conflicts",
    "/contradictions",
    "/mappings",
    "/predictions",
    "/decisions",
    "/api",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    """Any error of a script fails the test."""
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def visit(tab, client, path):
    return tab.goto(str(client.base_url.join(path)))


def press(tab, key, until):
    tab.keyboard.press(key)
    expect(tab.locator("body:not([aria-busy])").locator(until)).to_be_visible()


def test_reviewing_by_keyboard_then_undoing_and_applying(tab, serve, tmp_path):
    client, log = serve("shops"), DecisionLog(tmp_path / "run")
    first = client.get("/api/review").json()["items"][0]["pair"]
    ends = [(first[side]["source"], first[side]["id"]) for side in ("left", "right")]
    against = "d" if first["joined"] else "s"
    visit(tab, client, "/review")
    question = tab.locator(".beside").inner_text()
    expect(tab.locator(".weights rect").first).to_be_visible()

    press(tab, "ArrowRight", "text=1 of them skipped")
    tab.wait_for_load_state()
    assert tab.locator(".beside").inner_text() != question
    with tab.expect_navigation():
        tab.keyboard.press("ArrowLeft")
    press(tab, "y", "#toast >> text=Saved")
    assert [decision.kind for decision in log.standing()] == ["same"]
    assert tab.locator(".beside").inner_text() != question
    press(tab, "u", "#toast >> text=Undone")
    assert (log.standing(), tab.locator(".beside").inner_text()) == ([], question)

    press(tab, against, "#toast >> text=Saved")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(tab.locator("#toast")).to_contain_text("Applied")
    expect(tab.locator(".applying")).to_have_count(0)
    entity = pl.read_csv(tmp_path / "run" / "clusters.csv", infer_schema=False).rows_by_key(["source", "id"])
    assert (entity[ends[0]][0][0] == entity[ends[1]][0][0]) != first["joined"]
    for side in "left", "right":
        assert visit(tab, client, f"/entity/{first[side]['entity']}").ok


def test_choosing_a_value_and_refusing_a_mapping(tab, serve, tmp_path):
    client, log = serve("mountains"), DecisionLog(tmp_path / "run")
    rivals = client.get("/api/conflicts").json()["items"][0]["values"]
    visit(tab, client, "/conflicts")
    buttons = tab.locator(".conflict").first.get_by_role("button")
    for place in 1, 0:
        buttons.nth(place).click()
        expect(buttons.nth(place)).to_have_attribute("aria-pressed", "true")
        assert [decision.value for decision in log.standing()] == [rivals[place]["value"]]
    visit(tab, client, "/mappings?q=elevation")
    tab.locator(".mapped summary").click()
    wrong = tab.get_by_role("button", name="Wrong").first
    wrong.click()
    expect(wrong).to_have_attribute("aria-pressed", "true")
    visit(tab, client, "/decisions")
    tab.locator(".log").get_by_role("button").first.click()
    expect(tab.locator("#toast")).to_contain_text("Undone")
    assert [decision.kind for decision in log.standing()] == ["value"]


def test_a_contradiction_offers_the_way_out(tab, serve, tmp_path):
    client = serve("shops")
    same = [{"decision": "same", "left": f"north:{row}", "right": "south:1"} for row in (1, 2)]
    client.post("/api/decisions", json={"decisions": same})
    visit(tab, client, "/compare?left=north:1&right=north:2")
    press(tab, "d", "#clash")
    tab.get_by_role("button", name="Undo this").first.click()
    expect(tab.locator("#toast")).to_contain_text("Saved")
    assert [decision.kind for decision in DecisionLog(tmp_path / "run").standing()] == ["same", "different"]


def test_searching_while_typing_and_querying(tab, rivers):
    visit(tab, rivers, "/search")
    tab.get_by_role("searchbox").fill("vltav")
    expect(tab.locator(".result b")).to_have_text(["Vltava"])
    visit(tab, rivers, "/query")
    tab.get_by_label("Query").fill(
        "SELECT ?x { ?x <https://example.org/geo/flowsInto>/rdfs:label 'Black Sea' }"
    )
    tab.keyboard.press("Control+Enter")
    tab.locator(".answer").get_by_role("link", name="Danube").click()
    expect(tab.locator(".neighbourhood")).to_contain_text("Black Sea")


def test_markup_stays_text_and_pages_fit_a_narrow_window(tab, rivers):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.set_viewport_size({"width": 360, "height": 700})
    awkward = [f"http://x.example/{name}" for name in ("markup", "arabic", "long")]
    for path in (
        *PAGES,
        *(f"/entity/{iri}" for iri in awkward),
        f"/compare?left={awkward[0]}&right={awkward[2]}",
        f"/reconcile/preview?id={awkward[0]}",
        '/search?q="><script>window.ran=1</script>',
        "/query?query=SELECT * { ?s ?p ?o FILTER(?o != '</textarea><img src=x>') }",
    ):
        assert visit(tab, rivers, path).ok
        assert tab.locator("main script, main img, svg[onload], a[href^=javascript]").count() == 0, path
        assert tab.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360], path
    assert "<script>window.ran = 1</script>" in tab.locator(".answer").inner_text()
    assert complaints == []
    assert all(url.startswith(str(rivers.base_url)) for url in requests)


class Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


ATTEMPTS = """async (url) => {
  const change = {decisions: [{decision: "different", left: "survey:1", right: "survey:2"}]};
  const blind = {method: "POST", mode: "no-cors", body: JSON.stringify(change)};
  await fetch(`${url}/api/decisions`, blind).catch(() => {});
  const read = await fetch(`${url}/reconcile`).then((answer) => answer.ok, () => false);
  for (const path of ["/reconcile/preview?id=survey:1", "/entity/survey:1"]) {
    const frame = Object.assign(document.createElement("iframe"), {src: url + path});
    await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
  }
  return read;
}"""


def test_another_page_gets_nothing_unless_it_is_allowed(tab, serve, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{other.server_port}"
        for allowed in False, True:
            client = serve("mountains", allow_origin=[origin] * allowed)
            tab.goto(origin)
            assert tab.evaluate(ATTEMPTS, str(client.base_url).rstrip("/")) is allowed
            assert ["Annapurna" in frame.content() for frame in tab.frames[1:]] == [allowed, False]
            assert allowed or DecisionLog(tmp_path / "run").last() == 0
        other.shutdown()
