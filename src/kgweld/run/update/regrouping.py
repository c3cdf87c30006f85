"""The alignment after an update: the last run's, with the entities that were touched made anew."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from kgweld.alignment import Alignment
from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.certain import DECIDED_SAME, components
from kgweld.alignment.constraints.respelled import respelled_ids
from kgweld.alignment.constraints.told import Stated, inside
from kgweld.alignment.matching.candidates import SURE
from kgweld.alignment.scoring.confidence import belonging, estimates
from kgweld.alignment.scoring.scored import Scored
from kgweld.graph.model import NAMED_PAIR, row_number
from kgweld.run.finder.features import topics
from kgweld.run.finder.index import Index
from kgweld.run.folder.layout import PAIRS
from kgweld.run.identity.tracing import Lineage
from kgweld.run.pipeline import Inputs
from kgweld.run.stages.entities import named_records
from kgweld.run.stages.linking import links_and_bans
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.edits import Edits
from kgweld.run.update.memory import Memory
from kgweld.run.update.placing import Leanings, Placer
from kgweld.sparse.arrays import Ints, Mask, Pairs

ENDS = ["left", "right"]
SUREST = 1 - 1e-6


@dataclass(frozen=True)
class Regrouped:
    """alignment: its `evidence` is only that of the new pairs.
    dropped: the old pairs that went, by name. remade: the records whose entities were made anew.
    """

    alignment: Alignment
    dropped: pl.DataFrame
    remade: Mask


@dataclass(frozen=True)
class _Pieces:
    """What is left of the entities once the loose records are taken out.

    touched: the records of entities that lost one. standing: the old pairs that still hold.
    group: of each record. asking: the groups that look for partners.
    """

    touched: Mask
    standing: pl.Series
    group: Ints
    asking: Ints


class Regrouping:
    """A record is loose if it changed, a link or ban that is stated of it did, or a newcomer is a likelier
    match for its partners. It looks for its entity anew, and so does any record that is left alone by that.
    """

    def __init__(self, inputs: Inputs, lineage: Lineage, edits: Edits, memory: Memory) -> None:
        graph = inputs.graph
        self._graph, self._finder, self._least = (
            graph,
            memory.notes["finder"],
            inputs.settings.min_probability,
        )
        self._former, self._source = lineage.groups.to_numpy(), graph.records["source"].to_numpy()
        self._certain, self._bans = links_and_bans(graph, inputs.seeds, inputs.settings)
        self._stated = Stated(self._certain, Bans(self._bans)).pairs()
        self._old = self._numbered(lineage.previous.scan(PAIRS).collect())
        surviving = lineage.old.select("record").hstack(memory.tables["probabilities"]).drop_nulls("record")
        self._before = pl.repeat(None, graph.records.height, dtype=pl.Float64, eager=True)
        self._before.scatter(surviving["record"], surviving["probability"])

        before, on = self._old.filter(pl.col("basis") != "evidence").drop_nulls(ENDS), [*ENDS, "basis"]
        made = self._stated.join(before, on=on, how="anti")
        self._released = edits.marked(*before.join(self._stated, on=on, how="anti")[ENDS])
        self._disturbed = edits.bereft | edits.marked(*made[ENDS])
        # Not the links and bans that only confirm what was.
        made = made.filter(inside(self._former, made) == (made["probability"] == 0).to_numpy())
        decided = pl.col("basis") == DECIDED_SAME
        self._decided = edits.marked(*made.filter(decided)[ENDS])
        self._loose = edits.added | edits.edited | self._released | edits.marked(*made.filter(~decided)[ENDS])
        self._refuse_special(edits)
        self._first = self._pieces(self._loose)
        self.to_place = len(self._first.asking)

    def _refuse_special(self, edits: Edits) -> None:
        if (self._loose & edits.marked(*respelled_ids(self._graph).pairs[ENDS])).any():
            raise FullRunNeeded("a changed record's id is another's in a different spelling")
        near = np.flatnonzero(
            spread(edits.edited, self._former) & np.array(self._finder["exclusive"])[self._source]
        )
        if len(Pairs.union(Pairs(self._former[near], self._source[near]))) < len(near):
            raise FullRunNeeded("a record changed whose entity was given two records of one source")

    def _numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        records = named_records(self._graph).with_columns(record=row_number())
        for end in ENDS:
            named = records.select(pl.col("source", "id").name.prefix(f"{end}_"), pl.col("record").alias(end))
            pairs = pairs.join(named, on=[f"{end}_source", f"{end}_id"], how="left", maintain_order="left")
        return pairs

    def _pieces(self, loose: Mask) -> _Pieces:
        """An entity that was touched keeps the records that likely pairs still hold together.

        As in a full run, a record that was decided to be another brings only its sure matches with it.
        """
        old, touched = self._old, spread(loose | self._disturbed, self._former)
        standing = (old["basis"] == "evidence") & ~_at_either_end(old, loose) & ~_among(old, self._stated)
        needed = (
            pl.when(_at_either_end(old, self._decided)).then(max(SURE, self._least)).otherwise(self._least)
        )
        likely = old.filter(standing, "joined", pl.col("probability") > needed)
        whole = np.flatnonzero(~touched).astype(np.int32)
        untouched = pl.DataFrame({"left": whole, "right": self._former[whole]})
        group = components(len(loose), pl.concat([likely[ENDS], self._certain[ENDS], untouched]))
        if inside(group, self._bans).any():
            raise FullRunNeeded("a new link would join records that are to be kept apart")
        alone = np.bincount(group)[group] == 1
        return _Pieces(touched, standing, group, np.unique(group[loose | self._decided | (touched & alone)]))

    def align(self, index: Index) -> Regrouped:
        placer, first = self._placer(index), self._first
        sureness = logit(self._before.clip(0.5, SUREST).to_numpy())
        # Only a record that has no entity to go back to is worth a second search.
        homeless = first.asking[np.isnan(sureness[first.asking])]
        challenged = placer.challenged(first.group, homeless, np.where(first.touched, np.nan, sureness))
        pieces = self._pieces(self._loose | challenged)
        leanings = Leanings(
            np.where(pieces.touched & ~self._released, self._former, -1),
            np.where(pieces.touched & ~first.touched, sureness, np.nan),
        )
        group, found = placer.place(pieces.group, pieces.asking, leanings)
        found = Scored(
            *(part.join(self._stated, on=ENDS, how="anti") for part in (found.pairs, found.evidence))
        )
        stands = pieces.standing & ~_among(self._old, found.pairs)
        kept = self._old.filter(stands).drop(*NAMED_PAIR, "joined")
        pairs = pl.concat([self._stated, found.pairs, kept], how="diagonal_relaxed")
        remade = spread(pieces.touched, group)
        clusters = belonging(
            pairs.filter(remade[pairs["left"]]), group, components(len(group), self._certain)
        )
        clusters = clusters.with_columns(clusters["probability"].zip_with(pl.Series(remade), self._before))
        alignment = Alignment(clusters, pairs, found.evidence, *estimates(clusters, pairs))
        return Regrouped(alignment, self._old.filter(~stands).select(NAMED_PAIR), remade)

    def _placer(self, index: Index) -> Placer:
        return Placer(
            index,
            self._source,
            np.array(self._finder["exclusive"]),
            np.array(self._finder["weights"]),
            topics(self._finder["main"]),
            Pairs(self._bans["left"].to_numpy(), self._bans["right"].to_numpy()),
            self._least,
        )


def _at_either_end(pairs: pl.DataFrame, marked: Mask) -> pl.Series:
    """A record that is gone counts as marked."""
    marks = pl.Series(marked)
    return (marks.gather(pairs["left"]) | marks.gather(pairs["right"])).fill_null(True)


def _among(pairs: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    found = pairs.select(ENDS).join(
        others.select(*ENDS, found=True), on=ENDS, how="left", maintain_order="left"
    )
    return found["found"].is_not_null()


def spread(marked: Mask, group: Ints) -> Mask:
    """The records that are in one group with a marked one."""
    return np.asarray((np.bincount(group, marked) > 0)[group])
