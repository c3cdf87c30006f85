"""Pretrained encoders of sentences and of images, by a name on the Hugging Face hub or from a folder."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.sparse.arrays import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

BATCH, IMAGE_BATCH = 128, 16


def load_encoder(name: str) -> Encoder:
    require("text", "A text model")
    from sentence_transformers import SentenceTransformer

    with _loading("text", name, "a sentence-transformers model"):
        model = SentenceTransformer(name, trust_remote_code=False)
    # Comparisons run in threads, and a tokenizer may not be shared between them.
    lock = Lock()

    def encode(texts: Sequence[str]) -> Floats:
        with lock:
            vectors = model.encode(
                list(texts), batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)

    return encode


def load_image_encoder(name: str) -> "Callable[[Iterable[Image]], Floats]":
    """Gives unit vectors. Images are taken one at a time, since a few photographs fill much memory."""
    require("text", "An image model")
    import torch
    from transformers import AutoImageProcessor, AutoModel

    with _loading("image", name, "a transformers vision model"):
        processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
    # A model of both texts and images has a tower for each.
    tower = getattr(model, "vision_model", model)

    @torch.no_grad()
    def encode(images: "Iterable[Image]") -> Floats:
        prepared, vectors = (processor(image, return_tensors="pt")["pixel_values"] for image in images), []
        while batch := list(islice(prepared, IMAGE_BATCH)):
            # Not the pooler's output: a classifier's checkpoint lacks its weights, which are then random.
            states = tower(pixel_values=torch.cat(batch)).last_hidden_state
            vectors.append(states.mean((2, 3) if states.ndim == 4 else 1))
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()

    return encode


@contextmanager
def _loading(kind: str, name: str, wanted: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        # The rest of the message is advice for the library's own callers.
        why = re.split(r"\.\s|\.$|\n", str(error).strip())[0]
        if name.startswith((".", "/", "~")) and not Path(name).is_dir():
            why = "there is no such folder"
        raise InputError(
            f"the {kind} model {name!r} could not be loaded: {why}.",
            remedy=f"Give {wanted} by its name on the hub, or a folder that holds one.",
        ) from error
