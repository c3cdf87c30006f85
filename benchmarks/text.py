"""Linking and extraction on WebNLG and Text2KGBench, and the time and memory of a large corpus.

Errors were read in one half of each set, chosen by a hash. The other half is reported as `unseen`.
"""

import json
import lzma
import re
import tarfile
import tempfile
import zlib
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld, score

import kgweld as library

FACT = ["subject", "predicate", "object"]
MEGABYTES = {"corpus-5mb": 5, "corpus-20mb": 20, "corpus-100mb": 100}
MODELS = {"entity_model": "dslim/bert-base-NER", "text_model": "sentence-transformers/all-MiniLM-L6-v2"}
MODEL_DOCUMENTS = 300


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    """`corpus-100mb` and `models` run only when they are named."""
    wanted, case = only or ("webnlg", "verification", "tekgen", "corpus-5mb"), data / "text" / "webnlg"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "webnlg" in wanted:
            yield from webnlg(data, case, scratch)
        if "verification" in wanted:
            yield from verification(case)
        if "tekgen" in wanted:
            yield from tekgen(data, scratch)
        if "models" in wanted:
            yield from models(case)
        for name in (name for name in MEGABYTES if name in wanted):
            yield from large(name, case, scratch)


def is_unseen(key: str) -> bool:
    return zlib.crc32(key.encode()) % 2 == 1


def quality(found: set, gold: set) -> dict[str, float]:
    right = len(found & gold)
    return {
        "precision": right / max(len(found), 1),
        "recall": right / max(len(gold), 1),
        "F1": 2 * right / max(len(found) + len(gold), 1),
    }


def unpacked(case: Path, name: str) -> bytes:
    return lzma.decompress((case / f"{name}.xz").read_bytes())


def gold_of(case: Path, name: str) -> set[tuple[str, ...]]:
    return set(pl.read_csv(unpacked(case, f"gold-{name}.csv")).rows())


def in_graph(case: Path, column: str) -> pl.Expr:
    return pl.col(column).str.starts_with(json.loads((case / "case.json").read_text())["entities"])


def speed(name: str, cost, **bounds: float) -> Figure:
    sentences = int(re.search(r"Read ([\d,]+) sentences", cost.output)[1].replace(",", ""))
    return Figure(name, "sentences/s, whole process", sentences / cost.seconds, **bounds)


def webnlg(data: Path, case: Path, scratch: Path) -> Iterator[Figure]:
    output = scratch / "webnlg.jsonl"
    cost = kgweld("annotate", case / "graph.nt.xz", case / "texts.jsonl.xz", "-o", output)
    scores, lines = score(data, "text", case, output), pl.read_ndjson(output, infer_schema_length=None)
    linked = lines.filter(in_graph(case, "entity")).select("document", "entity")
    accepted = lines.filter(in_graph(case, "object"), status="accepted").select(FACT)
    for name, gold, found, target in (
        ("linking", "mentions", linked, 0.94),
        ("facts", "facts", accepted, 0.6),
    ):
        yield Figure("webnlg", f"{name} F1", scores[name]["f1"], at_least=target)
        halves = ({row for row in rows if is_unseen(row[0])} for rows in (found.rows(), gold_of(case, gold)))
        yield Figure("webnlg", f"{name} F1, unseen half", quality(*halves)["F1"], at_least=target)
    yield speed("webnlg", cost, at_least=1000)
    yield Figure("webnlg", "GB", cost.gigabytes)


def verification(case: Path) -> Iterator[Figure]:
    """The new links as extracted, and after each further check."""
    verdicts = library.annotate(case / "graph.nt.xz", case / "texts.jsonl.xz").verdicts
    new, gold = verdicts.filter(in_graph(case, "object"), pl.col("status") != "known"), gold_of(case, "facts")
    stages = {
        "as extracted": pl.col("confidence") >= 0.5,
        "after the prior": pl.col("probability") >= 0.5,
        "after all checks": pl.col("status") == "accepted",
    }
    for stage, stands in stages.items():
        for name, value in quality(set(new.filter(stands).select(FACT).rows()), gold).items():
            yield Figure("verification", f"{name} {stage}", value)


def models(case: Path) -> Iterator[Figure]:
    """Linking on a sample, without models and with each."""
    texts = pl.read_ndjson(unpacked(case, "texts.jsonl"))
    texts = texts.gather_every(texts.height // MODEL_DOCUMENTS)
    documents = set(texts["id"])
    gold = {row for row in gold_of(case, "mentions") if row[0] in documents}
    for name, options in {
        "no model": {},
        **{model: {option: model} for option, model in MODELS.items()},
    }.items():
        mentions = library.annotate(case / "graph.nt.xz", texts, **options).mentions
        found = set(mentions.filter(in_graph(case, "entity")).select("document", "entity").rows())
        yield Figure("models", f"linking F1, {name}", quality(found, gold)["F1"])


def tekgen(data: Path, scratch: Path) -> Iterator[Figure]:
    with tarfile.open(data / "text" / "text2kgbench.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    root = scratch / "text2kgbench-tekgen"
    rows = [tekgen_scores(root, path.stem) for path in sorted((root / "ontologies" / "owl").glob("*.ttl"))]
    scores = pl.DataFrame(rows)
    for name in scores.drop("unseen").columns:
        target = 0.4 if name == "F1" else None
        yield Figure("tekgen", name, scores[name].mean(), at_least=target)
        yield Figure("tekgen", f"{name}, unseen half", scores.filter("unseen")[name].mean(), at_least=target)


def tekgen_facts(root: Path, ontology: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The test sentences, and the facts drawn from them given the ontology and the train part.

    The set has some sentences in both parts. These are `repeated`.
    """
    train = pl.read_ndjson(root / "train" / f"{ontology}_train.jsonl", infer_schema_length=None)
    test = pl.read_ndjson(root / "ground_truth" / f"{ontology}_ground_truth.jsonl", infer_schema_length=None)
    examples = train.select(subject="sub_label", predicate="rel_label", object="obj_label", sentence="sent")
    graph = root / "ontologies" / "owl" / f"{ontology}.ttl"
    facts = library.annotate(graph, test.select("id", text="sent"), examples=examples).facts
    return test.with_columns(repeated=pl.col("sent").is_in(train["sent"].implode())), facts


def tekgen_scores(root: Path, ontology: str) -> dict[str, object]:
    test, facts = tekgen_facts(root, ontology)
    accepted = facts.filter(status="accepted")
    return {
        "unseen": is_unseen(ontology.split("_")[-1]),
        "F1": sentence_f1(test, accepted, lenient=True),
        "F1 on sentences that train lacks": sentence_f1(
            test.filter(~test["repeated"]), accepted, lenient=True
        ),
        "F1 with every relation judged": sentence_f1(test, accepted, lenient=False),
        "F1 with rejected facts too": sentence_f1(test, facts, lenient=True),
    }


def sentence_f1(test: pl.DataFrame, facts: pl.DataFrame, *, lenient: bool) -> float:
    """The mean over sentences. The authors' rule is `lenient`: it judges only a sentence's gold relations.

    Under it, too, names must be equal but for case and spaces, and a sentence with no gold triple scores 0.
    """
    by_sentence, total = facts.rows_by_key("document", named=True), 0.0
    for row in test.iter_rows(named=True):
        gold = {squashed(triple["sub"], triple["rel"], triple["obj"]) for triple in row["triples"]}
        found = {
            squashed(fact["subject_name"], fact["predicate_name"], spelled(fact))
            for fact in by_sentence.get(row["id"], [])
        }
        relations = {triple[1] for triple in gold}
        total += quality({triple for triple in found if triple[1] in relations or not lenient}, gold)["F1"]
    return total / test.height


def squashed(*names: str) -> tuple[str, ...]:
    return tuple(re.sub(r"[_\s]", "", name).lower() for name in names)


def spelled(fact: dict) -> str:
    """The set writes every date as `01 January 1987`, even where only the year is known."""
    if not fact["is_link"] and re.fullmatch(r"[12]\d{3}(-\d\d){0,2}", fact["object"]):
        return date.fromisoformat((fact["object"] + "-01-01")[:10]).strftime("%d %B %Y")
    return fact["object_name"]


def large(name: str, case: Path, scratch: Path) -> Iterator[Figure]:
    corpus = scratch / f"{name}.jsonl"
    write_corpus(case, corpus, MEGABYTES[name] * 10**6)
    cost = kgweld("annotate", case / "graph.nt.xz", corpus, "-o", scratch / "large.jsonl")
    yield Figure(name, "seconds", cost.seconds)
    yield speed(name, cost, at_least=1000)
    yield Figure(name, "GB", cost.gigabytes, at_most=2)


def write_corpus(case: Path, path: Path, size: int) -> None:
    """WebNLG's texts in fives. Some numbers and names are changed, so that new facts keep coming."""
    texts = [json.loads(line)["text"] for line in unpacked(case, "texts.jsonl").splitlines()]
    random = np.random.default_rng(0)

    def varied(word: re.Match[str]) -> str:
        return "".join(random.permutation(list(word[0]))).capitalize() if random.random() < 0.1 else word[0]

    with path.open("w", encoding="utf-8") as file:
        written = 0
        while written < size:
            text = " ".join(texts[row] for row in random.integers(len(texts), size=5))
            line = json.dumps({"id": str(written), "text": re.sub(r"[A-Z][a-z]{5,}|\d{3,}", varied, text)})
            written += file.write(line + "\n")
