"""The plan of an unfinished training run, and the models that it was given, beside its checkpoints."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kgweld.errors import InputError
from kgweld.learn.side.statements import NO_SIDE, Side
from kgweld.learn.trained import Trained
from kgweld.run.folder.drafts import WORKSHOP
from kgweld.run.folder.output import replacing, reporting_os_errors
from kgweld.run.learning.folder import read_side, write_model, write_side
from kgweld.run.learning.layout import SIDE

_PLAN, _START, _MEMBERS = "plan.json", "start", "members"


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

    def given(self) -> tuple[Path | None, list[Path]]:
        """The copies of the model that training started from, and of the members that it blends."""
        start, members = self.folder / _START, self.folder.glob(f"{_MEMBERS}/[0-9]*")
        return start if start.is_dir() else None, sorted(members, key=lambda member: int(member.name))

    def side(self) -> Side:
        return read_side(self.folder) if (self.folder / SIDE).is_file() else NO_SIDE

    def start(self, plan: Plan, side: Side, earlier: Trained | None, members: Sequence[Trained]) -> None:
        """Models are copied, since they may be in memory only, or in the folder that is being replaced."""
        self.clear()
        if side:
            self.folder.mkdir()
            write_side(side, self.folder)
        if earlier:
            write_model(earlier, self.folder / _START)
        for number, member in enumerate(members):
            write_model(member, self.folder / _MEMBERS / str(number))
        with replacing(self.folder / _PLAN) as draft:
            draft.write_text(json.dumps(asdict(plan)), "utf-8")

    def clear(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
