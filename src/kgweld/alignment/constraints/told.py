"""What the user has said of records, and which links and bans of the sources it leaves standing.

The order of rank is: one IRI, decisions, rules that keep apart, rules that join, and then all else.
"""

import logging
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.certain import banned_links, certain_links, components, ordered_links
from kgweld.alignment.scoring.clustering import join_in_order
from kgweld.errors import InputError
from kgweld.graph import Graph
from kgweld.sparse.arrays import Ints, Mask

_ENDS = ["left", "right"]
_NO_PAIRS = pl.Schema(dict.fromkeys(_ENDS, pl.Int32))


@dataclass(frozen=True)
class Told:
    """`same`, `different` and `keyed` (which a rule joins) have `left` and `right`.

    Each of `exclusive` has `record` and `key`: records that differ in it are not to be joined.
    """

    same: pl.DataFrame = field(default_factory=_NO_PAIRS.to_frame)
    different: pl.DataFrame = field(default_factory=_NO_PAIRS.to_frame)
    keyed: pl.DataFrame = field(default_factory=_NO_PAIRS.to_frame)
    exclusive: tuple[pl.DataFrame, ...] = ()


@dataclass(frozen=True)
class Stated:
    """`links`, and the `pairs` of the `bans`, have `left` < `right` and `basis`. No link breaks a ban."""

    links: pl.DataFrame
    bans: Bans

    def pairs(self) -> pl.DataFrame:
        both = [self.bans.pairs.with_columns(probability=0.0), self.links.with_columns(probability=1.0)]
        return pl.concat(both).unique(_ENDS, keep="first", maintain_order=True)


def stated_links(graph: Graph, seeds: pl.DataFrame | None, told: Told, *, copies: bool = True) -> Stated:
    """All that needs no evidence. To search for sources that are `copies` of others takes a while."""
    size, found = graph.records.height, certain_links(graph, seeds, copies=copies)
    is_iri = pl.col("basis") == certain.SAME_IRI
    firm = pl.concat([found.filter(is_iri), ordered_links(told.same, certain.DECIDED_SAME)])
    groups, different = components(size, firm), ordered_links(told.different, certain.DECIDED_DIFFERENT)
    _refuse_parted_iris(graph, different.filter(inside(groups, different)))
    bans = Bans(different, tuple(by_group(keys, groups) for keys in told.exclusive))
    soft = pl.concat([ordered_links(told.keyed, certain.RULE_SAME), found.filter(~is_iri)])
    if bans and len(soft):
        soft = _within(bans, soft, firm, groups)
    links, denied = pl.concat([firm, soft]), banned_links(graph)
    if len(denied):
        users = pl.col("basis").is_in([certain.DECIDED_SAME, certain.RULE_SAME])
        open_ = denied.filter(~inside(components(size, links.filter(users | is_iri)), denied))
        certain.refuse_contradictions(graph, components(size, links.filter(~users)), open_)
        denied = denied.filter(~inside(components(size, links), denied))
    return Stated(links, Bans(pl.concat([different, denied]), bans.keys))


def inside(groups: Ints, pairs: pl.DataFrame) -> Mask:
    """Whether both records of each pair are in one group."""
    return np.asarray(groups[pairs["left"].to_numpy()] == groups[pairs["right"].to_numpy()])


def by_group(keys: pl.DataFrame, groups: Ints) -> pl.DataFrame:
    """Records that are one whatever their keys have all of those keys."""
    pooled = keys.with_columns(record=groups[keys["record"].to_numpy()])
    return pooled.group_by("record").agg(keys=pl.col("key").unique().sort())


def _within(bans: Bans, links: pl.DataFrame, firm: pl.DataFrame, groups: Ints) -> pl.DataFrame:
    """As many of the links as can be had without breaking a ban, the earlier ones first."""
    whole = components(len(groups), pl.concat([firm, links]))
    ends = whole[links["left"].to_numpy()]
    concerned = np.unique(ends)
    broken = np.isin(ends, concerned[bans.between(whole, concerned, concerned)])
    if not broken.any():
        return links
    # The records that share a key are each linked with the first of them, which may have to stay out.
    keyed = links.filter(broken, basis=certain.RULE_SAME)
    siblings = keyed.join(keyed, on="left").select(left="right", right="right_right")
    doubtful = pl.concat([links.filter(broken), ordered_links(siblings, certain.RULE_SAME)])
    held = inside(join_in_order(doubtful, groups, bans), doubtful)
    overruled = doubtful.filter(~held).group_by("basis").len().sort("basis")
    if len(overruled):
        logging.getLogger("kgweld").warning(
            "decisions or never_merge rules overrule links that were given: %s.",
            ", ".join(f"{count:,} ({basis})" for basis, count in overruled.iter_rows()),
        )
    return pl.concat([links.filter(~broken), doubtful.filter(held)])


def _refuse_parted_iris(graph: Graph, broken: pl.DataFrame) -> None:
    if len(broken):
        left, right = (graph.records["id"][broken[end][0]] for end in _ENDS)
        raise InputError(
            f"{left} and {right} were decided to be different, but an IRI that two sources share joins them.",
            remedy="Undo one of the decisions about them: `kgweld decide RUN` lists them.",
        )
