"""The task of one part: run the aligner, and report what it says of the part's own records."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.alignment.constraints.told import Told, inside
from kgweld.alignment.distributed.dossiers import Outline
from kgweld.alignment.distributed.sizing import Plan, give_back_memory
from kgweld.alignment.result import Alignment
from kgweld.engines.held import Piece
from kgweld.sparse.threads import at_most

# A match that is surer than this is not judged again.
SURE = 0.99
# A part that finds this share of the earlier matches by itself needs no help.
FOUND_AGAIN = 0.6
# The odds of a new match in a later round are divided by the number of parts, up to this.
MOST_DISCOUNT = 10

ENDS = ["left", "right"]
_ENDS = dict.fromkeys(ENDS, pl.Int32)
STATED = pl.Schema({**_ENDS, "basis": pl.String})
PAIRS = pl.Schema({**_ENDS, "probability": pl.Float64, "score": pl.Float64, "basis": pl.String})
# A verdict is by one part (`judge`) in one `round`. A `firm` one joins a pair for good. It is `crossing` if
# one of the records was in the part only by the overlap.
_BY = {"round": pl.Int32, "judge": pl.Int32}
VERDICTS = pl.Schema(
    [*PAIRS.items(), *_BY.items(), *((name, pl.Boolean) for name in ("joined", "firm", "crossing"))]
)
EVIDENCE = pl.Schema({**_ENDS, "evidence": pl.String, "weight": pl.Float64, **_BY})

# Takes a graph and its values, and `seeds`, `told`, `is_part` and `min_probability` by keyword.
Aligner = Callable[..., Alignment]


@dataclass(frozen=True)
class Judge:
    outline: Outline
    align: Aligner
    round: int
    plan: Plan
    min_probability: float

    def __call__(
        self,
        part: int,
        members: pl.DataFrame,
        dossiers: pl.DataFrame,
        told: pl.DataFrame,
        keys: pl.DataFrame,
        doubts: pl.DataFrame | None = None,
    ) -> list[pl.DataFrame]:
        """`told` has the user's STATED links and bans, and `keys` those of the rules that keep apart.

        Later rounds have `doubts`: the pairs that are joined, but not for good.
        """
        piece, members = self.outline.piece(dossiers), members.sort("record")
        told = told.with_columns(piece.own_records(told[end]) for end in ENDS).drop_nulls().sort(ENDS)
        said = _told(told, keys.with_columns(piece.own_records(keys["record"])))
        values = self.outline.values(piece, dossiers)
        align = partial(self.align, piece.graph, values, told=said, is_part=self.plan.parts > 1)
        align = partial(align, min_probability=self.min_probability)
        seeds = told.filter(basis=certain.SEED).select(ENDS)
        with at_most(self.plan.threads):
            found = align(seeds=seeds)
            if self.round and _misses(found, anchors := _anchors(piece, members)):
                del found
                # Matches that are still spreading have the next round to refute them.
                found, doubts = align(seeds=pl.concat([seeds, anchors])), None
        give_back_memory()
        pairs = self._verdicts(found, members)
        if doubts is not None:
            pairs = self._discounted(pairs, doubts.select(piece.own_records(doubts[end]) for end in ENDS))
        evidence = found.evidence.join(pairs, on=ENDS, how="semi")
        return [
            frame.with_columns(
                *(piece.records.gather(frame[end]).alias(end) for end in ENDS), round=self.round, judge=part
            )
            for frame in (pairs, evidence)
        ]

    def _verdicts(self, found: Alignment, members: pl.DataFrame) -> pl.DataFrame:
        left, right = (members[found.pairs[end]] for end in ENDS)
        one_source = self.outline.side(left["record"]) == self.outline.side(right["record"])
        joined = pl.Series(inside(found.clusters["entity"].to_numpy(), found.pairs))
        weighed = found.pairs["basis"] == "evidence"
        ours = left["own"] | right["own"]
        if self.round:
            # What is stated, and the duplicates, were settled when the parts held every record.
            ours &= weighed & ~one_source & (left["group"] != right["group"])
        firm = joined & ((found.pairs["probability"] > SURE) | one_source | ~weighed)
        return found.pairs.with_columns(
            joined=joined, firm=firm, crossing=left["own"] != right["own"]
        ).filter(ours)

    def _discounted(self, verdicts: pl.DataFrame, doubts: pl.DataFrame) -> pl.DataFrame:
        """Most records that are left have no partner, and the cut brought each its best look-alike of all.

        The aligner takes that for the best of one part, and each round is another chance for it to pass.
        """
        p, discount = pl.col("probability"), min(self.plan.parts, MOST_DISCOUNT)
        new = verdicts.join(doubts, on=ENDS, how="anti")
        new = new.with_columns(probability=(p / (p + discount * (1 - p))).round(6)).with_columns(
            joined=pl.col("joined") & (p >= self.min_probability), firm=pl.col("firm") & (p > SURE)
        )
        return pl.concat([verdicts.join(doubts, on=ENDS, how="semi"), new])


def _misses(found: Alignment, anchors: pl.DataFrame) -> bool:
    """Earlier matches are seeds only where they must be, as without names.

    Most of their edges lie in other parts, so they teach the aligner that a match needs little evidence.
    """
    return bool(inside(found.clusters["entity"].to_numpy(), anchors).sum() < FOUND_AGAIN * len(anchors))


def _anchors(piece: Piece, members: pl.DataFrame) -> pl.DataFrame:
    """The earlier matches that have edges here."""
    graph = piece.graph
    edges = graph.with_records(graph.with_records(graph.statements, "subject", "left"), "object", "right")
    edges = edges.drop_nulls(ENDS)
    linked = members["group"].gather(pl.concat([edges["left"], edges["right"]]))
    anchored = members.filter(pl.col("group").is_in(linked.implode()), pl.col("group") != pl.col("record"))
    return pl.DataFrame(
        {"left": piece.own_records(anchored["group"]), "right": piece.own_records(anchored["record"])}
    )


def _told(links: pl.DataFrame, keys: pl.DataFrame) -> Told:
    same, different, keyed = (
        links.filter(basis=basis).select(ENDS)
        for basis in (certain.DECIDED_SAME, certain.DECIDED_DIFFERENT, certain.RULE_SAME)
    )
    return Told(same, different, keyed, tuple(keys.sort("rule", "record").partition_by("rule")))
