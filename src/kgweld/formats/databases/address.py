"""Database URLs. No message quotes one as it was given, since any part of it may be a mistyped password."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from kgweld.errors import InputError

SQLITE, POSTGRESQL = "sqlite", "postgresql"
FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"

# SQLAlchemy puts a driver after the engine, and JDBC its own name before.
_SCHEME = re.compile(r"(?:jdbc:)?(postgres(?:ql)?|sqlite)(?:\+\w+)?://", re.IGNORECASE)
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d*)?"
# The password runs to the last @, so that it may hold others.
_SERVER = re.compile(
    rf"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?:/(?P<dbname>[^?@]*))?(?:\?(?P<query>.*))?",
    re.DOTALL,
)
# Only these settings of libpq are shown and recorded, so that a secret it gains one day stays out too.
_PUBLIC = (
    *("user", "host", "hostaddr", "port", "dbname", "service", "passfile", "connect_timeout"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "sslcrl", "sslnegotiation", "gssencmode"),
    *("channel_binding", "require_auth", "target_session_attrs"),
)


@dataclass(frozen=True)
class Address:
    """Where a database is. As text it is a URL without any secret.

    tables: the names or patterns of those to read, if the URL says.
    path: a SQLite file.
    settings: libpq's, for PostgreSQL.
    """

    engine: str
    tables: tuple[str, ...] | None = None
    path: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        public = {name: value for name, value in self.settings.items() if name in _PUBLIC}
        if self.path:
            start = "/" + quote(self.path.absolute().as_posix(), safe="/: ")
        elif re.fullmatch(r"[\w.-]*", public.get("host", "")) and public.get("port", "0").isdigit():
            user, host, port, name = (
                quote(public.pop(part, ""), safe="") for part in ("user", "host", "port", "dbname")
            )
            start = f"{user and user + '@'}{host}{port and ':' + port}/{name}"
        else:
            start = "/"
        query = [f"{name}={quote(value, safe='/,')}" for name, value in public.items()]
        if self.tables:
            query.append("tables=" + ",".join(quote(table, safe="*") for table in self.tables))
        return f"{self.engine}://{start}{'?' * bool(query)}{'&'.join(query)}"

    def names(self) -> list[str]:
        """What a server's database could be called, best first."""
        name = self.settings.get("dbname") or self.settings.get("service") or POSTGRESQL
        host, port = (self.settings.get(part, "") for part in ("host", "port"))
        choices = (name, f"{host}-{name}", f"{host}-{port}-{name}")
        return [re.sub(r"[^\w-]+", "-", choice).strip("-") or POSTGRESQL for choice in choices]


def as_address(source: object) -> Address | None:
    """The database that a source names by URL, if it does."""
    if isinstance(source, Address):
        return source
    if not isinstance(source, str) or not (scheme := _SCHEME.match(source.strip())):
        return None
    rest = source.strip()[scheme.end() :]
    return _sqlite(rest) if scheme[1].lower() == SQLITE else _postgresql(rest)


def _sqlite(rest: str) -> Address:
    path, _, query = rest.partition("?")
    settings, tables = _query(query)
    if settings or not path.startswith("/") or path == "/":
        raise InputError(
            "this is not a SQLite URL.", remedy="Write it as sqlite:///PATH or sqlite:///PATH?tables=A,B."
        )
    return Address(SQLITE, tables, Path(unquote(path[1:])).expanduser())


def _postgresql(rest: str) -> Address:
    if not (parts := _SERVER.fullmatch(rest)):
        raise malformed()
    servers = [re.fullmatch(r"\[?(.*?)\]?(?::(\d*))?", host) for host in parts["hosts"].split(",")]
    hosts, ports = (",".join(server[place] or "" for server in servers if server) for place in (1, 2))
    given = {"host": hosts, "port": ports.strip(",") and ports} | {
        name: parts[name] for name in ("user", "password", "dbname")
    }
    settings, tables = _query(parts["query"] or "")
    return Address(POSTGRESQL, tables, settings={n: unquote(v) for n, v in given.items() if v} | settings)


def _query(query: str) -> tuple[dict[str, str], tuple[str, ...] | None]:
    """As in libpq, a plus sign is itself."""
    settings: dict[str, str] = {}
    tables: list[str] = []
    for pair in filter(None, query.split("&")):
        name, equals, value = pair.partition("=")
        if not equals:
            raise malformed()
        if name in ("table", "tables"):
            tables += map(unquote, value.split(","))
        elif name in ("schema", "schemas"):
            tables += (f"{unquote(schema)}.*" for schema in value.split(","))
        else:
            settings[unquote(name)] = unquote(value)
    return settings, tuple(tables) or None


def malformed() -> InputError:
    return InputError(
        "a database's URL cannot be read. It is not shown here, as it may hold a password.",
        remedy=f"Write it as {FORM}. After a ? may come `tables`, `schema` and the settings of libpq. "
        "In a password, write / ? & % as %2F %3F %26 %25, or leave it out and set PGPASSWORD.",
    )


def refuse_url(given: str | os.PathLike[str]) -> None:
    """Stop at what is meant as a server's address and would be taken for a path."""
    text = os.fspath(given)
    is_address = re.search(r"^(?:[^/=]*=)?[A-Za-z][\w+.:-]+:/|(?:^|[\s;])(?i:password|pwd)\s*=", text)
    if is_address and not os.path.exists(text):  # noqa: PTH110 (never raises)
        is_secret = bool(re.search("[@=]", text))
        raise InputError(
            "this address cannot be used here." + " It is not shown, as it may hold a password." * is_secret,
            file=None if is_secret else text,
            remedy=f"A source is a file, a folder, sqlite:///PATH or {FORM}. All else is a file or folder.",
        )
