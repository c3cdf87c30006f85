"""A job's folder in the temporary one. If the job is killed, the next one removes it."""

import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

# Machines that share a temporary folder may not see each other's locks.
_PREFIX, _LOCK = f"kgweld-tables-{platform.node()}+", "lock"
# Made under the lock, so that a folder is not taken for abandoned before its job has locked it.
_TABLES = "tables"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder that only this user can read."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, FileLock(Path(folder, _LOCK)):
        (tables := Path(folder, _TABLES)).mkdir()
        yield tables


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        # Another user's cannot be read, and a live job's cannot be locked.
        with suppress(OSError):
            if not folder.is_symlink() and (folder / _TABLES).is_dir():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder / _TABLES)
                shutil.rmtree(folder)
