"""Saving a stage part-way, so that it goes on exactly as if it had never stopped."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from kgweld.errors import InputError

Groups = Mapping[str, Mapping[str, Tensor]]


def save_checkpoint(file: Path, groups: Groups, progress: Mapping[str, Any]) -> None:
    tensors: dict[str, Tensor] = {}
    places = set()
    for group, own in groups.items():
        for name, tensor in own.items():
            # The format refuses two names for one piece of memory.
            place = tensor.untyped_storage().data_ptr()
            tensors[f"{group}/{name}"] = (tensor.clone() if place in places else tensor).contiguous()
            places.add(place)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    try:
        save_file(tensors, draft, {"progress": json.dumps(progress)})
    except SafetensorError as error:
        raise OSError(str(error)) from error
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    draft.replace(file)


def load_checkpoint(file: Path) -> tuple[dict[str, dict[str, Tensor]], dict[str, Any]]:
    groups: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(file, "pt") as saved:
            for key in saved.keys():  # noqa: SIM118 (it is no dict)
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = saved.get_tensor(key).clone()
            return groups, json.loads(saved.metadata()["progress"])
    except SafetensorError as error:
        raise InputError(
            "this checkpoint is damaged.", file=file, remedy="Train without --resume."
        ) from error
