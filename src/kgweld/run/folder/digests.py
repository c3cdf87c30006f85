"""The size and the hash of one of a folder's files, which may itself be a folder of parts."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def files_under(folder: Path) -> list[Path]:
    """Without hidden ones, such as a file manager leaves wherever it has been."""
    return sorted(filter(Path.is_file, folder.rglob("[!.]*")))


def size_of(path: Path) -> int:
    """In bytes, of a file or of a folder's files; 0 if it is missing."""
    return sum(file.stat().st_size for file in ([path] if path.is_file() else files_under(path)))


def sha256(path: Path, known: Mapping[Path, str] | None = None) -> str:
    """Of a file; or for a folder, of a list of its files as `sha256sum` prints it."""
    if known and path in known:
        return known[path]
    if path.is_dir():
        lines = (
            f"{sha256(file, known)}  {file.relative_to(path).as_posix()}\n" for file in files_under(path)
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
