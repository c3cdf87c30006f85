"""The model folder: safetensors, JSON and Parquet, so that opening one runs no code."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.learn.catalogue import restated
from kgweld.learn.dataset import NO_FACTS, Dataset, numbered
from kgweld.learn.job import Job, Outcome
from kgweld.learn.side.statements import NO_SIDE, Features, Side
from kgweld.learn.trained import NO_NAMES, Trained
from kgweld.run.learning.layout import FEATURES, HELD_OUT, MODEL, SIDE, TERMS, TRIPLES, WEIGHTS


def write_model(model: Trained, folder: Path, inputs: Sequence[Path] = ()) -> list[Path]:
    """Returns where files were moved that were in the way."""
    from safetensors.numpy import save

    data, predictor = model.data, model.predictor
    with MODEL.drafting(folder) as draft:
        (draft.path / WEIGHTS).write_bytes(save(predictor.state()))
        (draft.path / TRIPLES).write_bytes(save({"train": data.train.astype("int32")}))
        if data.side:
            write_side(data.side, draft.path)
        if data.features:
            arrays = {
                f"{name}/{part}": np.ascontiguousarray(array)
                for name, own in data.features.items()
                for part, array in own._asdict().items()
            }
            (draft.path / FEATURES).write_bytes(save(arrays))
        terms = {"entities": data.entities.to_list(), "relations": data.relations.to_list()}
        _write_json(draft.path / TERMS, {**terms, "names": model.names.to_dict(as_series=False)})
        held = {"valid": model.valid, "test": model.test}
        _write_json(
            draft.path / HELD_OUT, {name: facts.to_dict(as_series=False) for name, facts in held.items()}
        )
        manifest = {
            "model": model.name,
            "settings": asdict(predictor.settings),
            "seed": predictor.job.seed,
            "splits_given": model.given,
            "counts": counts(model),
            "outcome": asdict(model.outcome),
            "calibration": model.calibration,
        }
        return draft.publish(manifest, spare=inputs)


def read_model(folder: Path, device: str = "auto") -> Trained:
    require("learn", "A model")
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    manifest = MODEL.open(folder)
    try:
        terms, held = (json.loads((folder / name).read_bytes()) for name in (TERMS, HELD_OUT))
        valid, test = (pl.DataFrame(held[name], NO_FACTS.schema) for name in ("valid", "test"))
        entities, relations = (pl.Series("id", terms[name], pl.String) for name in ("entities", "relations"))
        train = load_file(folder / TRIPLES)["train"].astype("int64")
        data = Dataset.numbered(entities, relations, train, numbered(valid, entities, relations))
        side = read_side(folder) if SIDE in manifest["files"] else NO_SIDE
        arrays = load_file(folder / FEATURES) if FEATURES in manifest["files"] else {}
        made = sorted({key.partition("/")[0] for key in arrays})
        features = {name: Features(*(arrays[f"{name}/{part}"] for part in Features._fields)) for name in made}
        data = replace(data, side=side, features=features)
        predictor = restated(manifest["model"], data, manifest["settings"], Job(manifest["seed"], device))
        predictor.restore(load_file(folder / WEIGHTS))
        names = pl.DataFrame(terms["names"], NO_NAMES.schema)
        rest = manifest["splits_given"], names, Outcome(**manifest["outcome"]), manifest["calibration"]

    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        SafetensorError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(
            "a file of this model is missing or was changed.", file=folder, remedy="Run `kgweld train` again."
        ) from error
    return Trained(manifest["model"], predictor, valid, test, *rest)


def write_side(side: Side, folder: Path) -> None:
    with (folder / SIDE).open("wb") as file:
        side.rows.write_parquet(file)


def read_side(folder: Path) -> Side:
    return Side.gathered(pl.read_parquet((folder / SIDE).read_bytes()))


def counts(model: Trained) -> dict[str, int]:
    data = model.data
    return {
        "entities": data.entity_count,
        "relations": data.relation_count,
        "train": len(data.train),
        "valid": model.valid.height,
        "test": model.test.height,
    }


def _write_json(file: Path, content: Any) -> None:
    file.write_text(json.dumps(content, ensure_ascii=False), "utf-8")
