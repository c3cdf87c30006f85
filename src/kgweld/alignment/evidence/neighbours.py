"""Neighbours that are matched already, and the relations that lead to them."""

import numpy as np
import polars as pl

from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.evidence.relations import relate
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Mask, Pairs, column_counts, matrix, row_sums, scaled
from kgweld.sparse.products import dots
from kgweld.sparse.searching import Search, nearest

# Candidates for each node, and the look-ups it may spend on them: fewer on large graphs.
SEARCH, LARGE_SEARCH, LARGE = (12, 1000), (5, 200), 50_000
# Added to each length in a cosine, so that one common neighbour is not a perfect score.
DAMPING = 5
# Matches here support each other, so weights fitted to them would feed on their own errors.
SPREAD = 0.03
# A node searches again when the weight of its matched neighbours has changed by this share.
WORTH_SEARCHING = 0.15


class _Links:
    """One side's edges. A role is a relation together with the neighbour it leads to: "born in Paris"."""

    def __init__(self, side: Side) -> None:
        node, relation, neighbour = (
            side.edges[name].to_numpy() for name in ("node", "relation", "neighbour")
        )
        codes, role = np.unique(neighbour.astype(np.int64) << 32 | relation, return_inverse=True)
        self.relation, self.target = (codes & 0xFFFFFFFF).astype(np.int32), (codes >> 32).astype(np.int32)
        self.roles = pl.DataFrame({"relation": self.relation, "neighbour": self.target}).with_row_index(
            "role"
        )
        self.holds = matrix(node, role, (side.size, len(codes)))
        self.holders = column_counts(self.holds)
        self.adjacent = side.adjacent
        self.degree = row_sums(self.adjacent)
        self.searched_at = np.zeros(side.size, np.float32)


class Neighbours(Evidence):
    def __init__(self, left: Side, right: Side) -> None:
        self._sides, self._links = (left, right), (_Links(left), _Links(right))
        self._effort = LARGE_SEARCH if max(left.size, right.size) > LARGE else SEARCH
        self.features = [
            Feature("matched neighbours", "cosine", 3.0, SPREAD),
            Feature("matched neighbours", "amount", 0.6, SPREAD),
            Feature("neighbours by the same relation", "cosine", 5.0, SPREAD),
            Feature("neighbours by the same relation", "amount", 0.3, SPREAD),
            Feature("neighbours that one of them lacks", "amount", 0.5, SPREAD),
            Feature("number of neighbours", "ratio", 0.7, SPREAD),
        ]

    def learn(self, matches: Matches) -> None:
        a, b = self._links
        pairs, p = matches.pairs, matches.probabilities
        size = max(len(a.degree), len(b.degree))
        partner = matrix(pairs.left, pairs.right, (len(a.degree), len(b.degree)), p)
        matched = row_sums(partner), row_sums(partner.T)
        rarity = np.log((size + 1) / (np.maximum(b.degree, partner.T @ a.degree) + 0.5))
        self._plain = a.adjacent @ scaled(partner, columns=rarity), b.adjacent
        self._plain_mass = row_sums(self._plain[0]), b.adjacent @ (rarity * matched[1])

        relations = relate(*self._sides, matches.confident)
        alike = (
            a.roles.join(
                pl.DataFrame({"neighbour": pairs.left, "other": pairs.right, "p": p}), on="neighbour"
            )
            .join(relations.rates, on="relation")
            .join(b.roles, left_on=["relation_right", "other"], right_on=["relation", "neighbour"])
        )
        x, y = alike["role"].to_numpy(), alike["role_right"].to_numpy()
        rarity = np.log((size + 1) / (np.maximum(a.holders[x], b.holders[y]) + 0.5))
        same_role = matrix(
            x, y, (len(a.roles), len(b.roles)), rarity * (alike["p"] * alike["rate"]).to_numpy()
        )
        self._typed = a.holds @ same_role, b.holds
        self._typed_mass = a.holds @ row_sums(same_role), b.holds @ row_sums(same_role.T)
        # How surprising it would be if a node's partner had none of its matched neighbours.
        self._expected = [
            links.holds @ (-np.log1p(-carried[links.relation]) * share[links.target]).astype(np.float32)
            for links, carried, share in zip(self._links, relations.carried, matched, strict=True)
        ]

    def _touched(self, side: int, asking: Mask) -> Mask:
        mass, before = self._plain_mass[side], self._links[side].searched_at
        touched: Mask = asking & (np.abs(mass - before) > WORTH_SEARCHING * before)
        before[touched] = mass[touched]
        return touched

    def propose(self, search: Search) -> Pairs:
        search = Search(
            (self._touched(0, search.asking[0]), self._touched(1, search.asking[1])), search.offered
        )
        found = []
        for vectors, masses in (self._plain, self._plain_mass), (self._typed, self._typed_mass):
            left, right = (scaled(v, rows=(m + 1) ** -0.5) for v, m in zip(vectors, masses, strict=True))
            found.append(nearest(left, right, search, *self._effort))
        return Pairs.union(*found)

    def measure(self, pairs: Pairs) -> Floats:
        ends = pairs.left, pairs.right
        plain, typed = dots(*self._plain, pairs), dots(*self._typed, pairs)

        def cosine(shared: Floats, masses: tuple[Floats, Floats]) -> Floats:
            return shared / np.sqrt((masses[0][pairs.left] + DAMPING) * (masses[1][pairs.right] + DAMPING))

        lacking = [
            np.log1p(expected[nodes] * (1 - plain / (mass[nodes] + 1e-6)).clip(0))
            for expected, mass, nodes in zip(self._expected, self._plain_mass, ends, strict=True)
        ]
        degrees = [np.log1p(links.degree)[nodes] for links, nodes in zip(self._links, ends, strict=True)]
        return columns(
            pairs,
            cosine(plain, self._plain_mass),
            np.log1p(plain / 4),
            cosine(typed, self._typed_mass),
            np.log1p(typed / 4),
            -lacking[0] - lacking[1],
            -np.abs(degrees[0] - degrees[1]),
        )
