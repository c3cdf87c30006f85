"""Undo the merges that are to blame for a contradiction."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgweld.alignment import Alignment
from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.certain import components
from kgweld.alignment.scoring.clustering import join_duplicates
from kgweld.alignment.scoring.confidence import belonging, estimates
from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDF
from kgweld.run.ontology import CONTRADICTION, FORBIDDEN, KEY
from kgweld.run.ontology.cases import Check
from kgweld.run.ontology.keys import KEY_RULES, ONE_VALUE_RULES

_PAIR = ["left", "right"]
# What a user or a source said outright is never undone.
_REVOCABLE = ("evidence", KEY)
_STRUCTURAL = (RDF + "first", OWL + "members", OWL + "distinctMembers", OWL + "sourceIndividual")


def merges_to_blame(check: Check, cases: pl.DataFrame, alignment: Alignment) -> pl.DataFrame:
    """`contradiction`, `left` < `right`: records that each say one of its premises, and contradict as one.

    Where a contradiction needs several merges, they bear each other out, and it is the facts that disagree.
    """
    merged, graph = check.merged, check.merged.graph
    rows = cases.filter(~pl.col("rule").is_in(ONE_VALUE_RULES + KEY_RULES)).join(
        check.premises.backers, on="fact"
    )
    facts = merged.facts.gather(rows["row"])
    objects = graph.with_records(graph.statements.gather(facts["statement"]), "object", "record")["record"]
    is_loop = facts["entity"].eq_missing(facts["target"])
    # A mention is one place where a premise speaks of an entity.
    mentions = pl.concat(
        rows.select("contradiction", mention=2 * pl.col("fact") + (is_loop & bool(end)), record=records)
        for end, records in enumerate((facts["record"], objects))
    ).drop_nulls()
    mentions = mentions.with_columns(
        entity=merged.entities.of_record.gather(mentions["record"]),
        group=pl.Series(_certain_groups(alignment)).gather(mentions["record"]),
    )
    within = "contradiction", "entity"
    both = mentions.join(mentions, on=within).filter(pl.col("mention") < pl.col("mention_right"))
    apart = both.filter(
        (pl.col("group") != pl.col("group_right")).all().over(*within, "mention", "mention_right")
    )
    ends = pl.col("record", "record_right")
    return (
        apart.filter(pl.col("entity").n_unique().over("contradiction") == 1)
        .select("contradiction", left=pl.min_horizontal(ends), right=pl.max_horizontal(ends))
        .unique()
    )


def parted(alignment: Alignment, bans: pl.DataFrame, least: float) -> Alignment:
    """Cluster the records of the entities concerned again, without the `bans`."""
    bans = bans.select(_PAIR).unique().sort(_PAIR).with_columns(probability=0.0, basis=pl.lit(CONTRADICTION))
    others = alignment.pairs.join(bans, on=_PAIR, how="anti", maintain_order="left")
    return _reclustered(alignment, pl.concat([others, bans], how="diagonal_relaxed"), bans["left"], least)


def with_axioms_whole(graph: Graph, alignment: Alignment, least: float) -> Alignment:
    """Two lists may begin alike. To merge their cells would rewrite the axioms that they are part of."""
    predicates = [term for term in map(graph.iri, _STRUCTURAL) if term is not None]
    statements = graph.statements.filter(pl.col("predicate").is_in(predicates))
    cells = graph.with_records(statements, "subject", "record")["record"].drop_nulls()
    guessed = pl.any_horizontal(pl.col(_PAIR).is_in(cells.implode())) & (pl.col("basis") == "evidence")
    pairs = alignment.pairs.filter(~guessed)
    return (
        alignment if pairs.height == alignment.pairs.height else _reclustered(alignment, pairs, cells, least)
    )


def _certain_groups(alignment: Alignment) -> np.typing.NDArray[np.signedinteger]:
    certain = alignment.pairs.filter(~pl.col("basis").is_in([*_REVOCABLE, *FORBIDDEN]))
    return components(alignment.clusters.height, certain)


def _reclustered(alignment: Alignment, pairs: pl.DataFrame, records: pl.Series, least: float) -> Alignment:
    entity, certain = alignment.clusters["entity"], _certain_groups(alignment)
    concerned = entity.is_in(entity.gather(records).implode())
    inside = pairs.filter(
        concerned.gather(pairs["left"]), entity.gather(pairs["left"]) == entity.gather(pairs["right"])
    )
    groups = join_duplicates(
        inside.filter(pl.col("basis").is_in(_REVOCABLE)).with_columns(pl.col("score").fill_null(0)),
        np.where(concerned.to_numpy(), certain, entity.to_numpy()),
        Bans(inside.filter(basis=CONTRADICTION)),
        least,
        1,
    )
    clusters = belonging(pairs, groups, certain)
    precision, recall = estimates(clusters, pairs)
    recall = None if alignment.recall is None else recall
    evidence = alignment.evidence.join(
        pairs.filter(basis="evidence"), on=_PAIR, how="semi", maintain_order="left"
    )
    return replace(
        alignment, clusters=clusters, pairs=pairs, evidence=evidence, precision=precision, recall=recall
    )
