"""Using predictions: calibration, the search, audits, new entities, the graph prior, and fusing first.

Cases: `claims`, `reliability`, `audit`, `newcomers`, `prior`, `real-claims`, `dbp5l` and `scale`.
Models train for a fixed number of epochs, so that no figure but the seconds depends on the machine.
"""

import lzma
import tempfile
import time
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, score
from harness import kgweld as command
from sklearn.metrics import average_precision_score, roc_auc_score

import kgweld
from kgweld.api.training import Model
from kgweld.learn.dataset import TRIPLE, Dataset, directed, numbered, numbers
from kgweld.learn.models.rules import Rules
from kgweld.learn.ranking import Answers, rank
from kgweld.learn.splitting import hold_out
from kgweld.learn.suggestions.search import frame
from kgweld.learn.suggestions.slots import Slots
from kgweld.run.learning.facts import source_facts
from kgweld.run.learning.split_files import read_triples

MODELS = {"complex": {"epochs": 12}, "rules": {}}
QUERIES, ERROR_SHARE, NEWCOMER_SHARE = 400, 0.02, 0.05
MANY_ENTITIES = 1_000_000
REAL_CLAIMS = "book", "flight", "flight-no-airlines", "population", "weather", "crowd-dog"


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    cases = {
        "claims": claims,
        "reliability": reliability,
        "audit": audit,
        "newcomers": newcomers,
        "prior": planted_prior,
        "real-claims": real_claims,
        "dbp5l": fusing_first,
        "scale": scale,
    }
    for name, case in cases.items():
        if not only or name in only:
            yield from case(data)


@cache
def codex(data: Path, part: str) -> pl.DataFrame:
    return read_triples(data / "predict" / "codex-s" / f"{part}.tsv.xz")


def train(data: Path, facts: pl.DataFrame, model: str = "complex", **options) -> Model:
    options = {"settings": MODELS[model]} | options
    return kgweld.train({"train": facts, "valid": codex(data, "valid")}, model=model, device="cpu", **options)


@cache
def codex_model(data: Path, model: str) -> Model:
    return train(data, codex(data, "train"), model)


def calibration_error(chances: np.ndarray, true: np.ndarray) -> float:
    """Over ten bins of equal width."""
    bins = np.minimum(chances * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, chances - true)).sum() / len(true))


def among(facts: pl.DataFrame, others: pl.DataFrame) -> np.ndarray:
    return facts.select(pl.struct(TRIPLE).is_in(others[TRIPLE].to_struct().implode())).to_series().to_numpy()


def claims(data: Path) -> Iterator[Figure]:
    """Test facts against as many hard negatives, which the data set's authors checked."""
    facts = pl.concat([codex(data, "test"), codex(data, "test_negatives")])
    true = np.arange(facts.height) < codex(data, "test").height
    for model in MODELS:
        for told, false in ("", None), (", told false facts", codex(data, "valid_negatives")):
            found = kgweld.predict(codex_model(data, model), facts=facts, false=false)
            chances, case = found.facts["probability"].to_numpy(), f"claims, {model}{told}"
            yield Figure(case, "accuracy", np.mean((chances > 0.5) == true))
            yield Figure(case, "AUC", roc_auc_score(true, chances))
            yield Figure(case, "Brier score", np.mean((chances - true) ** 2))
            yield Figure(case, "calibration error", calibration_error(chances, true))


def reliability(data: Path) -> Iterator[Figure]:
    """Do top answers turn up in the test split as often as they say? It holds only some of what is true."""
    test = codex(data, "test")
    asked = test[np.random.default_rng(0).permutation(test.height)[:QUERIES]]
    for model in MODELS:
        suggester, case = kgweld.Suggester(codex_model(data, model)), f"reliability, {model}"
        suggester.suggest(top=1)
        started = time.perf_counter()
        tops = pl.concat(
            suggester.suggest(head, relation, None, 1)
            if number % 2
            else suggester.suggest(None, relation, tail, 1)
            for number, (head, relation, tail) in enumerate(asked.iter_rows())
        )
        yield Figure(case, "milliseconds a question", 1000 * (time.perf_counter() - started) / QUERIES)
        chances, true = tops["probability"].to_numpy(), among(tops, test)
        yield Figure(case, "best answer: mean probability", chances.mean())
        yield Figure(case, "best answer: share in the test split", true.mean())
        yield Figure(case, "best answer: calibration error", calibration_error(chances, true))
        best = suggester.suggest(top=1000)
        for top in 100, 1000:
            yield Figure(case, f"graph's top {top}: mean probability", best["probability"][:top].mean())
            yield Figure(case, f"graph's top {top}: share in the test split", among(best[:top], test).mean())
        denied = among(best, pl.concat([codex(data, "valid_negatives"), codex(data, "test_negatives")]))
        yield Figure(case, "graph's top 1000: share known to be false", denied.mean())
        yield Figure(
            case, "graph's top 1000: share with a path", best["reason"].str.starts_with("Because").mean()
        )


def spoiled(graph: Dataset, facts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each fact with one end changed for another of its relation: by how common it is, or evenly, in turn."""
    slots = Slots(graph, graph.train)
    examples = slots.turned(facts, random.random(len(facts)) < 0.5)
    drawn = [slots.with_drawn_answers(examples[half::2], random, evenly=bool(half)) for half in (0, 1)]
    return slots.as_stated(np.concatenate(drawn))


def audit(data: Path) -> Iterator[Figure]:
    """Type-consistent errors are planted before training. Half replace a fact, and half come on top."""
    graph, random = Dataset.of(codex(data, "train")), np.random.default_rng(7)
    facts = random.permutation(graph.train)
    count = round(ERROR_SHARE * len(facts))
    errors = graph.named(spoiled(graph, random.permutation(facts[:count]), random)).unique(
        maintain_order=True
    )
    every = pl.concat(codex(data, part) for part in ("train", "valid", "test"))
    errors = errors.join(every, on=TRIPLE, how="anti").filter(pl.col("head") != pl.col("tail"))
    planted = pl.concat([graph.named(facts[count // 2 :]), errors])
    total = planted.height + codex(data, "valid").height
    yield Figure("audit", "share of errors among the facts", errors.height / total)
    for model in MODELS:
        trained, case = train(data, planted, model), f"audit, {model}"
        started = time.perf_counter()
        found = kgweld.predict(trained, audit=True, top=1500).facts
        yield Figure(case, "seconds", time.perf_counter() - started)
        wrong, chances = among(found, errors), found["probability"].to_numpy()
        yield Figure(case, "errors in the top 100", wrong[:100].mean())
        yield Figure(case, "errors in the top 100, as expected", 1 - chances[:100].mean())
        yield Figure(case, "precision at the number of errors", wrong[: errors.height].mean())
        yield Figure(case, "recall in the top 1500", wrong.sum() / errors.height)
        precision = average_precision_score(wrong, -chances) * wrong.sum() / errors.height
        yield Figure(case, "average precision, to rank 1500", precision)


def newcomers(data: Path) -> Iterator[Figure]:
    """Some entities are kept from a first model. A second starts from it, and a third from nothing."""
    facts, test = codex(data, "train"), codex(data, "test")
    entities = Dataset.of(facts).entities
    new = entities[
        np.random.default_rng(0).permutation(len(entities))[: round(NEWCOMER_SHARE * len(entities))]
    ]
    is_new = pl.col("head").is_in(new.implode()) | pl.col("tail").is_in(new.implode())
    old = train(data, facts.filter(~is_new), settings={"epochs": 6})
    for name, options in {
        "from the old model, 1 epoch": {"start": old, "settings": {"epochs": 1}},
        "from nothing, 1 epoch": {"settings": {"epochs": 1}},
        "from nothing, 6 epochs": {"settings": {"epochs": 6}},
    }.items():
        started = time.perf_counter()
        model = train(data, facts, **options)
        yield Figure(f"newcomers, {name}", "seconds", time.perf_counter() - started)
        ranks = model.trained.ranks(test).with_columns(
            mrr=(1 / pl.col("head_rank") + 1 / pl.col("tail_rank")) / 2
        )
        yield Figure(f"newcomers, {name}", "MRR, new entities", ranks.filter(is_new)["mrr"].mean())
        yield Figure(f"newcomers, {name}", "MRR, old entities", ranks.filter(~is_new)["mrr"].mean())


def planted_prior(data: Path) -> Iterator[Figure]:
    """Sources give a real graph's one-answer facts, and each has another fact's answer for a quarter."""
    facts = codex(data, "train")
    graph, random = Dataset.of(facts), np.random.default_rng(0)
    slots = Slots(graph, graph.train)
    is_alone = slots.sizes(graph.train[:, 0], graph.train[:, 1]) == 1
    mostly_alone = slots.singles[graph.train[:, 1]] > 0.6 * slots.holders[graph.train[:, 1]]
    true, rest = graph.train[is_alone & mostly_alone], graph.named(graph.train[~mostly_alone])
    gold = graph.named(true)
    for count in 2, 3:
        said = [rest.with_columns(source=pl.lit("background"))]
        for source in range(count):
            errs = random.random((len(true), 1)) < 0.25
            own = np.where(errs, slots.with_drawn_answers(true, random), true)
            said.append(graph.named(own).with_columns(source=pl.lit(f"source {source}")))
        table = pl.concat(said).select("source", entity="head", attribute="relation", value="tail")
        disputed = pl.concat(said[1:]).filter(pl.col("tail").n_unique().over("head", "relation") > 1)
        for method in "weld", "graph-prior":
            started = time.perf_counter()
            truths = kgweld.resolve(table, method=method).truths.rename(
                dict(zip(("entity", "attribute", "value"), TRIPLE, strict=True))
            )
            case = f"planted claims, {count} sources, {method}"
            yield Figure(case, "seconds", time.perf_counter() - started)
            truths = truths.join(disputed, on=TRIPLE[:2], how="semi")
            right = among(truths, gold)
            yield Figure(case, "accuracy on disputed facts", right.mean())
            yield Figure(
                case, "calibration error", calibration_error(truths["probability"].to_numpy(), right)
            )


def real_claims(data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "truths.csv")
        for case in REAL_CLAIMS:
            for method in "weld", "graph-prior":
                started = time.perf_counter()
                kgweld.resolve(data / "truth" / case / "claims.csv.xz", output, method=method)
                yield Figure(f"{case}, {method}", "seconds", time.perf_counter() - started)
                accuracy = score(data, "truths", data / "truth" / case, output)["accuracy"]
                yield Figure(f"{case}, {method}", "accuracy", accuracy)


def fusing_first(data: Path) -> Iterator[Figure]:
    """Facts are held out of the smallest of five graphs before anything else is done."""
    folder = data / "align" / "dbp5l"
    sources = {file.name.partition(".")[0]: file for file in sorted((folder / "sources").iterdir())}
    graphs = {name: source_facts(file)[0] for name, file in sources.items()}
    small = min(graphs, key=lambda name: graphs[name].height)
    rest, test = hold_out(graphs[small])
    rest, more = hold_out(rest)
    test = pl.concat([test, more])
    with tempfile.TemporaryDirectory() as scratch:
        reduced, run = Path(scratch, f"{small}.nt"), Path(scratch, "run")
        held = set(test.select(pl.format("<{}> <{}> <{}> .", *TRIPLE)).to_series())
        lines = lzma.decompress(sources[small].read_bytes()).decode().split("\n")
        reduced.write_text("\n".join(line for line in lines if line not in held), "utf-8")
        assert source_facts(reduced)[0].height == rest.height
        kgweld.fuse([reduced, *(file for name, file in sources.items() if name != small)], run)
        opened, fused = kgweld.open_run(run), Dataset.of(source_facts(run)[0])
        clusters = opened.clusters.filter(source=small)
        iris = dict(
            zip(clusters["id"], opened.manifest["entity_namespace"] + clusters["entity"], strict=True)
        )
    alone = Dataset.of(rest)
    entities = numbers(alone.entities.replace(iris), fused.entities).fill_null(-1).to_numpy()
    yield from compare(alone, fused, entities, numbered(test, alone.entities, alone.relations))


def fused_relations(alone: Dataset, fused: Dataset, entities: np.ndarray) -> np.ndarray:
    """For each small relation, the fused one of its name, else the one that has most of its facts."""
    own = frame(alone.train).with_columns(head=entities[alone.train[:, 0]], tail=entities[alone.train[:, 2]])
    votes = own.join(frame(fused.train), on=["head", "tail"]).group_by("relation", "relation_right").len()
    best = votes.sort("len", "relation_right").unique("relation", keep="last")
    voted = pl.repeat(-1, alone.relation_count, dtype=pl.Int64, eager=True).scatter(*best[:, :2])
    return numbers(alone.relations, fused.relations).fill_null(voted).to_numpy()


def compare(alone: Dataset, fused: Dataset, entities: np.ndarray, test: np.ndarray) -> Iterator[Figure]:
    """Both rank the small graph's entities, less the answers that either graph states."""
    forward = fused_relations(alone, fused, entities)
    relations = np.concatenate([forward, np.where(forward < 0, -1, forward + fused.relation_count)])
    examples, slots = directed(test, alone.relation_count), Slots(fused, fused.train)
    mapped = np.column_stack([entities[examples[:, 0]], relations[examples[:, 1]], entities[examples[:, 2]]])
    rows, answers = slots.answers.of(mapped[:, 0], mapped[:, 1])
    theirs = pl.DataFrame({"row": rows, "fused": answers}).join(
        pl.DataFrame({"fused": entities}).with_row_index("own"), on="fused"
    )
    stated = np.column_stack([examples[theirs["row"].to_numpy(), :2], theirs["own"].to_numpy()])
    known = Answers(np.concatenate([alone.examples, examples, stated]))
    rules = Rules.mined(fused)

    def fused_scores(anchors: np.ndarray, asked: np.ndarray) -> np.ndarray:
        is_placed = (entities[anchors] >= 0) & (relations[asked] >= 0)
        scores = rules.scores(entities[anchors] * is_placed, relations[asked] * is_placed)[:, entities]
        scores[~is_placed] = scores[:, entities < 0] = -np.inf
        return scores

    ranks = {
        "alone": rank(Rules.mined(alone).scores, examples, known, alone.entity_count),
        "fused": rank(fused_scores, examples, known, alone.entity_count),
    }
    is_stated = slots.is_stated(mapped)
    ranks["fused"][is_stated] = 1
    is_linked = is_stated | ~np.isnan(slots.link_confidence(np.maximum(mapped, 0)))
    yield Figure("dbp5l", "held-out facts", len(test))
    for name, rows in ("all", examples[:, 0] >= 0), ("not stated", ~is_stated), ("not linked", ~is_linked):
        yield Figure(f"dbp5l, {name}", "share of the held-out facts", rows.mean())
        for graph, own in ranks.items():
            yield Figure(f"dbp5l, {name}", f"MRR, {graph}", np.mean(1 / own[rows]))
            yield Figure(f"dbp5l, {name}", f"Hits@10, {graph}", np.mean(own[rows] <= 10))


def scale(data: Path) -> Iterator[Figure]:
    """Whole commands on a million entities, with a model that had one epoch."""
    random, people = np.random.default_rng(0), pl.int_range(MANY_ENTITIES, eager=True)
    town = pl.Series(random.integers(5000, size=MANY_ENTITIES))
    tails = {
        "lives_in": "town" + town.cast(pl.String),
        "citizen_of": "country" + (town % 100).cast(pl.String),
        "knows": "person" + people.shuffle(0).cast(pl.String),
    }
    heads = "person" + people.cast(pl.String)
    facts = pl.concat(pl.select(head=heads, relation=pl.lit(name), tail=own) for name, own in tails.items())
    facts = facts.sample(fraction=0.9, shuffle=True, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"epochs": 1, "dimensions": 32, "negatives": 64}
        kgweld.train({"train": facts[2000:], "valid": facts[:2000]}, folder, settings=settings, device="cpu")
        for name, question in {
            "one question": ("--head", facts["head"][2000], "--relation", "citizen_of"),
            "the whole graph": (),
            "audit": ("--audit",),
        }.items():
            cost = command("predict", folder, "--device", "cpu", *question)
            yield Figure(f"a million entities, {name}", "seconds", cost.seconds)
            yield Figure(f"a million entities, {name}", "GB", cost.gigabytes)
