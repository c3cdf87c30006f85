"""Pairwise scores for clusters. Pairs are counted, never listed, so a huge cluster costs nothing extra."""

from typing import Any

import polars as pl

from kgweld.errors import InputError
from kgweld.evaluation.candidates import candidate_lines, score_candidates
from kgweld.evaluation.result import Evaluation, f1_figures, f1_lines, share
from kgweld.graph.model import NAMED_PAIR, row_number

_PAIR = ["left", "right"]
_BINS = 10
# Wrong pairs are listed for clusters up to this size, and counted for all.
_LARGEST_LISTED = 50
_MOST_GOLD_PAIRS = 50_000_000


def score_clusters(
    clusters: pl.DataFrame,
    gold: pl.DataFrame,
    *,
    partial: bool = False,
    seeds: pl.DataFrame | None = None,
    candidates: pl.DataFrame | None = None,
    ranks: pl.DataFrame | None = None,
    gold_name: str = "gold",
) -> Evaluation:
    """Score `entity, source, id, probability` against links (`NAMED_PAIR`; the sources are null for IRIs).

    With `partial` gold, a pair is judged only if one of its records has a gold partner in the other's source.
    `seeds` are left out of both sides. `candidates` are the pairs that the run considered. `ranks` are links
    from each record to its candidates, with their `rank`.
    """
    gold = _respelled(gold, clusters["id"])
    records = _records(clusters, gold, gold_name)
    truth = _with_joined(_locate(gold, records), records)
    unknown = records["entity"].null_count()
    if truth.is_empty() or not any(records["entity"].gather(truth[side]).count() for side in _PAIR):
        example = records.filter(pl.col("entity").is_null()).head(1)
        raise InputError(
            "none of its pairs names a record of the result.",
            file=gold_name,
            remedy=f"The result's records are like {_example(records)}"
            + (f", and the gold's like {_example(example)}." if unknown else "."),
        )
    known = records.drop_nulls("entity")
    sizes = known["entity"].value_counts()["count"].cast(pl.Int64)
    partners = _partner_sources(truth, records)
    made, judged = int((sizes * (sizes - 1) // 2).sum()), _count_judged(known, partners)
    calibration = None if partial else _calibration_error(known, truth)

    given = truth[_PAIR].clear() if seeds is None else _locate(_respelled(seeds, clusters["id"]), records)
    given_joined = _with_joined(given, records).filter("joined")
    made -= len(given_joined)
    judged -= len(_judged(given_joined, records, partners))
    scored = truth.join(given, on=_PAIR, how="anti")
    right = int(scored["joined"].sum())

    figures = f1_figures(right, judged if partial else made, len(scored))
    figures |= {"largest_cluster": sizes.max(), "unknown_records": unknown, "seeds": len(given)}
    if partial:
        figures["unjudged"] = made - judged
    else:
        figures |= {"calibration_error": calibration, "precision_if_partial": share(right, judged)}
    missed = scored.filter(~pl.col("joined")).select(*_PAIR, error=pl.lit("missed"))
    if candidates is not None:
        considered = _locate(candidates, records).with_columns(considered=True)
        error = pl.when("considered").then("error").otherwise(pl.lit("not a candidate"))
        missed = missed.join(considered, on=_PAIR, how="left").select(*_PAIR, error=error)
        figures["missed_by_search"] = int((missed["error"] != "missed").sum())
    wrong = _small_cluster_pairs(known).join(pl.concat([truth[_PAIR], given]), on=_PAIR, how="anti")
    wrong = (_judged(wrong, records, partners) if partial else wrong).with_columns(error=pl.lit("wrong"))
    lines = _lines(figures)
    if ranks is not None and len(scored):
        test = _ends(gold, records).unique()
        test = test.join(_both_ways(scored), left_on=_PAIR, right_on=["record", "other"], how="semi")
        ranked = _ends(ranks, records).with_columns(ranks["rank"]).drop_nulls().unique(_PAIR, keep="first")
        figures |= score_candidates(ranked, test, records["place"])
        lines += candidate_lines(figures)
    return Evaluation("clusters", figures, _named(pl.concat([wrong, missed]), records), lines)


def pairs_within(groups: pl.DataFrame, name: str = "gold") -> pl.DataFrame:
    """The links between all records (`source`, `id`) that have the same `entity`."""
    groups = groups.select("entity", "source", "id").drop_nulls().unique().with_row_index()
    if (groups["entity"].value_counts()["count"].cast(pl.Int64) ** 2).sum() > 2 * _MOST_GOLD_PAIRS:
        raise InputError(
            f"its groups hold more than {_MOST_GOLD_PAIRS:,} pairs.",
            file=name,
            remedy="Check that each group is one entity, or score a sample.",
        )
    pairs = groups.join(groups, on="entity").filter(pl.col("index") < pl.col("index_right"))
    return pairs.select(left_source="source", left_id="id", right_source="source_right", right_id="id_right")


def _respelled(links: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """An id that the result has only in another Unicode normal form takes the result's spelling."""
    accented = ids.filter(ids.str.len_bytes() > ids.str.len_chars()).unique().sort()
    spellings = dict(zip(accented.str.normalize("NFC"), accented, strict=True))
    end = pl.col("left_id", "right_id")
    respelled = end.str.normalize("NFC").replace(spellings)
    return links.with_columns(
        pl.when(end.is_in(accented.implode())).then(end).otherwise(respelled),
        pl.col("left_source", "right_source").cast(pl.String).str.strip_chars(),
    )


def _example(records: pl.DataFrame) -> str:
    source, id_ = records["source", "id"].row(0)
    return f'"{id_}"' + (f" of {source}" if source else "")


def _records(clusters: pl.DataFrame, gold: pl.DataFrame, gold_name: str) -> pl.DataFrame:
    """The result's records, then those that only the gold knows, which have no entity."""
    records = clusters.select(pl.col("entity").rank("dense"), "source", "id", "probability").sort(
        "source", "id"
    )
    ends = pl.concat(gold.select(source=f"{side}_source", id=f"{side}_id") for side in _PAIR).unique()
    ends = ends.cast({"source": pl.String})
    bare, placed = ends.filter(pl.col("source").is_null()), ends.drop_nulls("source")
    if len(bare):
        places = records.join(bare, on="id", how="semi").group_by("id").agg(pl.col("entity").n_unique())
        if len(ambiguous := places.filter(pl.col("entity") > 1)):
            raise InputError(
                f'"{ambiguous["id"].min()!s}" is the id of different records in several sources.',
                file=gold_name,
                remedy=f"Give it the columns {','.join(NAMED_PAIR)}.",
            )
        # To gold that names no sources, one IRI is one record however many sources have it.
        repeated = ~pl.struct("entity", "id").is_first_distinct()
        records = records.filter(~(repeated & pl.col("id").str.contains(":", literal=True)))
    strangers = pl.concat(
        [bare.join(records, on="id", how="anti"), placed.join(records, on=["source", "id"], how="anti")]
    )
    everyone = pl.concat([records, strangers.sort("source", "id")], how="diagonal")
    return everyone.with_columns(record=row_number(), place=pl.col("source").fill_null("").rank("dense"))


def _ends(links: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """`left` and `right` of each link as record numbers, null where unknown."""
    by_id = records.unique("id", keep="first")
    ends = {}
    for side in _PAIR:
        end = links.select(source=pl.col(f"{side}_source").cast(pl.String), id=f"{side}_id")
        placed = end.join(records, on=["source", "id"], how="left", maintain_order="left")["record"]
        bare = end.join(by_id, on="id", how="left", maintain_order="left")["record"]
        ends[side] = bare.zip_with(end["source"].is_null(), placed)
    return pl.DataFrame(ends)


def _locate(links: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Distinct `left` < `right` as record numbers."""
    return (
        _ends(links, records)
        .filter(pl.col("left") != pl.col("right"))
        .select(left=pl.min_horizontal(_PAIR), right=pl.max_horizontal(_PAIR))
        .unique()
    )


def _with_joined(pairs: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    left, right = (records["entity"].gather(pairs[side]) for side in _PAIR)
    return pairs.with_columns(joined=(left == right).fill_null(False))


def _both_ways(pairs: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pairs.select(record="left", other="right"), pairs.select(record="right", other="left")])


def _partner_sources(truth: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """`record` and `place`: the sources in which the gold gives each record a partner."""
    links = _both_ways(truth)
    return links.select("record", place=records["place"].gather(links["other"])).unique()


def _judged(pairs: pl.DataFrame, records: pl.DataFrame, partners: pl.DataFrame) -> pl.DataFrame:
    found = (
        pairs.select(*_PAIR, record=side, place=records["place"].gather(pairs[other])).join(
            partners, on=["record", "place"], how="semi"
        )
        for side, other in (_PAIR, _PAIR[::-1])
    )
    return pl.concat(found)[_PAIR].unique()


def _count_judged(records: pl.DataFrame, partners: pl.DataFrame) -> int:
    """Between two sources in a cluster: the pairs vouched for from either end, less those from both."""
    sizes = records.group_by("entity", other="place").agg(size=pl.len().cast(pl.Int64))
    vouching = (
        records.join(partners.rename({"place": "other"}), on="record")
        .group_by("entity", "place", "other")
        .agg(count=pl.len().cast(pl.Int64))
    )
    back = vouching.select("entity", place="other", other="place", back="count")
    table = vouching.join(sizes, on=["entity", "other"]).join(
        back, on=["entity", "place", "other"], how="left"
    )
    itself = (pl.col("place") == pl.col("other")).cast(pl.Int64)
    doubled = pl.col("count") * (2 * (pl.col("size") - itself) - (pl.col("back").fill_null(0) - itself))
    return int(table.select(doubled.sum()).item()) // 2


def _calibration_error(records: pl.DataFrame, truth: pl.DataFrame) -> float | None:
    """Each merged record's probability against the share of its partners that are right, bin by bin."""
    merged = records.with_columns(partners=pl.len().over("entity") - 1).filter(pl.col("partners") > 0)
    if merged["probability"].has_nulls():
        return None
    right = _both_ways(truth.filter("joined")).group_by("record").len("right")
    stated = pl.col("probability")
    gaps = (
        merged.join(right, on="record", how="left")
        .group_by(bin=(stated * _BINS).floor().clip(0, _BINS - 1))
        .agg(gap=(stated - pl.col("right").fill_null(0) / pl.col("partners")).sum())
    )
    return share(float(gaps["gap"].abs().sum()), len(merged))


def _small_cluster_pairs(records: pl.DataFrame) -> pl.DataFrame:
    small = records.filter(pl.len().over("entity").is_between(2, _LARGEST_LISTED))["entity", "record"]
    pairs = small.join(small, on="entity").select(left="record", right="record_right")
    return pairs.filter(pl.col("left") < pl.col("right"))


def _named(errors: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    errors = errors.sort("error", *_PAIR)
    ends = (
        records[part].gather(errors[side]).alias(f"{side}_{part}")
        for side in _PAIR
        for part in ("source", "id")
    )
    return errors.select("error", *ends)


def _lines(figures: dict[str, Any]) -> tuple[str, ...]:
    lines = f1_lines(figures, "pairs judged" if "unjudged" in figures else "pairs made")
    remarks = {
        "unjudged": "Pairs that the gold cannot judge: {:,}.",
        "seeds": "Seed pairs left out: {:,}.",
        "missed_by_search": "Missed pairs that were not among the run's candidates: {:,}.",
        "unknown_records": "Gold records that the result lacks (their pairs count as missed): {:,}.",
        "calibration_error": "The stated probabilities are off by {:.4f} on average.",
        "largest_cluster": "Records in the largest cluster: {:,}.",
    }
    lines += [text.format(figures[name]) for name, text in remarks.items() if figures.get(name)]
    if figures.get("precision_if_partial", 0) > figures["precision"]:
        lines.append(
            "If the gold lists only some of the true pairs, pass --partial: "
            f"precision is then {figures['precision_if_partial']:.4f}."
        )
    return tuple(lines)
