"""How stages say what they are doing, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Hears nothing. The command line overrides this to draw bars."""

    def start(self, name: str, total: int | None) -> None: ...

    def advance(self, name: str) -> None: ...

    def remark(self, text: str) -> None: ...

    def finish(self, name: str) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of everything inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(name: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Announce a piece of work. Call the yielded function once for each of its `total` parts."""
    listener = _listener.get() or Listener()
    listener.start(name, total)
    try:
        yield lambda: listener.advance(name)
    finally:
        listener.finish(name)


def remark(text: str) -> None:
    """Say how the innermost piece of work is going."""
    (_listener.get() or Listener()).remark(text)
