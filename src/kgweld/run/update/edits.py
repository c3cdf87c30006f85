"""Which statements and records differ from those of the last run."""

import numpy as np
import polars as pl

from kgweld.graph.model import row_number
from kgweld.run.identity.tracing import Lineage
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.statements import Statements
from kgweld.sparse.arrays import Mask


class Edits:
    """Each mask has a place for each record.

    statement: for each fact of the last run, the statement that it now is, or null.
    added: is new. bereft: its entity lost a record. edited: says something else of itself.
    reworded: some literal of it changed. stirred: is at either end of a statement that came or went.
    """

    def __init__(self, ledger: pl.DataFrame, statements: Statements, lineage: Lineage) -> None:
        self._size = statements.graph.records.height
        numbered = statements.keys.to_frame().with_columns(statement=row_number())
        self.statement = ledger.select("key").join(numbered, on="key", how="left", maintain_order="left")[
            "statement"
        ]
        known = np.zeros(numbered.height, bool)
        known[self.statement.drop_nulls().to_numpy()] = True
        came, went = statements.ends.filter(~known), ledger.filter(self.statement.is_null())
        if came["record"].has_nulls() or went["record"].has_nulls():
            raise FullRunNeeded("what the sources say of their classes or properties changed")

        now, added = lineage.old["record"], lineage.former.is_null()
        gone = lineage.old.filter(now.is_null())["entity"]
        self.added, self.removed = added.to_numpy(), len(gone)
        self.bereft = lineage.former.is_in(gone.implode()).fill_null(False).to_numpy()
        # A link that comes or goes with the record it points at says nothing new of its subject.
        changes = pl.concat(
            [
                came.with_columns(link=pl.col("other").is_not_null(), incidental=added.gather(came["other"])),
                went.select(
                    now.gather(went["record"]),
                    other=now.gather(went["other"]),
                    link=pl.col("other").is_not_null(),
                    incidental=now.is_null().gather(went["other"]),
                ),
            ]
        )
        self.edited = (
            self.marked(changes.filter(~pl.col("incidental").fill_null(False))["record"]) & ~self.added
        )
        self.reworded = self.marked(changes.filter(~pl.col("link"))["record"])
        self.stirred = self.marked(changes["record"], changes["other"])

    @property
    def count(self) -> int:
        return int(self.added.sum() + self.edited.sum() + self.removed)

    def marked(self, *records: pl.Series) -> Mask:
        mask = np.zeros(self._size, bool)
        mask[pl.concat(records).drop_nulls().to_numpy()] = True
        return mask
