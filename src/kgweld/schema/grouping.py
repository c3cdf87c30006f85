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


class _Groups:
    """Disjoint groups. A member says how it relates to its group: whether it is reversed, and its scale."""

    def __init__(self, elements: pl.DataFrame) -> None:
        self.source = elements["source"].to_list()
        self.of: dict[int, dict[int, tuple[bool, float]]] = {}

    def __getitem__(self, element: int) -> dict[int, tuple[bool, float]]:
        if element not in self.of:
            self.of[element] = {element: (False, 1.0)}
        return self.of[element]

    def join(self, left: int, right: int, inverse: bool = False, scale: float = 1.0) -> None:
        ours, theirs = self[left], self[right]
        if ours is theirs:
            return
        (left_inverse, left_scale), (right_inverse, right_scale) = ours[left], theirs[right]
        turn, factor = left_inverse ^ inverse ^ right_inverse, left_scale * scale / right_scale
        for member, (reversed_, unit) in theirs.items():
            ours[member] = reversed_ ^ turn, unit * factor
            self.of[member] = ours

    def evict(self, element: int) -> None:
        del self.of.pop(element)[element]

    def hold(self, left: int, right: int, inverse: bool) -> bool:
        members = self[left]
        return right in members and members[left][0] ^ members[right][0] == inverse


@dataclass(frozen=True)
class _Rules:
    """What decides whether two groups may become one.

    votes: the confidence of every pair that was compared. strengths: of the first choices only.
    pinned: the members that cannot be evicted. closed: those whose group takes no more.
    """

    votes: dict[Pair, float]
    strengths: dict[Pair, float]
    bans: set[Pair]
    pinned: set[int]
    closed: set[int]

    def evictions(self, groups: _Groups, left: int, right: int) -> list[int] | None:
        """Who must leave for the two groups to join, or None if they may not.

        A source with two columns for one thing (a name and a display name) can start two groups. These
        join if their other members mostly choose each other, and the weaker of the two columns leaves.
        """
        ours, theirs = groups[left], groups[right]
        holders = {groups.source[member]: member for member in ours}
        clashes = [
            (holders[source], other) for other in theirs if (source := groups.source[other]) in holders
        ]
        clashing = {member for clash in clashes for member in clash}
        if not self.closed.isdisjoint((left, right)) or not clashing.isdisjoint((left, right)):
            return None
        across = [_pair(*members) for members in product(ours, theirs)]
        cast = [self.votes[pair] for pair in across if pair in self.votes]
        if not self.bans.isdisjoint(across) or sum(cast) < BELIEVED * len(cast):
            return None
        if not clashes:
            return []
        free = [pair for pair in across if clashing.isdisjoint(pair)]
        if not clashing.isdisjoint(self.pinned) or 2 * sum(pair in self.strengths for pair in free) <= len(
            free
        ):
            return None
        everyone = [*ours, *theirs]

        def fit(member: int) -> tuple[float, int]:
            return round(sum(self.strengths.get(_pair(member, other), 0) for other in everyone), 6), -member

        return [min(clash, key=fit) for clash in clashes]


def _pair(one: int, other: int) -> Pair:
    return (one, other) if one < other else (other, one)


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
    believed = _first_choices(believed.join(given.pairs, on=["left", "right"], how="anti"), elements)
    rules = _Rules(
        votes=_greatest(proposed, "confidence"),
        strengths=_greatest(believed, "strength"),
        bans=bans,
        pinned=set(groups.of),
        closed={
            member for element in given.members.filter("closed")["element"] for member in groups[element]
        },
    )
    choices = believed["left", "right", "inverse", "scale"].rows()
    for left, right, inverse, scale in choices:
        if (
            groups[left] is not groups[right]
            and (leaving := rules.evictions(groups, left, right)) is not None
        ):
            for member in leaving:
                groups.evict(member)
            groups.join(left, right, inverse, scale)
    held = pl.Series([groups.hold(*choice[:3]) for choice in choices], dtype=pl.Boolean)
    mappings = with_sides(pl.concat([forced, believed.filter(held)]), elements, "term")
    mappings = mappings.filter(pl.col("left_term") != pl.col("right_term"))
    return _membership(groups, elements), mappings.unique(["left", "right"], keep="first")


def _greatest(proposed: pl.DataFrame, column: str) -> dict[Pair, float]:
    best = proposed.group_by("left", "right").agg(pl.max(column))
    return {(left, right): value for left, right, value in best.rows()}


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
    return proposals(forced, relation="=", strength=1.0, confidence=1.0, basis="given")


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
    rows = [(element, min(group), *group[element]) for element, group in groups.of.items()]
    return (
        elements.select("element")
        .join(pl.DataFrame(rows, schema, orient="row"), on="element", how="left", maintain_order="left")
        .with_columns(
            pl.col("group").fill_null(pl.col("element")),
            pl.col("inverse").fill_null(False),
            pl.col("scale").fill_null(1.0),
        )
    )
