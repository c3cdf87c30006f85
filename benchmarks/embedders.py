"""The aligners that learn embeddings, through the command: their defaults, variants and ablations.

A case is chosen as in `aligners`.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from aligners import is_chosen, measured, prepared
from harness import Figure

ZH, DW, FR = "dbp15k-zh-en-structure", "openea-d-w-structure", "dbp15k-fr-en"
GRAPHS = ("spimbench", "doremus")
VALUES = (*GRAPHS, "oaei-restaurants", "abt-buy")
STRUCTURAL = ("relation-context", "mtranse", "iptranse", "jape", "gcn-align", "rsn4ea")
# They read which attributes an entity has, whatever the values.
KEYED = ("jape", "gcn-align")
# Hits@1 as published, and how far below it a method may stay.
PUBLISHED = {
    (ZH, "mtranse"): 0.308,
    (ZH, "iptranse"): 0.406,
    (ZH, "jape"): 0.412,
    (ZH, "gcn-align"): 0.413,
    (DW, "rsn4ea"): 0.441,
}
MARGIN = 0.03
VARIANTS = (
    *(("mtranse", "variant", variant) for variant in (1, 2, 3, 5)),
    ("iptranse", "joining", "translation"),
    ("iptranse", "joining", "linear"),
    ("iptranse", "paths", False),
    ("iptranse", "rounds", 0),
    ("jape", "attributes", 0),
    ("gcn-align", "structure", 1),
    ("rsn4ea", "skipping", False),
    ("relation-context", "least_echo", 0),
    ("attre", "composition", "sum"),
    ("attre", "composition", "lstm"),
    ("seea", "rounds", 0),
)


class Run(NamedTuple):
    method: str
    settings: Mapping[str, object]
    cases: Collection[str]
    seeded: bool = True


RUNS = (
    *(Run(method, {}, (ZH, DW, *GRAPHS)) for method in STRUCTURAL),
    *(Run(method, {}, (*VALUES, FR)) for method in ("attre", "seea")),
    *(Run(method, {}, VALUES, seeded=False) for method in ("attre", "seea")),
    *(Run("kdcoe", settings, GRAPHS) for settings in ({}, {"text": 0})),
    Run("kdcoe", {"training": "joint"}, ("spimbench",)),
    Run("attre", {"composition": "none"}, (*VALUES, FR)),
    Run("seea", {"attributes": False}, (*GRAPHS, "oaei-restaurants", FR)),
    *(Run(method, {name: value}, ("doremus",)) for method, name, value in VARIANTS),
)


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for run in RUNS:
            for name in (name for name in run.cases if is_chosen(only, name, run.method)):
                yield from figures(data, Path(scratch), name, run)


def figures(data: Path, scratch: Path, name: str, run: Run) -> Iterator[Figure]:
    case = prepared(data, name, scratch, seeded=run.seeded, keys=run.method in KEYED)
    published = None if run.settings else PUBLISHED.get((name, run.method))
    return measured(case, run.method, run.settings, published and round(published - MARGIN, 3))
