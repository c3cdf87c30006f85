"""Any file system that Spark can reach, through Hadoop's classes in the driver's JVM."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from kgweld.engines.storage import LocalStorage, Storage

_LOCAL = LocalStorage()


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
        with self._found(path) as (system, place):
            stream = system.open(place)
            try:
                return bytes(stream.readNBytes(size))
            finally:
                stream.close()

    def write(self, path: str, content: bytes) -> None:
        if local := self.local(path):
            return _LOCAL.write(str(local), content)
        with self._found(path) as (system, place):
            stream = system.create(place, True)
            try:
                stream.write(content)
            finally:
                stream.close()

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
    def _found(self, path: str) -> Iterator[tuple[Any, Any]]:
        try:
            place = self._jvm.org.apache.hadoop.fs.Path(path)
            yield place.getFileSystem(self._settings), place
        except Py4JJavaError as error:
            raise OSError(error.java_exception.getMessage()) from None
        except PySparkException as error:
            raise OSError(str(error).partition("\n")[0]) from None
