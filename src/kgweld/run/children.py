"""Calling functions in another process, which can be stopped, and whose end is not ours.

multiprocessing would run the user's main script again in the child.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import psutil

from kgweld.errors import InputError, KgweldError
from kgweld.progress import Listener, listening

T = TypeVar("T")

_WATCH_SECONDS = 0.05
_RESULT, _ERROR = "result", "error"


class StoppedError(KgweldError):
    """Work that was given up: it passed a limit, or its process ended."""


class Child:
    """A process that takes one call at a time, and ends when its parent does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._verdict: str | None = None

    @property
    def alive(self) -> bool:
        return self._verdict is None and self._process.poll() is None

    @property
    def gigabytes(self) -> float:
        """The memory that it holds now."""
        with suppress(psutil.Error):
            return float(psutil.Process(self._process.pid).memory_info().rss / 1e9)
        return 0

    def call(
        self,
        work: Callable[[], T],
        *,
        listener: Listener | None = None,
        seconds: float = float("inf"),
        gigabytes: float = float("inf"),
    ) -> T:
        """`work` must be picklable. An error meant for users comes back as an InputError."""
        done = threading.Event()
        watch = threading.Thread(target=self._watch, args=(done, seconds, gigabytes), daemon=True)
        watch.start()
        try:
            kind, content = self._exchange(work, listener or Listener())
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.close()
            raise StoppedError(self._verdict or "its process ended unexpectedly") from None
        finally:
            done.set()
            watch.join()
        if kind == _ERROR:
            raise InputError(content)
        result: T = content
        return result

    def stop(self, why: str) -> None:
        """From any thread. A call under way raises StoppedError."""
        self._verdict = why
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _exchange(self, work: Callable[[], object], listener: Listener) -> tuple[str, Any]:
        assert self._process.stdin and self._process.stdout
        _send(self._process.stdin, work)
        while True:
            kind, content = pickle.load(self._process.stdout)
            if kind in (_RESULT, _ERROR):
                return kind, content
            getattr(listener, kind)(*content)

    def _watch(self, done: threading.Event, seconds: float, gigabytes: float) -> None:
        deadline = time.monotonic() + seconds
        while not done.wait(_WATCH_SECONDS):
            if time.monotonic() > deadline:
                self.stop(f"it took more than {seconds:g} s")
            elif self.gigabytes > gigabytes:
                self.stop(f"it needed more than {gigabytes:g} GB of memory")


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


class _Relay(Listener):
    def __init__(self, pipe: IO[bytes]) -> None:
        self.pipe = pipe

    def start(self, name: str, total: int | None) -> None:
        _send(self.pipe, ("start", (name, total)))

    def advance(self, name: str) -> None:
        _send(self.pipe, ("advance", (name,)))

    def remark(self, text: str) -> None:
        _send(self.pipe, ("remark", (text,)))

    def finish(self, name: str) -> None:
        _send(self.pipe, ("finish", (name,)))


def _take_calls(calls: "queue.Queue[Callable[[], object]]") -> None:
    """In a thread of its own, so that the parent's end is noticed in the middle of a call."""
    with os.fdopen(os.dup(0), "rb") as pipe:
        try:
            while True:
                calls.put(pickle.load(pipe))
        finally:
            os._exit(0)


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls = queue.Queue[Callable[[], object]]()
    threading.Thread(target=_take_calls, args=(calls,), daemon=True).start()
    with listening(_Relay(pipe)):
        while True:
            try:
                _send(pipe, (_RESULT, calls.get()()))
            except KgweldError as error:
                _send(pipe, (_ERROR, str(error)))


if __name__ == "__main__":
    _work()
