"""kgweld beside Splink, in one run on the same files. Needs the `peers` extra.

Splink gets comparisons, blocking rules and training passes for each case; kgweld gets no settings.
"""

import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from harness import Figure, kgweld, python, score

# Case: the columns compared as text, those compared exactly, and the blocking rules.
SPLINK = {
    "dblp-acm": (
        ["title", "authors"],
        ["year"],
        [["substr(title, 1, 12)"], ["substr(authors, 1, 8)", "year"]],
    ),
    "musicbrainz": (
        ["title", "artist", "album"],
        ["number", "year"],
        [["substr(title, 1, 8)"], ["substr(artist, 1, 6)"], ["substr(album, 1, 8)"]],
    ),
}
LEAST_SPEED_UP = 2


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for name in SPLINK:
        if only and name not in only:
            continue
        case, seconds = data / "align" / name, {}
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "clusters.csv"
            for tool in "kgweld", "Splink":
                sources = sorted((case / "sources").iterdir())
                cost = (
                    kgweld("align", *sources, "-o", output)
                    if tool == "kgweld"
                    else python(__file__, case, output)
                )
                seconds[tool] = cost.seconds
                yield Figure(name, f"{tool}, F1", score(data, "links", case, output)["f1"])
                yield Figure(name, f"{tool}, seconds", round(cost.seconds, 1))
        yield Figure(
            name, "times as fast as Splink", round(seconds["Splink"] / seconds["kgweld"], 1), LEAST_SPEED_UP
        )


def run_splink(case: Path, output: Path) -> None:
    import pandas as pd
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    texts, exact, blocks = SPLINK[case.name]
    tables = []
    for path in sorted((case / "sources").iterdir()):
        table = pd.read_csv(path, dtype=str, encoding="latin-1" if case.name == "dblp-acm" else "utf-8")
        table[texts] = table[texts].apply(lambda column: column.str.lower())
        tables.append(table.assign(source=path.stem))
    rules = [block_on(*block) for block in blocks]
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        comparisons=[
            *(compare.JaroWinklerAtThresholds(column, [0.95, 0.88, 0.7]) for column in texts),
            *map(compare.ExactMatch, exact),
        ],
        blocking_rules_to_generate_predictions=rules,
        additional_columns_to_retain=["source"],
    )
    database = DuckDBAPI()
    linker = Linker([database.register(table) for table in tables], settings)
    linker.training.estimate_probability_two_random_records_match([block_on("title")], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for rule in rules:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).as_pandas_dataframe()
    clusters.rename(columns={"cluster_id": "entity"})[["entity", "source", "id"]].to_csv(output, index=False)


if __name__ == "__main__":
    run_splink(*map(Path, sys.argv[1:]))
