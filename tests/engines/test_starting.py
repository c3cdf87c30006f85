"""What is wrong with Java or the master is said before any JVM starts."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kgweld.engines.spark.checks import check_java, check_master
from kgweld.errors import UsageError


def test_java_is_missing(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="needs Java 17 or later, and there is no `java` on the PATH"):
        check_java()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(UsageError, match="which has no bin/java"):
        check_java()


def test_java_is_too_old(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "java").write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
    (tmp_path / "bin" / "java").chmod(0o700)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(UsageError, match="is Java 8"):
        check_java()


@pytest.mark.parametrize("master", ["", "locl", "local[0]", "local[", "spark://", "spark:7077"])
def test_a_malformed_master(master):
    with pytest.raises(UsageError, match="is not a Spark master"):
        check_master(master)


def test_nothing_listens_at_the_master():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match=r"no Spark master at .*: connection refused"):
            check_master(f"spark://127.0.0.1:{held.getsockname()[1]}")


def test_the_web_page_is_given_for_the_master():
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(UsageError, match="a web server answers there"):
            check_master(f"spark://127.0.0.1:{server.server_port}")
