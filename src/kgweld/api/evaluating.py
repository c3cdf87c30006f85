"""`evaluate`: score clusters, mappings, truths or a model against gold."""

from pathlib import Path

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.evaluation import Evaluation, pairs_within, score_clusters, score_mappings, score_truths
from kgweld.formats import LINE, SourceLike, read_links, read_table
from kgweld.formats.mappings.files import is_mapping_file, read_mappings
from kgweld.formats.sources import is_path
from kgweld.graph.model import NAMED_PAIR
from kgweld.run.folder.files import RunFiles
from kgweld.run.folder.layout import CLUSTERS, MAPPINGS, PAIRS
from kgweld.run.learning.layout import MODEL

_CLUSTERS = ["entity", "source", "id"]
_RANKS = ["source", "id", "candidate_source", "candidate_id", "rank"]
_TRUTHS = ["entity", "attribute", "value"]
_MAPPINGS = ["left", "relation", "right"]


def evaluate(
    result: SourceLike,
    gold: SourceLike | None = None,
    *,
    seeds: SourceLike | None = None,
    partial: bool = False,
    ranks: SourceLike | None = None,
    labels: SourceLike | None = None,
    classifier: str | None = None,
    auc: bool = False,
    device: str = "auto",
) -> Evaluation:
    """Score a result against gold. What kind of result it is shows in its columns.

    `result` is what another verb returned, a run folder, or a file or frame of clusters, mappings or truths.
    Pairs in `seeds` are left out. `partial` says that the gold lists only some of the true pairs of records.
    With the `ranks` that `align` kept, clusters also get Hits@k and MRR among the test entities.

    A model or its folder is scored on its test split, or on the triples in `gold`. With `labels`, a table of
    entities and their classes, it is scored on telling the classes in `gold` from its embeddings;
    `methods` lists the `classifier`s. With `auc`, it is scored on telling links from absent ones.
    """
    if _is_model(result):
        from kgweld.api.model_scores import evaluate_model

        if seeds is not None or partial or ranks is not None:
            raise UsageError("--seeds, --partial and --ranks do not apply to a model.")
        return evaluate_model(result, gold, labels, device, classifier=classifier, auc=auc)
    if labels is not None or classifier is not None or auc:
        raise UsageError("--labels, --classifier and --auc apply to a model only.")
    if gold is None:
        raise UsageError("There is nothing to score against. Give the right answers with --gold FILE.")
    if is_path(result) and Path(result).is_dir() and not _parts(result):
        return _evaluate_run(Path(result), gold, seeds, partial, ranks)
    table = _table(_answers(result))
    if _has(table, _CLUSTERS):
        return _evaluate_clusters(_clusters(table, _name(result, "result")), gold, seeds, partial, ranks)
    if partial or ranks is not None:
        raise UsageError("--partial and --ranks apply to clusters only.")
    if _has(table, _MAPPINGS):
        given = None if seeds is None else _mappings(seeds)
        return score_mappings(_with_inverses(table), _mappings(gold), seeds=given, gold_name=_name(gold))
    if _has(table, _TRUTHS):
        if seeds is not None:
            raise UsageError("--seeds applies to clusters and mappings only.")
        return score_truths(table, _require(_table(gold), _TRUTHS, _name(gold)), gold_name=_name(gold))
    raise InputError(
        "this is not a result that can be scored.",
        file=_name(result, "result"),
        remedy=f"Give a run folder, clusters ({','.join(_CLUSTERS)}), truths ({','.join(_TRUTHS)}) "
        "or mappings (SSSOM or Alignment API). Ranks go beside their clusters, with --ranks.",
    )


def _is_model(result: SourceLike) -> bool:
    return hasattr(result, "trained") or (is_path(result) and (Path(result) / MODEL.manifest).is_file())


def _answers(result: SourceLike) -> SourceLike:
    """The frame to score, if this is what a verb returned."""
    frames = (getattr(result, name, None) for name in ("clusters", "truths", "mappings"))
    return next((frame for frame in frames if isinstance(frame, pl.DataFrame)), result)


def _evaluate_run(
    folder: Path, gold: SourceLike, seeds: SourceLike | None, partial: bool, ranks: SourceLike | None
) -> Evaluation:
    """A run's clusters; or its mappings, if the gold maps terms and names no record."""
    run = RunFiles(folder)
    clusters = _clusters(pl.concat(map(_table, run.files(CLUSTERS))), str(folder / CLUSTERS))
    if is_mapping_file(gold):
        terms = read_mappings(gold)
        if not clusters["id"].is_in(pl.concat([terms["left"], terms["right"]]).implode()).any():
            return evaluate(folder / MAPPINGS, gold, seeds=seeds, partial=partial, ranks=ranks)
    pairs = run.read(PAIRS, lambda table: table) if (folder / PAIRS).exists() else None
    return _evaluate_clusters(clusters, gold, seeds, partial, ranks, pairs)


def _evaluate_clusters(
    clusters: pl.DataFrame,
    gold: SourceLike,
    seeds: SourceLike | None,
    partial: bool,
    ranks: SourceLike | None,
    pairs: pl.DataFrame | None = None,
) -> Evaluation:
    given = [] if seeds is None else [_links(seeds)]
    if pairs is not None:
        given.append(pairs.filter(basis="seed").select(pl.col(NAMED_PAIR).cast(pl.String)))
    return score_clusters(
        clusters,
        _links(gold),
        partial=partial,
        seeds=pl.concat(given) if given else None,
        candidates=pairs,
        ranks=None if ranks is None else _ranks(ranks, clusters),
        gold_name=_name(gold),
    )


def _name(source: SourceLike, otherwise: str = "gold") -> str:
    return str(source) if is_path(source) else otherwise


def _has(table: pl.DataFrame, columns: list[str]) -> bool:
    return set(columns) <= set(table.columns)


def _require(table: pl.DataFrame, columns: list[str], name: str) -> pl.DataFrame:
    if missing := [column for column in columns if column not in table.columns]:
        raise InputError(
            f'there is no column "{missing[0]}".', file=name, remedy=f"It needs {','.join(columns)}."
        )
    return table


def _parts(source: SourceLike) -> list[Path]:
    """The files of a table that Spark wrote as a folder."""
    return sorted(Path(source).glob("part-*.csv")) if is_path(source) else []


def _table(source: SourceLike) -> pl.DataFrame:
    if parts := _parts(source):
        return pl.concat(map(_table, parts))
    if is_mapping_file(source):
        return read_mappings(source)
    table = read_table(source)
    tidy = {name: name.strip().lower() for name in table.columns if name != LINE}
    return table.rename(tidy) if len(set(tidy.values())) == len(tidy) else table


def _links(source: SourceLike) -> pl.DataFrame:
    """Pairs in any form, or a file of clusters."""
    try:
        return read_links(source).select(pl.col(NAMED_PAIR).cast(pl.String))
    except InputError as not_links:
        try:
            table = _require(_table(source), _CLUSTERS, _name(source))
        except InputError:
            raise not_links from None
        return pairs_within(table, _name(source))


def _ranks(source: SourceLike, clusters: pl.DataFrame) -> pl.DataFrame:
    name = _name(source, "ranks")
    table = _require(_table(source), _RANKS, name)
    table = table.with_columns(pl.col("rank").str.strip_chars().cast(pl.Float64, strict=False))
    if len(bad := table.filter(pl.col("rank").is_null())):
        raise InputError("the rank is not a number.", file=name, line=bad[LINE][0], remedy="Correct it.")
    if len(bad := table.join(clusters, on=["source", "id"], how="anti", maintain_order="left")):
        raise InputError(
            f'the clusters have no record "{bad["id"][0]}" of {bad["source"][0]}.',
            file=name,
            line=bad[LINE][0],
            remedy="Give the ranks that the same run wrote.",
        )
    return table.select(_RANKS).rename(dict(zip(_RANKS, NAMED_PAIR, strict=False)))


def _mappings(source: SourceLike) -> pl.DataFrame:
    if is_mapping_file(source) or "relation" in getattr(source, "columns", ()):
        return _with_inverses(_require(_table(source), _MAPPINGS, _name(source)))
    links = read_links(source)
    return links.select(left="left_id", relation=pl.lit("="), right="right_id")


def _with_inverses(table: pl.DataFrame) -> pl.DataFrame:
    """The frame that `match` returns marks inverses in a column; files have a relation for them."""
    if "inverse" not in table.columns:
        return table
    inverse = pl.col("inverse").str.to_lowercase() == "true"
    return table.with_columns(relation=pl.when(inverse).then(pl.lit("inverse")).otherwise("relation"))


def _clusters(table: pl.DataFrame, name: str) -> pl.DataFrame:
    written = pl.col("probability") if "probability" in table.columns else pl.lit(None, pl.String)
    probability = written.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    checks = (
        (pl.any_horizontal(pl.col(_CLUSTERS).is_null()), "a cell is empty.", "Fill entity, source and id."),
        (~pl.struct("source", "id").is_first_distinct(), "this record is listed twice.", "Keep one row."),
        (
            written.is_not_null() & ~probability.is_between(0, 1).fill_null(False),
            "the probability is not a number from 0 to 1.",
            "Correct it or leave it empty.",
        ),
    )
    for is_bad, problem, remedy in checks:
        if len(bad := table.filter(is_bad)):
            raise InputError(problem, file=name, line=bad[LINE][0], remedy=remedy)
    if table.is_empty():
        raise InputError("it holds no record.", file=name, remedy="Give the clusters that align wrote.")
    return table.select(*_CLUSTERS, probability=probability)
