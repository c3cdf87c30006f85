"""A throw-away PostgreSQL cluster on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

USER = "postgres"


def programs() -> Path | None:
    """The folder of initdb and pg_ctl: Debian's, else one on the PATH."""
    found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    return Path(found).parent if found else None


@contextmanager
def cluster(password: str) -> Iterator[int]:
    """Yields the port of a server that lets USER in only with this password."""
    # The server refuses to run as root.
    owner = USER if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        Path(folder, "password").write_text(password, "utf-8")
        for path in (folder, Path(folder, "password")) if owner else ():
            shutil.chown(path, owner)

        def run(program: str, *arguments: str) -> None:
            command = [programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            USER,
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
