"""A sentence encoder, by its name on the Hugging Face hub or from a folder."""

from collections.abc import Sequence
from threading import Lock

import numpy as np

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.sparse.arrays import Floats

BATCH = 128


def load_encoder(name: str) -> Encoder:
    require("text", "A text model")
    from sentence_transformers import SentenceTransformer

    try:
        model = SentenceTransformer(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the text model {name!r} could not be loaded: {str(error).splitlines()[0]}",
            remedy="Give a sentence-transformers model by its name on the hub, or a folder that holds one.",
        ) from error
    # Comparisons run in threads, and a tokenizer may not be shared between them.
    lock = Lock()

    def encode(texts: Sequence[str]) -> Floats:
        with lock:
            vectors = model.encode(
                list(texts), batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)

    return encode
