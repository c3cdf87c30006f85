"""Any file system that Spark can reach, through Hadoop's classes in the driver's JVM."""

import io
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from kgweld.engines.storage import LocalStorage, Storage
from kgweld.errors import InputError

_LOCAL = LocalStorage()
_MOST_FOOTER_BYTES = 64 << 20


class HadoopStorage(Storage):
    """A path without a scheme is in Hadoop's default file system. Python itself serves this machine's."""

    def __init__(self, session: Any) -> None:
        self._jvm, self._settings = session._jvm, session._jsparkSession.sessionState().newHadoopConf()
        self._is_local = self._settings.get("fs.defaultFS", "file:///").startswith("file:")

    def local(self, path: str) -> Path | None:
        scheme, found, rest = path.partition(":/")
        if found and "/" not in scheme:
            return Path("/" + rest.lstrip("/")) if scheme == "file" else None
        return Path(path) if self._is_local else None

    def qualified(self, path: str) -> str:
        """The path as every executor finds it."""
        local = self.local(path)
        return path if local is None else f"file:{local.absolute()}"

    def address(self, path: str) -> str:
        """The path as Spark reports it."""
        with self._found(path) as (system, place):
            return str(system.makeQualified(place).toUri().toString())

    def exists(self, path: str) -> bool:
        if local := self.local(path):
            return local.exists()
        with self._found(path) as (system, place):
            return bool(system.exists(place))

    def is_folder(self, path: str) -> bool:
        if local := self.local(path):
            return local.is_dir()
        with self._found(path) as (system, place):
            return bool(system.exists(place) and system.getFileStatus(place).isDirectory())

    def files(self, path: str) -> dict[str, int]:
        if local := self.local(path):
            return _LOCAL.files(str(local))
        found = {}
        with self._found(path) as (system, place):
            root, listing = system.makeQualified(place).toString(), system.listFiles(place, True)
            while listing.hasNext():
                status = listing.next()
                found[path.rstrip("/") + status.getPath().toString().removeprefix(root)] = status.getLen()
        return dict(sorted(found.items()))

    def read(self, path: str, size: int) -> bytes:
        if local := self.local(path):
            return _LOCAL.read(str(local), size)
        with self._found(path) as (system, place), closing(system.open(place)) as stream:
            return bytes(stream.readNBytes(size))

    def parquet_types(self, path: str) -> pl.Schema:
        """Of a file in another file system, from its footer. The last 8 bytes say how long that is."""
        try:
            with self._found(path) as (system, place), closing(system.open(place)) as stream:
                stream.seek(end := system.getFileStatus(place).getLen() - 8)
                size = int.from_bytes(stream.readNBytes(4), "little")
                stream.seek(max(0, end - min(size, _MOST_FOOTER_BYTES)))
                footer = bytes(stream.readAllBytes())
            return pl.Schema(pl.read_parquet_schema(io.BytesIO(b"PAR1" + footer)))
        except (OSError, pl.exceptions.PolarsError) as error:
            problem = f"cannot be read as Parquet: {error}."
            raise InputError(problem, file=path, remedy="Check that it is whole.") from None

    def write(self, path: str, content: bytes) -> None:
        if local := self.local(path):
            return _LOCAL.write(str(local), content)
        with self._found(path) as (system, place), closing(system.create(place, True)) as stream:
            stream.write(content)

    def move(self, path: str, target: str) -> None:
        if (local := self.local(path)) and (other := self.local(target)):
            return _LOCAL.move(str(local), str(other))
        with self._found(path) as (system, place):
            if not system.rename(place, self._jvm.org.apache.hadoop.fs.Path(target)):
                raise OSError(f"{path} could not be renamed")

    def remove(self, path: str) -> None:
        if local := self.local(path):
            return _LOCAL.remove(str(local))
        with self._found(path) as (system, place):
            system.delete(place, True)

    @contextmanager
    def temporary(self, parent: str, mode: int = 0o777) -> Iterator[str]:
        if local := self.local(parent):
            with _LOCAL.temporary(str(local), mode) as folder:
                yield f"file:{Path(folder).absolute()}"
            return
        folder = f"{parent.rstrip('/')}/.kgweld-{uuid.uuid4().hex}"
        with self._found(folder) as (system, place):
            system.mkdirs(place)
            # The JVM ends in good order when it loses Python.
            system.deleteOnExit(place)
        try:
            yield folder
        finally:
            with suppress(OSError, Py4JError):
                self.remove(folder)

    @contextmanager
    def _found(self, path: str) -> Iterator[tuple[Any, Any]]:
        try:
            place = self._jvm.org.apache.hadoop.fs.Path(path)
            yield place.getFileSystem(self._settings), place
        except Py4JJavaError as error:
            raise OSError(error.java_exception.getMessage()) from None
        except PySparkException as error:
            raise OSError(str(error).partition("\n")[0]) from None
