"""A model's predictions for a run that is being served. Slow work is done once, in the background."""

import threading
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.run.background import Crew
from kgweld.run.browsing.entity import End
from kgweld.run.browsing.index import RunIndex

if TYPE_CHECKING:
    from kgweld.api.predicting import Suggester

MODEL = "model"
MOST, LEAST_PROBABILITY = 200, 0.01
REMEMBERED = 256


@dataclass(frozen=True)
class Hop:
    """A stated fact on a path, and the sources that state it."""

    head: End
    relation: str
    tail: End
    sources: list[str]


@dataclass(frozen=True)
class Route:
    """A path that the model walked, with its share of the evidence: below 0 if it speaks against the fact."""

    share: float
    steps: list[Hop]


@dataclass(frozen=True)
class Prediction:
    """A fact with the model's probability for it, its reason, and its paths if the model walks."""

    head: End
    relation: str
    tail: End
    probability: float
    reason: str
    paths: list[Route]


class Predicted:
    """The model may be trained, or trained again, while the run is served."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock, self._crew = folder, threading.Lock(), Crew()
        self._model = lru_cache(1)(self._load)
        self._started = lru_cache(REMEMBERED)(self._start)

    def facts(
        self, index: RunIndex, entity: str | None, suspect: bool, patience: float
    ) -> list[Prediction] | None:
        """Those missing from an entity or the whole graph, or the stated ones that are most `suspect`.

        None if they take longer than `patience`. Asking again does not start the work again.
        """
        if not self.folder.is_dir():
            raise InputError("there is no model.", file=self.folder, remedy="Make one with `kgweld train`.")
        require("learn", "Predicting facts")
        space = index.run.manifest["entity_namespace"]
        try:
            work = self._started(self.folder.stat().st_mtime_ns, entity and space + entity, suspect)
            rows = work.result(patience)
        except (TimeoutError, CancelledError):
            return None
        return _shown(rows.to_dicts(), index, space)

    def close(self) -> None:
        self._crew.dismiss()

    def _load(self, version: int) -> "Suggester":
        from kgweld.api.predicting import Suggester

        return Suggester(self.folder)

    def _start(self, version: int, iri: str | None, suspect: bool) -> "Future[pl.DataFrame]":
        def work() -> pl.DataFrame:
            with self._lock:
                model = self._model(version)
            if suspect and not iri:
                return model.audit(top=MOST)
            missing = model.about(iri, top=MOST) if iri else model.suggest(top=MOST)
            return missing.filter(pl.col("probability") >= LEAST_PROBABILITY)

        return self._crew.take(work)


def _shown(facts: list[dict[str, Any]], index: RunIndex, space: str) -> list[Prediction]:
    """The model may be older than the run, and what has left the run must not be shown."""

    def ends(*rows: dict[str, Any]) -> list[str]:
        return [row[end] for row in rows for end in ("head_id", "tail_id")]

    steps = (step for fact in facts for path in fact.get("paths", ()) for step in path["steps"])
    names = index.names({iri.removeprefix(space) for iri in ends(*facts, *steps)})

    def is_current(*rows: dict[str, Any]) -> bool:
        return all(not iri.startswith(space) or iri.removeprefix(space) in names for iri in ends(*rows))

    def end(row: dict[str, Any], side: str) -> End:
        id = row[f"{side}_id"].removeprefix(space)
        return End(id, names[id]) if id in names else End(None, row[side])

    def triple(row: dict[str, Any]) -> tuple[End, str, End]:
        return end(row, "head"), row["relation"], end(row, "tail")

    def route(path: dict[str, Any]) -> Route:
        return Route(path["share"], [Hop(*triple(step), step["sources"]) for step in path["steps"]])

    shown = []
    for fact in facts:
        paths = fact.get("paths", [])
        # The reason names the best path.
        if is_current(fact, *(paths[0]["steps"] if paths else ())):
            routes = [route(path) for path in paths if is_current(*path["steps"])]
            shown.append(Prediction(*triple(fact), fact["probability"], fact["reason"], routes))
    return shown
