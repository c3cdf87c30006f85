"""One input file: its bytes, decompressed within limits, and the account of how it was read."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kgweld.errors import InputError
from kgweld.formats.options import ReadOptions
from kgweld.graph import FileReport

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
BLOCK_BYTES = 32 << 20
# A file may always unpack to the first size, and beyond it to this many times its own.
ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_COMPRESSION_RATIO = 1000
SKIP_HINT = "To set such rows aside, pass --skip-bad-rows."
MAX_SKIPPED_CHARACTERS = 2000


@dataclass
class File:
    """A file being read. Readers record on it what they infer, remark on and set aside."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    skip_bad_rows: bool = False
    sample: int | None = None
    # What reports and errors call it, where that is not its path: a sheet, a frame.
    label: str = ""
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[int, str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.label = self.label or str(self.path)

    @property
    def name(self) -> str:
        """The file's name without the suffix of its compression."""
        return self.path.stem if self.path.suffix.lower() in COMPRESSIONS else self.path.name

    @property
    def stem(self) -> str:
        return self.name.split(".")[0] or self.name

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The decompressed content, in pieces."""
        from xopen import xopen

        try:
            room = max(ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * self.path.stat().st_size)
            with xopen(self.path, "rb", threads=0) as stream:
                while block := stream.read(size):
                    room -= len(block)
                    if room < 0:
                        raise self.error(
                            f"unpacks to more than {MAX_COMPRESSION_RATIO} times its size.",
                            "If you trust the file, unpack it yourself and give the result.",
                        )
                    yield block
        except InputError:
            raise
        except Exception as error:  # Each decompressor has an error class of its own.
            reason = getattr(error, "strerror", None) or error
            raise self.error(
                f"cannot be read: {reason}.", "Check that it is readable, and whole if it is compressed."
            ) from None

    def content(self) -> bytes:
        return b"".join(self.blocks())

    def text(self) -> str:
        return self.decode(self.content())

    def decode(self, data: bytes) -> str:
        import chardet

        encoding = (
            self.options.encoding
            or (
                chardet.detect(data, max_bytes=len(data) or 1, encoding_era=chardet.EncodingEra.MODERN_WEB)[
                    "encoding"
                ]
            )
        )
        if encoding is None:
            raise self.error("is not text.", "Set `format` if it is Excel or Parquet, or else `encoding`.")
        try:
            text = data.decode(encoding)
        except LookupError:
            raise self.error(
                f'"{encoding}" is not an encoding.', "Set `encoding` to one such as cp1252."
            ) from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self.error(
                f"this is not {encoding} text.", "Set `encoding` to the file's own.", line
            ) from None
        # ASCII is reported as UTF-8, so that the setting still holds when the file gains an accent.
        self.infer(encoding="utf-8" if encoding == "ascii" else encoding.lower())
        return text.removeprefix("\ufeff")

    def infer(self, **options: Any) -> None:
        self.options = replace(self.options, **options)

    def error(self, problem: str, remedy: str, line: int | None = None) -> InputError:
        return InputError(problem, file=self.label, line=line, remedy=remedy)

    def bad_row(self, line: int, problem: str, remedy: str, text: str) -> None:
        """Stop at a row that cannot be read, or set it aside if the user asked for that."""
        if not self.skip_bad_rows:
            raise self.error(problem, f"{remedy} {SKIP_HINT}", line)
        self.skipped.append((line, problem, text[:MAX_SKIPPED_CHARACTERS]))

    def report(self, statements: int) -> FileReport:
        return FileReport(
            path=self.label,
            format=self.options.format or "",
            sha256=self.sha256,
            statements=statements,
            options=self.options.given(),
            notes=tuple(self.notes),
            skipped=tuple(sorted(self.skipped)),
        )
