"""Reading image files, and describing them in numbers."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

from kgweld.sparse.arrays import Floats, matrix

if TYPE_CHECKING:
    from PIL.Image import Image

Pixels = npt.NDArray[np.uint8]

MOST_BYTES, MOST_PIXELS = 100_000_000, 64_000_000
# Pillow knows more, but hands some of those to other programs.
FORMATS = "PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"
# The side of a thumbnail, and what a photograph is decoded down to at most.
SIDE, DRAFT_SIDE = 32, 512
CELLS, SHADES = 8, 4


class UnreadableError(Exception):
    """Says why, in words that follow the file's name."""


def read_file(path: str) -> bytes:
    try:
        file = Path(path)
        if not file.is_file():
            raise UnreadableError("is not a file" if file.exists() else "is missing")
        if file.stat().st_size > MOST_BYTES:
            raise UnreadableError(f"is larger than {MOST_BYTES // 1_000_000} MB")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(f"cannot be opened ({error.strerror})") from error


def decoded(content: bytes) -> "Image":
    """In RGB, upright, and on white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = UnreadableError(f"has more than {MOST_PIXELS // 1_000_000} million pixels")
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(BytesIO(content), formats=FORMATS)
            if opened.width * opened.height > MOST_PIXELS:
                raise too_large
            opened.draft("RGB", (DRAFT_SIDE, DRAFT_SIDE))
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I;16"):
                # Converting would clip 16 bits to white.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return image.convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError as error:
        raise UnreadableError(f"is none of {', '.join(FORMATS)}" if content else "is empty") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadableError("is damaged") from error


def thumbnail(image: "Image") -> Pixels:
    return np.asarray(image.resize((SIDE, SIDE), reducing_gap=2))


def stacked(thumbnails: Sequence[Pixels]) -> Pixels:
    return np.array(thumbnails, np.uint8).reshape(-1, SIDE, SIDE, 3)


def descriptors(pixels: Pixels) -> Floats:
    """For each thumbnail: where its colours lie, how much it has of each, and where its edges run."""
    count, shades = len(pixels), pixels / np.float32(255)
    edges = np.stack([np.abs(change).mean(3) for change in np.gradient(shades, axis=(1, 2))], 3)
    colours = (pixels // (256 // SHADES) @ SHADES ** np.arange(3)).ravel()
    owners = np.repeat(np.arange(count), SIDE * SIDE)
    amounts = matrix(owners, colours, (count, SHADES**3), np.ones(len(colours))).toarray()
    parts = _by_cell(shades - 0.5), np.sqrt(amounts), _by_cell(edges)
    return np.hstack([own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-6) for own in parts])


def _by_cell(maps: Floats) -> Floats:
    cells = maps.reshape(len(maps), CELLS, SIDE // CELLS, CELLS, SIDE // CELLS, -1)
    means: Floats = cells.mean((2, 4)).reshape(len(maps), -1)
    return means
