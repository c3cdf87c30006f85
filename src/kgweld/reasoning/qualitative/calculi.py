"""Allen's thirteen relations between intervals, and the eight of RCC-8 between regions.

A relation is a bit mask of the basic relations that may hold.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
import numpy.typing as npt

Masks = npt.NDArray[np.int16]

TIME = "http://www.w3.org/2006/time#"
GEO = "http://www.opengis.net/ont/geosparql#"
# A table of all pairs of masks would take 128 MB, so the left one is looked up in two halves.
LOW_BITS = 7
LOW = (1 << LOW_BITS) - 1


@dataclass(frozen=True)
class Calculus:
    """The basic relations, listed so that reversing the list gives each one's converse if it has another.

    symmetric: those that are their own converse. `identity` is one of them.
    compositions: `r, s, t` for each way that a r b and b s c allow a t c.
    vocabularies: families of RDF properties, each with the basic relations that it allows.
    abbreviations, synonyms: other names that a table may use.
    """

    name: str
    basics: tuple[str, ...]
    identity: str
    symmetric: tuple[str, ...]
    compositions: Callable[[], Iterator[tuple[str, str, str]]]
    vocabularies: tuple[Mapping[str, str], ...]
    abbreviations: Mapping[str, str]
    synonyms: Mapping[str, str]

    @property
    def anything(self) -> int:
        return (1 << len(self.basics)) - 1

    def mask(self, basics: str) -> int:
        """The relation that allows these basic ones, given with spaces between."""
        return sum(1 << self.basics.index(basic) for basic in set(basics.split()))

    def spell(self, mask: int) -> str:
        return "|".join(basic for bit, basic in enumerate(self.basics) if mask >> bit & 1)

    @cached_property
    def converse(self) -> Masks:
        """Indexed by a relation."""
        directed = [basic for basic in self.basics if basic not in self.symmetric]
        opposite = dict(zip(directed, reversed(directed), strict=True))
        return _unions(np.array([self.mask(opposite.get(basic, basic)) for basic in self.basics], np.int16))

    @cached_property
    def halves(self) -> tuple[Masks, Masks]:
        """Compositions, indexed by the low or the high bits of the first relation, and by the second."""
        table = np.zeros((len(self.basics),) * 2, np.int16)
        for first, second, result in self.compositions():
            table[self.basics.index(second), self.basics.index(first)] |= self.mask(result)
        by_basic = _unions(table).T
        return _unions(by_basic[:LOW_BITS]), _unions(by_basic[LOW_BITS:])

    def compose(self, first: Masks, second: Masks) -> Masks:
        low, high = self.halves
        composed: Masks = low[first & LOW, second] | high[first >> LOW_BITS, second]
        return composed


def _unions(rows: Masks) -> Masks:
    """For each mask, the union of the rows that its bits choose."""
    unions = np.zeros((1, *rows.shape[1:]), np.int16)
    for row in rows:
        unions = np.concatenate([unions, unions | row])
    return np.ascontiguousarray(unions)


# In the order of where the first interval starts and ends, against the second.
_ALLEN = (
    *("before", "meets", "overlaps", "finished-by", "contains", "starts", "equals"),
    *("started-by", "during", "finishes", "overlapped-by", "met-by", "after"),
)


def _allen_compositions() -> Iterator[tuple[str, str, str]]:
    """Three intervals have six ends, so six points show every way that they can lie."""
    intervals = list(combinations(range(6), 2))
    places = {
        (one, other): tuple(sum((end > limit) + (end >= limit) for limit in other) for end in one)
        for one, other in product(intervals, repeat=2)
    }
    names = dict(zip(sorted(set(places.values())), _ALLEN, strict=True))
    for a, b, c in product(intervals, repeat=3):
        yield names[places[a, b]], names[places[b, c]], names[places[a, c]]


_RCC8 = ("DC", "EC", "PO", "TPP", "NTPP", "EQ", "NTPPi", "TPPi")
_ALL = " ".join(_RCC8)
_NOT_AROUND, _NOT_INSIDE = "DC EC PO TPP NTPP", "DC EC PO TPPi NTPPi"
_INTO, _OVER = "PO TPP NTPP", "PO TPPi NTPPi"
# Randell, Cui and Cohn's table, with the second relation in the order of the keys. EQ changes nothing.
_RCC8_TABLE = {
    "DC": (_ALL, _NOT_AROUND, _NOT_AROUND, _NOT_AROUND, _NOT_AROUND, "DC", "DC"),
    "EC": (_NOT_INSIDE, "DC EC PO TPP TPPi EQ", _NOT_AROUND, f"EC {_INTO}", _INTO, "DC EC", "DC"),
    "PO": (_NOT_INSIDE, _NOT_INSIDE, _ALL, _INTO, _INTO, _NOT_INSIDE, _NOT_INSIDE),
    "TPP": ("DC", "DC EC", _NOT_AROUND, "TPP NTPP", "NTPP", "DC EC PO TPP TPPi EQ", _NOT_INSIDE),
    "NTPP": ("DC", "DC", _NOT_AROUND, "NTPP", "NTPP", _NOT_AROUND, _ALL),
    "TPPi": (_NOT_INSIDE, f"EC {_OVER}", _OVER, "PO TPP TPPi EQ", _INTO, "TPPi NTPPi", "NTPPi"),
    "NTPPi": (_NOT_INSIDE, _OVER, _OVER, _OVER, f"{_INTO} {_OVER} EQ", "NTPPi", "NTPPi"),
}


def _rcc8_compositions() -> Iterator[tuple[str, str, str]]:
    for first, row in _RCC8_TABLE.items():
        yield from ((first, second, results) for second, results in zip(_RCC8_TABLE, row, strict=True))
    for basic in _RCC8:
        yield from (("EQ", basic, basic), (basic, "EQ", basic))


ALLEN = Calculus(
    "allen",
    _ALLEN,
    identity="equals",
    symmetric=("equals",),
    compositions=_allen_compositions,
    vocabularies=(
        {
            **{f"{TIME}interval{basic.title().replace('-', '')}": basic for basic in _ALLEN},
            TIME + "intervalIn": "starts during finishes",
            TIME + "intervalDisjoint": "before after",
        },
        {TIME + "before": "before", TIME + "after": "after"},
    ),
    abbreviations={
        **dict(zip(["b", "m", "o", "fi", "di", "s", "eq"], _ALLEN, strict=False)),
        **dict(zip(["bi", "mi", "oi", "f", "d", "si"], reversed(_ALLEN), strict=False)),
        **{"<": "before", "p": "before", ">": "after", "pi": "after", "a": "after"},
        **{"=": "equals", "e": "equals"},
    },
    synonyms={"precedes": "before", "precededby": "after", "equal": "equals"},
)

RCC8 = Calculus(
    "rcc8",
    _RCC8,
    identity="EQ",
    symmetric=("DC", "EC", "PO", "EQ"),
    compositions=_rcc8_compositions,
    vocabularies=(
        {f"{GEO}rcc8{basic.lower()}": basic for basic in _RCC8},
        {
            f"{GEO}eh{name}": basic
            for name, basic in zip(
                ("Disjoint", "Meet", "Overlap", "CoveredBy", "Inside", "Equals", "Contains", "Covers"),
                _RCC8,
                strict=True,
            )
        },
        {
            GEO + "sfDisjoint": "DC",
            GEO + "sfTouches": "EC",
            GEO + "sfOverlaps": "PO",
            GEO + "sfEquals": "EQ",
            # By its intersection pattern, a region is within itself.
            GEO + "sfWithin": "TPP NTPP EQ",
            GEO + "sfContains": "TPPi NTPPi EQ",
            GEO + "sfIntersects": _ALL.removeprefix("DC"),
        },
    ),
    abbreviations={"=": "EQ", **{basic.lower(): basic for basic in _RCC8}},
    synonyms={
        **dict.fromkeys(("disconnected", "disjoint"), "DC"),
        **dict.fromkeys(("externallyconnected", "touches"), "EC"),
        **dict.fromkeys(("partiallyoverlapping", "overlaps"), "PO"),
        **dict.fromkeys(("equal", "equals"), "EQ"),
        "within": "TPP NTPP EQ",
        "contains": "TPPi NTPPi EQ",
        "intersects": _ALL.removeprefix("DC"),
    },
)

CALCULI = {calculus.name: calculus for calculus in (ALLEN, RCC8)}
