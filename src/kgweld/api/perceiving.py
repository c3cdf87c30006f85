"""For `train`: decoding the images that a graph names, and running pretrained encoders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from kgweld.errors import UsageError
from kgweld.extras import require
from kgweld.learn.dataset import Dataset
from kgweld.learn.modalities.features import IMAGE, PIXELS, TEXT
from kgweld.learn.modalities.images import Pixels, UnreadableError, decoded, read_file, stacked, thumbnail
from kgweld.learn.side.statements import IMAGES, Features
from kgweld.learn.side.views import placed, texts
from kgweld.progress import step
from kgweld.report.wording import counted
from kgweld.run.learning.features import cached, digest
from kgweld.text import encoder

MOST_NAMED = 10


def perceive(
    data: Dataset, *, pixels: bool, text_model: str | None = None, image_model: str | None = None
) -> tuple[Dataset, list[str]]:
    """The data with its `features`, and lines that report the images that could not be read."""
    features, notes = dict(data.features), list[str]()
    if text_model:
        features[TEXT] = _encoded_texts(data, text_model)
    if pixels or image_model:
        pictures, thumbnails, notes = _pictures(data)
        entities = pictures["entity"].to_numpy()
        if len(entities):
            features[PIXELS] = Features(entities, thumbnails)
        if image_model:
            features[IMAGE] = Features(entities, _encoded_images(pictures, image_model, notes))
    return replace(data, features=features), notes


def _encoded_texts(data: Dataset, model: str) -> Features:
    found = texts(data)
    if not (written := found.drop_nulls().to_list()):
        raise UsageError("--text-model has nothing to encode: this model finds no texts in the graph.")
    load = _once(encoder.load_encoder, model)
    digests = [digest(text.encode()) for text in written]
    vectors = cached(model, digests, lambda places: load()([written[place] for place in places]))
    return Features(np.flatnonzero(found.is_not_null().to_numpy()), vectors)


def _encoded_images(pictures: pl.DataFrame, model: str, notes: Sequence[str]) -> Any:
    if pictures.is_empty():
        problem = "--image-model has nothing to encode: this model finds no readable image in the graph."
        raise UsageError("\n".join([problem, *notes]))
    load, paths = _once(encoder.load_image_encoder, model), pictures["detail"].to_list()
    return cached(
        model,
        pictures["digest"].to_list(),
        lambda places: load()(decoded(read_file(paths[at])) for at in places),
    )


def _once(load: Callable[[str], Any], model: str) -> Callable[[], Any]:
    """Loading takes seconds, and is not needed when all features are in the cache."""
    return cache(lambda: load(model))


def _pictures(data: Dataset) -> tuple[pl.DataFrame, Pixels, list[str]]:
    """The `entity`, path and `digest` of each entity's first readable image, their thumbnails, and notes."""
    named = placed(data, IMAGES)
    if named.height:
        require("images", "Reading images")
    digests, thumbnails, faults = {}, {}, []
    paths = named["detail"].unique().sort()
    with step("Read images", len(paths)) as advance:
        for path in paths:
            try:
                content = read_file(path)
                thumbnails[path], digests[path] = thumbnail(decoded(content)), digest(content)
            except UnreadableError as why:
                faults.append(f"  {path} {why}.")
            advance()
    found = named.filter(pl.col("detail").is_in(list(digests)))
    found = found.unique("entity", keep="first", maintain_order=True).sort("entity")
    found = found.with_columns(digest=pl.Series([digests[path] for path in found["detail"]], dtype=pl.Binary))
    return found, stacked([thumbnails[path] for path in found["detail"]]), _reported(faults)


def _reported(faults: Sequence[str]) -> list[str]:
    if not faults:
        return []
    more = [f"  And {len(faults) - MOST_NAMED:,} more."] if len(faults) > MOST_NAMED else []
    return [
        f"{counted(len(faults), 'image')} could not be read. Their entities are kept.",
        *faults[:MOST_NAMED],
        *more,
    ]
