"""Print each measured figure beside its target.

    KGWELD_DATA=path/to/data python benchmarks/run.py [SUITE [CASE...]]

The exit status is 3 when a target is missed.
"""

import argparse
import compileall
import importlib
import os
import sys
from pathlib import Path

from harness import Figure

SUITES = (
    "reading",
    "alignment",
    "aligners",
    "embedders",
    "peers",
    "scaling",
    "shapes",
    "interfaces",
    "schema",
    "matchers",
    "conflicts",
    "fusion",
    "reasoning",
    "qualitative",
    "prediction",
    "encoders",
    "paths",
    "side",
    "networks",
    "modalities",
    "walkers",
    "suggestions",
    "decisions",
    "updates",
    "exports",
    "serving",
    "text",
    "spark",
    "parts",
    "spread",
    "subgraphs",
)


def line(figure: Figure) -> str:
    bounds = (">=", figure.at_least), ("<=", figure.at_most)
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
    verdict = "" if not target else "met" if figure.met else "MISSED"
    return f"{figure.case:<34}{figure.measure:<34}{figure.value:>12.6g}  {target:<18}{verdict}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", nargs="?", choices=SUITES)
    parser.add_argument("cases", nargs="*")
    arguments = parser.parse_args()
    if not os.environ.get("KGWELD_DATA"):
        parser.error("set KGWELD_DATA to the folder of benchmark data")
    data = Path(os.environ["KGWELD_DATA"]).resolve()
    # As pip does on installing, so that no time includes compiling the source.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    missed = 0
    for suite in [arguments.suite] if arguments.suite else SUITES:
        print(f"\n{suite}")
        for figure in importlib.import_module(suite).measure(data, arguments.cases):
            print(line(figure), flush=True)
            missed += not figure.met
    print(f"\n{missed} targets missed")
    return 3 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
