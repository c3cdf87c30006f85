"""`train`: fit a model that predicts missing facts."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.api.informing import kinds_read, pooled, with_features
from kgweld.errors import UsageError
from kgweld.extras import require
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.learn.catalogue import DEFAULT_MODEL, model_class, restated
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.ensemble import Ensemble
from kgweld.learn.predictor import Predictor
from kgweld.learn.settings import topping_up, with_changes
from kgweld.learn.side.statements import NO_SIDE, WORDING
from kgweld.learn.suggestions.calibration import calibrate
from kgweld.learn.trained import Trained
from kgweld.progress import step
from kgweld.report.wording import counted
from kgweld.run.folder.layout import MANIFEST
from kgweld.run.folder.output import PathLike, input_paths
from kgweld.run.learning.facts import read_names
from kgweld.run.learning.folder import counts, read_model, write_model
from kgweld.run.learning.layout import MODEL
from kgweld.run.learning.material import read_material
from kgweld.run.learning.resuming import Checkpoints, Plan
from kgweld.run.learning.split_files import split_files

# Of a time limit, this share and these seconds are kept for calibrating and saving, and for starting Python.
CLOSING_SHARE, CLOSING_SECONDS = 0.02, 2.0
# Validating, calibrating and saving also take about this long for each entity.
CLOSING_ENTITY_SECONDS = 15e-6


@dataclass(frozen=True)
class Model(Shown):
    """A trained model, which `predict` and `evaluate` take in place of its folder."""

    trained: Trained = field(repr=False)
    output: Path | None
    kept: tuple[Path, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.trained.predictor.settings)

    def summary(self) -> str:
        """What the command prints."""
        trained, found = self.trained, counts(self.trained)
        outcome = trained.outcome
        epochs = "" if outcome.epochs is None else f" for {outcome.epochs:.4g} epochs"
        entities = counted(found["entities"], "entity", "entities")
        lines = [
            f"Trained {trained.name}{epochs} on {counted(found['train'], 'fact')} about {entities}, "
            f"with {counted(found['relations'], 'relation')}.",
            "The graph is too small to hold facts out, so nothing could be validated."
            if outcome.mrr is None
            else f"Validation MRR {outcome.mrr:.4f}.",
        ]
        if side := trained.data.side:
            kinds = side.rows["kind"].value_counts().sort("kind").iter_rows()
            lines.insert(
                1, f"It also read {', '.join(f'{WORDING[kind]}: {count:,}' for kind, count in kinds)}."
            )
        if feedback := self.settings.get("feedback"):
            lines.append(f'It recommends by "{feedback}"; --set feedback=RELATION chooses another.')
        if outcome.timed_out:
            lines.append(f"The time limit ended it{'; --resume goes on from there' if self.output else ''}.")
        lines += self.notes
        lines += [f"A file that would have been lost is kept as {path}." for path in self.kept]
        return "\n".join([*lines, f"Wrote {self.output}."] if self.output else lines)


ModelLike = Model | PathLike


def open_model(model: ModelLike, device: str = "auto") -> Trained:
    return model.trained if isinstance(model, Model) else read_model(Path(model), device)


def train(
    data: SourceLike | Mapping[str, SourceLike],
    output: PathLike | None = None,
    *,
    model: str | None = None,
    time_limit: float | None = None,
    device: str = "auto",
    seed: int | None = None,
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    names: SourceLike | None = None,
    side: Sequence[SourceLike] | SourceLike = (),
    text_model: str | None = None,
    image_model: str | None = None,
    start: ModelLike | None = None,
    members: Sequence[ModelLike] = (),
    resume: bool = False,
) -> Model:
    """Train a model on a graph.

    Args:
        data: a source, a run folder, or `train`, `valid` and `test` triples in a folder or a mapping.
        output: the model folder to write or replace. Without it nothing is written.
        model: see `methods`. The default is complex.
        time_limit: seconds for all of it. The best model so far is kept.
        device: auto, cpu or cuda.
        preset: settings that the model knows by a name. `settings` changes single ones.
        names: a table of ids and their names.
        side: sources with the entities' texts, numbers, types or images, for the models that read them.
        text_model, image_model: pretrained encoders of those texts and images, by name or folder.
        start: a model to start from, when the graph has grown.
        members: trained models of this same data, to be blended into an ensemble.
        resume: go on from the last checkpoint in `output`.
    """
    job = _job(time_limit, device, seed or 0)
    folder = None if output is None else Path(output)
    if resume and (not folder or preset or settings or start):
        raise UsageError("--resume needs the output folder, and keeps the settings that training began with.")
    if members and (model not in (None, "ensemble") or start or resume):
        raise UsageError("--member makes an ensemble, and goes with no other model, --start or --resume.")
    model_class(model or DEFAULT_MODEL)
    inputs = input_paths(data, names, side, members)
    if folder:
        MODEL.check(folder, [path for path in inputs if not path.is_dir() or not _holds_its_own(path)])
    checkpoints, plan = Checkpoints(folder) if folder else None, None
    if checkpoints and resume:
        plan, (start, members) = checkpoints.plan(), checkpoints.given()
    earlier = None if start is None else open_model(start, device)
    blended = [open_model(member, device) for member in members]
    if blended and not resume:
        model, settings = "ensemble", {**(settings or {}), "members": ",".join(own.name for own in blended)}
    name = plan.model if plan else model or (earlier.name if earlier else DEFAULT_MODEL)
    kinds = frozenset() if blended else kinds_read(name, plan.settings if plan else settings or {}, earlier)
    given = list(side) if isinstance(side, list | tuple) else [side]
    if given and not kinds:
        raise UsageError(f"{name} reads no side information. Choose a model that does, or leave out --side.")
    with step("Read"):
        former = checkpoints.side() if checkpoints and resume else earlier.data.side if earlier else NO_SIDE
        splits, named, found = read_material(data, earlier, kinds, given, former)
        named = named if names is None else pl.concat([read_names(names), named])
        dataset = model_class(name).dataset(splits.train, splits.valid, found)
    dataset, notes = with_features(dataset, kinds, {"text": text_model, "image": image_model}, earlier)
    dataset = pooled(dataset, blended) if blended else dataset
    if plan:
        _check_resumed(plan, model, seed, dataset)
    else:
        plan = _planned(dataset, job, name, preset, settings or {}, earlier)
    job = replace(job, seed=plan.seed, checkpoints=checkpoints.folder if checkpoints else None)
    job = replace(job, deadline=job.deadline - CLOSING_ENTITY_SECONDS * dataset.entity_count)
    # Whatever can be refused is refused before the checkpoints of an unfinished run are given up.
    predictor = _started(plan, dataset, job, earlier, blended)
    with checkpoints.claimed() if checkpoints else nullcontext():
        if checkpoints and not resume:
            checkpoints.start(plan, dataset.side, earlier, blended)
        outcome = predictor.fit()
        held = splits.valid, splits.test, splits.given
        trained = Trained(plan.model, predictor, *held, named, outcome, calibrate(predictor))
        kept = write_model(trained, folder, inputs) if folder else []
        if checkpoints and not trained.outcome.timed_out:
            checkpoints.clear()
    return Model(trained, folder, tuple(kept), tuple(notes))


def _job(time_limit: float | None, device: str, seed: int) -> Job:
    require("learn", "Training")
    if not 0 <= seed < 1 << 32:
        raise UsageError(f"The seed must be from 0 to {(1 << 32) - 1}, and is {seed}.")
    if time_limit is None:
        return Job(seed, device)
    if not 0 < time_limit < math.inf:
        raise UsageError(f"The time limit must be a number of seconds above 0, and is {time_limit}.")
    fitting = max(time_limit * (1 - CLOSING_SHARE) - CLOSING_SECONDS, time_limit / 2)
    return Job(seed, device, time_limit, time.monotonic() + fitting)


def _holds_its_own(folder: Path) -> bool:
    """Whether only files of fixed names are read from a folder, so that a model may lie in it."""
    return bool(split_files(folder)) or (folder / MANIFEST).is_file()


def _planned(
    data: Dataset,
    job: Job,
    name: str,
    preset: str | None,
    changes: Mapping[str, object],
    earlier: Trained | None,
) -> Plan:
    kind = model_class(name)
    if earlier and (name != earlier.name or preset):
        raise UsageError(f"The model to start from is {earlier.name}, and keeps its kind and its preset.")
    if preset and preset not in kind.presets:
        raise UsageError(f'{name} has no preset "{preset}". It has: {", ".join(kind.presets) or "none"}.')
    settings = topping_up(earlier.predictor.settings) if earlier else kind.defaults(data, job)
    settings = with_changes(settings, {**(kind.presets[preset] if preset else {}), **changes})
    return Plan(name, asdict(settings), job.seed, data.whole_fingerprint)


def _check_resumed(plan: Plan, model: str | None, seed: int | None, data: Dataset) -> None:
    if model not in (None, plan.model) or seed not in (None, plan.seed):
        raise UsageError(
            f"The unfinished training is of {plan.model} with seed {plan.seed}. Leave out --resume."
        )
    if plan.graph != data.whole_fingerprint:
        raise UsageError(
            "The data has changed since training began. Use --start in place of --resume, "
            "or give the same --side, --text-model and --image-model."
        )


def _started(
    plan: Plan, data: Dataset, job: Job, earlier: Trained | None, blended: list[Trained]
) -> Predictor:
    predictor = restated(plan.model, data, plan.settings, job)
    if earlier:
        predictor.inherit(earlier.predictor)
    if blended and isinstance(predictor, Ensemble):
        predictor.adopt([member.predictor for member in blended])
    return predictor
