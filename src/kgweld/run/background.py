"""Work in a thread that does not keep the process alive, as those of a ThreadPoolExecutor would."""

import atexit
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import TypeVar

from kgweld.progress import Listener, listening

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> "Future[T]":
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


class Crew(Listener):
    """For work in torch, which aborts the process if Python ends under it.

    The work is given up at its next report of progress, and Python waits for that before it ends.
    """

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._dismissed, self._lock = False, threading.Lock()

    def take(self, work: Callable[[], T]) -> "Future[T]":
        def heard() -> T:
            with self._lock:
                self.advance("")
                if not self._threads:
                    atexit.register(self._see_off)
                self._threads = [
                    *filter(threading.Thread.is_alive, self._threads),
                    threading.current_thread(),
                ]
            with listening(self):
                return work()

        return in_background(heard)

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True

    def advance(self, name: str) -> None:
        if self._dismissed:
            raise CancelledError

    def _see_off(self) -> None:
        self.dismiss()
        for thread in self._threads:
            thread.join()
