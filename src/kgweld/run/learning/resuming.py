"""The plan of an unfinished training run, kept beside its checkpoints."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kgweld.errors import InputError
from kgweld.run.drafts import WORKSHOP
from kgweld.run.output import replacing, reporting_os_errors

_PLAN = "plan.json"


@dataclass(frozen=True)
class Plan:
    """What must stay the same for checkpoints to be taken up. `graph` is the data's fingerprint."""

    model: str
    settings: dict[str, Any]
    seed: int
    graph: str


class Checkpoints:
    def __init__(self, model_folder: Path) -> None:
        self._model_folder = model_folder
        self.folder = model_folder / WORKSHOP / "training"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two runs would take each other's checkpoints for their own."""
        with reporting_os_errors(self._model_folder):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self.folder.with_suffix(".lock")).acquire(blocking=False)
            except Timeout:
                raise InputError(
                    "another model is being trained into this folder.",
                    file=self._model_folder,
                    remedy="Wait for it, or choose another folder.",
                ) from None
            with lock:
                yield

    def plan(self) -> Plan:
        try:
            return Plan(**json.loads((self.folder / _PLAN).read_bytes()))
        except (OSError, ValueError, TypeError):
            raise InputError(
                "there is no unfinished training to resume.",
                file=self._model_folder,
                remedy="Leave out --resume.",
            ) from None

    def start(self, plan: Plan) -> None:
        self.clear()
        with replacing(self.folder / _PLAN) as draft:
            draft.write_text(json.dumps(asdict(plan)), "utf-8")

    def clear(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
