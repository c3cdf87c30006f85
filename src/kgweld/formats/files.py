"""One input file: its bytes, decompressed within limits, and the account of how it was read."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kgweld.errors import InputError
from kgweld.formats.encodings import detect_encoding
from kgweld.formats.options import ReadOptions
from kgweld.graph import FileReport

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 256 << 20
OPENING_BYTES = 1 << 16
# A file may always unpack to the first size, and beyond it to this many times its own.
ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_COMPRESSION_RATIO = 500
SKIP_HINT = "To set such rows aside, pass --skip-bad-rows."
MAX_SKIPPED_CHARACTERS = 2000
SHOWN_BYTES = 20


@dataclass(eq=False)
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
    has_triples: bool = False

    # The SHA-256 of what has no file: a frame, or a graph in memory.
    digest: str = ""
    # Where a file is read in stretches: the lines before this one, and whether the file ends with it.
    is_stretch: bool = False
    offset: int = 0
    is_last: bool = True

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
        if self.digest or self.is_stretch:
            return self.digest
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def blocks(self, size: int = BLOCK_BYTES, *, whole_lines: bool = False) -> Iterator[bytes]:
        """The decompressed content, in pieces."""
        from xopen import xopen

        try:
            unpacked = 0
            with self.path.open("rb") as packed, xopen(packed, "rb", threads=0) as stream:
                while block := stream.read(size):
                    block += stream.readline(MAX_LINE_BYTES) if whole_lines else b""
                    unpacked += len(block)
                    # By what was read so far, or a large bomb would fill the memory first.
                    self.check_unpacked(unpacked, packed.tell())
                    yield block
        except InputError:
            raise
        except Exception as error:  # Each decompressor has an error class of its own.
            reason = getattr(error, "strerror", None) or error
            raise self.error(
                f"cannot be read: {reason}.", "Check that it is readable, and whole if it is compressed."
            ) from None

    def check_unpacked(self, size: int, packed: int) -> None:
        if size > max(ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * packed):
            raise self.error(
                f"unpacks to more than {MAX_COMPRESSION_RATIO} times its size.",
                "If you trust the file, unpack it yourself and give the result.",
            )

    def content(self) -> bytes:
        return b"".join(self.blocks())

    def text(self) -> str:
        """The content as text with Unix line ends, and without the fence of a Markdown code block."""
        text = unix_lines(self.decode(self.content()))
        fenced = text.startswith("```") and text.rstrip().endswith("\n```")
        return text[text.index("\n") : text.rindex("```")] if fenced else text

    def unicode_text(self) -> str:
        """The content as text, with its line ends as they are."""
        return self.decode(self.content())

    def opening(self) -> str:
        """Enough of the start to tell the format by its ASCII marks, in any usual encoding."""
        start = next(self.blocks(OPENING_BYTES), b"")
        return start.replace(b"\0", b"").decode("ascii", "ignore").lstrip()

    def sibling(self, label: str, options: ReadOptions) -> "File":
        """An account of its own for one part of this file, such as a sheet."""
        return File(self.path, options, self.skip_bad_rows, self.sample, label, digest=self.sha256)

    def decode(self, data: bytes, declared: str | None = None) -> str:
        encoding = self.options.encoding or declared or detect_encoding(data)
        try:
            text = data.decode(encoding)
        except LookupError:
            raise self.error(
                f'"{encoding}" is not an encoding.', "Set `encoding` to one such as cp1252."
            ) from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            near = data[max(error.start - SHOWN_BYTES, 0) : error.start].decode(encoding, "ignore")
            before = near.rpartition("\n")[2]
            raise self.error(
                f'this is not {encoding} text: byte 0x{data[error.start]:X} after "{before}".',
                "Retype that character, or set the file's `encoding`, or its `format` if it is not text.",
                line,
            ) from None
        is_guess = not (self.options.encoding or declared or encoding.startswith("utf"))
        if is_guess and (word := re.search(r"[^\0-\x7f]\w{0,20}", text)):
            shown = re.split(r"\W", text[max(word.start() - SHOWN_BYTES, 0) : word.start()])[-1] + word[0]
            self.notes.append(f'It was taken to be in {encoding}. If "{shown}" is garbled, set `encoding`.')
        self.infer(encoding=encoding.lower())
        return text.removeprefix("\ufeff")

    def infer(self, **options: Any) -> None:
        self.options = replace(self.options, **options)

    def error(self, problem: str, remedy: str, line: int | None = None) -> InputError:
        return InputError(problem, file=self.label, line=line and line + self.offset, remedy=remedy)

    def bad_row(self, line: int, problem: str, remedy: str, text: str) -> None:
        """Stop at a row that cannot be read, or set it aside if the user asked for that."""
        if not self.skip_bad_rows:
            raise self.error(problem, f"{remedy} {SKIP_HINT}", line)
        self.skipped.append((line + self.offset, problem, text[:MAX_SKIPPED_CHARACTERS]))

    def report(self, statements: int) -> FileReport:
        return FileReport(
            path=self.label,
            format=self.options.format or "",
            sha256=self.sha256,
            statements=statements,
            options=self.options.given(),
            notes=tuple(self.notes),
            skipped=tuple(sorted(self.skipped)),
            has_triples=self.has_triples or self.options.format == "triples",
        )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
