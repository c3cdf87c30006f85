"""The alignment after an update: the last run's, with the entities that were touched made anew."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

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
from kgweld.run.update.placing import Placer
from kgweld.sparse.arrays import Ints, Mask, Pairs

ENDS = ["left", "right"]
NAMED_ENDS = ["left_source", "left_id", "right_source", "right_id"]


@dataclass(frozen=True)
class Regrouped:
    """alignment: its `evidence` is only that of the new pairs.
    dropped: the old pairs that went, by name. remade: the records whose entities were made anew.
    """

    alignment: Alignment
    dropped: pl.DataFrame
    remade: Mask


class Regrouping:
    """A record is `loose` if it changed, or a link or ban that is stated of it did. It looks for its entity
    anew, and so does any record that is left alone by that.
    """

    def __init__(self, inputs: Inputs, lineage: Lineage, edits: Edits) -> None:
        self._inputs, self._lineage, self._size = inputs, lineage, inputs.graph.records.height
        self._certain, self._bans = stated_links(inputs.graph, inputs.seeds, inputs.settings)
        stated = pl.concat(
            [self._bans.with_columns(probability=0.0), self._certain.with_columns(probability=1.0)]
        )
        self._stated = stated.unique(ENDS, keep="first", maintain_order=True)
        self._old = old = self._numbered(lineage.previous.scan(PAIRS).collect())
        before, on = old.filter(pl.col("basis") != "evidence").drop_nulls(ENDS), [*ENDS, "basis"]
        made, unmade = (
            self._stated.join(before, on=on, how="anti"),
            before.join(self._stated, on=on, how="anti"),
        )
        self._loose = edits.added | edits.edited | edits.marked(*made[ENDS], *unmade[ENDS])
        self._released = edits.marked(*unmade[ENDS])
        if (self._loose & edits.marked(*respelled_ids(inputs.graph).pairs[ENDS])).any():
            raise FullRunNeeded("a changed record's id is another's in a different spelling")
        self._former = lineage.groups.to_numpy()
        self._touched = spread(self._loose | edits.bereft, self._former)

    def _numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        records = named_records(self._inputs.graph).with_columns(record=row_number())
        for end in ENDS:
            named = records.select(pl.col("source", "id").name.prefix(f"{end}_"), pl.col("record").alias(end))
            pairs = pairs.join(named, on=[f"{end}_source", f"{end}_id"], how="left", maintain_order="left")
        return pairs

    @cached_property
    def _standing(self) -> pl.Series:
        """Whether each old pair still holds: it was weighed, and neither of its records has changed."""
        loose, old = pl.Series(self._loose), self._old
        return (
            ~loose.gather(old["left"]) & ~loose.gather(old["right"]) & (old["basis"] == "evidence")
        ).fill_null(False)

    @cached_property
    def _pieces(self) -> Ints:
        """What is left of each entity: all of it, or the records that likely pairs still hold together."""
        least = self._inputs.settings.min_probability
        likely = self._old.filter(self._standing, "joined", pl.col("probability") > least)
        whole = np.flatnonzero(~self._touched).astype(np.int32)
        links = [
            likely[ENDS],
            self._certain[ENDS],
            pl.DataFrame({"left": whole, "right": self._former[whole]}),
        ]
        return components(self._size, pl.concat(links))

    @cached_property
    def asking(self) -> Ints:
        alone = np.bincount(self._pieces)[self._pieces] == 1
        return np.unique(self._pieces[self._loose | (self._touched & alone)])

    def align(self, memory: Memory, index: Index) -> Regrouped:
        group, found = self._placer(memory, index).place(self._pieces, self.asking)
        found = Scored(
            *(part.join(self._stated, on=ENDS, how="anti") for part in (found.pairs, found.evidence))
        )
        old = self._old.with_columns(stands=self._standing).join(
            found.pairs.select(*ENDS, again=True), on=ENDS, how="left", maintain_order="left"
        )
        stands = pl.col("stands") & pl.col("again").is_null()
        kept = old.filter(stands).drop(*NAMED_ENDS, "joined", "stands", "again")
        pairs = pl.concat([self._stated, found.pairs, kept], how="diagonal_relaxed")
        remade = spread(self._touched, group)
        clusters = self._clusters(group, pairs, remade, memory.tables["probabilities"])
        alignment = Alignment(clusters, pairs, found.evidence, *estimates(clusters, pairs))
        return Regrouped(alignment, old.filter(~stands).select(NAMED_ENDS), remade)

    def _clusters(self, group: Ints, pairs: pl.DataFrame, remade: Mask, before: pl.DataFrame) -> pl.DataFrame:
        """A record whose entity was not made anew is as sure as it was `before`."""
        certain = components(self._size, self._certain)
        clusters = belonging(pairs.filter(remade[pairs["left"]]), group, certain)
        before = self._lineage.old.select("record").hstack(before).drop_nulls("record")
        before = before.filter(~remade[before["record"]])
        return clusters.with_columns(clusters["probability"].scatter(before["record"], before["probability"]))

    def _placer(self, memory: Memory, index: Index) -> Placer:
        finder = memory.notes["finder"]
        return Placer(
            index,
            self._inputs.graph.records["source"].to_numpy(),
            np.where(self._touched & ~self._released, self._former, -1),
            np.array(finder["exclusive"]),
            np.array(finder["weights"]),
            topics(finder["main"]),
            Pairs(self._bans["left"].to_numpy(), self._bans["right"].to_numpy()),
            self._inputs.settings.min_probability,
        )


def stated_links(graph, seeds, settings):
    from kgweld.alignment import certain as c

    records = graph.records.with_columns(record=row_number())
    same = c._links(records.select(left=pl.col("record").min().over("term"), right="record"), "same IRI")
    return same, c.banned_links(graph)


def spread(marked: Mask, group: Ints) -> Mask:
    """The records that are in one group with a marked one."""
    return np.asarray((np.bincount(group, marked) > 0)[group])
