"""What pretrained encoders made of texts and images, kept by content and model for later runs."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from kgweld.errors import InputError
from kgweld.progress import step
from kgweld.sparse.arrays import Floats

# The file's name carries the version of its format, so a release reads no other's.
FILE = "features-1.sqlite"
# What is encoded and stored at once. An interrupted run loses no more.
BATCH = 256
WAITING_SECONDS = 120
# Two encodings of one input differ by less, whatever the device or the batch.
NOISE = 0.01

_TABLE = "CREATE TABLE IF NOT EXISTS features (model, content, vector, PRIMARY KEY (model, content))"


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def cached(model: str, digests: Sequence[bytes], encode: Callable[[Sequence[int]], Floats]) -> Floats:
    """A vector for each digest. `encode` is given the places of those that are not kept yet, if any."""
    file = _folder() / FILE
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, WAITING_SECONDS)) as cache:
            vectors = _completed(cache, _identity(model), {own: at for at, own in enumerate(digests)}, encode)
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"the cache of features cannot be used: {error}.",
            file=file,
            remedy="Delete it, or set KGWELD_CACHE to a folder that you can write to.",
        ) from error
    return np.stack([vectors[own] for own in digests])


def _completed(
    cache: sqlite3.Connection, model: str, places: dict[bytes, int], encode: Callable[[Sequence[int]], Floats]
) -> dict[bytes, Floats]:
    cache.execute(_TABLE)
    rows = cache.execute("SELECT content, vector FROM features WHERE model = ?", [model])
    vectors: dict[bytes, Floats] = {own: np.frombuffer(row, "<f4") for own, row in rows if own in places}
    if vectors and len(vectors) < len(places):
        # A name on the hub may have come to stand for other weights, whose vectors must not mix with these.
        probe, kept = next(iter(vectors.items()))
        fresh = encode([places[probe]])[0]
        if fresh.shape != kept.shape or np.linalg.norm(fresh - kept) > NOISE:
            with cache:
                cache.execute("DELETE FROM features WHERE model = ?", [model])
            vectors = {}
    missing = [own for own in places if own not in vectors]
    parts = [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
    with step("Encode", len(parts)) as advance:
        for part in parts:
            made = dict(zip(part, encode([places[own] for own in part]).astype("<f4"), strict=True))
            with cache:
                new = [(model, own, vector.tobytes()) for own, vector in made.items()]
                cache.executemany("INSERT OR IGNORE INTO features VALUES (?, ?, ?)", new)
            vectors |= made
            advance()
    return vectors


def _folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "kgweld")
    return Path(os.environ.get("KGWELD_CACHE") or usual).expanduser()


def _identity(model: str) -> str:
    """A name on the hub; or a folder, with the size and time of each of its files."""
    folder = Path(model).resolve()
    if not folder.is_dir():
        return model
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{folder} {digest(repr(state).encode()).hex()}"
