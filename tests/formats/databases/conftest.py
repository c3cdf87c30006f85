import itertools
import os
import runpy
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest

POSTGRES = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "postgres.py"))


@dataclass
class Server:
    """Every word of the password is one that nothing else would print."""

    port: int
    password = "Zq7x@Wv3k=Jm5t#Yb8n:Hd2c"
    numbers = itertools.count()

    def url(self, name, login=None):
        login = f"postgres:{quote(self.password, safe='')}" if login is None else login
        return f"postgresql://{login}@127.0.0.1:{self.port}/{name}"

    def connect(self, name):
        import psycopg

        return psycopg.connect(self.url(name), autocommit=True)

    def create(self, script):
        """The name of a new database."""
        name = f"db{next(self.numbers)}"
        with self.connect("postgres") as connection:
            connection.execute(f"CREATE DATABASE {name}")
        with self.connect(name) as connection:
            connection.execute(script)
        return name


@pytest.fixture(scope="session")
def server():
    if not os.environ.get("KGWELD_REQUIRE_POSTGRES"):
        pytest.importorskip("psycopg")
        if not POSTGRES["programs"]():
            pytest.skip("PostgreSQL is not installed")
    with POSTGRES["cluster"](Server.password) as port:
        yield Server(port)


@pytest.fixture
def sqlite(tmp_path):
    def create(script, name="shop.db"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return create


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """Runs a script in a new database of each engine, and gives its URL."""

    def create(script):
        if request.param == "sqlite":
            return f"sqlite:///{request.getfixturevalue('sqlite')(script)}"
        server = request.getfixturevalue("server")
        return server.url(server.create(script))

    return create
