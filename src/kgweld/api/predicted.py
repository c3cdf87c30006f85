"""A model's predictions for a run that is being served. Slow work is done once, in the background."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.run.background import in_background
from kgweld.run.browsing.entity import End
from kgweld.run.browsing.index import RunIndex

if TYPE_CHECKING:
    from kgweld.api.predicting import Suggester

MODEL = "model"
MOST, LEAST_PROBABILITY = 200, 0.01
REMEMBERED = 256


@dataclass(frozen=True)
class Prediction:
    """A fact with the model's probability for it, and its reason."""

    head: End
    relation: str
    tail: End
    probability: float
    reason: str


class Predicted:
    """The model may be trained, or trained again, while the run is served."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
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
        except TimeoutError:
            return None
        names = index.names(id.removeprefix(space) for id in (*rows["head_id"], *rows["tail_id"]))
        # The model may be older than the run, and what has left the run must not be shown.
        gone = (
            pl.col(end).str.starts_with(space) & ~pl.col(end).str.strip_prefix(space).is_in(list(names))
            for end in ("head_id", "tail_id")
        )

        def end(iri: str, name: str) -> End:
            id = iri.removeprefix(space)
            return End(id, names[id]) if id in names else End(None, name)

        return [
            Prediction(
                end(row["head_id"], row["head"]),
                row["relation"],
                end(row["tail_id"], row["tail"]),
                row["probability"],
                row["reason"],
            )
            for row in rows.filter(~pl.any_horizontal(gone)).iter_rows(named=True)
        ]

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

        return in_background(work)
