import csv
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

import kgweld

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = """
@prefix : <http://x.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:markup a <http://x.example/%3Cb%3EBold> ; :code "007"^^xsd:int ; :home <javascript:alert(1)> ;
    rdfs:label "</title></textarea><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>\\"" ;
    <http://x.example/%3Ci%3Eproperty> "'><svg onload='window.ran = 1'>" ; :part [ rdfs:label "nameless" ] .
:formula rdfs:label "=SUM(A1)" ; :near :markup .
:arabic rdfs:label "نهر النيل (Nile) 12" ; :near :formula, :long .
:long rdfs:label "LONG" .
""".replace("LONG", "Llanfairpwllgwyngyll" * 40)


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A run by name, fused once. Tests that change one take a copy."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "awkward.ttl").write_text(AWKWARD, encoding="utf-8")
    jobs = {
        "mountains": lambda: kgweld.fuse(sorted((EXAMPLES / "mountains").iterdir()), folder / "mountains"),
        "rivers": lambda: kgweld.fuse(
            [*sorted((EXAMPLES / "rivers").iterdir()), folder / "awkward.ttl"], folder / "rivers", infer=True
        ),
        "shops": lambda: kgweld.fuse(write_shops(folder), folder / "shops"),
    }

    def run(name):
        if not (folder / name).exists():
            jobs[name]()
        return folder / name

    return run


def write_shops(folder):
    """Two lists of the same goods. The second leaves out the colour, so it cannot tell some apart."""
    makers = ["Acme", "Borel", "Cobalt", "Dunmore", "Elgin", "Fenwick", "Garnet", "Hollis"]
    goods = ["kettle", "toaster", "blender", "grinder", "juicer"]
    items = [
        f"{maker} {good} {maker[0]}{37 * n + 11 * m + 100}"
        for n, maker in enumerate(makers)
        for m, good in enumerate(goods)
    ]
    tables = {
        "north": [
            f"{item} {colour}"
            for n, item in enumerate(items)
            for colour in ("red", "tan")[: 1 + (n % 8 == 0)]
        ],
        "south": [item.upper() for item in items],
    }
    for name, titles in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "title"), *enumerate(titles, 1)])
    return [folder / f"{name}.csv" for name in tables]


def connect(stack, folder, **options):
    patient = {"query_seconds": 100} | options
    server = stack.enter_context(kgweld.serve(folder, 0, wait=False, **patient))
    return stack.enter_context(httpx.Client(base_url=server.url, timeout=120, trust_env=False))


@pytest.fixture(scope="session")
def mountains(runs):
    """A client of a server that tests only read from."""
    with ExitStack() as stack:
        yield connect(stack, runs("mountains"))


@pytest.fixture(scope="session")
def rivers(runs):
    with ExitStack() as stack:
        yield connect(stack, runs("rivers"))


@pytest.fixture
def serve(runs, tmp_path):
    """A client of a server of its own, on a copy of a run at `tmp_path / "run"`."""
    with ExitStack() as stack:

        def start(name, **options):
            if not (tmp_path / "run").exists():
                shutil.copytree(runs(name), tmp_path / "run")
            return connect(stack, tmp_path / "run", **options)

        yield start
