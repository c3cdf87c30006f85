"""From a pair that was left with no relation, back to the stated constraints that are to blame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

import numpy as np

from kgweld.reasoning.qualitative.calculi import Calculus
from kgweld.reasoning.qualitative.network import NODE, NODE_BITS, Network, Offers, run_starts

STATED = -1


@dataclass(frozen=True)
class Triangle:
    """a `first` b and b `second` c allow a `offered` c, but a `held` c. `premises` are stated pairs."""

    a: int
    b: int
    c: int
    first: int
    second: int
    offered: int
    held: int
    premises: tuple[int, ...]


class History:
    """The offers that were taken, by pair and then by round. The stated constraints are round 0."""

    def __init__(self, calculus: Calculus, stated: Network, rounds: Sequence[Offers]) -> None:
        self.calculus = calculus
        rounds = [Offers(stated.keys, np.full(len(stated.keys), STATED, np.int32), stated.masks), *rounds]
        keys = np.concatenate([offers.keys for offers in rounds])
        order = np.argsort(keys, kind="stable")
        self.keys = keys[order]
        self.via = np.concatenate([offers.via for offers in rounds])[order]
        self.masks = np.concatenate([offers.masks for offers in rounds])[order]
        self.rounds = np.repeat(np.arange(len(rounds), dtype=np.int32), [len(o.keys) for o in rounds])[order]
        # Offers that lead to a constraint which is blamed already.
        self._spent: set[int] = set()

    def triangles(self, clashes: Sequence[Offers]) -> Iterator[Triangle]:
        """Each triangle of stated constraints, then each longer cycle that shares none with those before."""
        seen = set()
        for round_, clash in enumerate(clashes, 1):
            starts = run_starts(clash.keys).tolist()
            for start, stop in zip(starts, [*starts[1:], len(clash.keys)], strict=False):
                offers = list(
                    zip(clash.via[start:stop].tolist(), clash.masks[start:stop].tolist(), strict=True)
                )
                triangle = self._triangle(int(clash.keys[start]), offers, round_)
                if triangle and triangle.premises not in seen:
                    seen.add(triangle.premises)
                    yield triangle

    def _triangle(self, key: int, offers: list[tuple[int, int]], round_: int) -> Triangle | None:
        a, c = key >> NODE_BITS, key & NODE
        held = self._relation(a, c, round_)
        offers = [offer for offer in offers if not offer[1] & held][:1] or offers
        common = reduce(and_, (mask for _, mask in offers))
        causes = self._enough(self._taken(a, c, round_), common, 0)
        for via, _ in offers:
            causes += self._causes(a, via, round_) + self._causes(via, c, round_)
        premises = self._premises(causes, shared=round_ == 1)
        if premises is None:
            return None
        # The last offer that the pair could bear leaves what the next one contradicts.
        for b, offered in offers:  # noqa: B007
            if not held & offered:
                break
            held &= offered
        first, second = self._relation(a, b, round_), self._relation(b, c, round_)
        return Triangle(a, b, c, first, second, offered, held, premises)

    def _premises(self, causes: list[int], shared: bool) -> tuple[int, ...] | None:
        """The stated pairs under these offers; None if one is blamed already and may not be `shared`."""
        led_from: dict[int, int | None] = dict.fromkeys(causes)
        waiting, premises = list(led_from), []
        while waiting:
            place = waiting.pop()
            if place in self._spent and not shared:
                above = led_from[place]
                while above is not None:
                    self._spent.add(above)
                    above = led_from[above]
                return None
            key, via, round_ = int(self.keys[place]), int(self.via[place]), int(self.rounds[place])
            if via == STATED:
                premises.append(key)
                continue
            for cause in self._causes(key >> NODE_BITS, via, round_) + self._causes(via, key & NODE, round_):
                if cause not in led_from:
                    led_from[cause] = place
                    waiting.append(cause)
        self._spent.update(led_from)
        return tuple(sorted(premises))

    def _taken(self, one: int, other: int, round_: int) -> list[int]:
        key = min(one, other) << NODE_BITS | max(one, other)
        start, stop = self.keys.searchsorted((key, key + 1)).tolist()
        return [place for place in range(start, stop) if self.rounds[place] < round_]

    def _common(self, places: list[int]) -> int:
        return reduce(and_, (int(self.masks[place]) for place in places), self.calculus.anything)

    def _relation(self, one: int, other: int, round_: int) -> int:
        mask = self._common(self._taken(one, other, round_))
        return mask if one < other else int(self.calculus.converse[mask])

    def _causes(self, one: int, other: int, round_: int) -> list[int]:
        taken = self._taken(one, other, round_)
        return taken if len(taken) < 2 else self._enough(taken, self.calculus.anything, self._common(taken))

    def _enough(self, taken: list[int], mask: int, goal: int) -> list[int]:
        """The latest of these offers that narrow `mask` down to `goal`."""
        needed = []
        for place in reversed(taken):
            if mask != goal and mask != (mask := mask & int(self.masks[place])):
                needed.append(place)
        return needed
