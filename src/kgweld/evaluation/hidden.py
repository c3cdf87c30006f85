"""Check a job without gold: hide a key that the sources share, and see whether its pairs are found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kgweld.alignment.result import Alignment
from kgweld.errors import InputError, likely_meant
from kgweld.evaluation.clusters import pairs_within, score_clusters
from kgweld.evaluation.result import Evaluation
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name
from kgweld.values import Values

# A value that more records of one source have than this identifies nothing, like "0" or "none".
_MOST_HOLDERS = 20


@dataclass(frozen=True)
class HiddenKey:
    """`properties` are the terms to keep from the aligner; `keys` has each `record`'s value as `key`."""

    properties: frozenset[int]
    keys: pl.DataFrame

    def score(self, graph: Graph, alignment: Alignment, seeds: pl.DataFrame | None = None) -> Evaluation:
        """Records with the same key are one thing, and records with different keys are not.

        Records without a key are left out. `seeds` are `left` and `right` record numbers.
        """
        records = _named_records(graph)
        keyed = self.keys["record"].unique()
        clusters = records[keyed].hstack(alignment.clusters[keyed]["entity", "probability"])
        gold = pairs_within(records[self.keys["record"]].with_columns(entity=self.keys["key"]))
        given = alignment.pairs.filter(basis="seed") if seeds is None else seeds
        scored = score_clusters(
            clusters, gold, seeds=_links(given, records), candidates=_links(alignment.pairs, records)
        )
        lines = (line for line in scored.lines if "--partial" not in line)
        return replace(scored, lines=(f"Against the hidden key, which {len(keyed):,} records have:", *lines))


def hidden_key(graph: Graph, values: Values, names: Sequence[str]) -> HiddenKey:
    """Find the columns of one key. A name is `SOURCE:COLUMN`, or `COLUMN` for every source that has it."""
    columns = find_columns(graph, values, names, "to hide")
    keys = record_keys(graph, values, columns).drop("item").unique()
    keys = keys.filter(pl.len().over("source", "key").max().over("key") <= _MOST_HOLDERS)
    if not keys["key"].is_duplicated().any():
        raise InputError(
            f"no value of {', '.join(names)} identifies two records, so there is nothing to check against.",
            remedy="Hide a key that the sources share. If its name differs, give each as SOURCE:COLUMN.",
        )
    return HiddenKey(frozenset(columns["property"]), keys["record", "key"].sort("record", "key"))


def find_columns(graph: Graph, values: Values, names: Sequence[str], purpose: str) -> pl.DataFrame:
    """The `source` and `property` of each column that one of the names fits."""
    return pl.concat(_find(graph, values, name, purpose) for name in names).unique()


def record_keys(graph: Graph, values: Values, columns: pl.DataFrame) -> pl.DataFrame:
    """`source`, `record`, and the `key` and `item` of each of its values in these columns."""
    return (
        graph.statements.select("source", "subject", "object", property="predicate")
        .join(columns, on=["source", "property"])
        .join(values.cells, on=["source", "property", "object"])
        .pipe(graph.with_records, "subject", "record")
        .select("source", "record", "key", "item")
        .drop_nulls()
    )


def _find(graph: Graph, values: Values, name: str, purpose: str) -> pl.DataFrame:
    columns = values.columns["source", "property"]
    iris = graph.terms["text"].gather(columns["property"])
    spellings = [
        [
            prefix + text
            for text in (local_name(iri), iri)
            for prefix in ("", f"{graph.sources[source].name}:")
        ]
        for source, iri in zip(columns["source"], iris, strict=True)
    ]
    found = columns.filter(pl.Series([name in options for options in spellings], dtype=pl.Boolean))
    if found.is_empty():
        known = (text for options in spellings for text in options[:2])
        remedy = likely_meant(name, known) or "Give COLUMN or SOURCE:COLUMN."
        raise InputError(f'no source has a column "{name}" {purpose}.', remedy=remedy)
    return found


def _named_records(graph: Graph) -> pl.DataFrame:
    names = pl.Series([source.name for source in graph.sources])
    return graph.records.select("id", source=names.gather(graph.records["source"]))


def _links(pairs: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    left, right = (
        records[pairs[side]].select(pl.all().name.prefix(f"{side}_")) for side in ("left", "right")
    )
    return left.hstack(right)
