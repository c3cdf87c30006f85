"""The alignment after an update: the last run's, with the entities that were touched made anew."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from kgweld.alignment import Alignment
from kgweld.alignment.certain import components
from kgweld.alignment.confidence import belonging, estimates
from kgweld.alignment.respelled import respelled_ids
from kgweld.alignment.scored import Scored
from kgweld.graph.model import row_number
from kgweld.run.entities import named_records
from kgweld.run.finder.features import topics
from kgweld.run.finder.index import Index
from kgweld.run.folder import PAIRS
from kgweld.run.identity.tracing import Lineage
from kgweld.run.pipeline import Inputs
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.edits import Edits
from kgweld.run.update.memory import Memory
from kgweld.run.update.placing import Leanings, Placer
from kgweld.sparse.arrays import Ints, Mask, Pairs

ENDS = ["left", "right"]
NAMED_ENDS = ["left_source", "left_id", "right_source", "right_id"]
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
        self._former, self._bereft = lineage.groups.to_numpy(), edits.bereft
        self._certain, self._bans = stated_links(graph, inputs.seeds, inputs.settings)
        stated = self._bans.with_columns(probability=0.0), self._certain.with_columns(probability=1.0)
        self._stated = pl.concat(stated).unique(ENDS, keep="first", maintain_order=True)
        self._old = self._numbered(lineage.previous.scan(PAIRS).collect())
        surviving = lineage.old.select("record").hstack(memory.tables["probabilities"]).drop_nulls("record")
        self._before = pl.repeat(None, graph.records.height, dtype=pl.Float64, eager=True)
        self._before.scatter(surviving["record"], surviving["probability"])

        before, on = self._old.filter(pl.col("basis") != "evidence").drop_nulls(ENDS), [*ENDS, "basis"]
        made = self._stated.join(before, on=on, how="anti")
        self._released = edits.marked(*before.join(self._stated, on=on, how="anti")[ENDS])
        self._loose = edits.added | edits.edited | edits.marked(*made[ENDS]) | self._released
        if (self._loose & edits.marked(*respelled_ids(graph).pairs[ENDS])).any():
            raise FullRunNeeded("a changed record's id is another's in a different spelling")
        self._first = self._pieces(self._loose)
        self.to_place = len(self._first.asking)

    def _numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        records = named_records(self._graph).with_columns(record=row_number())
        for end in ENDS:
            named = records.select(pl.col("source", "id").name.prefix(f"{end}_"), pl.col("record").alias(end))
            pairs = pairs.join(named, on=[f"{end}_source", f"{end}_id"], how="left", maintain_order="left")
        return pairs

    def _pieces(self, loose: Mask) -> _Pieces:
        """An entity that was touched keeps the records that likely pairs still hold together."""
        old, touched, firm = self._old, spread(loose | self._bereft, self._former), pl.Series(~loose)
        standing = (firm.gather(old["left"]) & firm.gather(old["right"])).fill_null(False)
        standing &= old["basis"] == "evidence"
        likely = old.filter(standing, "joined", pl.col("probability") > self._least)
        whole = np.flatnonzero(~touched).astype(np.int32)
        untouched = pl.DataFrame({"left": whole, "right": self._former[whole]})
        group = components(len(loose), pl.concat([likely[ENDS], self._certain[ENDS], untouched]))
        alone = np.bincount(group)[group] == 1
        return _Pieces(touched, standing, group, np.unique(group[loose | (touched & alone)]))

    def align(self, index: Index) -> Regrouped:
        placer, first = self._placer(index), self._first
        sureness = logit(self._before.clip(0.5, SUREST).to_numpy())
        challenged = placer.challenged(first.group, first.asking, np.where(first.touched, np.nan, sureness))
        pieces = self._pieces(self._loose | challenged)
        leanings = Leanings(
            np.where(pieces.touched & ~self._released, self._former, -1),
            np.where(pieces.touched & ~first.touched, sureness, np.nan),
        )
        group, found = placer.place(pieces.group, pieces.asking, leanings)
        found = Scored(
            *(part.join(self._stated, on=ENDS, how="anti") for part in (found.pairs, found.evidence))
        )
        again = self._old.join(
            found.pairs.select(*ENDS, again=True), on=ENDS, how="left", maintain_order="left"
        )
        stands = pieces.standing & again["again"].is_null()
        kept = self._old.filter(stands).drop(*NAMED_ENDS, "joined")
        pairs = pl.concat([self._stated, found.pairs, kept], how="diagonal_relaxed")
        remade = spread(pieces.touched, group)
        clusters = belonging(
            pairs.filter(remade[pairs["left"]]), group, components(len(group), self._certain)
        )
        clusters = clusters.with_columns(clusters["probability"].zip_with(pl.Series(remade), self._before))
        alignment = Alignment(clusters, pairs, found.evidence, *estimates(clusters, pairs))
        return Regrouped(alignment, self._old.filter(~stands).select(NAMED_ENDS), remade)

    def _placer(self, index: Index) -> Placer:
        return Placer(
            index,
            self._graph.records["source"].to_numpy(),
            np.array(self._finder["exclusive"]),
            np.array(self._finder["weights"]),
            topics(self._finder["main"]),
            Pairs(self._bans["left"].to_numpy(), self._bans["right"].to_numpy()),
            self._least,
        )


def stated_links(graph, seeds, settings):
    from kgweld.alignment import certain as c

    records = graph.records.with_columns(record=row_number())
    same = c._links(records.select(left=pl.col("record").min().over("term"), right="record"), "same IRI")
    return same, c.banned_links(graph)


def spread(marked: Mask, group: Ints) -> Mask:
    """The records that are in one group with a marked one."""
    return np.asarray((np.bincount(group, marked) > 0)[group])
