"""Scoring a link predictor by where it ranked the true answers."""

import polars as pl

from kgweld.evaluation.result import Evaluation

HITS = 1, 3, 10


def rank_figures(ranks: pl.Series) -> dict[str, float]:
    places = ranks.to_numpy()
    hits = {f"hits@{count}": round(float((places <= count).mean()), 4) for count in HITS}
    return {"mrr": round(float((1 / places).mean()), 4), **hits}


def score_ranks(ranks: pl.DataFrame) -> Evaluation:
    """`ranks` has a row for each fact, with its `tail_rank`, its `head_rank`, and whether it is `unseen`."""
    both = pl.concat([ranks["tail_rank"], ranks["head_rank"]])
    figures = {
        **rank_figures(both),
        "mean_rank": round(float(both.to_numpy().mean()), 1),
        **{f"{end}_mrr": rank_figures(ranks[f"{end}_rank"])["mrr"] for end in ("tail", "head")},
        "triples": ranks.height,
        "unseen": int(ranks["unseen"].sum()),
    }
    hits = ", ".join(f"Hits@{count} {figures[f'hits@{count}']:.4f}" for count in HITS)
    lines = [
        f"MRR {figures['mrr']:.4f}, {hits}.",
        "Ranked {triples:,} triples among all entities, filtered: tails at MRR {tail_mrr:.4f}, and heads at "
        "{head_mrr:.4f}.".format_map(figures),
    ]
    if figures["unseen"]:
        lines.append(f"{figures['unseen']:,} of them name a term that training never saw, and count too.")
    missed = ranks.filter(pl.max_horizontal("tail_rank", "head_rank") > 1)
    errors = missed.select(
        pl.exclude("unseen"), error=pl.when("unseen").then(pl.lit("unseen")).otherwise(pl.lit("outranked"))
    )
    return Evaluation("ranks", figures, errors, tuple(lines))
