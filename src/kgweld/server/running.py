"""Listening on a socket until told to stop."""

import ipaddress
import socket
import threading
from contextlib import suppress
from typing import Self
from urllib.parse import urlencode

import uvicorn

from kgweld.api.workbench import Workbench
from kgweld.errors import InputError, UsageError
from kgweld.server.app import make_app
from kgweld.server.guards import TOKEN, Access

CLOSING_SECONDS = 3
# SPARQL clients send queries by GET.
LONGEST_HEAD = 1 << 20


def listen(host: str, port: int) -> socket.socket:
    """Before the run is read, so that a port in use is reported at once."""
    if not 0 <= port <= 65535:
        raise UsageError(f"The port must be from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {(error.strerror or str(error)).partition(' (')[0]}.",
            remedy="Choose another --port (0 takes any that is free), or a --host of this computer.",
        ) from None
    # Connections inherit this. Without it, each answer on one that is kept open waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    """A run being served at `url`. Leaving a `with` block closes it."""

    def __init__(self, bench: Workbench, access: Access, listener: socket.socket) -> None:
        self._bench, self.token = bench, access.token
        address, port = listener.getsockname()[:2]
        host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        config = uvicorn.Config(
            make_app(bench, access),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            h11_max_incomplete_event_size=LONGEST_HEAD,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        self._uvicorn, self._ended = uvicorn.Server(config), threading.Event()
        threading.Thread(target=self._run, args=(listener,), daemon=True).start()

    def summary(self) -> str:
        """What the command prints."""
        key = f"?{urlencode({TOKEN: self.token})}" if self.token else ""
        return (
            f"The workbench is at {self.url}/{key}\n"
            "SPARQL is at /sparql, OpenRefine's service at /reconcile, and JSON at /api. Ctrl-C stops it."
        )

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with self, suppress(KeyboardInterrupt):
            while not self._ended.wait(0.5):  # On Windows, Ctrl-C does not end a wait without a limit.
                pass

    def close(self) -> None:
        self._uvicorn.should_exit = True
        self._bench.close()
        self._ended.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, listener: socket.socket) -> None:
        try:
            self._uvicorn.run([listener])
        finally:
            listener.close()
            self._ended.set()
