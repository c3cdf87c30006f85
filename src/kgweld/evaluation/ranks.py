"""Scoring a link predictor by where it ranked the true answers."""

import polars as pl

from kgweld.evaluation.result import Evaluation

HITS = 1, 3, 10


def score_ranks(ranks: pl.DataFrame) -> Evaluation:
    """`ranks` has a row for each fact, with its `tail_rank`, its `head_rank`, and whether it is `unseen`."""
    both = pl.concat([ranks["tail_rank"], ranks["head_rank"]]).to_numpy()
    figures = {
        "mrr": round(float((1 / both).mean()), 4),
        **{f"hits@{count}": round(float((both <= count).mean()), 4) for count in HITS},
        "mean_rank": round(float(both.mean()), 1),
        **{
            f"{end}_mrr": round(float((1 / ranks[f"{end}_rank"].to_numpy()).mean()), 4)
            for end in ("tail", "head")
        },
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
