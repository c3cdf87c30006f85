"""The files that an engine reads and writes: this machine's, or any that Spark can reach."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

from kgweld.scratch import hidden_folder


class Storage(Protocol):
    """Paths are text, since some are URLs. A failure is an OSError."""

    def local(self, path: str) -> Path | None:
        """The path as Python opens it, unless it is in another file system."""

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def files(self, path: str) -> dict[str, int]:
        """The size of a file, or of each file anywhere in a folder, in the order of their paths."""

    def read(self, path: str, size: int) -> bytes:
        """The first bytes of a file."""

    def write(self, path: str, content: bytes) -> None:
        """Write a small file, and any folder that it needs."""

    def move(self, path: str, target: str) -> None:
        """Rename a file or folder to a name that is free."""

    def remove(self, path: str) -> None:
        """Remove a file or a whole folder, if it is there."""

    def temporary(self, parent: str, mode: int = 0o777) -> AbstractContextManager[str]:
        """A hidden folder that goes when the block ends or, if the job is killed, as soon as it can."""


class LocalStorage(Storage):
    def local(self, path: str) -> Path | None:
        return Path(path)

    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def is_folder(self, path: str) -> bool:
        return Path(path).is_dir()

    def files(self, path: str) -> dict[str, int]:
        found = sorted(Path(path).rglob("*")) if self.is_folder(path) else [Path(path)]
        return {str(file): file.stat().st_size for file in found if file.is_file()}

    def read(self, path: str, size: int) -> bytes:
        with Path(path).open("rb") as file:
            return file.read(size)

    def write(self, path: str, content: bytes) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)

    def move(self, path: str, target: str) -> None:
        Path(path).rename(target)

    def remove(self, path: str) -> None:
        if self.is_folder(path):
            shutil.rmtree(path)
        else:
            Path(path).unlink(missing_ok=True)

    @contextmanager
    def temporary(self, parent: str, mode: int = 0o777) -> Iterator[str]:
        Path(parent).mkdir(parents=True, exist_ok=True)
        with hidden_folder(Path(parent), mode) as folder:
            yield str(folder)


def part_file(folder: str, part: int, suffix: str) -> str:
    return f"{folder}/part-{part:05}{suffix}"
