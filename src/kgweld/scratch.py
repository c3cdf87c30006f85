"""Folders for work in progress. If their job is killed, the next job in that place removes them."""

import errno
import os
import platform
import shutil
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from kgweld.errors import InputError, KgweldError

# Machines that share a folder may not see each other's locks, so another's job gets this long.
LONGEST_JOB_SECONDS = 7 * 24 * 3600
_PREFIX, _LOCK = ".kgweld-job+", "lock"
_OWN = f"{_PREFIX}{platform.node()}+"
# Made under the lock, so that a folder is not taken for abandoned before its job has locked it.
_FILES = "files"
# By their words, since Polars passes on neither the class nor the number, and in a footer not even those.
_NO_ROOM = {
    **{words: words for words in map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))},
    "thrift: transport error": "the file could not be finished",
}


@contextmanager
def hidden_folder(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """An empty folder under `parent`, until the block ends."""
    _remove_abandoned(parent)
    folder = parent / f"{_OWN}{uuid.uuid4().hex[:12]}"
    try:
        folder.mkdir(mode)
        with FileLock(folder / _LOCK, thread_local=False):
            (folder / _FILES).mkdir()
            yield folder / _FILES
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty temporary folder that only this user can read."""
    with reporting_no_room(), hidden_folder(Path(tempfile.gettempdir()), 0o700) as folder:
        yield folder


def scratch_for(owner: object) -> Path:
    """A `scratch_folder` that lasts as long as `owner`."""
    stack = ExitStack()
    weakref.finalize(owner, stack.close)
    return stack.enter_context(scratch_folder())


@contextmanager
def reporting_no_room() -> Iterator[None]:
    """For work that writes into a `scratch_folder`."""
    try:
        yield
    except Exception as error:
        if not (reason := lack_of_room(error)):
            raise
        raise InputError(
            f"cannot write temporary files here: {reason}.",
            file=tempfile.gettempdir(),
            remedy="Free some space, or set TMPDIR to a folder that has more.",
        ) from error


def lack_of_room(error: Exception) -> str | None:
    """The reason, if a library's error comes of a full disk or quota."""
    said = "" if isinstance(error, KgweldError) else str(error)
    return next((reason for words, reason in _NO_ROOM.items() if words in said), None)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        # Another user's cannot be read, and a live job's cannot be locked.
        with suppress(OSError):
            is_own = folder.name.startswith(_OWN) and (folder / _FILES).is_dir()
            if not folder.is_symlink() and (
                is_own or time.time() - folder.stat().st_mtime > LONGEST_JOB_SECONDS
            ):
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder / _FILES, ignore_errors=True)
                shutil.rmtree(folder)
