"""What the report, the review queue and run.json need of each part, and of all parts together."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kgweld.graph import Source
from kgweld.graph.model import NAMED_PAIR
from kgweld.report import disputes, matches
from kgweld.report.tallies import Tallies, added, tally
from kgweld.run.folder.state import State
from kgweld.run.results.tables import Tables
from kgweld.run.review.ranking import doubtful_pairs

TALLY = "tally of "


@dataclass(frozen=True)
class Digester:
    """A digest has tallies and counts, which add up, and rows to show, of which the foremost are kept."""

    sources: tuple[Source, ...]
    min_probability: float

    def of_pairs(self, pairs: pl.DataFrame, evidence: pl.DataFrame) -> State:
        tallies = _tallies(matches.tally_pairs(pairs, self.min_probability))
        return State(tallies | self._foremost({"pairs": pairs, "evidence": evidence}))

    def of_entities(self, tables: Tables, changes: pl.DataFrame, asked: pl.DataFrame) -> State:
        """`asked` has the `source` and `id` of the records that are shown."""
        clusters, items = tables.clusters, disputes.disputed_items(tables.conflicts, len(self.sources))
        tallies = {
            **matches.tally_clusters(clusters, self.sources),
            **disputes.tally_disputes(items),
            "changes": tally(changes, "change", count=pl.len()),
            "attributes": tally(
                tables.run.verdicts.attributes,
                "attribute",
                facts=pl.sum("facts"),
                disputed=pl.sum("disputed"),
            ),
        }
        shown = clusters.join(asked, on=["source", "id"], how="semi")
        rows = {
            "conflicts": disputes.largest_rows(tables.conflicts, items),
            "clusters": clusters.join(shown, on="entity", how="semi"),
            "described": tables.describe(asked),
        }
        sizes = clusters["entity"].unique_counts()
        counts = {"entities": len(sizes), "joined_entities": int((sizes > 1).sum()), **tables.fact_counts()}
        return State(_tallies(tallies) | rows, counts)

    def combined(self, digests: Iterable[State]) -> State:
        """One at a time, so that no more than two are ever held."""
        tables, counts = dict[str, pl.DataFrame](), Counter[str]()
        for digest in digests:
            for name, table in digest.tables.items():
                both = [tables[name], table] if name in tables else [table]
                tables[name] = (
                    added(both) if name.startswith(TALLY) else pl.concat(both, how="vertical_relaxed")
                )
            tables = self._foremost(tables)
            counts.update(digest.notes)
        return State(tables, dict(counts))

    def _foremost(self, tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
        if (conflicts := tables.get("conflicts")) is not None:
            items = disputes.disputed_items(conflicts, len(self.sources))
            return tables | {"conflicts": disputes.largest_rows(conflicts, items)}
        pairs = tables["pairs"]
        shown = doubtful_pairs(pairs), *matches.close_calls(pairs, self.min_probability)
        wanted = pl.concat(frame.select(NAMED_PAIR) for frame in shown)
        return tables | {
            name: tables[name].join(wanted, on=NAMED_PAIR, how="semi") for name in ("pairs", "evidence")
        }


def _tallies(tallies: Tallies) -> dict[str, pl.DataFrame]:
    return {TALLY + name: table for name, table in tallies.items()}
