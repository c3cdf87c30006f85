"""Running steps on a device. A GPU multiplies in bf16, fuses the loss, and replays a step as one graph."""

import math
import shutil
import sysconfig
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor

from kgweld.errors import UsageError
from kgweld.learn.training.optimiser import Optimiser
from kgweld.learn.training.stages import Stage

Step = Callable[[Tensor], None]

WARM_UP_STEPS = 3
# Compiling cannot be cut short, and would not pay in a stage of fewer steps or seconds.
FEWEST_COMPILED_STEPS, FEWEST_COMPILED_SECONDS = 10_000, 240


def find_device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise UsageError("torch finds no CUDA GPU here. Choose the device cpu, or install a CUDA torch.")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"


def stepper(stage: Stage, optimiser: Optimiser, device: str, steps: int, seconds: float = math.inf) -> Step:
    replays = device == "cuda" and stage.is_static
    halves = replays and torch.cuda.is_bf16_supported(including_emulation=False)
    # Triton refuses some of the GPUs that are too old for bf16.
    fuses = halves and steps >= FEWEST_COMPILED_STEPS and seconds >= FEWEST_COMPILED_SECONDS and _compiles()
    loss = stage.loss
    if fuses:
        loss = torch.compile(loss, dynamic=False)
        optimiser.fuse()

    def step(batch: Tensor) -> None:
        with torch.autocast(device, torch.bfloat16, enabled=halves, cache_enabled=False):
            value = loss(batch)
        torch.autograd.backward(value)
        optimiser.step()

    return _Replayed(step) if replays else step


def _compiles() -> bool:
    """Triton builds its launchers in C, against Python's headers."""
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    return bool(has_headers and find_spec("triton") and (shutil.which("gcc") or shutil.which("clang")))


class _Replayed:
    """The first steps run on a side stream, as capturing demands. All later ones replay a captured one."""

    def __init__(self, step: Step) -> None:
        self._step, self._taken = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, batch: Tensor) -> None:
        self._taken += 1
        if self._taken <= WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step(batch)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._taken == WARM_UP_STEPS + 1:
            self._batch = batch.clone()
            # Autograd ties a weight's gradient to the stream on which the weight was first used.
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(self._batch)
        self._batch.copy_(batch)
        self._graph.replay()
