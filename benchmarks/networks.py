"""Network embeddings on cora, and recommenders on lastfm and on generated data.

Each model runs beside itself without its side information, with its defaults and, but on lastfm, the seed 0.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
import shoppers
from harness import Figure
from modalities import MEASURES, trained
from side_data import read, unpacked

import kgweld
from kgweld.learn.dataset import TRIPLE
from kgweld.learn.models.modal.cke import PLAIN

# Of cora's links, the share that training and validation have; and of those, validation's.
KEPT, VALIDATED = 0.55, 0.05
# The two recommenders lie closer on lastfm than two seeds of one do.
LASTFM_SEEDS = 0, 1, 2
# A run's label starts with its model.
NETWORKS = {
    "line": {},
    "tadw": {},
    "tadw without text": {"text": False},
    "cane": {},
    "cane without attention": {"attention": False},
    "cane without text": {"text": False, "epochs": 20, "rate": 0.1},
}
LASTFM = {"cke": {}, "cke as plain factorisation": PLAIN}
SHOP = {
    "cke": {},
    "cke without text": {"text": False},
    "cke without images": {"images": False},
    "cke without knowledge": {"knowledge_weight": 0},
    "cke as plain factorisation": PLAIN,
}
TOURS = {
    "dcpr": {},
    "dcpr without history": {"history": 0},
    "dcpr without text": {"text": False},
    "dcpr without attributes": {"attributes": False},
    "dcpr without all three": {"history": 0, "text": False, "attributes": False},
}


def dealt(facts: pl.DataFrame, train: float, valid: float) -> dict[str, pl.DataFrame]:
    """A seeded split, by the shares of its first two parts."""
    facts = facts.select(TRIPLE).sort(TRIPLE)[np.random.default_rng(0).permutation(facts.height)]
    first, second = round(train * facts.height), round((train + valid) * facts.height)
    return {"train": facts[:first], "valid": facts[first:second], "test": facts[second:]}


def cora(folder: Path) -> tuple[dict[str, pl.DataFrame], pl.DataFrame, pl.DataFrame]:
    """Splits, texts and classes. A paper's link to itself and a link's mirror would give answers away."""
    links = read(folder / "edges.tsv", "head", "tail").filter(pl.col("head") != pl.col("tail"))
    pair = pl.struct(low=pl.min_horizontal("head", "tail"), high=pl.max_horizontal("head", "tail"))
    links = (
        links.filter(pair.is_first_distinct())
        .select(("paper" + pl.all()).name.keep())
        .with_columns(relation=pl.lit("cites"))
    )
    lines = {name: (folder / f"{name}.txt").read_text("utf-8").split("\n") for name in ("text", "labels")}
    texts, classes = (
        pl.DataFrame(
            [(f"paper{row}", own.strip()) for row, own in enumerate(lines[name]) if own.strip()],
            columns,
            orient="row",
        )
        for name, columns in (("text", ["id", "abstract"]), ("labels", ["entity", "class"]))
    )
    return dealt(links, KEPT * (1 - VALIDATED), KEPT * VALIDATED), texts, classes


def networks(folder: Path) -> Iterator[Figure]:
    parts, texts, classes = cora(folder)
    # Every model is asked about the same papers: those that `line` knows.
    linked = classes.filter(pl.col("entity").is_in(pl.concat(parts["train"][["head", "tail"]]).implode()))
    floors = {}
    for label, settings in NETWORKS.items():
        case = f"cora {label}"
        model = yield from trained(case, label, parts, [] if label == "line" else [texts], settings)
        links, ranks = kgweld.evaluate(model, auc=True), kgweld.evaluate(model)
        found = {
            "AUC": links["auc"],
            "AUC of all links": links["auc_all"],
            **{measure: ranks[measure] for measure in MEASURES},
            "accuracy": kgweld.evaluate(model, labels=linked)["accuracy"],
        }
        floors = floors or {measure: round(value + 0.0001, 4) for measure, value in found.items()}
        targets = {"tadw": floors, "cane": floors | {"AUC": 0.93}}.get(label, {})
        yield from (Figure(case, measure, value, targets.get(measure)) for measure, value in found.items())


def lastfm(folder: Path) -> dict[str, pl.DataFrame]:
    """Who listened to the artists that the graph has. The graph's own facts are all for training."""
    artists = read(folder / "item2entity.tsv", "artist", "tail")
    heard = read(folder / "user_artists.tsv", "user", "artist")[1:].join(artists, on="artist")
    parts = dealt(heard.with_columns(head="user" + pl.col("user"), relation=pl.lit("listens_to")), 0.7, 0.1)
    return parts | {"train": pl.concat([parts["train"], read(folder / "kg.tsv", *TRIPLE)])}


def recommenders(
    name: str,
    parts: Mapping[str, pl.DataFrame],
    side: list,
    runs: Mapping[str, Mapping[str, object]],
    seeds: Collection[int] = (0,),
) -> Iterator[Figure]:
    """Each user's held-out items are ranked. The first run has to beat the last, in the mean of the seeds."""
    rank, mrrs = pl.col("tail_rank"), []
    measures = {"MRR": 1 / rank, "Hits@1": rank <= 1, "Hits@10": rank <= 10, "mean rank": rank}
    for label, settings in runs.items():
        case, found = f"{name} {label}", []
        for seed in seeds:
            model = yield from trained(case, label, parts, side, settings, seed=seed)
            found.append(model.trained.ranks(parts["test"]).select(**measures).mean())
            if len(seeds) > 1:
                yield Figure(case, f"MRR with seed {seed}", round(found[-1]["MRR"].item(), 4))
        means = pl.concat(found).mean().row(0, named=True)
        yield from (Figure(case, measure, round(value, 4)) for measure, value in means.items())
        mrrs.append(means["MRR"])
    yield Figure(f"{name} {next(iter(runs))}", "MRR above the last", round(mrrs[0] - mrrs[-1], 4), 0.0001)


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if not only or "cora" in only:
            yield from networks(unpacked(data, "cora", scratch))
        if not only or "lastfm" in only:
            yield from recommenders(
                "lastfm", lastfm(unpacked(data, "lastfm", scratch)), [], LASTFM, LASTFM_SEEDS
            )
        if not only or "shop" in only:
            yield from recommenders("shop", *shoppers.shop(scratch), SHOP)
        if not only or "tours" in only:
            yield from recommenders("tours", *shoppers.tours(), TOURS)
