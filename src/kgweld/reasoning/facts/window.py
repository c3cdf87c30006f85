"""Which triples of a stream have had their time."""

from datetime import date, timedelta
from typing import Any, TypeAlias

import polars as pl

from kgweld.errors import UsageError
from kgweld.reasoning.facts.growing import appended, without
from kgweld.reasoning.facts.showing import POSITIONS

Time: TypeAlias = float | date
Width: TypeAlias = float | timedelta
_NONE = pl.DataFrame(schema=dict.fromkeys(POSITIONS, pl.Int32))


class Window:
    """A triple that came at t holds until t + width, and not then. One without a time always holds."""

    def __init__(self, width: Width) -> None:
        if not isinstance(width, int | float | timedelta) or not width > width * 0:  # type: ignore[operator]
            raise UsageError(f"A window is a positive number or timedelta, and is not {width!r}.")
        self._width: Any = width
        self._now: Any = None
        self._lasting = _NONE
        # Each batch of the stream, with the time at which it expires.
        self._batches: list[tuple[Any, pl.DataFrame]] = []

    def enter(self, triples: pl.DataFrame, time: Time | None) -> bool:
        """Take note of triples, after `advance` to their time. Late ones may have expired: then False."""
        if time is None:
            self._lasting = appended(self._lasting, triples.select(POSITIONS))
        elif time + self._width > self._now:
            self._batches.append((time + self._width, triples.select(POSITIONS)))
        else:
            return False
        return True

    def forget(self, triples: pl.DataFrame) -> None:
        self._lasting = without(self._lasting, triples.select(POSITIONS))

    def advance(self, time: Time) -> pl.DataFrame:
        """Move on to a time, unless it is past, and return the triples that no longer hold."""
        try:
            now = time if self._now is None else max(self._now, time)
            fits = time + self._width > time
        except TypeError:
            fits = False
        if not fits:
            raise UsageError(
                f"The time {time!r} does not go with a window of {self._width!r} and the times before it."
                " Use numbers throughout, or datetimes with a timedelta."
            )
        self._now = now
        expired = pl.concat([_NONE, *(triples for end, triples in self._batches if end <= self._now)])
        self._batches = [(end, triples) for end, triples in self._batches if end > self._now]
        if expired.is_empty():
            return expired
        holding = pl.concat([self._lasting, *(triples for _, triples in self._batches)])
        holding = holding.filter(pl.col("subject").is_in(expired["subject"].implode()))
        return expired.join(holding, on=POSITIONS, how="anti")
