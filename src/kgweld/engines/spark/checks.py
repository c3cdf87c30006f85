"""What can be known before a JVM starts. Spark itself would answer with a stack, or after a minute."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from kgweld.errors import UsageError

LEAST_JAVA = 17
CONNECT_SECONDS = 10
USUAL_PORT = "7077"
_LOCAL = re.compile(r"local(\[([1-9]\d*|\*)(\s*,\s*\d+)?\])?|local-cluster\[(\s*[1-9]\d*\s*,){2}\s*\d+\s*\]")
_STANDALONE = re.compile(r"spark://(?:[^:/,@\s]+:\d{1,5},)*[^:/,@\s]+:\d{1,5}")
_FORMS = "local[*], local[4], spark://HOST:7077, yarn or k8s://URL"


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if java is None:
        where = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no `java` on the PATH"
        raise UsageError(
            f"Spark needs Java {LEAST_JAVA} or later, and {where}. Install it, or set JAVA_HOME."
        )
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', said)
    if not version or int(version[1]) < LEAST_JAVA:
        found = f"is Java {version[1]}" if version else "does not run"
        raise UsageError(f"Spark needs Java {LEAST_JAVA} or later, and {java} {found}. Set JAVA_HOME to one.")


def is_local(master: str) -> bool:
    return bool(_LOCAL.fullmatch(master))


def check_master(master: str) -> None:
    if _STANDALONE.fullmatch(master):
        faults = []
        for address in master.removeprefix("spark://").split(","):
            if not (fault := _fault(*address.split(":"))):
                return
            faults.append(fault)
        raise UsageError(f"There is no Spark master at {master}: {faults[0]}. Its web page shows its URL.")
    if master == "yarn" and not {"HADOOP_CONF_DIR", "YARN_CONF_DIR"} & set(os.environ):
        raise UsageError("The master yarn needs HADOOP_CONF_DIR or YARN_CONF_DIR to be set.")
    if not (is_local(master) or master == "yarn" or master.startswith("k8s://")):
        raise UsageError(f'"{master}" is not a Spark master. Write it as {_FORMS}.')


def _fault(host: str, port: str) -> str | None:
    try:
        with socket.create_connection((host, int(port)), CONNECT_SECONDS) as connection, suppress(OSError):
            # The address of the master's web page is often given for its own.
            if port != USUAL_PORT:
                connection.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
                return "a web server answers there" if connection.recv(5) == b"HTTP/" else None
    except (OSError, OverflowError, UnicodeError) as error:
        return str(getattr(error, "strerror", None) or error).lower()
    return None
