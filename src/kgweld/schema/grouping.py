"""Turn pairwise proposals into groups of elements that all mean the same."""

from dataclasses import dataclass
from itertools import product

import polars as pl

from kgweld.errors import InputError
from kgweld.schema.elements import with_sides
from kgweld.schema.fixed import Given
from kgweld.schema.result import BELIEVED, PROPOSALS, proposals

# A term whose best partner in a source is taken gets no second choice that is weaker by more than this.
_RIVAL_MARGIN = 0.1

Pair = tuple[int, int]


@dataclass
class _Group:
    """Each member with how it relates to the first: whether it is reversed, and the factor to that unit."""

    members: dict[int, tuple[bool, float]]
    sources: set[int]


class _Groups:
    def __init__(self, elements: pl.DataFrame) -> None:
        self.sources = elements["source"].to_list()
        self.of: dict[int, _Group] = {}

    def __getitem__(self, element: int) -> _Group:
        if element not in self.of:
            self.of[element] = _Group({element: (False, 1.0)}, {self.sources[element]})
        return self.of[element]

    def across(self, left: int, right: int) -> list[Pair]:
        return [(min(pair), max(pair)) for pair in product(self[left].members, self[right].members)]

    def join(self, left: int, right: int, inverse: bool = False, scale: float = 1.0) -> None:
        ours, theirs = self[left], self[right]
        if ours is theirs:
            return
        (left_inverse, left_scale), (right_inverse, right_scale) = ours.members[left], theirs.members[right]
        turn, factor = left_inverse ^ inverse ^ right_inverse, left_scale * scale / right_scale
        for member, (reversed_, unit) in theirs.members.items():
            ours.members[member] = reversed_ ^ turn, unit * factor
            self.of[member] = ours
        ours.sources |= theirs.sources

    def hold(self, left: int, right: int, inverse: bool) -> bool:
        members = self[left].members
        return right in members and members[left][0] ^ members[right][0] == inverse


def group_elements(
    elements: pl.DataFrame, proposed: pl.DataFrame, given: Given
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Accept the strongest proposals first, while a group holds one term a source and its members agree.

    Gives `element`, `group`, `inverse`, `scale` for every element, and the proposals that were accepted.
    """
    believed = proposed.filter(pl.col("confidence") >= BELIEVED)
    forced = _forced(given, believed)
    bans = set(given.pairs.filter(~pl.col("same"))["left", "right"].rows())
    groups = _certain_groups(elements, forced, bans)
    closed = {
        member for element in given.members.filter("closed")["element"] for member in groups[element].members
    }
    best = proposed.group_by("left", "right").agg(pl.max("confidence"))
    votes = {(left, right): confidence for left, right, confidence in best.rows()}
    believed = _first_choices(believed.join(given.pairs, on=["left", "right"], how="anti"), elements)
    accepted = []
    for left, right, inverse, scale in believed["left", "right", "inverse", "scale"].rows():
        if groups[left].sources.isdisjoint(groups[right].sources) and closed.isdisjoint((left, right)):
            across = groups.across(left, right)
            cast = [votes[pair] for pair in across if pair in votes]
            if bans.isdisjoint(across) and sum(cast) >= BELIEVED * len(cast):
                groups.join(left, right, inverse, scale)
        accepted.append(groups.hold(left, right, inverse))
    mappings = pl.concat([forced, believed.filter(pl.Series(accepted, dtype=pl.Boolean))])
    mappings = with_sides(mappings, elements, "term").filter(pl.col("left_term") != pl.col("right_term"))
    return _membership(groups, elements), mappings.unique(["left", "right"], keep="first")


def _forced(given: Given, believed: pl.DataFrame) -> pl.DataFrame:
    """The user's mappings, with the scale and the reason that the values show."""
    found = believed.sort("strength", "reason").unique(["left", "right", "inverse"], keep="last")
    forced = given.pairs.filter("same").join(
        found, on=["left", "right", "inverse"], how="left", maintain_order="left"
    )
    forced = forced.with_columns(
        scale=pl.coalesce("scale", "scale_right", 1.0),
        reason=pl.concat_str(pl.lit("Given."), "reason", separator=" ", ignore_nulls=True),
    )
    return proposals(forced, strength=1.0, confidence=1.0, basis="given")


def _certain_groups(elements: pl.DataFrame, forced: pl.DataFrame, bans: set[Pair]) -> _Groups:
    """Join what the user says is one, and each IRI with itself in the other sources."""
    groups = _Groups(elements)
    for row in forced["left", "right", "inverse", "scale"].rows():
        groups.join(*row)
    repeats = elements.select("element", first=pl.col("element").min().over("kind", "term"))
    for element, first in repeats.filter(pl.col("first") != pl.col("element")).rows():
        groups.join(first, element)
    for left, right in sorted(bans):
        if groups[left] is groups[right]:
            raise InputError(
                f'"{elements["label"][left]}" and "{elements["label"][right]}" are to be kept apart, '
                "but they are one IRI, or other given mappings join them.",
                remedy="Remove the ban or one of those mappings.",
            )
    return groups


def _first_choices(believed: pl.DataFrame, elements: pl.DataFrame) -> pl.DataFrame:
    strength = pl.col("strength")
    return (
        with_sides(believed, elements, "source")
        .filter(
            strength >= strength.max().over("left", "right_source") - _RIVAL_MARGIN,
            strength >= strength.max().over("right", "left_source") - _RIVAL_MARGIN,
        )
        .select(PROPOSALS.names())
        .sort(-strength, "left", "right", "inverse", "basis")
    )


def _membership(groups: _Groups, elements: pl.DataFrame) -> pl.DataFrame:
    schema = {"element": pl.Int32, "group": pl.Int32, "inverse": pl.Boolean, "scale": pl.Float64}
    rows = [(element, min(group.members), *group.members[element]) for element, group in groups.of.items()]
    return (
        elements.select("element")
        .join(pl.DataFrame(rows, schema, orient="row"), on="element", how="left", maintain_order="left")
        .with_columns(
            pl.col("group").fill_null(pl.col("element")),
            pl.col("inverse").fill_null(False),
            pl.col("scale").fill_null(1.0),
        )
    )
